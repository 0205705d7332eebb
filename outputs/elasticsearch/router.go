package elasticsearch

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"earshot/event"
	"earshot/internal/cluster"
	"earshot/internal/template"
)

const forbiddenInIndex = ` "*,/:<>?\|#`

// router names each event's index. The name depends on nothing but the event, since ids are unique only within an index.
type router struct {
	// pattern matches every name.
	pattern string

	names   cluster.Names
	dataset string
	// custom marks names that come from the templates.
	custom         bool
	dated, undated template.Template
	name           []byte
	// days has the quoted default names of recent days, in any order of events.
	days [64]struct {
		day    int64
		quoted []byte
	}
	quotedUndated []byte
	// met has every day so far, and fresh the default names of those since takeFresh.
	met   map[int64]bool
	fresh []string
}

func newRouter(names cluster.Names, dataset string, index template.Template) (*router, error) {
	r := &router{names: names, dataset: dataset, pattern: names.Pattern(dataset), custom: index.String() != "", dated: index, met: map[int64]bool{}}
	if !r.custom {
		r.quotedUndated = event.AppendJSONString(nil, names.Undated(dataset))
		return r, nil
	}
	places := regexp.MustCompile(`(%\{[^}]*\})+`)
	fixed := places.ReplaceAllString(index.String(), "x")
	if fixed != strings.ToLower(fixed) || strings.ContainsAny(fixed, forbiddenInIndex) || strings.ContainsAny(fixed[:1], "-_+.") {
		return nil, fmt.Errorf("index: %q cannot name an index; expected lower case, a letter or digit first, and no space or any of %s", index, forbiddenInIndex[1:])
	}
	r.pattern = places.ReplaceAllString(index.String(), "*")
	var err error
	r.undated, err = template.Parse(regexp.MustCompile(`%\{\+[^}]*\}`).ReplaceAllString(index.String(), "undated"))
	return r, err
}

// appendQuoted writes the name as JSON.
func (r *router) appendQuoted(dst []byte, e *event.Event) []byte {
	switch {
	case r.custom:
		name := &r.dated
		if !e.Dated() {
			name = &r.undated
		}
		r.name = name.Append(r.name[:0], e)
		cleanIndexName(r.name)
		return event.AppendJSONString(dst, event.View(r.name))
	case !e.Dated():
		return append(dst, r.quotedUndated...)
	}
	day := event.Day(e.Time())
	known := &r.days[uint64(day)%uint64(len(r.days))]
	if known.day != day || known.quoted == nil {
		name := r.names.Daily(r.dataset, time.UnixMicro(e.Time()))
		if known.day, known.quoted = day, event.AppendJSONString(known.quoted[:0], name); !r.met[day] {
			r.met[day], r.fresh = true, append(r.fresh, name)
		}
	}
	return append(dst, known.quoted...)
}

// takeFresh returns the daily indices that were first named since the last call.
func (r *router) takeFresh() (indices []string) {
	indices, r.fresh = r.fresh, nil
	return indices
}

func cleanIndexName(name []byte) {
	for i, c := range name {
		switch {
		case c >= 'a' && c <= 'z' || c >= '-' && c <= '9' && c != '/':
		case c >= 'A' && c <= 'Z':
			name[i] = c - 'A' + 'a'
		case c < ' ' || strings.IndexByte(forbiddenInIndex, c) >= 0:
			name[i] = '_'
		}
	}
}
