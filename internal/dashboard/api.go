package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"earshot/internal/cli"
	"earshot/internal/store"
	"earshot/reports"
	"earshot/reports/format"
)

func statusOf(err error) int {
	switch {
	case errors.Is(err, errBusy):
		return http.StatusServiceUnavailable
	case errors.Is(err, context.DeadlineExceeded):
		return http.StatusGatewayTimeout
	case cli.IsUsage(err):
		return http.StatusBadRequest
	case isLack(err) || errors.Is(err, store.ErrNoStore):
		return http.StatusUnprocessableEntity
	default:
		return http.StatusInternalServerError
	}
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

func writeError(w http.ResponseWriter, status int, err error) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	writeJSON(w, status, map[string]string{"error": err.Error()})
}

func listReports(w http.ResponseWriter, _ *http.Request) {
	type entry struct {
		Name       string   `json:"name"`
		Summary    string   `json:"summary"`
		Dimensions []string `json:"dimensions"`
		Options    []string `json:"options"`
	}
	var entries []entry
	for _, report := range reports.All() {
		e := entry{Name: report.Name, Summary: report.Summary, Dimensions: report.DimensionNames()}
		for _, option := range reports.Options() {
			if !option.Local && report.Takes(option.Flag) {
				e.Options = append(e.Options, option.Flag)
			}
		}
		entries = append(entries, e)
	}
	writeJSON(w, http.StatusOK, entries)
}

func (s *Server) serveReport(w http.ResponseWriter, r *http.Request) {
	report, err := reports.Find(r.PathValue("name"))
	if err != nil {
		writeError(w, http.StatusNotFound, err)
		return
	}
	request, err := s.readRequest(r.URL.RawQuery)
	if err != nil {
		writeError(w, http.StatusBadRequest, err)
		return
	}
	var result *reports.Result
	err = s.limited(r.Context(), func(ctx context.Context) (err error) {
		result, err = report.Answer(ctx, s.site.Backend, request, time.Now())
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the report took over %s; ask for a shorter range, or raise dashboard.timeout: %w", s.options.Timeout, err)
	}
	if err != nil {
		if statusOf(err) == http.StatusInternalServerError && r.Context().Err() == nil {
			s.site.Log.Warn("an API call failed", "report", report.Name, "error", err)
		}
		writeError(w, statusOf(err), err)
		return
	}
	describe(w.Header(), report.Name, request.Format, result)
	_ = result.Write(w, request.Format) // the client has gone
}

func (s *Server) readRequest(rawQuery string) (reports.Request, error) {
	request := s.site.Defaults
	request.Format = "json"
	// Unlike URL.Query, this does not pass over a pair that it cannot read, such as a filter.
	parameters, err := url.ParseQuery(rawQuery)
	if err != nil {
		return request, fmt.Errorf("the query is not URL-encoded: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		for _, value := range parameters[name] {
			if err := request.SetRemote(name, value); err != nil {
				return request, err
			}
		}
	}
	if request.Dataset != "" {
		return request, store.CheckName(request.Dataset) // it becomes part of a path or an index's name
	}
	return request, nil
}

// describe puts in headers what the command line writes to standard error, so that the body is just the rows.
func describe(header http.Header, name, formatName string, result *reports.Result) {
	kind := format.KindOfFile(formatName)
	header.Set("Content-Type", kind.MediaType)
	switch kind.Extension {
	case "csv":
		header.Set("Content-Disposition", `attachment; filename="`+name+`.csv"`)
	case "html":
		header.Set("Content-Security-Policy", "frame-ancestors 'none'") // the page brings a policy of its own
	}
	header.Set("Earshot-Rule", ascii(result.Rule))
	for _, note := range result.Notes {
		header.Add("Earshot-Note", ascii(note))
	}
	for _, step := range result.Funnel {
		header.Add("Earshot-Step", fmt.Sprintf("removed=%d; left=%d; %s", step.Removed, step.Left, ascii(step.Name)))
	}
}

func ascii(text string) string {
	quoted := strconv.QuoteToASCII(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}
