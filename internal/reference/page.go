package reference

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"

	"earshot/internal/config"
)

const introduction = `# Reference

Every option of a config. ` + "`make generate`" + ` writes this page from the options' declarations, so edit those and not this.
[Configuration](configuration.md) explains conditions, templates, durations, sizes and variables.
A list of one needs no brackets. An option marked *shorthand* may stand in place of its whole mapping.
`

type page struct {
	bytes.Buffer
	// described has the heading of each struct that has a table already.
	described map[reflect.Type]string
}

// Page returns the reference in Markdown.
func Page() []byte {
	p := &page{described: map[reflect.Type]string{}}
	p.WriteString(introduction)
	for _, k := range kinds() {
		var links []string
		for _, plugin := range k.plugins {
			links = append(links, link(plugin.name, k.name+" "+plugin.name))
		}
		fmt.Fprintf(p, "\n**%ss:** %s\n", title(k.name), strings.Join(links, ", "))
	}
	p.WriteString("\n## Top level\n")
	p.table("", topLevel())
	for _, k := range kinds() {
		fmt.Fprintf(p, "\n## %ss\n\nEvery %s takes these options.\n", title(k.name), k.name)
		p.table(k.name, k.common)
		for _, plugin := range k.plugins {
			fmt.Fprintf(p, "\n### %s %s\n\n%s\n\n```yaml\n%s\n```\n", title(k.name), plugin.name, plugin.doc, strings.TrimSpace(plugin.sample))
			p.table(plugin.name+" "+k.name, plugin.options)
		}
	}
	return p.Bytes()
}

func title(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func link(text, heading string) string {
	return "[" + text + "](#" + strings.ReplaceAll(strings.ToLower(heading), " ", "-") + ")"
}

// table writes the options, and then a table for each struct among them that has none yet.
func (p *page) table(owner string, options []config.Option) {
	if len(options) == 0 {
		return
	}
	var pending []reflect.Type
	p.WriteString("\n| Option | Type | Default | Meaning |\n|---|---|---|---|\n")
	for _, option := range options {
		kind := typeName(shapeOf(option.Type), option.Enum, func(t reflect.Type) string {
			if p.described[t] == "" {
				p.described[t], pending = strings.TrimSpace(owner+" "+option.Name), append(pending, t)
			}
			return link("options", p.described[t])
		})
		name, fallback := "`"+option.Name+"`", ""
		if option.Short {
			name += " *shorthand*"
		}
		if option.Required {
			fallback = "required"
		} else if option.Default != "" {
			fallback = "`" + option.Default + "`"
		}
		escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, `\`, `\\`)
		fmt.Fprintf(p, "| %s | %s | %s | %s |\n", name, kind, fallback, escape.Replace(option.Doc))
	}
	for _, t := range pending {
		fmt.Fprintf(p, "\n#### %s\n", p.described[t])
		p.table(p.described[t], config.OptionsOf(t))
	}
}

func typeName(s shape, enum []string, linkTo func(reflect.Type) string) string {
	switch {
	case s.form == anything:
		return "any"
	case s.form == list:
		return "list of " + typeName(shapeOf(s.inner), enum, linkTo)
	case s.form == mapping:
		return "map of " + typeName(shapeOf(s.inner), nil, linkTo)
	case s.form == section:
		return linkTo(s.inner)
	case s.form == pluginUse:
		return link(s.label, s.label+"s")
	case enum != nil:
		return "`" + strings.Join(enum, "`, `") + "`"
	default:
		return s.label
	}
}

// Files returns the generated files by their names in the docs folder.
func Files() (map[string][]byte, error) {
	schema, err := Schema()
	return map[string][]byte{"reference.md": Page(), "earshot.schema.json": schema}, err
}
