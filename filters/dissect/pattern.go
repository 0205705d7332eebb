package dissect

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"earshot/event"
	"earshot/internal/grok"
)

// key is one %{...}.
type key struct {
	modifier string // "", or ? or * (no field), + (append), & (named by another key's value)
	name     string
	order    int
	group    int
	joiner   string // what goes before an appended value: the delimiter before the key
}

// target is a field and the keys whose values it joins.
type target struct {
	field     event.Name
	nameGroup int // the group that holds the field's name, for %{&name}
	keys      []key
	kind      grok.Type
}

var keySyntax = regexp.MustCompile(`%\{([?*+&]?)([^}]*?)(->)?(?:/(\d{1,4}))?(->)?\}`)

// parse returns a dissect pattern's keys, and a grok pattern with a group for each.
func parse(pattern string) (keys []key, source string, err error) {
	found, delimiters := keySyntax.FindAllStringSubmatch(pattern, -1), keySyntax.Split(pattern, -1)
	if found == nil {
		return nil, "", errors.New("expected at least one key such as %{name}")
	}
	source = `(?m)\A` + grok.Quote(delimiters[0])
	for i, parts := range found {
		after := delimiters[i+1]
		switch {
		case strings.Contains(parts[2], "%{") || strings.Contains(after, "%{"):
			return nil, "", fmt.Errorf("a %%{ lacks its } near %s", parts[0])
		case after == "" && i+1 < len(found):
			return nil, "", fmt.Errorf("%s and %s need a delimiter between them", parts[0], found[i+1][0])
		case parts[2] != "" && strings.ContainsAny(parts[2][:1], "?*+&"):
			return nil, "", fmt.Errorf("%s has two modifiers: a key takes one of ?, *, + and &", parts[0])
		}
		order, _ := strconv.Atoi(parts[4]) // 0 if there is none
		keys = append(keys, key{modifier: parts[1], name: parts[2], order: order, group: i + 1, joiner: cmp.Or(delimiters[i], " ")})
		source += upTo(after, parts[3]+parts[5] != "")
	}
	return keys, source, nil
}

// upTo matches and captures the text before the next delimiter, then the delimiter, or with padded any number of it.
func upTo(delimiter string, padded bool) string {
	if delimiter == "" {
		return `(?<key>.*)`
	}
	value, quoted := `.*?`, grok.Quote(delimiter)
	if first, size := utf8.DecodeRuneInString(delimiter); size == len(delimiter) {
		value = fmt.Sprintf(`[^\x{%x}]*`, first)
	}
	if padded {
		quoted = "(?:" + quoted + ")++"
	}
	return "(?<key>" + value + ")" + quoted
}

func targetsOf(keys []key) ([]target, error) {
	var targets []target
	for _, k := range keys {
		field := event.NameOf(k.name)
		known := slices.IndexFunc(targets, func(t target) bool { return t.field == field })
		switch {
		case k.name == "" || k.modifier == "?" || k.modifier == "*":
		case k.modifier == "&":
			namer := slices.IndexFunc(keys, func(other key) bool { return other.name == k.name && other.modifier != "&" })
			if namer < 0 {
				return nil, fmt.Errorf("%%{&%s} needs a %%{?%s} to take its name from", k.name, k.name)
			}
			targets = append(targets, target{nameGroup: keys[namer].group, keys: []key{k}})
		case field == event.Timestamp:
			return nil, grok.ErrTimestamp
		case known < 0:
			targets = append(targets, target{field: field, keys: []key{k}})
		case k.modifier == "" && slices.ContainsFunc(targets[known].keys, func(other key) bool { return other.modifier == "" }):
			return nil, fmt.Errorf("%%{%s} is there twice: write %%{+%s} to append", k.name, k.name)
		default:
			targets[known].keys = append(targets[known].keys, k)
		}
	}
	for _, t := range targets { // the plain key first, then the appended ones by their order
		slices.SortStableFunc(t.keys, func(a, b key) int { return cmp.Or(cmp.Compare(a.modifier, b.modifier), a.order-b.order) })
	}
	return targets, nil
}
