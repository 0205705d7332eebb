package oncluster

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"earshot/internal/cluster"
	"earshot/reports/query"
)

// precision is the highest that cardinality allows. Counts below it are all but exact.
const precision = 40_000

// grouping answers a grouped query without fetching a document. One pass gives
// the groups and what the cluster can measure; each exact distinct count takes a
// pass of its own. Each adds rows with its measures filled in, and SQL adds them up.
type grouping struct {
	*plan
	// cases are disjoint, and have these names. Without a Cases key there are none.
	cases []cluster.Query
	names []string
	// conditions are the measures' filters.
	conditions []cluster.Query
}

func (p *plan) groups(ctx context.Context) (string, error) {
	g := &grouping{plan: p}
	if err := g.compileFilters(ctx); err != nil {
		return "", err
	}
	parts, err := p.slices(ctx)
	if err != nil {
		return "", err
	}
	var tasks []task
	for _, part := range parts {
		if g.needsGroupPass() {
			tasks = append(tasks, func(ctx context.Context, into *table) error { return g.measure(ctx, part, into) })
		}
		for i, m := range p.query.Measures {
			if g.isExactDistinct(m) && !p.fields[m.Field].absent() {
				tasks = append(tasks, func(ctx context.Context, into *table) error { return g.countDistinct(ctx, part, i, into) })
			}
		}
	}
	var types []query.Type
	for _, key := range p.query.Keys {
		if types = append(types, query.Text); key.Period != nil {
			types[len(types)-1] = query.Time
		}
	}
	t, err := p.fill(ctx, append(types, slices.Repeat([]query.Type{query.Float}, len(p.query.Measures))...), tasks)
	if err != nil {
		return "", err
	}
	return g.total(t), nil
}

func (g *grouping) isExactDistinct(m query.Measure) bool {
	return m.Func == query.FuncDistinct && !g.query.Estimate
}

// needsGroupPass is true with any key, since a group that has none of the values to count still has a row.
func (g *grouping) needsGroupPass() bool {
	return len(g.query.Keys) > 0 || slices.ContainsFunc(g.query.Measures, func(m query.Measure) bool { return !g.isExactDistinct(m) })
}

func (g *grouping) compileFilters(ctx context.Context) error {
	for _, m := range g.query.Measures {
		condition, err := g.filter(ctx, m.Where)
		if err != nil {
			return err
		}
		g.conditions = append(g.conditions, condition)
	}
	at := slices.IndexFunc(g.query.Keys, query.Key.IsCases)
	if at < 0 {
		return nil
	}
	var earlier []cluster.Query
	for _, c := range append(slices.Clone(g.query.Keys[at].Cases), query.Case{Name: g.query.Keys[at].Else}) {
		matches, err := g.filter(ctx, c.Where)
		if err != nil {
			return err
		}
		first := cluster.All(matches, cluster.None(earlier...))
		if same := slices.Index(g.names, c.Name); same >= 0 {
			g.cases[same] = cluster.Any(g.cases[same], first)
		} else {
			g.cases, g.names = append(g.cases, first), append(g.names, c.Name)
		}
		earlier = append(earlier, matches)
	}
	return nil
}

// hasSource reports whether the cluster has to tell a key's values apart in a slice.
func (g *grouping) hasSource(key query.Key, part slice) bool {
	return key.Period != nil && part.histogram != nil || key.IsTerms() && !g.fields[key.Field].absent()
}

func (g *grouping) paging(part slice, aggs map[string]cluster.Agg) paging {
	pages := paging{from: part.from, to: part.to, where: g.where, aggs: aggs, size: g.limits.buckets / (1 + len(g.cases)) / (1 + len(aggs))}
	for _, key := range g.query.Keys {
		switch {
		case !g.hasSource(key, part):
		case key.Period != nil:
			pages.addSource(cluster.Source{DateHistogram: part.histogram})
		default:
			pages.addSource(cluster.Source{Terms: &cluster.TermsSource{Values: g.fields[key.Field].terms(), MissingBucket: true}})
		}
	}
	if g.cases != nil {
		pages.aggs = map[string]cluster.Agg{"cases": {Filters: &cluster.Filters{Filters: g.cases}, Aggs: aggs}}
	}
	pages.size = max(pages.size, 1)
	return pages
}

// eachCase visits a bucket's parts that hold events. Without cases, the bucket is its only part.
func (g *grouping) eachCase(bucket gjson.Result, visit func(which int, bucket gjson.Result) error) error {
	if g.cases == nil {
		return visit(0, bucket)
	}
	for which, inner := range bucket.Get("cases.buckets").Array() {
		if inner.Get("doc_count").Int() > 0 {
			if err := visit(which, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// row returns a group's keys, and NULL for each measure.
func (g *grouping) row(part slice, values []gjson.Result, which int) []driver.Value {
	row := make([]driver.Value, len(g.query.Keys)+len(g.query.Measures))
	for i, key := range g.query.Keys {
		var value gjson.Result
		if g.hasSource(key, part) {
			value, values = values[0], values[1:]
		}
		switch {
		case key.Period != nil && part.histogram == nil:
			row[i] = part.start.UTC()
		case key.Period != nil:
			row[i] = timeOf(value)
		case key.IsTerms():
			if text, ok := g.fields[key.Field].text(value); ok {
				row[i] = text
			}
		case g.names[which] != "":
			row[i] = g.names[which]
		}
	}
	return row
}

// aggregations returns what the cluster is to measure in a bucket, and for each measure the path to its figure, if any.
func (g *grouping) aggregations() (aggs map[string]cluster.Agg, paths []string, sketches int) {
	aggs, paths = map[string]cluster.Agg{}, make([]string, len(g.query.Measures))
	for i, m := range g.query.Measures {
		f, name := g.fields[m.Field], "m"+strconv.Itoa(i)
		var metric cluster.Agg
		switch {
		case m.Func == query.FuncCount && m.Where.MatchesAll():
			paths[i] = "doc_count"
			continue
		case m.Func == query.FuncCount:
			aggs[name], paths[i] = cluster.Agg{Filter: &g.conditions[i]}, name+".doc_count"
			continue
		case f.absent() || g.isExactDistinct(m):
			continue
		case m.Func == query.FuncSum:
			metric.Sum = f.numbers()
		case m.Func == query.FuncMin:
			metric.Min = f.numbers()
		case m.Func == query.FuncMax:
			metric.Max = f.numbers()
		default:
			metric.Cardinality = &cluster.Cardinality{Values: f.terms(), PrecisionThreshold: precision}
			sketches++
		}
		aggs[name], paths[i] = metric, name+".value"
		if !m.Where.MatchesAll() {
			aggs[name], paths[i] = cluster.Agg{Filter: &g.conditions[i], Aggs: map[string]cluster.Agg{"of": metric}}, name+".of.value"
		}
	}
	return aggs, paths, sketches
}

func (g *grouping) measure(ctx context.Context, part slice, into *table) error {
	aggs, paths, sketches := g.aggregations()
	pages := g.paging(part, aggs)
	if sketches > 0 {
		pages.size = max(1, min(pages.size, g.limits.sketches/sketches/max(1, len(g.cases))))
	}
	return g.eachBucket(ctx, pages, func(key []gjson.Result, bucket gjson.Result) error {
		return g.eachCase(bucket, func(which int, bucket gjson.Result) error {
			row := g.row(part, key, which)
			for i, path := range paths {
				if figure := bucket.Get(path); path != "" && figure.Type == gjson.Number {
					row[len(g.query.Keys)+i] = figure.Num
				}
			}
			return into.add(row)
		})
	})
}

// countDistinct adds the field as a last key, and counts the buckets of each group as they pass.
func (g *grouping) countDistinct(ctx context.Context, part slice, measure int, into *table) error {
	pages := g.paging(part, nil)
	pages.where = cluster.All(g.where, g.conditions[measure])
	pages.addSource(cluster.Source{Terms: &cluster.TermsSource{Values: g.fields[g.query.Measures[measure].Field].terms()}})
	var group []gjson.Result
	counts := make([]float64, max(1, len(g.cases)))
	finishGroup := func() (err error) {
		for which, count := range counts {
			if count > 0 && err == nil {
				row := g.row(part, group, which)
				row[len(g.query.Keys)+measure], counts[which] = count, 0
				err = into.add(row)
			}
		}
		return err
	}
	err := g.eachBucket(ctx, pages, func(key []gjson.Result, bucket gjson.Result) error {
		if key = key[:len(key)-1]; !slices.EqualFunc(key, group, func(a, b gjson.Result) bool { return a.Raw == b.Raw }) {
			if err := finishGroup(); err != nil {
				return err
			}
			group = slices.Clone(key)
		}
		return g.eachCase(bucket, func(which int, _ gjson.Result) error {
			counts[which]++
			return nil
		})
	})
	if err != nil {
		return err
	}
	return finishGroup()
}

// total joins the passes' rows into one for each group.
func (g *grouping) total(t *table) string {
	var selected []string
	for i, key := range g.query.Keys {
		selected = append(selected, t.column(i).As(key.Type))
	}
	for i, m := range g.query.Measures {
		figure := t.column(len(g.query.Keys) + i).SQL
		switch m.Func {
		case query.FuncMin:
			figure = "min(" + figure + ")"
		case query.FuncMax:
			figure = "max(" + figure + ")"
		default:
			figure = fmt.Sprintf("coalesce(sum(%s), 0)::%s", figure, m.Type.SQL())
		}
		if m.Type == query.Time {
			figure = "make_timestamp_ms(" + figure + "::BIGINT)"
		}
		selected = append(selected, figure)
	}
	return g.query.SelectSQL(selected, t.name)
}
