//go:build cgo

package storetool_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"earshot/internal/store"
	"earshot/internal/store/storetest"
	"earshot/internal/storetool"
)

var must = storetest.Must

var awkward = []string{"", "=1+1", `\.`, "two\r\nlines", `"quoted", \ back`, "Baládos 🎧", " padded ", "NULL", "#1"}

func sample(t *testing.T) (dir string, d *store.Dataset) {
	t.Helper()
	var documents []string
	for n, text := range awkward {
		quoted, _ := json.Marshal(text)
		documents = append(documents, fmt.Sprintf(`{"@timestamp":"2026-03-0%dT12:00:00.25Z","n":%d,"text":%s,"ratio":%d.5,"odd":%t,"tags":["a",%[3]s]}`, n%2+1, n, quoted, n, n%2 == 1))
	}
	dir = t.TempDir()
	d = storetest.Dataset(t, dir, "things")
	storetest.Write(t, d, storetest.Events(t, append(documents, `{"@timestamp":"2026-03-01T00:00:00Z","n":99}`)...))
	return dir, d
}

func query(t *testing.T, dir, text, format string) string {
	t.Helper()
	var out strings.Builder
	must(t, storetool.SQL(t.Context(), dir, text, format, &out))
	return out.String()
}

func TestQueries(t *testing.T) {
	dir, _ := sample(t)
	storetest.Dataset(t, dir, "empty-one")
	for text, want := range map[string]string{
		"SHOW TABLES": "name\nempty-one\nthings\n",
		"FROM things WHERE n = 1; -- a comment": "@timestamp,n,text,ratio,odd,tags\n" +
			`2026-03-02T12:00:00.25Z,1,=1+1,1.5,true,"[""a"",""=1+1""]"` + "\n",
		`SELECT count(*) AS n FROM "empty-one"`:                        "n\n0\n",
		"SELECT n, n FROM THINGS WHERE n > 6 ORDER BY ratio DESC":      "n,n\n8,8\n7,7\n99,99\n",
		"SELECT column_type FROM (DESCRIBE things) ORDER BY 1 LIMIT 1": "column_type\nBIGINT\n",
		`SELECT DATE '2026-03-01' a, TIMESTAMPTZ '2026-03-01 12:00:00+01' b, 0.1234567890123456789012 c, 2::HUGEINT << 100 d, 'nan'::DOUBLE e, {'x': 1} f, NULL g, '' h`: "a,b,c,d,e,f,g,h\n" +
			`2026-03-01,2026-03-01T11:00:00Z,0.1234567890123456789012,2535301200456458802993406410752,nan,"{""x"":1}",,""` + "\n",
	} {
		if diff := cmp.Diff(want, query(t, dir, text, "csv-raw")); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
	if got := query(t, dir, "SELECT .5::DECIMAL(1, 1) a, -'inf'::DOUBLE b, ['nan'::DOUBLE] c, * FROM things", "json"); !json.Valid([]byte(got)) {
		t.Errorf("not JSON: %s", got)
	}
}

func TestALargeResultKeepsItsOrder(t *testing.T) {
	dir, _ := sample(t)
	const rows = 150_000
	for i, line := range strings.Fields(query(t, dir, fmt.Sprintf("SELECT range * 7919 %% %d AS n FROM range(%[1]d) ORDER BY n", rows), "csv"))[1:] {
		if line != fmt.Sprint(i) {
			t.Fatalf("row %d is %s", i, line)
		}
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestRowsAreStreamed(t *testing.T) {
	dir, _ := sample(t)
	// The result would take days to make and fit in no memory.
	if err := storetool.SQL(t.Context(), dir, "FROM range(1_000_000_000_000_000)", "csv", closedPipe{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestAQueryChangesNothingAndReadsOnlyTheStore(t *testing.T) {
	dir, d := sample(t)
	outside, inside := filepath.Join(t.TempDir(), "outside.csv"), filepath.Join(dir, "new.csv")
	must(t, os.WriteFile(outside, []byte("a\n1\n"), 0o600))
	relative, err := filepath.Rel(dir, outside)
	must(t, err)
	for text, want := range map[string]string{
		"FROM '" + outside + "'":                          "disabled",
		"FROM read_text('" + dir + "/" + relative + "')":  "disabled",
		"COPY things TO '" + inside + "'":                 "read-only",
		"COPY things TO '" + inside + "'; SELECT 1":       "read-only",
		"EXPLAIN ANALYZE COPY things TO '" + inside + "'": "read-only",
		"ATTACH '" + inside + "'":                         "read-only",
		"DROP VIEW things":                                "read-only",
		"SET enable_external_access = true":               "read-only",
		"":                                                "read-only",
		"SELECT nope FROM things":                         "nope",
		"SELECT text::INT FROM things":                    "convert",
	} {
		if err := storetool.SQL(t.Context(), dir, text, "csv", io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if _, err := os.Stat(inside); err == nil || len(storetest.Read(t, d)) != len(awkward)+1 {
		t.Error("the store was changed")
	}
}

func TestStatsVerifyAndSetAside(t *testing.T) {
	_, d := sample(t)
	datasets := []*store.Dataset{d}
	var out strings.Builder
	must(t, storetool.Stats(datasets, "csv", &out))
	must(t, storetool.Verify(t.Context(), datasets, false, &out))
	path := d.Path(storetest.Files(t, d)[1])
	must(t, os.Truncate(path, 10))
	if err := storetool.Verify(t.Context(), datasets, false, &out); err == nil {
		t.Error("a damaged store passed")
	}
	must(t, storetool.Verify(t.Context(), datasets, true, &out))
	must(t, storetool.Compact(t.Context(), datasets, &out))
	for _, want := range []string{"things,10,2,", ",6,2026-03-01T00:00:00Z,2026-03-02T12:00:00.25Z", "sound: 10 events in 2 files",
		path + ": it has 10 bytes", "held 4 events from 2026-03-02T12:00:00Z", "things: 6 events in 1 file"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
