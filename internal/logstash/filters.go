package logstash

import (
	"slices"

	"gopkg.in/yaml.v3"

	"earshot/filters"
	"earshot/internal/logstash/syntax"
	"earshot/internal/plugin"
)

// filterConverters each return the filters that stand for one of Logstash's.
var filterConverters = map[string]func(*use) []*yaml.Node{
	"date": (*use).date, "drop": (*use).drop, "fingerprint": (*use).fingerprint, "geoip": (*use).geoip, "grok": (*use).grok,
	"json": (*use).json, "kv": (*use).kv, "mutate": (*use).mutate, "urldecode": (*use).urldecode, "useragent": (*use).useragent,
}

func (c *converter) filters(body []syntax.Statement) (converted []*yaml.Node) {
	for _, statement := range body {
		if statement.Branches != nil {
			converted = append(converted, c.choice(statement.Branches))
			continue
		}
		convert := filterConverters[statement.Plugin.Name]
		if convert == nil {
			c.refuse(statement.Plugin.Place, "the filter %s cannot be converted", statement.Plugin.Name)
			c.fields.open = true
			continue
		}
		before := len(c.Problems)
		u := c.begin(statement.Plugin)
		made := convert(u)
		if u.finish(); len(c.Problems) == before {
			try(c, u.Place, list(made...), buildFilters)
		}
		converted = append(converted, made...)
	}
	return converted
}

func buildFilters(specs []filters.Spec) error {
	chain, err := filters.NewChain(specs, plugin.TestEnv())
	if err != nil {
		return err
	}
	return chain.Close()
}

// choice makes one group, so that each condition is tested once, before any filter changes what it reads.
func (c *converter) choice(branches []syntax.Branch) *yaml.Node {
	first := c.condition(branches[0])
	if len(branches) == 1 {
		return withCondition(first, c.filters(branches[0].Body)...)
	}
	group := object("if", text(first))
	set(group, "filters", orNothing(c.filters(branches[0].Body)))
	further, otherwise := list(), list()
	for _, branch := range branches[1:] {
		if branch.Condition == nil {
			otherwise.Content = c.filters(branch.Body)
			continue
		}
		arm := object("if", text(c.condition(branch)))
		set(arm, "filters", orNothing(c.filters(branch.Body)))
		further.Content = append(further.Content, arm)
	}
	set(group, "else_if", further)
	set(group, "else", otherwise)
	return item("group", group)
}

// decorate adds what every Logstash filter does when it succeeds.
func (u *use) decorate(options *yaml.Node) *yaml.Node {
	added := mapping()
	for _, e := range u.hash("add_field") {
		values := each(e.values, u.template)
		if len(values.Content) == 1 {
			values = values.Content[0]
		}
		set(added, u.write(e.key), values)
	}
	set(options, "append_fields", added)
	set(options, "add_tags", each(u.strings("add_tag"), u.template))
	var removed []string
	for _, reference := range u.strings("remove_field") {
		removed = append(removed, u.removed(reference)...)
	}
	set(options, "remove_fields", texts(removed...))
	set(options, "remove_tags", each(u.strings("remove_tag"), u.template))
	return options
}

// done returns the one filter of the same name.
func (u *use) done() []*yaml.Node { return []*yaml.Node{item(u.Name, u.decorate(u.options))} }

func (u *use) failureTags() {
	if tags := u.strings("tag_on_failure"); len(tags) > 0 {
		set(u.options, "tag_on_failure", texts(tags...))
	} else if slices.ContainsFunc(u.Settings, func(s syntax.Setting) bool { return s.Name == "tag_on_failure" }) {
		set(u.options, "on_failure", text("ignore"))
	}
}

// target passes on the setting of that name.
func (u *use) target() {
	if target := u.string("target", ""); target != "" {
		set(u.options, "target", text(u.write(target)))
	}
}

func (u *use) drop() []*yaml.Node {
	u.only("percentage", "100")
	return u.done()
}

func (u *use) urldecode() []*yaml.Node {
	u.only("charset", "UTF-8")
	u.ignore("tag_on_failure") // a bad escape is no failure
	set(u.options, "fields", texts(u.read(u.string("field", "message"))))
	u.pass(u.options, "all_fields")
	return u.done()
}

func (u *use) fingerprint() []*yaml.Node {
	// Names are hashed as they are written, so their brackets stay.
	set(u.options, "fields", each(u.strings("source"), func(name string) string { u.read(name); return name }))
	u.only("concatenate_all_fields", "false")
	u.target()
	u.pass(u.options, "method", "key", "concatenate_sources", "base64encode")
	return u.done()
}

func (u *use) json() []*yaml.Node {
	set(u.options, "field", text(u.read(u.required("source"))))
	u.target()
	set(u.options, "keep_source", boolean(true))
	if u.flag("skip_on_invalid_json") {
		u.ignore("tag_on_failure")
		set(u.options, "on_failure", text("ignore"))
	} else {
		u.failureTags()
	}
	u.fields.open = true
	return u.done()
}

func (u *use) mutate() []*yaml.Node {
	set(u.options, "coerce", u.pairs("coerce", u.read, u.template))
	set(u.options, "rename", u.pairs("rename", u.read, u.write))
	set(u.options, "update", u.pairs("update", u.read, u.template))
	set(u.options, "replace", u.pairs("replace", u.write, u.template))
	set(u.options, "convert", u.pairs("convert", u.read, same))
	substitutions := list()
	for triple := range slices.Chunk(u.strings("gsub"), 3) {
		if len(triple) < 3 {
			u.cannot("gsub", "expected a field, a pattern and a replacement for each substitution")
			break
		}
		one := object("field", text(u.read(triple[0])))
		set(one, "pattern", text(triple[1]))
		set(one, "replacement", text(u.template(triple[2])))
		if one.Style = yaml.FlowStyle; sprintfPlace.MatchString(triple[1]) {
			u.cannot("gsub", "a pattern cannot come from a field")
		}
		substitutions.Content = append(substitutions.Content, one)
	}
	set(u.options, "gsub", substitutions)
	for _, step := range []string{"uppercase", "capitalize", "lowercase", "strip"} {
		set(u.options, step, each(u.strings(step), u.read))
	}
	set(u.options, "split", u.pairs("split", u.read, same))
	set(u.options, "join", u.pairs("join", u.read, same))
	set(u.options, "merge", u.pairs("merge", u.write, u.read))
	set(u.options, "copy", u.pairs("copy", u.read, u.write))
	u.failureTags()
	return u.done()
}
