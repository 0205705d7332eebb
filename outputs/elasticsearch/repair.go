package elasticsearch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"earshot/event"
	"earshot/internal/cluster"
)

const (
	// maxKeywordBytes is Lucene's limit on one value.
	maxKeywordBytes = 32_766
	keptBytes       = 32_000
)

// repair rewrites a document so that any index made from the template takes it,
// and loses nothing. A member that is one of the misfit fields, holds one or is
// inside one goes to cluster.TextObject, where reports look too. Text that is too
// long is shortened. Either way, cluster.OriginalObject keeps the member as it was.
func repair(document []byte, misfits []string) (repaired []byte, changed bool) {
	var kept, originals []byte
	texts := map[string][]string{}
	gjson.ParseBytes(document).ForEach(func(key, value gjson.Result) bool {
		switch name := key.Str; {
		case name == cluster.TextObject && value.IsObject(): // from an earlier repair
			collectTexts(texts, "", value)
			return true
		case name == cluster.OriginalObject && value.IsObject():
			if members := strings.TrimSpace(value.Raw[1 : len(value.Raw)-1]); members != "" {
				originals = append(append(originals, ','), members...)
			}
			return true
		case name == cluster.TimeField || name == cluster.ParentField:
		case isMisfit(name, misfits) || fitsNoIndex(name, value):
			collectTexts(texts, name, value)
			if changed = true; !gjson.GetBytes(document, cluster.OriginalObject+"."+gjson.Escape(name)).Exists() { // if not shortened earlier
				originals = appendMember(originals, key.Raw, value.Raw)
			}
			return true
		case len(value.Str) > maxKeywordBytes:
			originals, changed = appendMember(originals, key.Raw, value.Raw), true
			value.Raw = string(event.AppendJSONString(nil, shorten(value.Str)))
		}
		kept = appendMember(kept, key.Raw, value.Raw)
		return true
	})
	if !changed {
		return nil, false
	}
	kept = appendMember(kept, `"`+cluster.TextObject+`"`, encodeTexts(texts))
	return []byte(object(appendMember(kept, `"`+cluster.OriginalObject+`"`, object(originals)))), true
}

func appendMember(members []byte, quotedKey, value string) []byte {
	return append(append(append(append(members, ','), quotedKey...), ':'), value...)
}

func object(members []byte) string { return "{" + strings.TrimPrefix(string(members), ",") + "}" }

func encodeTexts(texts map[string][]string) string {
	var members []byte
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		var packed []byte
		for _, text := range texts[key] {
			packed = event.AppendItem(packed, text)
		}
		list := new(event.Encoder).AppendValue(nil, event.List(string(packed)))
		members = appendMember(members, string(event.AppendJSONString(nil, key)), string(list))
	}
	return object(members)
}

func isMisfit(name string, misfits []string) bool {
	return slices.ContainsFunc(misfits, func(field string) bool {
		return field == name || strings.HasPrefix(field, name+".") || strings.HasPrefix(name, field+".")
	})
}

// fitsNoIndex is true of a member that is refused whatever the mapping. A cluster reads dots in a name as nesting.
func fitsNoIndex(name string, value gjson.Result) bool {
	unfit := name == cluster.TextObject || name == cluster.OriginalObject
	check := func(field, text string) {
		parts := strings.Split(field, ".")
		isBlank := func(part string) bool { return strings.TrimSpace(part) == "" }
		unfit = unfit || len(parts) >= maxDepth || slices.ContainsFunc(parts, isBlank) || len(text) > maxKeywordBytes
	}
	if check(name, ""); value.Type == gjson.JSON {
		eachLeaf(name, value, check)
	}
	return unfit
}

func collectTexts(texts map[string][]string, field string, value gjson.Result) {
	eachLeaf(field, value, func(field, text string) {
		key := cluster.TextKey(field)
		texts[key] = append(texts[key], shorten(text))
	})
}

// maxDepth is index.mapping.depth.limit. What lies deeper is one text.
const maxDepth = 20

func eachLeaf(field string, value gjson.Result, visit func(field, text string)) {
	var walk func(field string, value gjson.Result, depth int)
	walk = func(field string, value gjson.Result, depth int) {
		switch {
		case value.Type == gjson.Null:
		case value.Type == gjson.String:
			visit(field, value.Str)
		case value.Type != gjson.JSON || depth == maxDepth:
			visit(field, value.Raw)
		default:
			value.ForEach(func(key, inner gjson.Result) bool {
				if value.IsObject() {
					walk(strings.TrimPrefix(field+"."+key.Str, "."), inner, depth+1)
				} else {
					walk(field, inner, depth+1)
				}
				return true
			})
		}
	}
	walk(field, value, 0)
}

// shorten ends long text with a hash of the whole, so that different values still count apart.
func shorten(text string) string {
	if len(text) <= maxKeywordBytes {
		return text
	}
	return fmt.Sprintf("%s…%016x", strings.ToValidUTF8(text[:keptBytes], ""), xxh3.HashString(text))
}

// namedFields returns the words in brackets in a mapping error, among which is the field that it is about.
func namedFields(failure gjson.Result) (fields []string) {
	for ; failure.IsObject(); failure = failure.Get("caused_by") {
		// What follows these quotes the value, or names types, which a field may be called too.
		reason := failure.Get("reason").Str
		for _, marker := range []string{" of type [", " from type [", "Preview of"} {
			reason, _, _ = strings.Cut(reason, marker)
		}
		for _, part := range strings.Split(reason, "[")[1:] {
			field, _, _ := strings.Cut(part, "]")
			fields = append(fields, field)
		}
	}
	return fields
}
