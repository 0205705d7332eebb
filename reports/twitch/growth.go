package twitch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"earshot/internal/twitchevent"
	"earshot/reports"
	"earshot/reports/format"
	"earshot/reports/query"
)

// trendPercent is the change in followers from which a channel is rising or declining.
const trendPercent = 5

func init() {
	register(reports.Report{
		Name: "twitch-growth", Summary: "Each Twitch channel's followers, age, partnership and teams, and whether it is rising",
		Example: `  earshot report twitch-growth --from -90d --top 50
  earshot report twitch-growth --every month --change --where team=crew`,
		Dataset: twitchevent.Channels, Every: "all", Dimensions: []reports.Dimension{channelDimension, {Name: team, Field: "teams", Optional: true}},
		Check: func(request *reports.Request) error {
			if request.Given("moving-average") {
				return errors.New("report twitch-growth does not use --moving-average")
			}
			return nil
		},
	}, []string{channel, team}, growth)
}

// growthStep compares each channel's first and last record in a period. Records of one moment go by their values.
const growthStep = `WITH ends AS (
	SELECT {period} AS period, channel,
		arg_min(followers, (ts, followers)) FILTER (followers IS NOT NULL) AS first_followers,
		arg_max(followers, (ts, followers)) FILTER (followers IS NOT NULL) AS last_followers,
		min(ts) FILTER (followers IS NOT NULL) < max(ts) FILTER (followers IS NOT NULL) AS compared,
		(epoch_ms(max(ts)) - epoch_ms(min(created_at))) // 86400000 AS age_days,
		arg_min(partner, (ts, partner)) FILTER (partner IS NOT NULL) AS was_partner,
		arg_max(partner, (ts, partner)) FILTER (partner IS NOT NULL) AS is_partner,
		arg_max(coalesce(teams, []), (ts, teams)) FILTER (team_count IS NOT NULL OR teams IS NOT NULL) AS teams
	FROM {records} GROUP BY ALL
), figures AS (
	SELECT *, last_followers - first_followers AS gain,
		sum(last_followers - first_followers) OVER (PARTITION BY channel) AS whole_gain,
		lag(last_followers) OVER (PARTITION BY channel ORDER BY period) AS earlier
	FROM ends
)
SELECT period, channel, first_followers, last_followers, CASE WHEN compared THEN 100 * gain / nullif(first_followers, 0) END, age_days,
	CASE WHEN was_partner AND is_partner THEN 'kept' WHEN is_partner THEN 'gained' WHEN was_partner THEN 'lost' WHEN NOT is_partner THEN 'none' END,
	array_to_string(teams, chr(31)),
	CASE WHEN compared IS NOT true THEN NULL WHEN gain = 0 OR 100 * abs(gain) < {percent} * first_followers THEN 'stable' WHEN gain > 0 THEN 'rising' ELSE 'declining' END
	{change}
FROM figures
QUALIFY {top} = 0 OR dense_rank() OVER (ORDER BY whole_gain DESC, channel) <= {top}
ORDER BY period, whole_gain DESC, channel`

func growth(ctx context.Context, j *reports.Job, n names) error {
	j.Allow("followers", "created_at", "partner", "team_count")
	owners := roster{}
	if err := owners.readAll(ctx, j, n, query.Filter{}); err != nil {
		return err
	}
	q := j.Query()
	q.Columns = []query.Column{
		query.Select(query.Timestamp, query.Time).As("ts"), query.Select("user_id", query.Text), query.Select(channel, query.Text).As("login"),
		query.Select("followers", query.Int), query.Select("created_at", query.Time), query.Select("partner", query.Bool),
		query.Select("teams", query.List), query.Select("team_count", query.Int),
	}
	records, err := j.Relation(ctx, q)
	if err == nil {
		records, err = owners.withChannels(ctx, j, records)
	}
	period, periodErr := j.PeriodOf("ts")
	if err := errors.Join(err, periodErr, j.Funnel(ctx, reports.Tests{})); err != nil {
		return err
	}
	columns := []format.Column{
		reports.PeriodColumn, reports.Group(channel), reports.Measure("first_followers", format.Integer), reports.Measure("last_followers", format.Integer),
		reports.Measure("growth_percent", format.Decimal), reports.Measure("age_days", format.Integer),
		reports.Label("partnership", format.Text), reports.Label("teams", format.Text), reports.Label("trend", format.Text),
	}
	j.Result.Rule = fmt.Sprintf("Compares a channel's first and last record in the period: rising if its followers grew by %d%% or more, declining if they fell by that, "+
		"else stable; one record alone has no trend. Age and teams are as of the last. The largest gains come first. %s", trendPercent, channelRule)
	change := ""
	if j.Change {
		change = ", last_followers - earlier, 100 * (last_followers - earlier) / nullif(earlier, 0)"
		columns = append(columns, reports.Measure("change", format.Integer), reports.Measure("change_percent", format.Decimal))
		j.Result.Rule += " The change is in last_followers, from the channel's previous period with a record."
	}
	step := reports.Fill(growthStep, "period", period, "records", records, "percent", fmt.Sprint(trendPercent), "top", fmt.Sprint(j.Top), "change", change)
	err = j.Table(ctx, step, columns...)
	nameTeams(&j.Result, n)
	return err
}

func nameTeams(result *reports.Result, n names) {
	column := slices.IndexFunc(result.Columns, func(c format.Column) bool { return c.Name == "teams" })
	for _, row := range result.Rows {
		var teams []string
		for name := range strings.FieldsFuncSeq(row[column].String(), isItemSeparator) {
			teams = append(teams, n.of(team, name))
		}
		if row[column] = (format.Cell{}); len(teams) > 0 {
			row[column] = format.TextCell(strings.Join(teams, "; "))
		}
	}
}

// isItemSeparator matches the chr(31) that joins a list's items on their way out of SQL.
func isItemSeparator(r rune) bool { return r == '\x1f' }
