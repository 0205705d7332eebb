package reports

import (
	"context"
	"fmt"
	"slices"

	"earshot/reports/format"
)

func init() {
	options := append([]string{"estimate"}, podcastOptions...)
	Register(Report{
		Name: "downloads", Summary: "Podcast downloads, by the IAB guidelines or as distinct sessions",
		Example: `  earshot report downloads --by show --from -7d
  earshot report downloads --range last-month --every all --by episode --feed https://example.org/feed.xml
  earshot report downloads --by show --wide --format csv --out downloads.csv
  earshot report downloads --range yesterday --explain`,
		Dataset: "requests", Every: "day", Dimensions: requestDimensions, Options: options, Check: checkRule,
		Run: func(ctx context.Context, j *Job) error { return countDownloads(ctx, j, false) },
	})
	Register(Report{
		Name: "podcast-audience", Summary: "Distinct listeners with a podcast download",
		Example: `  earshot report podcast-audience --every month
  earshot report podcast-audience --every week --by show --change`,
		Dataset: "requests", Every: "day", Dimensions: requestDimensions, Options: options, Check: checkRule,
		Run: func(ctx context.Context, j *Job) error { return countDownloads(ctx, j, true) },
	})
}

// countDownloads counts downloads, or the listeners who have one.
func countDownloads(ctx context.Context, j *Job, listeners bool) error {
	if j.Estimate && j.Explain {
		j.Estimate = false
		j.Note("The figures are exact, since --explain must add up.")
	}
	p, err := newPodcast(ctx, j)
	if err != nil {
		return err
	}
	measure, key := Measure("downloads", format.Integer), p.key()
	if p.withListeners = listeners; listeners {
		measure.Name, key = "listeners", "listener_key"
		if err := j.Need(key, reimport); err != nil {
			return err
		}
	}
	var counts string
	if p.simple() {
		counts, err = p.countSimple(ctx, key)
	} else {
		counts, err = p.countIAB(ctx)
	}
	if err != nil {
		return err
	}
	if listeners {
		j.Result.Rule = "A listener is a distinct address and user agent with a download in the period; " +
			"listeners cannot be added up over periods or groups. " + j.Result.Rule
	}
	step, columns := "SELECT period, "+j.byList()+"n", append(j.ByColumns(), measure)
	if i := slices.Index(j.By, "episode"); i >= 0 && len(j.Feed) > 0 {
		step += fmt.Sprintf(", (SELECT title FROM %s WHERE path = d%d)", p.episodes, i)
		columns = append(columns, Label("title", format.Text))
	}
	return j.Series(ctx, step+" FROM "+counts, columns...)
}

func (p *podcast) countSimple(ctx context.Context, key string) (string, error) {
	tests, err := p.simpleSieve(ctx)
	if err != nil {
		return "", err
	}
	if err := p.explain(ctx, tests); err != nil {
		return "", err
	}
	counts, err := p.distinct(ctx, p.Between(p.Start, p.End, tests.filter()), key)
	if err != nil {
		return "", err
	}
	return counts, p.leaveSum(ctx, "repeats of a "+key+" in its period and group", counts)
}

func (p *podcast) countIAB(ctx context.Context) (string, error) {
	counts, err := p.iab(ctx, p.periodSlots())
	if err != nil {
		return "", err
	}
	if counts = "(SELECT ts AS period, * FROM " + counts + ")"; !p.withListeners {
		return counts, nil
	}
	return counts, p.leaveSum(ctx, "further downloads of a listener in its period and group", counts)
}
