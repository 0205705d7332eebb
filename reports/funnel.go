package reports

import (
	"context"
	"database/sql"
	"fmt"
	"net/netip"

	"earshot/internal/addresses"
	"earshot/internal/cli"
	"earshot/reports/format"
	"earshot/reports/query"
)

// test is a condition for an event to count, with a name for those that fail it.
type test struct {
	removes string
	passes  query.Filter
}

// sieve is a rule's tests in order. Both the figures and the funnel come from it, so they cannot disagree.
type sieve []test

func (s sieve) filter() query.Filter {
	filters := make([]query.Filter, len(s))
	for i, t := range s {
		filters[i] = t.passes
	}
	return query.And(filters...)
}

func (j *Job) chosenTest() test { return test{notChosen, j.Chosen()} }

const notChosen = "not chosen by --where"

// explain starts the funnel, if it was asked for, with the first test that each event of the range fails.
func (j *Job) explain(ctx context.Context, tests sieve) error {
	if !j.Explain {
		return nil
	}
	tests = append(sieve{{"lines that could not be parsed", j.parsed()}}, tests...)
	var cases []query.Case
	for _, t := range tests {
		cases = append(cases, query.Case{Name: t.removes, Where: query.Not(t.passes)})
	}
	relation, err := j.Relation(ctx, query.Query{
		Dataset: j.Dataset, From: j.Start, To: j.End,
		Keys: []query.Key{query.Cases("removed", "none", cases...)}, Measures: []query.Measure{query.Count("n")},
	})
	if err != nil {
		return err
	}
	removed, total := map[string]int64{}, int64(0)
	err = j.Each(ctx, "SELECT removed, n FROM "+relation, func(rows *sql.Rows) error {
		var name string
		var n int64
		err := rows.Scan(&name, &n)
		removed[name], total = n, total+n
		return err
	})
	j.Result.Funnel = []format.Step{{Name: "all events in the range", Left: total}}
	for _, t := range tests {
		j.remove(t.removes, removed[t.removes])
	}
	return err
}

// remove adds a step to the funnel.
func (j *Job) remove(name string, n int64) {
	if name != notChosen || len(j.conditions) > 0 {
		j.Result.Funnel = append(j.Result.Funnel, format.Step{Name: name, Removed: n, Left: j.left() - n})
	}
}

// leave adds a step to the funnel by what is left after it.
func (j *Job) leave(name string, left int64) { j.remove(name, j.left()-left) }

func (j *Job) left() int64 { return j.Result.Funnel[len(j.Result.Funnel)-1].Left }

// leaveSum ends the funnel, if it was asked for, at the sum of the column n of a relation.
func (j *Job) leaveSum(ctx context.Context, name, relation string) error {
	if !j.Explain {
		return nil
	}
	var left int64
	err := j.Scan(ctx, "SELECT coalesce(sum(n), 0)::BIGINT FROM "+relation, &left)
	j.leave(name, left)
	return err
}

// excludedAddresses matches the events from --exclude-ip, and those that the pipeline marked as excluded.
func (j *Job) excludedAddresses() (query.Filter, error) {
	j.Allow("excluded")
	marked := query.IsTrue("excluded")
	if len(j.ExcludeIP) == 0 {
		return marked, nil
	}
	var networks []netip.Prefix
	for _, entry := range texts(j.ExcludeIP) {
		list, err := addresses.Parse([]string{entry}, "")
		if err != nil {
			return marked, cli.Usage(fmt.Errorf("--exclude-ip: %w", err))
		}
		if networks = append(networks, list.Prefixes()...); list.Empty() {
			j.Note("--exclude-ip %s holds no addresses, so it excludes nothing.", entry)
		}
	}
	err := j.Need("clientip", "where addresses are dropped, exclude them in the pipeline, before anonymize")
	return query.Or(marked, query.InNetworks("clientip", networks...)), err
}

func texts[T ~string](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return texts
}
