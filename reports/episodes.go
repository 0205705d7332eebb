package reports

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"time"

	"earshot/reports/format"
	"earshot/reports/query"
)

const maxDays = 3660

func init() {
	Register(Report{
		Name: "episodes", Summary: "Each episode's downloads in its first days or hours",
		Example: `  earshot report episodes --days 7 --feed https://example.org/feed.xml
  earshot report episodes --hours 48 --where show=news --wide`,
		Dataset: "requests", Dimensions: requestDimensions, Options: append([]string{"days", "hours"}, podcastOptions...),
		Check: checkEpisodes, Run: episodes, fixedBy: []string{"episode"}, fixedEvery: "day",
	})
}

func checkEpisodes(request *Request) error {
	switch {
	case request.Given("days") && request.Given("hours"):
		return errors.New("give either --days or --hours")
	case request.Days < 1 || request.Days > maxDays:
		return fmt.Errorf("--days: expected 1 to %d, found %d", maxDays, request.Days)
	case request.Hours < 0 || request.Hours > maxDays || request.Given("hours") && request.Hours == 0:
		return fmt.Errorf("--hours: expected 1 to %d, found %d", maxDays, request.Hours)
	case request.Given("days"):
		request.Hours = 0
	}
	return checkRule(request)
}

// episodesSQL counts each episode's downloads in its slots. A running total needs all the slots before it.
const episodesSQL = `
WITH counts AS (
	SELECT s.path, s.age, {counted}::BIGINT AS n
	FROM {downloads} d JOIN {slots} s ON d.d0 = s.path AND d.ts >= s.since AND d.ts < s.until GROUP BY ALL
)
SELECT s.*, coalesce(n, 0) AS n,
	CASE WHEN min(age) OVER episode = 1 AND NOT bool_or(cut) OVER episode THEN sum(coalesce(n, 0)) OVER episode::BIGINT END AS total
FROM {slots} s LEFT JOIN counts USING (path, age)
WINDOW episode AS (PARTITION BY path ORDER BY age)`

func episodes(ctx context.Context, j *Job) error {
	p, err := newPodcast(ctx, j)
	if err != nil {
		return err
	}
	launches, err := p.launches(ctx)
	if err != nil {
		return err
	}
	slots, err := p.slots(ctx, launches)
	if err != nil {
		return err
	}
	downloads, counted, err := p.eachDownload(ctx, launches)
	if err != nil {
		return err
	}
	counts, err := j.Keep(ctx, fill(episodesSQL, "downloads", downloads, "counted", counted, "slots", slots))
	if err != nil {
		return err
	}
	unit, length := "day", fmt.Sprintf("%d calendar days", j.Days)
	if j.Hours > 0 {
		unit, length = "hour", fmt.Sprintf("%d hours", j.Hours)
	}
	j.Result.Rule = "Downloads in each episode's first " + length + ", from the feed's publication time, else from its first request. " + j.Result.Rule
	removed := "outside an episode's first " + length + ", or without a known launch"
	if p.simple() {
		removed = "repeats, " + removed
	}
	if err := j.leaveSum(ctx, removed, counts); err != nil {
		return err
	}
	return p.episodeTable(ctx, counts, unit)
}

// eachDownload returns a subquery with d0, the episode, and ts, and the aggregate that counts its rows.
func (p *podcast) eachDownload(ctx context.Context, launches map[string]time.Time) (downloads, counted string, err error) {
	if !p.simple() {
		slot := p.periodSlots()
		if p.Hours > 0 {
			slot = hourSlots(launches, p.Hours)
		}
		downloads, err = p.iab(ctx, slot)
		return downloads, "sum(n)", err
	}
	tests, err := p.simpleSieve(ctx)
	if err != nil {
		return "", "", err
	}
	q := p.Between(p.Start, p.End, tests.filter())
	q.Columns = []query.Column{query.Select(p.Key, query.Text).As("item")}
	if downloads, err = p.Events(ctx, q); err != nil {
		return "", "", err
	}
	return downloads, "count(DISTINCT item)", p.explain(ctx, tests)
}

// hourSlots counts in the first hours since the launch of the episode, which is the only label.
func hourSlots(launches map[string]time.Time, hours int) slotter {
	return func(at int64, labels []string) query.Stretch {
		launch, known := launches[labels[0]]
		age := time.UnixMilli(at).Sub(launch)
		if !known || age < 0 || age >= time.Duration(hours)*time.Hour {
			return query.Stretch{}
		}
		since := launch.Add(age.Truncate(time.Hour))
		return stretchOf(since, since.Add(time.Hour))
	}
}

func (p *podcast) episodeTable(ctx context.Context, counts, unit string) error {
	selected := "since, path, age, n, total, launch"
	age := Group(unit)
	age.Kind = format.Integer
	columns := []format.Column{
		{Name: "period", Kind: format.Text, Role: format.Period}, Group("episode"), age,
		Measure("downloads", format.Integer), Measure("total", format.Integer), Label("launch", format.Time),
	}
	if p.Wide {
		selected, columns = "path, age, n, launch", []format.Column{columns[1], age, columns[3], columns[5]}
	}
	if len(p.Feed) > 0 {
		selected, columns = selected+", title", append(columns, Label("title", format.Text))
	}
	top := ""
	if p.Top > 0 {
		top = " WHERE path IN (SELECT path FROM " + counts + " GROUP BY path ORDER BY sum(n) DESC, path LIMIT " + strconv.Itoa(p.Top) + ")"
	}
	step := "SELECT " + selected + " FROM " + counts + " LEFT JOIN " + p.episodes + " USING (path)" + top + " ORDER BY launch, path, age"
	if p.Hours > 0 && !p.Wide {
		columns[0].Kind = format.Time
	}
	return p.Table(ctx, step, columns...)
}

// slots returns a table of the episodes' first days or hours, as far as they lie in the range and have begun.
func (p *podcast) slots(ctx context.Context, launches map[string]time.Time) (string, error) {
	days, count := Days(p.Zone.Location()), p.Days
	if p.Hours > 0 {
		count = p.Hours
	}
	end := earlier(p.End, later(p.Now, p.Last.Add(time.Millisecond)))
	var rows [][]driver.Value
	for path, launch := range launches {
		since, next := days.Start(launch), days.Next
		if p.Hours > 0 {
			since, next = launch, func(t time.Time) time.Time { return t.Add(time.Hour) }
		}
		for age := 1; age <= count && since.Before(end); age, since = age+1, next(since) {
			if until := next(since); until.After(p.Start) {
				cut := later(since, launch).Before(p.Start)
				rows = append(rows, []driver.Value{path, launch.UTC(), int64(age), since.UTC(), until.UTC(), cut})
			}
		}
		if len(rows) > maxFilledRows {
			return "", usagef("the result has over %d rows; narrow it with --where, --from, or fewer days or hours", maxFilledRows)
		}
	}
	return p.load(ctx, "path VARCHAR, launch TIMESTAMP, age BIGINT, since TIMESTAMP, until TIMESTAMP, cut BOOLEAN", rows)
}
