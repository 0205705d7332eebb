package oncluster

import (
	"context"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"earshot/internal/cluster"
	"earshot/reports/query"
)

const (
	isAmong    = readTexts + "for (String text : texts) if (Collections.binarySearch(params.values, text) >= 0) return true; return false;"
	hasPrefix  = readTexts + "for (String text : texts) for (String prefix : params.values) if (text.startsWith(prefix)) return true; return false;"
	liesWithin = readNumbers + `for (double number : numbers)
  if (number >= Double.parseDouble(params.values[0]) && number <= Double.parseDouble(params.values[1])) return true;
return false;`
)

func (p *plan) filter(ctx context.Context, f query.Filter) (_ cluster.Query, err error) {
	inner := make([]cluster.Query, len(f.Filters))
	for i := range inner {
		if inner[i], err = p.filter(ctx, f.Filters[i]); err != nil {
			return cluster.Query{}, err
		}
	}
	switch field := p.fields[f.Field]; {
	case f.Op == query.OpAnd:
		return cluster.All(inner...), nil
	case f.Op == query.OpOr:
		return cluster.Any(inner...), nil
	case f.Op == query.OpNot:
		return cluster.None(inner...), nil
	case f.Op == query.OpUndated:
		return cluster.Terms("_index", p.client.Undated(p.query.Dataset)), nil
	case field.absent():
		return cluster.Any(), nil
	case f.Op == query.OpExists:
		return anyOf(field.places(), cluster.Exists), nil
	case f.Op == query.OpIn:
		return p.among(field, f.Values), nil
	case f.Op == query.OpPrefix:
		return field.startsWith(f.Values), nil
	case f.Op == query.OpRange:
		return field.within(f.Min, f.Max), nil
	default:
		return p.inNetworks(ctx, field, f.Networks)
	}
}

func anyOf(values []string, test func(string) cluster.Query) cluster.Query {
	return cluster.Any(queriesOf(values, test)...)
}

func queriesOf(values []string, test func(string) cluster.Query) []cluster.Query {
	queries := make([]cluster.Query, len(values))
	for i, value := range values {
		queries[i] = test(value)
	}
	return queries
}

func (p *plan) among(f field, values []string) cluster.Query {
	// Elasticsearch makes a clause of each address or number that is not indexed.
	if !f.plain() || len(values) >= p.limits.clauses && !f.is("keyword") {
		asJavaDoes := func(a, b string) int { return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b))) }
		return cluster.Query{Script: f.script(isAmong, slices.SortedFunc(slices.Values(values), asJavaDoes)...)}
	}
	// A value of another type would fail the search, where it should only not match.
	return cluster.Terms(f.name, slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !f.canHold(value) })...)
}

func (f field) canHold(value string) bool {
	switch {
	case f.is(numericTypes...):
		n, ok := query.ParseNumber(value)
		return ok && (f.queryType() == query.Float || n == math.Trunc(n) && math.Abs(n) < math.MaxInt64)
	case f.is("boolean"):
		return value == "true" || value == "false"
	case f.is("ip"):
		address, err := netip.ParseAddr(value)
		return err == nil && address.Zone() == ""
	default:
		return true
	}
}

func (f field) startsWith(prefixes []string) cluster.Query {
	if !f.is("keyword") {
		return cluster.Query{Script: f.script(hasPrefix, prefixes...)}
	}
	return anyOf(prefixes, func(prefix string) cluster.Query { return cluster.Query{Prefix: map[string]string{f.name: prefix}} })
}

func (f field) within(low, high float64) cluster.Query {
	text := func(n float64) string {
		return strconv.FormatFloat(max(-math.MaxFloat64, min(n, math.MaxFloat64)), 'f', -1, 64)
	}
	if !f.is(numericTypes...) {
		return cluster.Query{Script: f.script(liesWithin, text(low), text(high))}
	}
	var bounds cluster.Range
	if !math.IsInf(low, -1) {
		bounds.GTE = text(low)
	}
	if !math.IsInf(high, 1) {
		bounds.LTE = text(high)
	}
	return cluster.Query{Range: map[string]cluster.Range{f.name: bounds}}
}

// inNetworks leaves a few networks to the cluster. For many, or for a field that is only text, it tests each different value here.
func (p *plan) inNetworks(ctx context.Context, f field, networks []netip.Prefix) (cluster.Query, error) {
	var addresses, ranges []string
	for _, network := range networks {
		if network.IsSingleIP() {
			addresses = append(addresses, network.Addr().String())
		} else {
			ranges = append(ranges, network.Masked().String())
		}
	}
	// What was put aside of an ip field is no address.
	isIP := slices.Equal(f.types, []string{"ip"})
	if isIP && len(networks) <= p.limits.clauses {
		return cluster.Any(cluster.Terms(f.name, addresses...), anyOf(ranges, func(cidr string) cluster.Query { return cluster.Terms(f.name, cidr) })), nil
	}
	if isIP {
		f.aside = ""
	}
	set := query.NewNetworkSet(networks)
	addresses = nil
	all := paging{from: p.from, to: p.to, where: cluster.All(), size: p.limits.buckets}
	all.addSource(cluster.Source{Terms: &cluster.TermsSource{Values: f.terms()}})
	err := p.eachBucket(ctx, all, func(key []gjson.Result, _ gjson.Result) error {
		if set.Has(key[0].Str) {
			addresses = append(addresses, strings.Clone(key[0].Str))
		}
		return nil
	})
	return p.among(f, addresses), err
}
