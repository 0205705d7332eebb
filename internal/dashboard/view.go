package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"earshot/internal/cli"
	"earshot/reports"
	"earshot/reports/format"
	"earshot/reports/html"
	"earshot/reports/query"
)

// view is one page in the making.
type view struct {
	page    page
	backend query.Backend
	// request holds the range, zone and filters that were asked for, over the config's defaults.
	request reports.Request
	now     time.Time
	// address is a served page's query, and monitor its server's. A file has neither.
	address url.Values
	monitor *monitor

	sitting *reports.Sitting
	// data describes the page's datasets that have events, and first and last are the outermost of them.
	data        map[string]query.Dataset
	first, last time.Time
	span        span

	section html.Section
	// headlines are the figures as rows, and failure is the first report that failed.
	headlines [][]format.Cell
	failure   error
	// countedAt is set if the section is an earlier count, and old if the data may have changed since.
	countedAt time.Time
	old       bool
}

func (v *view) served() bool { return v.monitor != nil }

// open looks at the page's datasets, among those that exist. Close the view after.
func (v *view) open(ctx context.Context, existing []string) (err error) {
	v.now = v.now.In(v.request.Zone.Location())
	v.section, v.data = html.Section{ID: v.page.id, Title: v.page.title}, map[string]query.Dataset{}
	for _, name := range v.page.among(existing) {
		if v.sitting == nil {
			if v.sitting, err = reports.Sit(ctx, v.backend, v.now); err != nil {
				return err
			}
			v.sitting.Share()
		}
		data, err := v.sitting.Describe(ctx, name)
		if _, emptied := errors.AsType[*query.MissingDatasetError](err); emptied {
			continue
		} else if err != nil {
			return err
		}
		if v.data[name] = data; data.Last.IsZero() {
			continue
		}
		if v.first.IsZero() || data.First.Before(v.first) {
			v.first = data.First
		}
		v.last = latest(v.last, data.Last)
	}
	return v.chooseSpan()
}

func (v *view) close() {
	if v.sitting != nil {
		_ = v.sitting.Close() // it held only temporary tables
	}
}

// fill asks the page's reports.
func (v *view) fill(ctx context.Context) {
	if v.last.IsZero() && v.page.datasets != nil {
		v.section.Message = &html.Message{
			Text:   "There is nothing to show here yet.",
			Advice: "Add logs with: " + v.page.source + ". To look around first, run: earshot demo",
		}
		return
	}
	v.section.Subtitle = v.span.String() + " · " + v.now.Location().String()
	v.page.fill(ctx, v)
	if v.failure != nil && !slices.ContainsFunc(v.section.Panels, func(p html.Panel) bool { return p.Message != nil && p.Message.Failure }) {
		v.section.Message = explain(v.failure) // a figure or a comparison is missing
	}
}

// answer is a report's result, or why there is none.
type answer struct {
	html.Data
	command string
	err     error
}

// ask runs a report over the page's range. Each option is NAME=VALUE, or a flag's name.
func (v *view) ask(ctx context.Context, report string, options ...string) answer {
	return v.askAbout(ctx, v.span, report, options...)
}

func (v *view) askAbout(ctx context.Context, s span, name string, options ...string) answer {
	options = append(options, s.options()...)
	if zone := v.now.Location(); zone != time.UTC {
		options = append(options, "zone="+zone.String())
	}
	for _, filter := range v.filters() {
		options = append(options, "where="+filter)
	}
	a := answer{command: commandLine(name, options)}
	result, err := v.run(ctx, name, options)
	if a.err = err; err == nil {
		a.Data = html.Data{Head: result.Head, Rows: result.Rows}
	} else if v.failure == nil && !isLack(err) {
		v.failure = fmt.Errorf("report %s: %w", name, err)
	}
	return a
}

// filters are those that the reader chose. The config's are for whichever report they suit, so a page leaves them out.
func (v *view) filters() []string {
	if !v.request.Given("where") {
		return nil
	}
	return v.request.Where
}

func (v *view) run(ctx context.Context, name string, options []string) (*reports.Result, error) {
	report, err := reports.Find(name)
	if err != nil {
		return nil, err
	}
	request := v.request.Only(ruleOptions)
	_, request.Estimate = v.backend.(query.Estimator)
	for _, option := range options {
		flag, value, _ := strings.Cut(option, "=")
		if err := request.Set(flag, value); err != nil {
			return nil, err
		}
	}
	return v.sitting.Answer(ctx, report, request)
}

// ruleOptions say how to count. A page takes them from the config, and decides the shape of its results itself.
var ruleOptions = []string{"rule", "window", "feed", "bitrate", "header-bytes", "key", "min-bytes", "live-path", "exclude-ip", "client-types"}

// isLack reports whether err only says that the data was collected without something.
func isLack(err error) bool {
	_, lack := errors.AsType[*reports.LackError](err)
	_, field := errors.AsType[*query.MissingFieldError](err)
	_, dataset := errors.AsType[*query.MissingDatasetError](err)
	return lack || field || dataset
}

func commandLine(report string, options []string) string {
	words := []string{"earshot", "report", report}
	for _, option := range options {
		flag, value, hasValue := strings.Cut(option, "=")
		if words = append(words, "--"+flag); hasValue {
			words = append(words, cli.Quote(value))
		}
	}
	return strings.Join(words, " ")
}

// narrowed returns the address of the page with one more filter, or "" where there can be none.
func (v *view) narrowed(dimension, value string) string {
	filter := dimension + "=" + value
	if !v.served() || slices.Contains(v.filters(), filter) {
		return ""
	}
	return link(v.page.id, v.address, url.Values{"where": append(slices.Clone(v.filters()), filter)})
}

// chosen returns the value that a dimension is filtered to, if it is just one.
func (v *view) chosen(dimension string) (value string, one bool) {
	var values []string
	for _, filter := range v.filters() {
		if value, found := strings.CutPrefix(filter, dimension+"="); found {
			values = append(values, value)
		}
	}
	return strings.Join(values, ""), len(values) == 1
}
