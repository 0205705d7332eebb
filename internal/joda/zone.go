package joda

import (
	"strings"
	"sync"
	"time"
)

// abbreviations are the zones of RFC 2822, and others that mean one thing. Values are hours.
var abbreviations = map[string]int{
	"Z": 0, "z": 0, "UT": 0, "UTC": 0, "utc": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9,
	"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}

// locations has the named zones that were met, since loading one reads a file.
var locations sync.Map

// readZone reads an offset (+02:00, -0700, +01), an abbreviation, both (GMT+2), or a name such as Europe/Paris.
func (r *reading) readZone() {
	r.zone = time.UTC
	if r.text == "Z" {
		r.text = ""
		return
	}
	name := r.zoneName()
	if strings.Contains(name, "/") {
		r.loadZone(name)
		return
	}
	if name != "" {
		hours, known := abbreviations[name]
		r.offset, r.failed = hours*3600, r.failed || !known
	}
	switch {
	case r.skip('+'):
		r.offset = r.readOffset()
	case r.skip('-'):
		r.offset = -r.readOffset()
	case name == "":
		r.failed = true
	}
}

func (r *reading) zoneName() string {
	i, slashed := 0, false
	for ; i < len(r.text); i++ {
		c := r.text[i]
		slashed = slashed || c == '/'
		if c|0x20-'a' >= 26 && (!slashed || c != '/' && c != '_' && c != '-' && c != '+' && c-'0' >= 10) {
			break
		}
	}
	name := r.text[:i]
	r.text = r.text[i:]
	return name
}

func (r *reading) readOffset() int {
	hours, minutes := r.number(1, 2), 0
	if r.skip(':') || r.atDigit() {
		minutes = r.number(2, 2)
	}
	r.failed = r.failed || hours > 18 || minutes > 59
	return hours*3600 + minutes*60
}

func (r *reading) loadZone(name string) {
	if known, ok := locations.Load(name); ok {
		r.zone = known.(*time.Location)
		return
	}
	zone, err := time.LoadLocation(strings.Clone(name))
	if err != nil || strings.Contains(name, "//") {
		r.failed = true
		return
	}
	locations.Store(zone.String(), zone)
	r.zone = zone
}
