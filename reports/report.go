// Package reports turns stored events into figures. A report is written once, as queries in
// the model of package query and one SQL step over their rows, and works on either backend.
package reports

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"earshot/internal/cli"
	"earshot/internal/config"
	"earshot/reports/format"
	"earshot/reports/query"
)

// Report declares a report.
type Report struct {
	Name string
	// Summary is one line for the list of reports.
	Summary string
	// Example holds command lines for the help, each indented by two spaces.
	Example string
	// Dataset is what it reads, unless --dataset names another.
	Dataset string
	// Every is the default of --every. A report that leaves it empty does not take the option.
	Every string
	// Dimensions are what --by may name. With AnyField, so is every field of the dataset.
	Dimensions []Dimension
	AnyField   bool
	// Ungrouped says that the Dimensions are for --where alone.
	Ungrouped bool
	// Lookback makes it a report on the moment --at. Its range is this much time before that, in place of --from and --to.
	Lookback time.Duration
	// Options names the flags that it takes besides the common ones, and those that Every and Dimensions imply.
	Options []string
	// Check, if set, refuses options that do not go together, before any data is read.
	Check func(request *Request) error
	// Run fills the job's result, usually by calling Series or Table.
	Run func(ctx context.Context, job *Job) error
	// Compose stands in for Run in a report that is made of other reports.
	Compose func(ctx context.Context, backend query.Backend, request Request, now time.Time) (*Result, error)
	// Format, if set, is the default of --format.
	Format string

	// fixedBy and fixedEvery stand in for options that the report does not take.
	fixedBy    []string
	fixedEvery string
}

var registry = map[string]*Report{}

// Register adds a report. Call it from init.
func Register(report Report) { registry[report.Name] = &report }

// All lists the reports by name.
func All() []*Report {
	var all []*Report
	for _, name := range slices.Sorted(maps.Keys(registry)) {
		all = append(all, registry[name])
	}
	return all
}

// Find returns the report with a name.
func Find(name string) (*Report, error) {
	if report := registry[name]; report != nil {
		return report, nil
	}
	return nil, cli.Usage(config.Unknown("report", name, slices.Sorted(maps.Keys(registry))))
}

// Takes reports whether the report has a use for an option.
func (r *Report) Takes(flag string) bool {
	switch flag {
	case "from", "to", "range":
		return r.Lookback == 0
	case "zone", "where", "format", "out":
		return true
	case "top", "wide", "dataset":
		return r.Compose == nil
	case "every", "change", "moving-average":
		return r.Every != ""
	case "by":
		return r.fixedBy == nil && !r.Ungrouped && (r.AnyField || len(r.Dimensions) > 0)
	default:
		return slices.Contains(r.Options, flag)
	}
}

// FormatFor returns the format in which a request is to be answered: the one asked for,
// else the one that the extension of --out names, else the default.
func (r *Report) FormatFor(request Request) string {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(string(request.Out)), "."))
	switch {
	case request.Given("format"), extension == "csv" && request.Format == "csv-raw":
		return request.Format
	case format.Check(extension) == nil:
		return extension
	default:
		return cmp.Or(r.Format, request.Format)
	}
}

// Help describes the report for the command line.
func (r *Report) Help() string {
	help := r.Summary + ".\n\nDataset:    " + r.Dataset
	if r.Every != "" {
		help += "\nPeriods:    --every " + r.Every + " by default"
	}
	dimensions := r.DimensionNames()
	if r.AnyField {
		dimensions = append(dimensions, "any field")
	}
	if len(dimensions) > 0 {
		help += "\nDimensions: " + strings.Join(dimensions, ", ")
	}
	return help
}

func usagef(format string, args ...any) error { return cli.Usage(fmt.Errorf(format, args...)) }
