package reports

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/reports/query"
)

const (
	tagsField = "tags"
	// maxListed is how many stretches of periods a note names.
	maxListed = 8
)

// unparsed matches the lines that failed to parse. An event that only one more pattern of the
// user's did not match is tagged too, but has its time. So has a line that came by syslog.
func (j *Job) unparsed() query.Filter {
	empty := query.Undated()
	if j.Dataset == "requests" {
		empty = query.Or(empty, query.And(query.Exists("message"), query.Not(query.Exists("response"))))
	}
	return query.And(empty, query.In(tagsField, "_grokparsefailure", "_groktimeout", "_jsonparsefailure", "_dateparsefailure",
		"_dissectfailure", "_csvparsefailure", "_linetoolong", "_twitchparsefailure"))
}

// parsed matches the events that the report may count. Asking about tags is the way to see the others.
func (j *Job) parsed() query.Filter {
	if !j.Data.Has(tagsField) || j.report.AnyField && slices.Contains(j.mentioned(), tagsField) {
		return query.Filter{}
	}
	return query.Not(j.unparsed())
}

// survey finds the first and last events of the range, and so the range itself where the user gave none.
func (j *Job) survey(ctx context.Context) error {
	j.openStart, j.openEnd = j.Start.IsZero(), j.End.IsZero()
	if parsed := j.parsed(); !parsed.MatchesAll() {
		q := query.Query{Dataset: j.Dataset, From: j.Start, To: j.End, Where: query.Not(parsed), Measures: []query.Measure{query.Count("n")}}
		if err := j.One(ctx, q, &j.failed); err != nil {
			return err
		}
	}
	q := j.Between(j.Start, j.End)
	q.Measures = []query.Measure{query.Count("n")}
	if j.failed == 0 && !j.Start.After(j.Data.First) && (j.openEnd || j.End.After(j.Data.Last)) {
		j.First, j.Last = j.Data.First, j.Data.Last
		return cmp.Or(j.One(ctx, q, &j.events), j.divide())
	}
	q.Measures = append(q.Measures, query.Min("earliest", query.Timestamp), query.Max("latest", query.Timestamp))
	var first, last sql.NullTime
	if err := j.One(ctx, q, &j.events, &first, &last); err != nil {
		return err
	}
	j.First, j.Last = first.Time, last.Time
	return j.divide()
}

// markFilled looks for events in the periods for which the report had no figures.
func (j *Job) markFilled(ctx context.Context) error {
	if j.First.IsZero() {
		return nil
	}
	periods := j.Periods[j.periodAt(j.First) : j.periodAt(j.Last)+1]
	periods[0].filled, periods[len(periods)-1].filled = true, true
	q := j.Between(time.Time{}, time.Time{})
	for _, p := range periods {
		if !p.filled {
			q.From, q.To = cmp.Or(q.From, p.From), p.To
		}
	}
	if q.To.IsZero() {
		return nil
	}
	q.Keys = []query.Key{query.Periods("period", *j.calendar)}
	relation, err := j.Relation(ctx, q)
	if err != nil {
		return err
	}
	return j.Each(ctx, "FROM "+relation, func(rows *sql.Rows) error {
		var start time.Time
		err := rows.Scan(&start)
		if err == nil {
			j.Periods[j.periodAt(start)].filled = true
		}
		return err
	})
}

// noteCoverage says where the data is short, so that an outage is not read as no audience.
func (j *Job) noteCoverage(ctx context.Context) error {
	if j.failed > 0 {
		j.Note("Lines that could not be parsed are left out: %d. See them with: earshot report top --dataset %s --by message --where 'tags!=(none)'", j.failed, j.Dataset)
	}
	if err := j.markFilled(ctx); err != nil {
		return err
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
	if j.First.IsZero() || j.report.Lookback > 0 || j.calendar == nil && j.openStart && j.openEnd && !j.audience {
		return nil
	}
	return cmp.Or(j.noteEmptyDays(ctx), j.noteEnds(ctx))
}

// noteEmptyDays names the days without events that a week's or a month's audience figure would hide.
func (j *Job) noteEmptyDays(ctx context.Context) error {
	if !j.audience || j.calendar != nil && j.calendar.Unit.Length() <= day {
		return nil
	}
	days := *j
	days.calendar, days.openStart, days.openEnd = new(Days(j.Zone.Location())), true, true
	key := fmt.Sprint(j.Dataset, j.Zone.Location(), j.First.UnixMilli(), j.Last.UnixMilli())
	if j.sitting.emptyDays == nil {
		j.sitting.emptyDays = map[string]string{}
	}
	empty, known := j.sitting.emptyDays[key]
	if !known {
		if err := days.divide(); err != nil {
			return err
		}
		if err := days.markFilled(ctx); err != nil {
			return err
		}
		empty = days.stretches(func(p Period) bool { return !p.filled })
		j.sitting.emptyDays[key] = empty
	}
	if empty != "" {
		j.Note("Incomplete: there are no events at all on %s.", empty)
	}
	return nil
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
