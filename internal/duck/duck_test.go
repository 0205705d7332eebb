//go:build cgo

package duck_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earshot/internal/duck"
	"earshot/internal/store"
	"earshot/internal/store/storetest"
)

var must = storetest.Must

func open(t *testing.T, dir string) *duck.Session {
	t.Helper()
	s, err := duck.Open(t.Context(), duck.Options{Store: dir})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func everything(t *testing.T, s *duck.Session) *duck.Relation {
	t.Helper()
	r, err := s.Dataset("things", time.Time{}, time.Time{})
	must(t, err)
	return r
}

// valuesOf lists an expression's values in the order of time.
func valuesOf(t *testing.T, s *duck.Session, r *duck.Relation, expression string) (values string) {
	t.Helper()
	must(t, s.DB.QueryRowContext(t.Context(), fmt.Sprintf(
		`SELECT coalesce(string_agg(coalesce((%s)::VARCHAR, '-'), ' | ' ORDER BY "@timestamp"), '') FROM %s`, expression, r.SQL)).Scan(&values))
	return values
}

func onDay(day int, members string) string {
	return fmt.Sprintf(`{"@timestamp":"2026-03-%02dT12:00:00Z",%s}`, day, members)
}

func TestFieldsKeepTheirValuesWhateverTheirTypes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's a [b]* x=1")
	storetest.Write(t, storetest.Dataset(t, dir, "things"), storetest.Events(t,
		onDay(1, `"n":1,"edited":false,"big":9007199254740993,"Name":"a","tags":["x","y"],"gone":null,"late":null,"c":{"ip":"::1","a/b":2},"_id_check":7`),
		onDay(2, `"n":1.5,"edited":1420070400,"big":0.5,"name":"b","tags":"z","late":4,"c":"none","ok":true`),
		onDay(3, `"n":null,"NAME":"c","tags":[],"c.ip":"flat","it's \"odd\"":1`)))
	s := open(t, dir)
	r := everything(t, s)
	for field, want := range map[string]string{
		"@timestamp": "TIMESTAMP 2026-03-01 12:00:00 | 2026-03-02 12:00:00 | 2026-03-03 12:00:00",
		"n":          "DOUBLE 1.0 | 1.5 | -",
		"edited":     "VARCHAR false | 1420070400 | -",
		"big":        "VARCHAR 9007199254740993 | 0.5 | -",
		"Name":       "VARCHAR a | - | -",
		"name":       "VARCHAR - | b | -",
		"NAME":       "VARCHAR - | - | c",
		"tags":       "VARCHAR[] [x, y] | [z] | []",
		"gone":       "VARCHAR - | - | -",
		"late":       "BIGINT - | 4 | -",
		"ok":         "BOOLEAN - | true | -",
		"c.ip":       "VARCHAR ::1 | - | flat",
		"c.a/b":      "VARCHAR 2 | - | -",
		"_id_check":  "BIGINT 7 | - | -",
		`it's "odd"`: "BIGINT - | - | 1",
	} {
		c, ok := r.Column(field)
		if !ok {
			t.Fatalf("no column %s", field)
		}
		if got := string(c.Type) + " " + valuesOf(t, s, r, c.SQL); got != want {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
		if got := valuesOf(t, s, r, "typeof("+c.SQL+")"); !strings.HasPrefix(got, string(c.Type)+" ") {
			t.Errorf("%s is said to be %s, and is %s", field, c.Type, got)
		}
	}
	for _, field := range []string{"nAme", "_id_source", "n.x"} {
		if _, ok := r.Column(field); ok {
			t.Errorf("found a column %s", field)
		}
	}
}

func TestFieldsPastTheLimitCanBeQueried(t *testing.T) {
	var members []string
	for i := range store.MaxFields + 2 {
		members = append(members, fmt.Sprintf(`"f%d":%d`, i, i))
	}
	dir := t.TempDir()
	storetest.Write(t, storetest.Dataset(t, dir, "things"), storetest.Events(t, onDay(1, strings.Join(members, ","))))
	s := open(t, dir)
	r := everything(t, s)
	c, _ := r.Column(fmt.Sprint("f", store.MaxFields+1))
	if got := valuesOf(t, s, r, c.SQL); got != fmt.Sprint(store.MaxFields+1) || len(r.Columns) != store.MaxFields+2 {
		t.Errorf("got %s, from %d columns", got, len(r.Columns))
	}
}

func TestARangeReadsOnlyItsFiles(t *testing.T) {
	dir := t.TempDir()
	d := storetest.Dataset(t, dir, "things")
	storetest.Write(t, d, storetest.Events(t, onDay(1, `"n":1,"early":1`), onDay(2, `"n":2`), `{"@timestamp":"2026-03-02T13:00:00Z","n":3}`, onDay(3, `"n":4`)))
	lost := d.Path(storetest.Files(t, d)[0])
	must(t, os.Remove(lost))
	s := open(t, dir)
	noon := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	for length, want := range map[time.Duration]string{time.Hour: "2", 24 * time.Hour: "2 | 3", 0: ""} {
		r, err := s.Dataset("things", noon, noon.Add(length))
		must(t, err)
		if got := valuesOf(t, s, r, "coalesce(early, n)"); got != want || len(r.Snapshot.Files) > 1 || r.First.Day() != 1 || r.Last.Day() != 3 {
			t.Errorf("%v from noon: got %q, want %q, in %+v", length, got, want, r)
		}
	}
	var damage *store.DamageError
	if _, err := s.Dataset("things", time.Time{}, noon); !errors.As(err, &damage) || damage.Path != lost {
		t.Errorf("got %v, want %s named", err, lost)
	}
}

func TestADamagedPageIsNamed(t *testing.T) {
	dir := t.TempDir()
	d := storetest.Dataset(t, dir, "things")
	storetest.Write(t, d, storetest.Events(t, onDay(1, `"text":"precious"`)))
	path := d.Path(storetest.Files(t, d)[0])
	content, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(strings.Replace(string(content), "precious", "specious", 1)), 0o600))
	s := open(t, dir)
	var text string
	err = s.Explain(s.DB.QueryRowContext(t.Context(), "SELECT text FROM "+everything(t, s).SQL).Scan(&text))
	if damage := (*store.DamageError)(nil); !errors.As(err, &damage) || damage.Path != path {
		t.Errorf("got %q and %v, want %s named", text, err, path)
	}
}

func TestWhatIsMissingIsTyped(t *testing.T) {
	dir := t.TempDir()
	if _, err := duck.Open(t.Context(), duck.Options{Store: dir}); !errors.Is(err, store.ErrNoStore) {
		t.Errorf("no store: got %v", err)
	}
	storetest.Dataset(t, dir, "things")
	s := open(t, dir)
	if _, err := s.Dataset("others", time.Time{}, time.Time{}); !errors.Is(err, store.ErrNoDataset) || !strings.Contains(err.Error(), "things") {
		t.Errorf("no dataset: got %v", err)
	}
	if r := everything(t, s); valuesOf(t, s, r, "1") != "" || !r.First.IsZero() {
		t.Errorf("an empty dataset gave %+v", r)
	}
}

func TestTablesTakeEveryType(t *testing.T) {
	s := open(t, "")
	table, err := s.NewTable(t.Context(), "my rows", []duck.Column{
		{Name: "@timestamp", Type: duck.Timestamp}, {Name: "a", Type: duck.Text}, {Name: "b", Type: duck.Int},
		{Name: "c", Type: duck.Float}, {Name: "d", Type: duck.Bool}, {Name: "e", Type: duck.List}})
	must(t, err)
	must(t, table.Append(time.Unix(1, 0), "it's\x00", int64(1), 0.5, true, []string{"x", "y"}))
	must(t, table.Append(time.Unix(2, 0), nil, nil, nil, nil, nil))
	must(t, table.Close())
	got := valuesOf(t, s, &duck.Relation{SQL: duck.Ident("my rows")}, "concat(a = "+duck.Literal("it's\x00")+", b, c, d, e::VARCHAR)")
	if diff := cmp.Diff("true10.5true[x, y] | ", got); diff != "" {
		t.Error(diff)
	}
}

// This fails if a new release of the driver moves the private field that numbers are read from.
func TestVisitGivesEveryValue(t *testing.T) {
	s, err := duck.Open(t.Context(), duck.Options{})
	must(t, err)
	defer s.Close()
	const rows = 5000 // more than one chunk
	seen := map[int64]bool{}
	must(t, s.Visit(t.Context(), fmt.Sprintf("range(%d) t(i)", rows), []string{"nullif(i, 3)"}, []string{"i", "nullif(i % 2, 1) - (i << 40)", "true"}, func(row *duck.Row) {
		i := row.Numbers[0]
		want := duck.Row{Texts: []string{fmt.Sprint(i)}, Numbers: []int64{i, -(i << 40) * (1 - i%2), 1}}
		if seen[i] = true; i == 3 {
			want.Texts[0] = ""
		}
		if diff := cmp.Diff(want, *row); diff != "" {
			t.Error(diff)
		}
	}))
	if len(seen) != rows {
		t.Errorf("visited %d of %d rows", len(seen), rows)
	}
}
