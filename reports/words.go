package reports

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"earshot/internal/duck"
	"earshot/reports/format"
	"earshot/reports/query"
)

//go:embed stopwords.txt
var stopWords string

func init() {
	Register(Report{
		Name: "words", Summary: "The most frequent words in any field",
		Example: `  earshot report words --dataset twitch_streams --field title --top 50
  earshot report words --dataset comments --field body --where subreddit=radio --top 100`,
		Dataset: "requests", Every: wholeRange, AnyField: true, Options: []string{"field"}, Run: words,
		Check: func(request *Request) error {
			if request.Field == "" {
				return errors.New("report words needs --field FIELD, as in --field title")
			}
			return nil
		},
	})
}

// wordsSQL counts what stands between spaces first, so that the regular expressions see each spelling once.
const wordsSQL = `
WITH tokens AS (
	SELECT period, {by} token, count(*) AS n
	FROM (SELECT {period} AS period, {by} unnest(string_split({text}, ' ')) AS token FROM {events})
	GROUP BY ALL
), words AS (
	SELECT period, {by} n, unnest(regexp_extract_all(
		regexp_replace(replace(lower(token), '’', ''''), '(https?://|www\.)\S*|&(amp|lt|gt|quot|nbsp|#\w+);', ' ', 'g'),
		'[\pL\pM\pN]+(?:''[\pL\pM]+)*')) AS word
	FROM tokens
)
SELECT period, {by} word, sum(n)::BIGINT AS n
FROM words
WHERE length(word) > 1 AND regexp_matches(word, '\pL') AND word NOT IN (SELECT unnest(string_split({stop}, ' ')))
GROUP BY ALL`

func words(ctx context.Context, j *Job) error {
	if err := j.checkField("field", j.Field); err != nil {
		return err
	}
	q, text := j.Query(), "body"
	q.Columns = []query.Column{query.Select(j.Field, query.Text).As("body")}
	if j.Data.Fields[j.Field] == query.List {
		q.Columns[0].Type, text = query.List, "array_to_string(body, ' ')"
	}
	events, err := j.Events(ctx, q)
	if err != nil {
		return err
	}
	period, err := j.PeriodOf("ts")
	if err != nil {
		return err
	}
	j.Result.Rule = fmt.Sprintf("Counts the words of %s in dataset %s, in lower case. "+
		"Common English words, single letters, numbers and links are left out.", j.Field, j.Dataset)
	step := fill(wordsSQL, "by", j.byList(), "period", period, "text", text, "events", events,
		"stop", duck.Literal(strings.Join(strings.Fields(stopWords), " ")))
	return j.Series(ctx, step, append(j.ByColumns(), Group("word"), Measure("count", format.Integer))...)
}
