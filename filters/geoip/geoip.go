// Package geoip is the filter that looks addresses up in a user's .mmdb file.
package geoip

import (
	"fmt"
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"

	"earshot/event"
	"earshot/filters"
	"earshot/internal/addresses"
	"earshot/internal/config"
	"earshot/internal/plugin"
)

// maxCached bounds a worker's decoded records; a city database has more.
const maxCached = 1 << 14

func init() {
	filters.Registry.Register(filters.Plugin{
		Name:   "geoip",
		Doc:    "Sets country, and if asked more, from an address and your own .mmdb database. An address that it does not hold sets nothing, and is no failure.",
		Sample: `- geoip: {database: /var/lib/GeoIP/GeoLite2-City.mmdb, fields: [country, region, city]}`,
		New:    func() filters.Options { return &Options{} },
	})
}

// Options are the geoip filter's options.
type Options struct {
	Database config.Path `yaml:"database" short:"true" required:"true" doc:"A database in MaxMind's format. Update it by renaming a new file over it, as geoipupdate does, and reload."`
	Field    event.Name  `yaml:"field" default:"clientip" doc:"The field that holds the address."`
	Fields   []string    `yaml:"fields" default:"[country]" enum:"country,country_name,continent,region,region_name,city,postal_code,metro_code,latitude,longitude,timezone,asn,as_org" doc:"What to set. country, continent and region are codes."`
	Prefix   string      `yaml:"prefix" doc:"What the new fields' names begin with."`
}

// places has, for each field, where MaxMind's records hold it, and then where flat ones such as IPinfo's do.
var places = map[string][][]any{
	"country":      {{"country", "iso_code"}, {"country_code"}, {"country"}},
	"country_name": {{"country", "names", "en"}, {"country_name"}},
	"continent":    {{"continent", "code"}, {"continent_code"}},
	"region":       {{"subdivisions", 0, "iso_code"}},
	"region_name":  {{"subdivisions", 0, "names", "en"}},
	"city":         {{"city", "names", "en"}, {"city"}},
	"postal_code":  {{"postal", "code"}},
	"metro_code":   {{"location", "metro_code"}},
	"latitude":     {{"location", "latitude"}},
	"longitude":    {{"location", "longitude"}},
	"timezone":     {{"location", "time_zone"}},
	"asn":          {{"autonomous_system_number"}},
	"as_org":       {{"autonomous_system_organization"}, {"as_name"}},
}

// Build implements filters.Options.
func (o *Options) Build(plugin.Env) (filters.Filter, error) {
	reader, err := maxminddb.Open(string(o.Database))
	if err != nil {
		return nil, config.At("database", fmt.Errorf("%s: %w; expected an unpacked .mmdb file", o.Database, err))
	}
	f := &filter{reader: reader, field: o.Field, wanted: o.Fields}
	for _, field := range o.Fields {
		if kind := reader.Metadata.DatabaseType; !offers(kind, field) {
			_ = reader.Close()
			return nil, config.At("fields", fmt.Errorf("%s is a %s database, which has no %s", o.Database, kind, field))
		}
		f.names = append(f.names, event.NameOf(o.Prefix+field))
	}
	return f, nil
}

// offers knows what the usual kinds of database lack, and gives any other the benefit of the doubt.
func offers(kind, field string) bool {
	aboutNetwork := strings.HasPrefix(field, "as")
	switch {
	case strings.HasSuffix(kind, "-ASN"):
		return aboutNetwork
	case strings.HasSuffix(kind, "-Country"):
		return strings.HasPrefix(field, "country") || field == "continent"
	default:
		return !aboutNetwork || !strings.HasSuffix(kind, "-City")
	}
}

type filter struct {
	reader *maxminddb.Reader
	field  event.Name
	wanted []string
	names  []event.Name // beside wanted

	// records has the wanted values by a record's offset, which many networks share.
	records map[uintptr][]event.Value
}

// Fork implements filters.Forker.
func (f *filter) Fork() filters.Filter {
	fork := *f
	fork.records = map[uintptr][]event.Value{}
	return &fork
}

// Close implements io.Closer.
func (f *filter) Close() error { return f.reader.Close() }

// Apply implements filters.Filter.
func (f *filter) Apply(e *event.Event) bool {
	addr, ok := addresses.ParseAddr(e.GetText(f.field))
	if !ok {
		return false
	}
	result := f.reader.Lookup(addr)
	if !result.Found() {
		return false
	}
	values, ok := f.records[result.Offset()]
	if !ok {
		for _, field := range f.wanted {
			values = append(values, valueOf(result, field))
		}
		if len(f.records) == maxCached {
			clear(f.records)
		}
		f.records[result.Offset()] = values
	}
	for i, v := range values {
		e.Set(f.names[i], v)
	}
	return true
}

func valueOf(result maxminddb.Result, field string) event.Value {
	for _, path := range places[field] {
		var found any
		if result.DecodePath(&found, path...) != nil {
			continue
		}
		switch found := found.(type) {
		case string:
			return event.Text(strings.Clone(found))
		case float64:
			return event.Float(found)
		case uint64:
			return event.Int(int64(found))
		}
	}
	return event.Value{}
}
