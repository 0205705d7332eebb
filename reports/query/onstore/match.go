package onstore

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"earshot/event"
	"earshot/internal/store"
	"earshot/internal/store/columnar"
	"earshot/reports/query"
)

// matcher tests a row group against a filter.
type matcher func(*store.Group) query.Mask

func (d *direct) matcher(f query.Filter) matcher {
	var inner []matcher
	for _, filter := range f.Filters {
		inner = append(inner, d.matcher(filter))
	}
	switch f.Op {
	case query.OpAnd:
		return allOf(inner...)
	case query.OpOr:
		return anyOf(inner...)
	case query.OpNot:
		return not(inner[0])
	default:
		return d.masks.remembering(fmt.Sprintf("%s %#v", d.Snapshot.Name(), f), d.test(f))
	}
}

// test is matcher for a filter that has no others within it.
func (d *direct) test(f query.Filter) matcher {
	switch f.Op {
	case query.OpUndated:
		return numberMatcher(storedField{place: d.Snapshot.Schema.Place(store.UndatedName)}, 1, 1)
	case query.OpExists:
		return exists(d.field(f.Field, columnar.Text, columnar.List, columnar.Int, columnar.Float, columnar.Bool, columnar.Time))
	case query.OpIn:
		return in(d.field(f.Field, columnar.Text, columnar.List, columnar.Int, columnar.Bool), f.Values)
	case query.OpRange:
		return numberMatcher(d.field(f.Field, columnar.Int), whole(math.Ceil(f.Min)), whole(math.Floor(f.Max)))
	case query.OpPrefix:
		return textMatcher(d.field(f.Field, columnar.Text, columnar.List), func(text string) bool {
			return slices.ContainsFunc(f.Values, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
		})
	default:
		if len(f.Networks) == 0 {
			return anyOf()
		}
		return textMatcher(d.field(f.Field, columnar.Text), query.NewNetworkSet(f.Networks).Has)
	}
}

func allOf(matchers ...matcher) matcher {
	return func(g *store.Group) query.Mask {
		all := query.AllRows()
		for i := 0; i < len(matchers) && !all.IsNone(); i++ {
			all = all.And(matchers[i](g))
		}
		return all
	}
}

func anyOf(matchers ...matcher) matcher {
	var negated []matcher
	for _, matches := range matchers {
		negated = append(negated, not(matches))
	}
	return not(allOf(negated...))
}

func not(matches matcher) matcher {
	return func(g *store.Group) query.Mask { return matches(g).Not() }
}

func exists(field storedField) matcher {
	some := numberMatcher(field, math.MinInt64, math.MaxInt64)
	if field.held.Textual() {
		some = textMatcher(field, func(string) bool { return true })
	}
	return func(g *store.Group) query.Mask {
		if field.place >= 0 && field.held != columnar.List && g.Values(field.place) == g.Rows() {
			return query.AllRows()
		}
		return some(g)
	}
}

func in(field storedField, values []string) matcher {
	if field.held.Textual() {
		set := map[string]bool{}
		for _, value := range values {
			set[value] = true
		}
		return textMatcher(field, func(text string) bool { return set[text] })
	}
	var equals []matcher
	for _, value := range values {
		if n, ok := numberOf(value, field.held); ok {
			equals = append(equals, numberMatcher(field, n, n))
		}
	}
	return anyOf(equals...)
}

// numberOf reports false for a value that no field of the type can have.
func numberOf(value string, held columnar.Type) (int64, bool) {
	if held == columnar.Bool {
		return int64(bit(value == "true")), value == "true" || value == "false"
	}
	if n, err := strconv.ParseInt(value, 10, 64); err == nil {
		return n, true
	}
	n, ok := query.ParseNumber(value)
	return whole(n), ok && n == float64(whole(n))
}

func (f storedField) isEmptyIn(g *store.Group) bool { return f.place < 0 || g.Values(f.place) == 0 }

func textMatcher(field storedField, test func(string) bool) matcher {
	matches := test
	if field.held == columnar.List {
		matches = func(list string) bool { return slices.ContainsFunc(slices.Collect(event.List(list).Items()), test) }
	}
	return func(g *store.Group) query.Mask {
		if field.isEmptyIn(g) {
			return query.Mask{}
		}
		column := field.in(g)
		verdicts := make([]uint8, column.CodeCount())
		for code := 1; code < len(verdicts); code++ {
			verdicts[code] = bit(matches(column.TextOf(uint32(code))))
		}
		if !slices.Contains(verdicts, 1) {
			return query.Mask{}
		}
		rows := make([]uint8, g.Rows())
		for row, code := range column.Codes() {
			rows[row] = verdicts[code]
		}
		return query.MaskOf(rows)
	}
}

// numberMatcher matches the numbers from low to high.
func numberMatcher(field storedField, low, high int64) matcher {
	return func(g *store.Group) query.Mask {
		if field.isEmptyIn(g) || low > high {
			return query.Mask{}
		}
		if least, most, known := g.Extremes(field.place); known && (most < low || high < least) {
			return query.Mask{}
		}
		return between(field.in(g), low, high)
	}
}

func between(column *columnar.Column, low, high int64) query.Mask {
	numbers, present := column.Numbers()
	rows := slices.Clone(present)
	for row, n := range numbers {
		rows[row] &= bit(uint64(n-low) <= uint64(high-low))
	}
	return query.MaskOf(rows)
}

// whole returns the integer that is nearest to a whole number, which may be infinite.
func whole(n float64) int64 {
	if n >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(max(n, math.MinInt64))
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
