//go:build cgo

package storetool_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"earshot/internal/testenv"
)

func TestPostgreSQLLoadsCSVRawAsItIs(t *testing.T) {
	dir, _ := sample(t)
	psql := exec.Command(testenv.Program(t, "psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", testenv.Postgres(t),
		"-c", "SET timezone = 'UTC'; CREATE TABLE things (at timestamptz, n bigint, text text, ratio float8, odd boolean, tags jsonb)",
		"-c", `\copy things FROM pstdin WITH (FORMAT csv, HEADER)`,
		"-c", "SELECT json_agg(things ORDER BY n) FROM things")
	psql.Stdin = strings.NewReader(query(t, dir, `SELECT "@timestamp", n, text, ratio, odd, tags FROM things`, "csv-raw"))
	said, err := psql.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	type row struct {
		At    string
		N     int
		Text  *string
		Ratio float64
		Odd   bool
		Tags  []string
	}
	var got, want []row
	must(t, json.Unmarshal(said, &got))
	for n, text := range awkward {
		at := []string{"2026-03-01T12:00:00.25+00:00", "2026-03-02T12:00:00.25+00:00"}[n%2]
		want = append(want, row{at, n, &text, float64(n) + 0.5, n%2 == 1, []string{"a", text}})
	}
	if diff := cmp.Diff(append(want, row{At: "2026-03-01T00:00:00+00:00", N: 99}), got); diff != "" {
		t.Errorf("in PostgreSQL (-want +got):\n%s", diff)
	}
}
