package dashboard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"earshot/internal/cli"
	"earshot/reports"
	"earshot/reports/format"
	"earshot/reports/html"
	"earshot/reports/query"
)

func init() {
	reports.Register(reports.Report{
		Name: "overview", Summary: "The whole dashboard as one HTML file, or its top-line figures in any other format",
		Example: `  earshot report overview --from -7d --out week.html
  earshot report overview --range last-month --where show=news --out news.html
  earshot report overview --range yesterday --format table`,
		Dataset: "every one that has a page", Options: ruleOptions, Format: "html", Compose: overview,
	})
}

func overview(ctx context.Context, backend query.Backend, request reports.Request, now time.Time) (*reports.Result, error) {
	datasets, err := backend.Datasets(ctx)
	if err != nil {
		return nil, err
	}
	document := &html.Document{Title: "Overview", Footer: "Made by Earshot on " + now.In(request.Zone.Location()).Format("2 Jan 2006 at 15:04 MST") + "."}
	result := &reports.Result{HTML: document.Write, Head: format.Head{
		Title: "overview", Rule: "Each figure is that of another report; the HTML page gives their rules.",
		Columns: []format.Column{
			reports.Group("page"), reports.Group("figure"),
			reports.Measure("value", format.Decimal), reports.Measure("previous", format.Decimal), reports.Measure("change_percent", format.Decimal),
		},
	}}
	views, err := fillFiles(ctx, view{backend: backend, request: request, now: now}, datasets)
	if err != nil {
		return nil, err
	}
	for _, v := range views {
		if len(document.Sections) == 0 {
			result.From, result.To = v.span.start, v.span.end
		}
		document.Sections, document.Nav = append(document.Sections, v.section), append(document.Nav, html.Link{Text: v.page.title, URL: "#" + v.page.id})
		result.Rows = append(result.Rows, v.headlines...)
	}
	switch {
	case len(document.Sections) > 0:
		return result, nil
	case request.Given("where") && len(datasets) > 0:
		return nil, cli.Usage(fmt.Errorf("--where: no page has the fields of %s", strings.Join(request.Where, " and ")))
	default:
		return nil, query.NewMissingDatasetError(backend, "", nil)
	}
}

// pagesAtOnce keeps the cores busy between one page's queries.
const pagesAtOnce = 2

// fillFiles returns a copy of blank for each page that has something to show.
func fillFiles(ctx context.Context, blank view, datasets []string) ([]*view, error) {
	views := make([]*view, len(pages()))
	filling, ctx := errgroup.WithContext(ctx)
	filling.SetLimit(pagesAtOnce)
	for i, p := range pages() {
		v := blank
		v.page = p
		filling.Go(func() error {
			shown, err := v.fillFile(ctx, datasets)
			if shown {
				views[i] = &v
			}
			return err
		})
	}
	err := filling.Wait()
	return slices.DeleteFunc(views, func(v *view) bool { return v == nil }), err
}

// fillFile fills the page if it has data that the filters apply to. A file has every figure or none.
func (v *view) fillFile(ctx context.Context, datasets []string) (shown bool, err error) {
	defer v.close()
	if err := v.open(ctx, datasets); err != nil || v.last.IsZero() || slices.ContainsFunc(v.filters(), v.ignores) {
		return false, err
	}
	v.fill(ctx)
	if filters := v.filters(); filters != nil {
		v.section.Subtitle += " · only " + format.Harmless(strings.Join(filters, ", "))
	}
	return true, v.failure
}

// ignores reports whether a filter is about something that the page's data does not have.
func (v *view) ignores(filter string) bool {
	if v.page.datasets == nil {
		return true
	}
	name := filterName(filter)
	if report, err := reports.Find(v.page.report); err == nil && slices.Contains(report.DimensionNames(), name) {
		return false
	}
	for _, data := range v.data {
		if data.Has(name) {
			return false
		}
	}
	return true
}

func filterName(filter string) string {
	return strings.TrimSpace(filter[:max(0, strings.IndexAny(filter, "=!<>"))])
}
