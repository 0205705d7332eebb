package twitch

import (
	"context"
	"errors"

	"earshot/internal/twitchevent"
	"earshot/reports"
	"earshot/reports/format"
	"earshot/reports/query"
)

func init() {
	register(reports.Report{
		Name: "twitch-chat", Summary: "Chat messages and distinct chatters in each Twitch channel",
		Example: `  earshot report twitch-chat --every month --change
  earshot report twitch-chat --every 10m --range yesterday --where channel=ada --where chatter!=nightbot`,
		Dataset: twitchevent.Chat, Every: "day", Dimensions: []reports.Dimension{channelDimension},
	}, []string{channel}, chat)
}

func chat(ctx context.Context, j *reports.Job, n names) error {
	j.Allow("chatter")
	said := reports.Tests{}.Then("notices and moderation", query.In("chat_type", "message", "action"))
	owners := roster{}
	if err := owners.readAll(ctx, j, n, query.Filter{}); err != nil {
		return err
	}
	q := j.Query(said.Filter())
	q.Keys = []query.Key{query.Terms("user_id", "user_id"), query.Terms("login", channel), query.Terms("chatter", "chatter")}
	q.Measures = []query.Measure{query.Count("n")}
	counts, err := j.Aggregate(ctx, q)
	if err == nil {
		counts, err = owners.withChannels(ctx, j, counts)
	}
	if err := errors.Join(err, j.Funnel(ctx, said)); err != nil {
		return err
	}
	j.Result.Rule = "Counts messages, /me actions among them, and the different logins that sent them; notices and moderation are left out. " + channelRule
	return j.Series(ctx, "SELECT period, channel, sum(n)::BIGINT, count(DISTINCT chatter) FROM "+counts+" GROUP BY ALL",
		reports.Group(channel), reports.Measure("messages", format.Integer), reports.Measure("chatters", format.Integer))
}
