package reports

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"earshot/reports/query"
)

const (
	// MaxPeriods is nearly four years of ten-minute periods.
	MaxPeriods = 200_000
	// maxListed is how many stretches of periods a note names.
	maxListed = 8
	tagsField = "tags"
)

// Period is one row's stretch of time.
type Period struct {
	// Label is the first local date of a day or longer, else the start in RFC 3339.
	Label string
	// Start is the period's first instant. From and To are the part of it that lies in the range.
	Start, From, To time.Time
	// cut is set if the range leaves out a part, and filled if there are events or figures.
	cut, filled bool
}

// Days divides time into the calendar days of a zone.
func Days(zone *time.Location) query.Period { return query.Period{Unit: query.Day, Zone: zone} }

// Moment spells a time for a note.
func (j *Job) Moment(t time.Time) string {
	return t.In(j.Zone.Location()).Format("2006-01-02 15:04:05 MST")
}

// unparsed matches the lines that failed to parse, whose time is only that of their reading.
// A request that one more pattern of the user's did not match is tagged too, but has its time.
func unparsed() query.Filter {
	return query.Or(
		query.Contains(tagsField, "_dateparsefailure"),
		query.And(
			query.In(tagsField, "_grokparsefailure", "_groktimeout", "_jsonparsefailure", "_dissectfailure", "_csvparsefailure",
				"_linetoolong", "_twitchparsefailure", "_notstreammachine"),
			query.Exists("message"), query.Not(query.Exists("response"))))
}

// parsed matches the events that the report may count. Asking about tags is the way to see the others.
func (j *Job) parsed() query.Filter {
	if !j.Data.Has(tagsField) || j.report.AnyField && slices.Contains(j.mentioned(), tagsField) {
		return query.Filter{}
	}
	return query.Not(unparsed())
}

// survey finds which periods of the range have events, and so the range itself where the user gave none.
func (j *Job) survey(ctx context.Context) error {
	q := query.Query{Dataset: j.Dataset, From: j.Start, To: j.End, Measures: []query.Measure{
		query.Count("events"), query.Count("parsed").If(j.parsed()),
		query.Min("earliest", query.Timestamp).If(j.parsed()), query.Max("latest", query.Timestamp).If(j.parsed()),
	}}
	if j.calendar != nil {
		q.Keys = []query.Key{query.Periods("period", *j.calendar)}
	}
	relation, err := j.Relation(ctx, q)
	if err != nil {
		return err
	}
	err = j.Each(ctx, "SELECT events, parsed, earliest, latest FROM "+relation+" ORDER BY earliest", func(rows *sql.Rows) error {
		var events, parsed int64
		var earliest, latest sql.NullTime
		err := rows.Scan(&events, &parsed, &earliest, &latest)
		j.events, j.failed = j.events+events, j.failed+events-parsed
		if earliest.Valid {
			j.eventTimes, j.Last = append(j.eventTimes, earliest.Time), latest.Time
		}
		return err
	})
	if err != nil {
		return err
	}
	if len(j.eventTimes) > 0 {
		j.First = j.eventTimes[0]
	}
	j.openStart, j.openEnd = j.Start.IsZero(), j.End.IsZero()
	return j.divide()
}

// divide sets the ends of the range that the user left open from First and Last, and divides it into periods.
func (j *Job) divide() error {
	whole := Days(j.Zone.Location())
	if j.calendar != nil {
		whole = *j.calendar
	}
	first, last := j.First, j.Last
	switch {
	case !first.IsZero():
	case !j.openStart:
		first, last = j.Start, j.Start
	case !j.openEnd:
		first, last = j.End.Add(-time.Millisecond), j.End
	default:
		return fmt.Errorf("dataset %s has no events that were parsed; see the others with: earshot report top --dataset %[1]s --by tags,message", j.Dataset)
	}
	if j.openStart {
		j.Start = whole.Start(first)
	}
	if j.openEnd {
		j.End = whole.Next(last)
	}
	if j.calendar == nil {
		j.Periods = []Period{{Label: j.Start.In(whole.Zone).Format(time.DateOnly), Start: j.Start, From: j.Start, To: j.End}}
		return nil
	}
	layout := time.DateOnly
	if whole.Unit.Length() <= time.Hour {
		layout = time.RFC3339
	}
	j.Periods = nil
	for start, end := whole.Start(j.Start), j.Start; start.Before(j.End); start = end {
		if len(j.Periods) == MaxPeriods {
			return usagef("%s to %s has over %d periods of --every %s; narrow it with --from and --to, or choose longer periods",
				j.Moment(j.Start), j.Moment(j.End), MaxPeriods, j.Every)
		}
		end = whole.Next(start)
		period := Period{Label: start.Format(layout), Start: start, From: later(start, j.Start), To: earlier(end, j.End)}
		period.cut = period.To.Sub(period.From) < end.Sub(start)
		j.Periods = append(j.Periods, period)
	}
	return nil
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// periodAt returns the index of the period that t is in, or -1 before the first.
func (j *Job) periodAt(t time.Time) int {
	return sort.Search(len(j.Periods), func(i int) bool { return j.Periods[i].Start.After(t) }) - 1
}

// PeriodOf returns SQL for the start of the period that holds a TIMESTAMP of the range.
func (j *Job) PeriodOf(timestamp string) (string, error) {
	if j.calendar == nil {
		return Timestamp(j.Start), nil
	}
	return j.calendar.SQL(timestamp, j.Start, j.End)
}

// noteCoverage says where the data is short, so that an outage is not read as no audience.
func (j *Job) noteCoverage(ctx context.Context) error {
	if j.failed > 0 {
		j.Note("Lines that could not be parsed are left out: %d. See them with: earshot report top --dataset %s --by message --where 'tags!=(none)'", j.failed, j.Dataset)
	}
	for _, t := range j.eventTimes {
		j.Periods[j.periodAt(t)].filled = true
	}
	if !slices.ContainsFunc(j.Periods, func(p Period) bool { return p.filled }) {
		j.Note("There are no events at all from %s to %s.", j.Moment(j.Start), j.Moment(j.End))
		return nil
	}
	if empty := j.stretches(func(p Period) bool { return !p.filled }); empty != "" {
		j.Note("No events at all in %s: that may be an outage or missing logs rather than no audience.", empty)
	}
	if cut := j.stretches(func(p Period) bool { return p.cut }); cut != "" {
		j.Note("Incomplete: the range covers only part of %s.", cut)
	}
	if j.First.IsZero() || j.calendar == nil && j.openStart && j.openEnd {
		return nil
	}
	return j.noteEnds(ctx)
}

func (j *Job) noteEnds(ctx context.Context) error {
	first, last := j.Periods[j.periodAt(j.First)], j.Periods[j.periodAt(j.Last)]
	// Events never fall on a period's very edge, so a small gap there means nothing.
	slack := min(first.To.Sub(first.From)/10, 10*time.Minute)
	if j.First.Sub(first.From) > slack && !j.Data.First.Before(first.From) {
		j.Note("Incomplete: the data begins at %s, within the period of %s.", j.Moment(j.First), first.Label)
	}
	if last.To.After(j.Now) && !j.Last.After(j.Now) {
		j.Note("Incomplete: the period of %s is not over yet; its latest event is at %s.", last.Label, j.Moment(j.Last))
		return nil
	}
	if last.To.Sub(j.Last) <= slack {
		if j.openEnd && !j.openStart && j.Now.After(last.To) {
			j.Note("The data ends at %s.", j.Moment(j.Last))
		}
		return nil
	}
	more, err := j.continues(ctx)
	if !more {
		j.Note("Incomplete: the data ends at %s, within the period of %s.", j.Moment(j.Last), last.Label)
	}
	return err
}

// continues reports whether there are events after the range. It reads on only as far as it must.
func (j *Job) continues(ctx context.Context) (bool, error) {
	if more := !j.openEnd && !j.Data.Last.Before(j.End); !more || j.parsed().MatchesAll() {
		return more, nil
	}
	for reach := time.Hour; ; reach *= 24 {
		q := j.Between(j.End, j.End.Add(reach))
		q.Measures = []query.Measure{query.Count("n")}
		var n int64
		if err := j.One(ctx, q, &n); err != nil || n > 0 || q.To.After(j.Data.Last) || reach > maxReach {
			return n > 0, err
		}
	}
}

// maxReach is as far as a search outside the range goes step by step.
const maxReach = 365 * 24 * time.Hour

// stretches names the periods that match, with runs of them as "first to last".
func (j *Job) stretches(match func(Period) bool) string {
	var names []string
	for i := 0; i < len(j.Periods); i++ {
		if !match(j.Periods[i]) {
			continue
		}
		name := j.Periods[i].Label
		if run := i; i+1 < len(j.Periods) && match(j.Periods[i+1]) {
			for run+1 < len(j.Periods) && match(j.Periods[run+1]) {
				run++
			}
			name, i = name+" to "+j.Periods[run].Label, run
		}
		names = append(names, name)
	}
	if len(names) > maxListed {
		names = append(names[:maxListed], fmt.Sprintf("and %d more stretches", len(names)-maxListed))
	}
	return strings.Join(names, ", ")
}

const day = 24 * time.Hour

// around returns the range with some time added on either side, and whether that holds all of the data.
func (j *Job) around(reach time.Duration) (from, to time.Time, everything bool) {
	from, to = j.Start.Add(-reach), j.End.Add(reach)
	if reach > maxReach {
		from, to = earlier(from, j.Data.First), later(to, j.Data.Last.Add(time.Millisecond))
	}
	return from, to, !from.After(j.Data.First) && to.After(j.Data.Last)
}
