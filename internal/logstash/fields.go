package logstash

import (
	"regexp"
	"slices"
	"strings"

	"earshot/internal/logstash/syntax"
)

// metadata is the object that Logstash keeps from its outputs.
const metadata = "@metadata"

// fieldUse is what the pipeline has set so far, to catch the reading of a field that only Logstash would have.
type fieldUse struct {
	written map[string]bool
	// parents are objects in Logstash, but only the beginnings of dotted names in Earshot.
	parents map[string]bool
	// open is set once the data itself may have brought any field.
	open      bool
	inOutputs bool
	// lacking are fields that a converted filter would have set in Logstash.
	lacking []string
}

// engineFields are set by Logstash itself, or only under their ECS names.
var engineFields = []string{"host", "@version", "event.original", "log.file", "source.address", "http", "url", "user_agent"}

func flatName(reference string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.Trim(reference, "[]"), "][", "."), "[", ".")
}

func isUnder(name, parent string) bool { return name == parent || strings.HasPrefix(name, parent+".") }

func (f *fieldUse) add(name string) {
	f.written[name] = true
	for i := range name {
		if name[i] == '.' {
			f.parents[name[:i]] = true
		}
	}
}

// within lists the known fields inside an object.
func (f *fieldUse) within(parent string) (names []string) {
	for name := range f.written {
		if strings.HasPrefix(name, parent+".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (c *converter) readAt(at syntax.Place, reference string) string {
	name, f := flatName(reference), &c.fields
	covers := func(parent string) bool { return isUnder(name, parent) }
	switch {
	case strings.Contains(name, "%{"):
		c.refuse(at, "%s: a field's name cannot come from another field", reference)
	case covers(metadata) && f.inOutputs:
		c.refuse(at, "%s: Earshot has no fields that an output reads but does not write; use an ordinary field", reference)
	case f.written[name]:
	case f.parents[name]:
		c.refuse(at, "%s is no object in Earshot, where [a][b] is the field a.b; name a field inside it", reference)
	case slices.ContainsFunc(f.lacking, covers), covers(metadata) && !f.written[name[:max(0, strings.LastIndex(name, "."))]],
		!f.open && slices.ContainsFunc(engineFields, covers):
		c.refuse(at, "%s is set by Logstash, but not by Earshot; see \"Coming from Logstash\" in the manual", reference)
	}
	return name
}

func (u *use) read(reference string) string { return u.readAt(u.Place, reference) }

func (u *use) write(reference string) string {
	if strings.Contains(reference, "%{") {
		return u.read(reference)
	}
	u.fields.add(flatName(reference))
	return flatName(reference)
}

// unknownMembers stands for fields whose names come from the data.
const unknownMembers = ".*"

// removed returns the fields that go with one.
func (u *use) removed(reference string) []string {
	name := flatName(reference)
	switch {
	case strings.Contains(name, "%{"), u.fields.written[name+unknownMembers]:
		return []string{u.read(reference)}
	case u.fields.parents[name]:
		return append(u.fields.within(name), name)
	default:
		return []string{name}
	}
}

var sprintfPlace = regexp.MustCompile(`%\{[^}]*\}`)

// template converts sprintf text.
func (u *use) template(format string) string {
	return sprintfPlace.ReplaceAllStringFunc(format, func(place string) string {
		switch {
		case strings.HasPrefix(place, "%{{"):
			u.refuse(u.Place, "%s}: write this Java time format as %%{+yyyy.MM.dd}", place)
		case !strings.HasPrefix(place, "%{+"):
			u.read(place[2 : len(place)-1])
		}
		return place
	})
}
