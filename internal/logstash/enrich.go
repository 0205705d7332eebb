package logstash

import (
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// geoField is one of Logstash's classic geoip fields, and the field of Earshot's filter that fills it.
type geoField struct{ name, from, databases string }

var geoFields = []geoField{
	{"country_code2", "country", "City Country"}, {"country_code3", "country", "City"}, {"country_name", "country_name", "City Country"},
	{"continent_code", "continent", "City Country"}, {"region_code", "region", "City"}, {"region_name", "region_name", "City"},
	{"city_name", "city", "City"}, {"postal_code", "postal_code", "City"}, {"dma_code", "metro_code", "City"}, {"timezone", "timezone", "City"},
	{"latitude", "latitude", "City"}, {"longitude", "longitude", "City"}, {"location.lat", "latitude", "City"}, {"location.lon", "longitude", "City"},
	{"asn", "asn", "ASN"}, {"as_org", "as_org", "ASN"},
}

// geoFound is set by a look-up that succeeded, for the steps that follow it.
const geoFound = "_geoip_found"

func (u *use) geoip() []*yaml.Node {
	u.ignore("cache_size")
	source, prefix := u.read(u.required("source")), flatName(u.string("target", "geoip"))+"."
	database, kind := u.geoDatabase()
	wanted := strings.Fields(strings.ToLower(strings.Join(u.strings("fields"), " ")))
	for _, name := range wanted {
		if name != "ip" && !slices.ContainsFunc(geoFields, func(f geoField) bool { return isUnder(f.name, name) }) {
			u.cannot("fields", "Earshot has no "+name)
		}
	}
	var looked []string
	copies := map[string][]string{}
	for _, field := range geoFields {
		if strings.Contains(field.databases, kind) && (len(wanted) == 0 || slices.ContainsFunc(wanted, func(w string) bool { return isUnder(field.name, w) })) {
			if copies[field.from] = append(copies[field.from], u.write(prefix+field.name)); len(copies[field.from]) == 1 {
				looked = append(looked, field.from)
			}
		}
	}
	renamed, copied := mapping(), mapping()
	for _, from := range looked {
		if names := copies[from]; len(names) > 1 {
			set(copied, names[0], text(names[1]))
		}
		if prefix+from != copies[from][0] {
			set(renamed, prefix+from, text(copies[from][0]))
		}
	}
	if len(wanted) == 0 || slices.Contains(wanted, "ip") {
		set(copied, source, text(u.write(prefix+"ip")))
	}
	set(u.options, "database", text(database))
	set(u.options, "field", text(source))
	set(u.options, "prefix", text(prefix))
	set(u.options, "fields", texts(looked...))
	set(u.options, "add_tags", texts(geoFound))
	return append([]*yaml.Node{item("geoip", u.options)}, u.afterLookup(renamed, copied)...)
}

func (u *use) afterLookup(renamed, copied *yaml.Node) []*yaml.Node {
	names := object("rename", renamed)
	set(names, "copy", copied)
	set(names, "remove_tags", texts(geoFound))
	found := list(item("mutate", names))
	if after := u.decorate(mapping()); len(after.Content) > 0 {
		found.Content = append(found.Content, item("mutate", after))
	}
	group := object("if", text(quote(geoFound)+" in tags"))
	set(group, "filters", found)
	tags := []string{"_geoip_lookup_failure"}
	if len(u.take("tag_on_failure")) > 0 {
		tags = u.strings("tag_on_failure")
	}
	set(group, "else", list(item("mutate", object("add_tags", texts(tags...)))))
	return []*yaml.Node{item("group", group)}
}

func (u *use) geoDatabase() (path, kind string) {
	u.only("default_database_type", "City", "ASN")
	kind = u.string("default_database_type", "City")
	if path = u.string("database", ""); path == "" {
		path = "/var/lib/GeoIP/GeoLite2-" + kind + ".mmdb"
		u.note(u.Place, "geoip: Earshot comes with no database, so this expects geoipupdate's at %s", path)
	}
	for _, named := range []string{"Country", "ASN"} {
		if strings.Contains(strings.ToLower(filepath.Base(path)), strings.ToLower(named)) {
			kind = named
		}
	}
	return u.path(path), kind
}

func (u *use) useragent() []*yaml.Node {
	u.ignore("lru_cache_size")
	source, prefix := u.read(u.required("source")), u.string("prefix", "")
	if target := u.string("target", ""); target != "" {
		prefix = flatName(target) + "." + prefix
	}
	u.note(u.Place, "useragent: %sname and %[1]sdevice come from Earshot's table of podcast apps, %[1]sbot is added, and there are no os or version fields", prefix)
	for _, name := range strings.Fields("os os_name os_full os_version os_major os_minor os_patch version major minor patch build") {
		u.fields.lacking = append(u.fields.lacking, prefix+name)
	}
	set(u.options, "field", text(source))
	if prefix != "" {
		set(u.options, "prefix", text(prefix))
	}
	u.write(prefix + "device")
	u.write(prefix + "bot")
	names := object("rename", object(prefix+"app", text(u.write(prefix+"name"))))
	made := []*yaml.Node{item("useragent", u.options), item("mutate", u.decorate(names))}
	if isUnder(prefix, source) { // the target takes the source's place
		set(u.options, "remove_fields", texts(source))
	}
	return []*yaml.Node{withCondition(fieldInCondition(source), made...)}
}
