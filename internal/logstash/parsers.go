package logstash

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"earshot/filters/grok"
	"earshot/internal/config"
)

func (u *use) grok() []*yaml.Node {
	matches := u.hash("match")
	if len(matches) != 1 {
		u.cannot("match", "expected patterns for one field; give each field a grok of its own")
		matches = append(matches, entry{key: "message"})
	}
	if field := u.read(matches[0].key); field != "message" {
		set(u.options, "field", text(field))
	}
	set(u.options, "patterns", list(texts(matches[0].values...).Content...))
	set(u.options, "pattern_files", each(u.strings("patterns_dir"), u.path))
	set(u.options, "definitions", u.pairs("pattern_definitions", same, same))
	u.noteCaptures()
	u.pass(u.options, "break_on_match", "keep_empty_captures")
	set(u.options, "required", boolean(true))
	set(u.options, "append", boolean(true))
	set(u.options, "overwrite", each(u.strings("overwrite"), flatName))
	u.only("named_captures_only", "true")
	u.only("patterns_files_glob", "*")
	u.only("tag_on_timeout", grok.TimeoutTag)
	u.ignore("timeout_millis", "timeout_scope")
	u.failureTags()
	return u.done()
}

// noteCaptures learns which fields the patterns set. Their faults are reported when the whole filter is tried.
func (u *use) noteCaptures() {
	var options grok.Options
	decodeErr := config.Decode(config.Node{YAML: u.options, Source: &config.Source{}}, &options)
	library, err := options.Library()
	u.fields.open = u.fields.open || decodeErr != nil || err != nil
	for _, source := range options.Patterns {
		if pattern, err := library.Compile(source); err == nil {
			for _, capture := range pattern.Captures {
				u.fields.add(capture.Field.String())
			}
		}
	}
}

func (u *use) date() []*yaml.Node {
	match := u.strings("match")
	if len(match) < 2 {
		u.cannot("match", "expected a field and one or more formats")
		return nil
	}
	set(u.options, "field", text(u.read(match[0])))
	set(u.options, "formats", texts(match[1:]...))
	zoneless := func(format string) bool { return !strings.HasPrefix(format, "UNIX") && !strings.Contains(format, "Z") }
	if zone := u.string("timezone", ""); zone != "" {
		set(u.options, "timezone", text(zone))
	} else if slices.ContainsFunc(match[1:], zoneless) {
		set(u.options, "timezone", text("Local")) // Logstash's default is the machine's zone
	}
	if !strings.HasPrefix(strings.ToLower(u.string("locale", "en")), "en") {
		u.cannot("locale", "Earshot reads only English names of months and days")
	}
	u.target()
	u.failureTags()
	return u.done()
}

func (u *use) kv() []*yaml.Node {
	source := u.read(u.string("source", "message"))
	set(u.options, "field", text(source))
	for _, name := range []string{"field_split", "value_split", "trim_key", "trim_value"} {
		if class := u.string(name, ""); class != "" {
			set(u.options, name, text(u.characters(name, class)))
		}
	}
	for _, name := range []string{"prefix", "target", "include_keys", "exclude_keys"} {
		if slices.ContainsFunc(u.strings(name), sprintfPlace.MatchString) {
			u.cannot(name, "it cannot come from a field")
		}
	}
	u.pass(u.options, "prefix", "include_keys", "exclude_keys", "include_brackets", "allow_empty_values", "allow_duplicate_values")
	u.only("recursive", "false")
	u.only("whitespace", "lenient")
	u.ignore("timeout_millis", "tag_on_timeout")
	u.failureTags()
	parent := flatName(u.string("target", ""))
	if isUnder(parent, metadata) {
		u.cannot("target", "keys from the data cannot be kept from the outputs")
	}
	if u.fields.open = u.fields.open || parent == ""; parent != "" {
		set(u.options, "target", text(parent))
		u.fields.add(parent + unknownMembers)
		parent += "."
	}
	defaults := u.pairs("default_keys", func(key string) string { return u.write(parent + key) }, same)
	if len(defaults.Content) == 0 {
		return u.done()
	}
	// Logstash's defaults replace what the event had, and make the filter succeed, even without its source.
	if slices.ContainsFunc(u.hash("default_keys"), func(e entry) bool { return parent+e.key == source }) {
		u.cannot("default_keys", "a default cannot be for the source field")
	}
	made := []*yaml.Node{item("mutate", object("replace", defaults)), item("kv", u.options)}
	if after := u.decorate(mapping()); len(after.Content) > 0 {
		made = append(made, item("mutate", after))
	}
	return made
}

// characters lists the members of a class, which is what Logstash makes of kv's separators.
func (u *use) characters(setting, class string) string {
	pattern, err := regexp.Compile("[" + class + "]")
	if err != nil || strings.ContainsFunc(class, func(r rune) bool { return r > '~' }) || pattern.MatchString("é") {
		u.cannot(setting, "expected ASCII characters, as they stand in a regular expression's [ ]")
		return class
	}
	var members []byte
	for c := range byte(128) {
		if pattern.Match([]byte{c}) {
			members = append(members, c)
		}
	}
	return string(members)
}
