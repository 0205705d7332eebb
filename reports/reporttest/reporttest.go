// Package reporttest ingests lines through real pipelines into a store and a cluster, and runs reports on both.
package reporttest

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	_ "earshot/filters/all" // a test's pipelines may use any plugin
	_ "earshot/inputs/all"  // likewise
	"earshot/internal/agent"
	"earshot/internal/lookup"
	"earshot/internal/testenv"
	_ "earshot/outputs/all" // likewise
	"earshot/reports"
	"earshot/reports/query"
)

// Log is some lines and the pipeline that parses them.
type Log struct {
	// Filters is a YAML list on one line, such as "[preset: nginx]".
	Filters string
	// Dataset is needed only if no preset names one.
	Dataset string
	Lines   string
}

// Backend is a store or a cluster that holds a test's events.
type Backend struct {
	query.Backend
	// Config is the path of the config that filled it, for the command line's -c.
	Config string
	// Dir is set for a store, and URL and Prefix for a cluster.
	Dir, URL, Prefix string
	// Now is the clock of its reports; by default, the real one.
	Now time.Time
	// Tables are the look-up tables that its reports take names from.
	Tables lookup.Tables
}

// Store returns a new store with the logs in it.
func Store(t testing.TB, logs ...Log) *Backend {
	t.Helper()
	b := &Backend{Dir: filepath.Join(t.TempDir(), "store")}
	b.ingest(t, fmt.Sprintf("store: %q", b.Dir), fmt.Sprintf("store: {dir: %q}", b.Dir), logs)
	return b
}

// Cluster returns indices of the test's own, in a real OpenSearch, with the logs in them.
func Cluster(t testing.TB, logs ...Log) *Backend {
	t.Helper()
	b := &Backend{URL: testenv.OpenSearch(t)}
	b.Prefix = testenv.IndexPrefix(t, b.URL)
	options := fmt.Sprintf("{urls: [%q], index_prefix: %s}", b.URL, b.Prefix)
	b.ingest(t, "es: "+options, "elasticsearch: "+options, logs)
	testenv.Call(t, http.MethodPost, b.URL+"/"+b.Prefix+"*/_refresh", "")
	return b
}

// Both runs a test on a store and on a cluster that hold the logs.
func Both(t *testing.T, logs []Log, test func(t *testing.T, b *Backend)) {
	t.Helper()
	t.Run("store", func(t *testing.T) { test(t, Store(t, logs...)) })
	t.Run("cluster", func(t *testing.T) { test(t, Cluster(t, logs...)) })
}

func (b *Backend) ingest(t testing.TB, backend, output string, logs []Log) {
	t.Helper()
	dir, yaml := t.TempDir(), "report: {"+backend+"}\npipelines:\n"
	for i, log := range logs {
		path := WriteFile(t, strings.TrimSuffix(log.Lines, "\n")+"\n")
		yaml += fmt.Sprintf("  - name: log%d\n    dataset: %s\n    inputs: [file: {paths: [%q]}]\n    filters: %s\n    outputs: [%s]\n",
			i, log.Dataset, path, log.Filters, output)
	}
	b.Config = filepath.Join(dir, "earshot.yaml")
	must(t, os.WriteFile(b.Config, []byte(yaml), 0o600))
	var said strings.Builder
	if err := agent.RunOnce(t.Context(), &agent.ConfigFlags{Path: b.Config}, &said); err != nil {
		t.Fatalf("%v\n%s", err, &said)
	}
	c, err := agent.Load(b.Config, nil)
	must(t, err)
	b.Backend, err = c.DefaultBackend().Queries()
	must(t, err)
}

// WriteFile returns the path of a new file with the text.
func WriteFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Try runs a command line such as "downloads --by show". It is split at spaces; more arguments are taken whole.
func (b *Backend) Try(t testing.TB, line string, more ...string) (*reports.Result, error) {
	t.Helper()
	args := append(strings.Fields(line), more...)
	report, err := reports.Find(args[0])
	if err != nil {
		return nil, err
	}
	request, flags := reports.NewRequest(), pflag.NewFlagSet(args[0], pflag.ContinueOnError)
	request.Tables = b.Tables
	request.AddFlags(flags, report)
	if err := flags.Parse(args[1:]); err != nil {
		return nil, err
	}
	return report.Answer(t.Context(), b.Backend, request, cmp.Or(b.Now, time.Now()))
}

// Run is Try for a report that must succeed.
func (b *Backend) Run(t testing.TB, line string, more ...string) *reports.Result {
	t.Helper()
	result, err := b.Try(t, line, more...)
	if err != nil {
		t.Fatalf("report %s: %v", line, err)
	}
	return result
}

// CSV returns a result's rows as csv-raw, with the header.
func CSV(t testing.TB, result *reports.Result) string {
	t.Helper()
	var out strings.Builder
	must(t, result.Write(&out, "csv-raw"))
	return out.String()
}

// Expect runs a report and compares its CSV, header first, with the lines.
func (b *Backend) Expect(t testing.TB, line string, want ...string) *reports.Result {
	t.Helper()
	result := b.Run(t, line)
	if got, want := CSV(t, result), strings.Join(want, "\n")+"\n"; got != want {
		t.Errorf("report %s gave\n%swant\n%s", line, got, want)
	}
	return result
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
