package oncluster

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"earshot/internal/cluster"
	"earshot/reports/query"
)

// readTexts leaves a field's values in `texts`, from the first of its places that has any.
const readTexts = `Set texts = new TreeSet();
for (String place : params.places) {
  if (!doc.containsKey(place) || doc[place].size() == 0) continue;
  for (def value : doc[place]) {
    String text = value instanceof Double ? BigDecimal.valueOf(value).stripTrailingZeros().toPlainString() : value.toString();
    texts.add(text.endsWith('.0') && params.twins.contains(place) ? text.substring(0, text.length() - 2) : text);
  }
  break;
}
`

// readNumbers leaves in `numbers` those of them that are numbers.
const readNumbers = readTexts + `List numbers = new ArrayList();
for (String text : texts) {
  if (text.isEmpty() || text.charAt(0) > (char)'9' || text.charAt(text.length() - 1) > (char)'9') continue;
  try { double number = Double.parseDouble(text); if (Double.isFinite(number)) numbers.add(number); } catch (NumberFormatException e) {}
}
`

var numericTypes = []string{"long", "integer", "short", "byte", "double", "float"}

// field says where a field's values are. Most have one type in all indices, and
// the cluster reads them itself. For a field that changed type a script does.
type field struct {
	name string
	// types are those that it has in one index or another; none if no index has it.
	types []string
	// twin and aside name the places that hold its values as text, if there are such.
	twin, aside string
	// inexact marks numbers among which some are exact only in their twin.
	inexact bool
}

func fieldsOf(catalog cluster.Catalog) map[string]field {
	fields := map[string]field{}
	for name, types := range catalog.Fields {
		for t := range types {
			if t != "object" && t != "nested" && t[0] != '_' && !isInternal(name) {
				fields[name] = field{name: name, types: append(fields[name].types, t)}
			}
		}
	}
	for name := range fields {
		if owner, ok := strings.CutSuffix(name, cluster.ExactSuffix); ok && fields[owner].name != "" {
			f := fields[owner]
			f.twin = name
			fields[owner] = f
			delete(fields, name)
		}
	}
	for name := range catalog.Fields {
		if key, ok := strings.CutPrefix(name, cluster.TextObject+"."); ok {
			owner := cluster.FieldOfTextKey(key)
			if fields[key].name != "" { // its slashes were never dots
				owner = key
			}
			f := fields[owner]
			f.name, f.aside = owner, name
			fields[owner] = f
		}
	}
	return fields
}

// isInternal also knows those of a cluster's own fields that have an ordinary type.
func isInternal(name string) bool {
	return slices.Contains([]string{cluster.ParentField, "_doc_count", "_tier", "_index_mode"}, name) || strings.HasPrefix(name, cluster.TextObject+".")
}

// is reports whether all the field's values are in the field itself, under one of the types.
func (f field) is(types ...string) bool {
	return f.aside == "" && len(f.types) > 0 && !slices.ContainsFunc(f.types, func(t string) bool { return !slices.Contains(types, t) })
}

func (f field) absent() bool { return len(f.types) == 0 && f.aside == "" }

// plain reports whether the cluster can compare and group the values itself.
func (f field) plain() bool { return len(f.types) == 1 && f.aside == "" && !f.inexact }

func (f field) queryType() query.Type {
	switch {
	case f.is("long", "integer", "short", "byte"):
		return query.Int
	case f.is(numericTypes...):
		return query.Float
	case f.is("boolean"):
		return query.Bool
	case f.name == cluster.TimeField:
		return query.Time
	default:
		return query.Text
	}
}

// places lists where the values may be, the most exact first.
func (f field) places() (places []string) {
	if !f.plain() {
		places = append(places, f.aside, f.twin)
	}
	if len(f.types) > 0 {
		places = append(places, f.name)
	}
	return slices.DeleteFunc(places, func(place string) bool { return place == "" })
}

func (f field) script(source string, values ...string) *cluster.Values {
	return &cluster.Values{Script: &cluster.Script{Source: source, Params: map[string][]string{
		"places": append([]string{}, f.places()...), "twins": {f.twin}, "values": append([]string{}, values...),
	}}}
}

// terms gives the values to group by or to tell apart.
func (f field) terms() cluster.Values {
	if f.plain() {
		return cluster.Values{Field: f.name}
	}
	return *f.script(readTexts + "return new ArrayList(texts);")
}

// numbers gives the values to add up.
func (f field) numbers() *cluster.Values {
	if f.is(numericTypes...) || f.name == cluster.TimeField {
		return &cluster.Values{Field: f.name}
	}
	return f.script(readNumbers + "return numbers;")
}

// text writes a value of a reply as the store would, and reports false for null.
func (f field) text(value gjson.Result) (string, bool) {
	switch {
	case value.Type == gjson.String:
		return value.Str, true
	case value.Type == gjson.Null:
		return "", false
	case value.Type != gjson.Number:
		return value.Raw, true
	case f.name == cluster.TimeField:
		return strings.Replace(cluster.TimeText(timeOf(value)), ".000Z", "Z", 1), true
	case strings.ContainsAny(value.Raw, ".E"):
		return strconv.FormatFloat(value.Num, 'f', -1, 64), true
	default:
		return value.Raw, true
	}
}

// resolveFields looks, for each number that has a twin, whether the range holds a value that only the twin has exactly.
func (p *plan) resolveFields(ctx context.Context) error {
	const safe = "9007199254740991" // 2^53 - 1
	p.fields = map[string]field{}
	for _, name := range p.query.Fields() {
		f := p.dataset.fields[name]
		if f.plain() && f.twin != "" && f.is(numericTypes...) {
			held := cluster.Query{Range: map[string]cluster.Range{name: {GTE: "-" + safe, LTE: safe}}}
			reply, err := p.search(ctx, p.from, p.to, cluster.Search{Query: new(cluster.All(cluster.Exists(f.twin), cluster.None(held)))})
			if err != nil {
				return err
			}
			f.inexact = reply.Get("hits.total.value").Int() > 0
		}
		p.fields[name] = f
	}
	return nil
}
