package agent_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	_ "earshot/filters/drop"
	_ "earshot/filters/json"
	_ "earshot/filters/lookup"
	"earshot/internal/agent"
	"earshot/internal/cli"
	"earshot/internal/testenv"
)

func savedConfig(t *testing.T, text string) *agent.ConfigFlags {
	t.Helper()
	path := filepath.Join(t.TempDir(), "earshot.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return &agent.ConfigFlags{Path: path}
}

func TestCheckConnectNamesEachFault(t *testing.T) {
	flags := savedConfig(t, "tables: {games: gone.csv}\npipelines: [{inputs: [file: gone.log], outputs: [file: out.ndjson]}]")
	if err := agent.Check(t.Context(), flags, false, io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	err := agent.Check(t.Context(), flags, true, io.Discard, io.Discard)
	if err == nil || cli.IsUsage(err) || !strings.Contains(err.Error(), "gone.csv") || !strings.Contains(err.Error(), "gone.log") {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(filepath.Dir(flags.Path)); len(left) != 1 {
		t.Errorf("check left %v behind", left)
	}
}

func TestCheckConnectTriesTheMailServer(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = closed.Close()
	flags := savedConfig(t, fmt.Sprintf(
		"reports: [{name: weekly, report: downloads, schedule: '@weekly', mail: {server: '%s', from: a@example.org, to: [b@example.org]}}]", closed.Addr()))
	if err := agent.Check(t.Context(), flags, true, io.Discard, io.Discard); !strings.Contains(fmt.Sprint(err), "report weekly: mail: ") {
		t.Errorf("got %v", err)
	}
}

func TestCheckConnectExcusesThePortOfTheRunningAgent(t *testing.T) {
	held, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	flags := savedConfig(t, fmt.Sprintf("data_dir: .\nstatus: '%s'", held.Addr()))
	if err := agent.Check(t.Context(), flags, true, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("with no agent, got %v", err)
	}
	lock := flock.New(filepath.Join(filepath.Dir(flags.Path), "lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if err := agent.Check(t.Context(), flags, true, io.Discard, io.Discard); err != nil {
		t.Errorf("with an agent, got %v", err)
	}
}

func TestUsersTests(t *testing.T) {
	pipeline := fmt.Sprintf(`
tables: {db: {postgres: 'postgres://%s/none', query: select 1}}
pipelines:
  - inputs: [file: {paths: x.log, add_fields: {site: a}}]
    filters: [json, drop: {if: skip, reason: skipped}, lookup: {table: db, field: n}]
    outputs: [file: out.ndjson]
tests:
  - `, testenv.FreeAddress(t))
	for test, want := range map[string]string{
		`{input: '{"n":1,"o":{"a":[1.5,null]}}', exact: true, expect: {n: 1, site: a, o: {a: [1.5, null]}, gone: null}}`: "left out a filter that needs the network",
		`{input: '{"n":1}{"n":"${A:b}"}', expect: [n: 1, n: '${A:b}']}`:                                                  "1 passed",
		`{input: '{}', fields: {skip: x}, dropped: true}`:                                                                "1 passed",
		`{input: '{"n":1}', expect: {n: '1'}}`:                                                                           `n: expected "1", got 1`,
		`{input: '{"n":9007199254740993}', expect: {n: 9007199254740992}}`:                                               "1 of 1 tests failed",
		`{input: '{"n":1}', expect: {n: null}}`:                                                                          "n: expected no such field, got 1",
		`{input: '{"n":1}', exact: true, expect: {n: 1}}`:                                                                `site: not expected, got "a"`,
		`{input: '{"skip":1}', expect: {n: 1}}`:                                                                          "events: expected 1, got 0; dropped as: skipped",
		`{input: '{}', dropped: true}`:                                                                                   "events: expected 0, got 1",
		`{input: x, expect: {n: null}}`:                                                                                  "the line failed with _jsonparsefailure",
		`{input: x}`:                                                                                                     "earshot.yaml:8:5: a test needs either",
		`{input: x, dropped: true, pipeline: mian}`:                                                                      `did you mean "main"`,
	} {
		var out bytes.Buffer
		err := agent.Test(savedConfig(t, pipeline+test), nil, &out, &out)
		if got := fmt.Sprint(out.String(), err); !strings.Contains(got, want) || (err == nil) != strings.Contains(got, "1 passed") {
			t.Errorf("%s\ngot  %s\nwant %s", test, got, want)
		}
	}
	if err := agent.Test(savedConfig(t, "data_dir: x"), nil, io.Discard, io.Discard); !cli.IsUsage(err) {
		t.Errorf("with no tests, got %v", err)
	}
}
