package query

import (
	"testing"
	"time"
)

func TestPeriodsFollowTheLocalClock(t *testing.T) {
	for _, c := range []struct {
		zone            string
		unit            Unit
		at, start, next string
	}{
		{"America/Los_Angeles", Day, "2026-11-01T23:30:00-08:00", "2026-11-01T00:00:00-07:00", "2026-11-02T00:00:00-08:00"},
		{"America/Los_Angeles", Day, "2026-03-08T01:00:00-08:00", "2026-03-08T00:00:00-08:00", "2026-03-09T00:00:00-07:00"},
		{"America/Los_Angeles", Hour, "2026-11-01T01:30:00-07:00", "2026-11-01T01:00:00-07:00", "2026-11-01T01:00:00-08:00"},
		{"America/Los_Angeles", Week, "2026-11-01T12:00:00-08:00", "2026-10-26T00:00:00-07:00", "2026-11-02T00:00:00-08:00"},
		{"America/Los_Angeles", Month, "2026-11-30T23:00:00-08:00", "2026-11-01T00:00:00-07:00", "2026-12-01T00:00:00-08:00"},
		{"America/Santiago", Day, "2026-09-06T12:00:00-03:00", "2026-09-06T01:00:00-03:00", "2026-09-07T00:00:00-03:00"},
		{"America/Havana", Day, "2026-11-01T00:30:00-05:00", "2026-11-01T00:00:00-04:00", "2026-11-02T00:00:00-05:00"},
		{"Asia/Kolkata", Hour, "2026-01-01T10:15:00+05:30", "2026-01-01T10:00:00+05:30", "2026-01-01T11:00:00+05:30"},
		{"Asia/Kathmandu", TenMinutes, "2026-01-01T10:14:00+05:45", "2026-01-01T10:10:00+05:45", "2026-01-01T10:20:00+05:45"},
		{"Australia/Lord_Howe", Hour, "2026-10-04T02:45:00+11:00", "2026-10-04T02:30:00+11:00", "2026-10-04T03:00:00+11:00"},
		{"Australia/Adelaide", Hour, "2041-01-01T10:45:00+10:30", "2041-01-01T10:00:00+10:30", "2041-01-01T11:00:00+10:30"},
		{"Europe/Berlin", Day, "2040-12-31T12:00:00+01:00", "2040-12-31T00:00:00+01:00", "2041-01-01T00:00:00+01:00"},
		{"UTC", Week, "1969-12-31T00:00:00Z", "1969-12-29T00:00:00Z", "1970-01-05T00:00:00Z"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(time.RFC3339, c.at)
		period := Period{c.unit, zone}
		if start, next := period.Start(at).Format(time.RFC3339), period.Next(at).Format(time.RFC3339); start != c.start || next != c.next {
			t.Errorf("the %s of %s in %s is %s to %s, want %s to %s", c.unit, c.at, c.zone, start, next, c.start, c.next)
		}
	}
}

func TestRunsRefuseThousandsOfYears(t *testing.T) {
	zone, _ := time.LoadLocation("Europe/Berlin")
	if _, err := (Period{Day, zone}).Runs(time.Unix(0, 0), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)); err == nil {
		t.Error("no error")
	}
}
