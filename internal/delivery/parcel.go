package delivery

import (
	"context"
	"fmt"
	"strings"
	"time"

	"earshot/reports"
	"earshot/reports/format"
)

const (
	// sendTimeout is how long a webhook or a mail server may take.
	sendTimeout = time.Minute
	// maxSummaryRows is how much of a report stands in a message's text.
	maxSummaryRows = 40
)

// target is somewhere that a report goes. Its errors must hold no secret.
type target struct {
	name string
	send func(context.Context, parcel) error
}

// parcel is one run's report.
type parcel struct {
	name string
	// due is when the run was scheduled. date names it: the start of its range, if that was given, else due.
	due, date time.Time
	result    *reports.Result
	format    string
}

func (p parcel) fileName() string {
	return p.name + "-" + p.date.Format(time.DateOnly) + "." + format.KindOfFile(p.format).Extension
}

// title names the schedule and the days that it covers.
func (p parcel) title() string {
	first, last := p.result.From.Format(time.DateOnly), p.result.To.Add(-time.Millisecond).Format(time.DateOnly)
	if first == last {
		return p.name + ", " + first
	}
	return p.name + ", " + first + " to " + last
}

// summary returns the first rows as a table, and the rule and notes.
func (p parcel) summary() (table, remarks string) {
	var rows, rest strings.Builder
	short := *p.result
	short.Rows = short.Rows[:min(len(short.Rows), maxSummaryRows)]
	_, _ = short.Write(&rows, "table"), short.WriteRemarks(&rest) // a Builder never fails
	if more := len(p.result.Rows) - len(short.Rows); more > 0 {
		fmt.Fprintf(&rows, "and %d more rows\n", more)
	}
	return rows.String(), rest.String()
}
