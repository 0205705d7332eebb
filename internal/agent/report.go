package agent

import (
	"context"
	"io"
	"time"

	"earshot/internal/cli"
	"earshot/internal/cluster"
	"earshot/reports"
	"earshot/reports/query"
	"earshot/reports/query/oncluster"
	"earshot/reports/query/onstore"
)

// Queries returns the backend as reports use it.
func (b Backend) Queries() (query.Backend, error) {
	if b.ES == nil {
		return onstore.New(string(b.Store)), nil
	}
	client, err := cluster.New(*b.ES)
	if err != nil {
		return nil, cli.Usage(err)
	}
	return oncluster.New(client), nil
}

// Report runs a report with the options that were given over the config's defaults,
// and writes its rows to stdout or --out, and its rule and notes to stderr.
func Report(ctx context.Context, flags *BackendFlags, report *reports.Report, given reports.Request, stdout, stderr io.Writer) error {
	c, where, err := flags.Resolve()
	if err != nil {
		return err
	}
	backend, err := where.Queries()
	if err != nil {
		return err
	}
	request := given.Over(c.Report.Request)
	request.Format = report.FormatFor(request)
	result, err := report.Answer(ctx, backend, request, time.Now())
	if err != nil {
		return err
	}
	if request.Out == "" || request.Out == "-" {
		err = result.Write(stdout, request.Format)
	} else {
		err = result.WriteFile(string(request.Out), request.Format)
	}
	if err != nil {
		return err
	}
	return result.WriteRemarks(stderr)
}
