package joda

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestParseReadsWhatPackageTimeWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for pattern, layout := range map[string]string{
		"dd/MMM/yyyy:HH:mm:ss Z":           "02/Jan/2006:15:04:05 -0700",
		"EEEE, MMMM d yyyy h:mm:ss a ZZ":   "Monday, January 2 2006 3:04:05 PM -07:00",
		"yyyyMMddHHmmssSSSZ":               "20060102150405000Z0700",
		"EEE MMM d HH:mm:ss 'in' yyyy, ZZ": "Mon Jan _2 15:04:05 in 2006, Z07:00",
	} {
		parser, err := NewParser(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for range 1000 {
			at := time.Unix(random.Int64N(8e9)-1e9, 0).In(time.FixedZone("", (random.IntN(100)-48)*900))
			if got, ok := parser.Parse(at.Format(layout), time.UTC, 0); !ok || got != at.UnixMicro() {
				t.Fatalf("%s: got %v, %v", at.Format(layout), time.UnixMicro(got).UTC(), ok)
			}
		}
	}
}

func TestMissingYear(t *testing.T) {
	parser, _ := NewParser("MMM d HH:mm")
	for _, c := range [][3]string{
		{"2027-01-02", "Dec 31 23:59", "2026-12-31"},
		{"2027-01-02", "jan  2 10:00", "2027-01-02"},
		{"2026-12-31", "Jan 1 00:01", "2027-01-01"},
		{"2027-03-01", "Feb 29 00:00", "2024-02-29"},
	} {
		now, _ := time.Parse(time.DateOnly, c[0])
		micros, _ := parser.Parse(c[1], time.UTC, now.UnixMicro())
		if got := time.UnixMicro(micros).UTC().Format(time.DateOnly); got != c[2] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func FuzzISOAgreesWithPackageTime(f *testing.F) {
	f.Add("2024-02-29T23:59:59.123456-03:30")
	f.Add("2026-10-05 17:00 Europe/Paris")
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := ParseISO(text, time.UTC)
		if want, err := time.Parse(time.RFC3339Nano, text); ok && err == nil && got != want.UnixMicro() {
			t.Errorf("%s: got %v", text, time.UnixMicro(got).UTC())
		}
	})
}
