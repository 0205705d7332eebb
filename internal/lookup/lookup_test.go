package lookup_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"earshot/event"
	"earshot/internal/config"
	"earshot/internal/lookup"
	"earshot/internal/testenv"
)

func open(t *testing.T, spec string) *lookup.Table {
	t.Helper()
	var tables lookup.Tables
	if err := config.DecodeText("t: {"+spec+"}", &tables); err != nil {
		t.Fatal(err)
	}
	return tables["t"]
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func fileTable(t *testing.T, text, options string) (*lookup.Table, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table")
	write(t, path, text)
	return open(t, fmt.Sprintf("file: %q, %s", path, options)), path
}

// show spells a table as "key=label|key=label", or gives its error.
func show(t *testing.T, table *lookup.Table) string {
	t.Helper()
	rows, err := table.Rows(t.Context())
	if err != nil {
		return err.Error()
	}
	var pairs []string
	for _, key := range rows.Keys() {
		pairs = append(pairs, key+"="+rows.Label(strings.ToUpper(key)))
	}
	return strings.Join(pairs, "|")
}

var saved = map[string]string{
	"clean":          "id,name\n007,Café\nb,\"x, y\"\n",
	"windows":        "\uFEFFID,Name\r\n007,Café\r\nb,\"x, y\"",
	"old mac":        "id,name\r007,Café\rb,\"x, y\"\r",
	"semicolons":     "id;name\n007;Café\nb;x, y\n",
	"sep line":       "sep=;\nid;name\n007;Café\nb;x, y\n",
	"tabs":           "id\tname\n007\tCafé\nb\tx, y\n",
	"typed":          "# my list, by hand\nid , name\n\n007 , Café \nb, \"x, y\"\n\n",
	"title, margins": "Our games,,,\n,,,\n,id,name,\n,007,Café,\n,,,\n,b,\"x, y\",\n",
	"joined exports": "id,name\n007,Café\nid,name\n007,Café\nb,\"x, y\"\n",
	"key second":     "name,id\nCafé,007\n\"x, y\",b\n",
	"array":          `[{"id": "007", "name": "Café"}, {"Name": "x, y", "id": "b", "more": null}]`,
	"lines":          "{\"id\":\"007\",\"name\":\"Caf\\u00e9\"}\n\n{\"id\":\"b\",\"name\":\"x, y\"}\n",
	"wrapped":        `{"data": [{"id": "007", "name": "Café"}, {"id": "b", "name": "x, y"}]}`,
	"names by key":   `{"007": "Café", "b": "x, y"}`,
	"rows by key":    `{"007": {"name": "Café"}, "b": {"name": "x, y"}}`,
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := []byte{0xff, 0xfe}
	for _, r := range saved["tabs"] {
		utf16 = append(utf16, byte(r), 0)
	}
	check := func(name, text string) {
		for _, options := range []string{"", "key: Id"} {
			if table, _ := fileTable(t, text, options); show(t, table) != "007=Café|b=x, y" {
				t.Errorf("%s, with %q: %s", name, options, show(t, table))
			}
		}
	}
	check("UTF-16", string(utf16))
	for name, text := range saved {
		check(name, text)
	}
}

func TestBadFilesNameTheirFault(t *testing.T) {
	for text, want := range map[string]string{
		"id,name\na,x\nA,y\n":      `line 3: id "A" has an earlier row with other values`,
		"id,name\na,x\nb,y,z\n":    "line 3 has 3 cells, but the header on line 1 has 2",
		"id,name\na,\"x\nb,y\n":    "line 2",
		"id,name\n,x\n":            `line 2: the key column "id" is empty`,
		"id,name\na,Caf\xe9\n":     "not UTF-8",
		"ids,name\na,b\n":          `unknown column "id"; did you mean "ids"?`,
		"id,ID\na,b\n":             `two columns are called "id"`,
		"[\n{\"id\": 1},\n{id}\n]": "line 3: not valid JSON",
		" \n":                      "the file is empty",
	} {
		if table, path := fileTable(t, text, "key: id"); !strings.Contains(show(t, table), want) || !strings.Contains(show(t, table), path) {
			t.Errorf("%q: got %s, want %s", text, show(t, table), want)
		}
	}
}

func TestKeysThatCouldBeMisread(t *testing.T) {
	if table, _ := fileTable(t, "ada\nbob\n", ""); !strings.Contains(show(t, table), `"ada" may be a heading or the first value`) {
		t.Errorf("a list with no heading gave %s", show(t, table))
	}
	table, _ := fileTable(t, "id,name\n743.0,Chess\n", "")
	if rows, err := table.Rows(t.Context()); err != nil || rows.Label("743") != "Chess" {
		t.Errorf("743 does not find 743.0: %v", err)
	}
}

func TestABadEditLeavesTheOldRows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, path := fileTable(t, "id,name\na,one\n", "")
		var said strings.Builder
		lookup.Tables{"t": table}.LogTo(slog.New(slog.NewTextHandler(&said, nil)))
		for _, step := range []struct {
			text, want string
			bad        bool
		}{{"id,name\na,one\n", "a=one", false}, {"id,name\na,three\n", "a=three", false}, {"id,name\na,\"fo", "a=three", true}, {"", "a=three", true}, {"id,name\nb,4\n", "b=4", false}} {
			write(t, path, step.text)
			said.Reset()
			time.Sleep(time.Second)
			if got := show(t, table); got != step.want || (table.Problem() != nil) != step.bad || strings.Contains(said.String(), "old rows") != step.bad {
				t.Errorf("after %q: got %s, problem %v, log %q", step.text, got, table.Problem(), &said)
			}
		}
	})
}

func TestPostgres(t *testing.T) {
	address := testenv.Postgres(t)
	conn, err := pgconn.Connect(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	run := func(sql string) {
		if err := conn.Exec(t.Context(), sql).Close(); err != nil {
			t.Fatal(err)
		}
	}
	query := func(address, sql string) *lookup.Table {
		return open(t, fmt.Sprintf("postgres: %q, query: %q, refresh: 1ns", address, sql))
	}
	run(`CREATE TABLE tags (id int, name text, mature bool, share numeric, note text); INSERT INTO tags VALUES (7, 'Café', true, 0.5, NULL)`)
	table := query(address, "SELECT * FROM tags;")
	rows, err := table.Rows(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got, want := [5]event.Value(rows.Find("7")), [5]event.Value{event.Int(7), event.Text("Café"), event.Bool(true), event.Float(0.5)}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	run("UPDATE tags SET name = 'Bar'")
	testenv.Eventually(t, "a pipeline to see the update", func() bool {
		rows, err := table.Recent(t.Context())
		return err == nil && rows.Label("7") == "Bar"
	})
	if got := show(t, query(address, "DELETE FROM tags RETURNING id")); !strings.Contains(got, "read-only") {
		t.Errorf("a query that writes gave %s", got)
	}
	if got := show(t, query(strings.Replace(address, "pg-secret", "wrong-secret", 1), "SELECT 1")); !strings.Contains(got, "password authentication failed") || strings.Contains(got, "secret") {
		t.Errorf("a wrong password gave %s", got)
	}
	run("DROP TABLE tags")
	show(t, table) // a read may have been under way
	if got := show(t, table); got != "7=Bar" || !strings.Contains(fmt.Sprint(table.Problem()), "does not exist") {
		t.Errorf("after the query broke: %s, %v", got, table.Problem())
	}
}

func TestBadSpecs(t *testing.T) {
	for spec, want := range map[string]string{
		"t: {query: SELECT 1}": "either file, or postgres and query",
		"t: {postgres: 'postgres://u:hunter%2@h:x/d', query: q}": "expected a connection string",
	} {
		if err := config.DecodeText(spec, new(lookup.Tables)); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "hunter") {
			t.Errorf("%s: %v", spec, err)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, text := range saved {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		table, _ := fileTable(t, text, "")
		rows, err := table.Rows(t.Context())
		if err != nil {
			return
		}
		for _, key := range rows.Keys() {
			if len(rows.Find(key)) != len(rows.Columns) || rows.Label(key) == "" {
				t.Errorf("the row of %q is not whole", key)
			}
		}
	})
}
