// Package twitch holds the reports on Twitch's streams, channels and chat.
package twitch

import (
	"context"
	"maps"
	"slices"
	"strings"

	"earshot/internal/duck"
	"earshot/internal/lookup"
	"earshot/internal/twitchevent"
	"earshot/reports"
	"earshot/reports/format"
	"earshot/reports/query"
)

// The dimensions, which are also what a look-up table can give names to.
const (
	channel = "channel"
	game    = "game"
	tag     = "tag"
	team    = "team"
)

const none = "(none)"

var (
	channelDimension = reports.Dimension{Name: channel, Field: channel, Optional: true}
	streamDimensions = []reports.Dimension{
		channelDimension,
		{Name: game, Field: game, Optional: true},
		{Name: tag, Field: "stream_tags", Optional: true},
		{Name: "language", Field: "language", Optional: true},
	}
	liveSamples = reports.Tests{}.
			Then("marks of sweeps that found nobody live", query.Exists("stream_id")).
			Then("reruns and other samples that are not live", query.Or(query.Not(query.Exists("stream_type")), query.Equal("stream_type", twitchevent.Live)))
)

// names gives values the names that the config's look-up tables have for them, by dimension.
type names map[string][]*lookup.Rows

func (n names) of(dimension, value string) string {
	if value == "" {
		return none
	}
	for _, rows := range n[dimension] {
		if rows.Find(value) != nil {
			return rows.Label(value)
		}
	}
	return value
}

// namesFor reads the tables for some dimensions, and lets --where take their names too.
func namesFor(ctx context.Context, j *reports.Job, dimensions ...string) (names, error) {
	n := names{}
	for _, name := range slices.Sorted(maps.Keys(j.Tables)) {
		table := j.Tables[name]
		if !slices.Contains(dimensions, table.Spec.Names) {
			continue
		}
		rows, err := table.Rows(ctx)
		if err != nil {
			return nil, err
		}
		if err := table.Problem(); err != nil {
			j.Note("The names are those that table %s had before: %v.", name, err)
		}
		n[table.Spec.Names] = append(n[table.Spec.Names], rows)
	}
	for _, dimension := range dimensions {
		if err := n.match(ctx, j, dimension); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// match makes a name in --where stand for the stored values that have it. They are
// listed, since tables find their keys in any letter case and filters do not.
func (n names) match(ctx context.Context, j *reports.Job, dimension string) error {
	field := j.Dimension(dimension).Field
	j.Allow(field, "game_id")
	named := map[string][]string{}
	if len(n[dimension]) > 0 && j.Chooses(dimension) {
		q, stored := j.Between(j.Start, j.End), "item"
		if q.Keys = []query.Key{query.Terms("item", field)}; dimension == game {
			q.Keys, stored = append(q.Keys, query.Terms("id", "game_id")), "coalesce(item, id)"
		}
		relation, err := j.Relation(ctx, q)
		if err == nil {
			err = j.Visit(ctx, relation, []string{stored}, nil, func(row *duck.Row) {
				value := strings.Clone(row.Texts[0])
				named[n.of(dimension, value)] = append(named[n.of(dimension, value)], value)
			})
		}
		if err != nil {
			return err
		}
	}
	j.Match(dimension, func(own query.Filter, name string) query.Filter {
		values := append([]string{name}, named[name]...)
		if dimension == game {
			own = query.Or(own, query.And(query.Not(query.Exists(game)), query.In("game_id", values...)))
		}
		return query.Or(own, query.In(field, values...))
	})
	return nil
}

// rename names a finished result's channels. Two channels with one name stay two.
func (n names) rename(result *reports.Result) {
	column := slices.IndexFunc(result.Columns, func(c format.Column) bool { return c.Name == channel })
	for _, row := range result.Rows {
		if column >= 0 {
			row[column] = format.TextCell(n.of(channel, row[column].String()))
		}
	}
}

// register adds a report whose run gets the names, and whose result's channels are then named.
func register(report reports.Report, named []string, run func(context.Context, *reports.Job, names) error) {
	report.Ungrouped, report.Options = true, append(report.Options, "explain")
	report.Run = func(ctx context.Context, j *reports.Job) error {
		j.Allow("user_id", "stream_type")
		n, err := namesFor(ctx, j, named...)
		if err == nil {
			err = run(ctx, j, n)
		}
		n.rename(&j.Result)
		return err
	}
	reports.Register(report)
}
