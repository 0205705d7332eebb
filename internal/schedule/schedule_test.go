package schedule

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func parse(t *testing.T, text string) Spec {
	t.Helper()
	var spec Spec
	if err := spec.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestCronAcrossClockChanges(t *testing.T) {
	for _, c := range []struct{ spec, zone, from, want string }{
		{"30 2 * * *", "America/Los_Angeles", "2026-03-07T12:00:00Z", "08 03:30 PDT, 09 02:30 PDT, 10 02:30 PDT"},
		{"30 1 * * *", "America/Los_Angeles", "2026-10-31T12:00:00Z", "01 01:30 PDT, 02 01:30 PST, 03 01:30 PST"},
		{"30 2 * * *", "Europe/Berlin", "2026-03-28T12:00:00Z", "29 03:30 CEST, 30 02:30 CEST, 31 02:30 CEST"},
		{"30 2 * * *", "Europe/Berlin", "2026-10-24T12:00:00Z", "25 02:30 CET, 26 02:30 CET, 27 02:30 CET"},
		{"@hourly", "America/Los_Angeles", "2026-11-01T07:30:00Z", "01 01:00 PDT, 01 01:00 PST, 01 02:00 PST"},
		{"0 6 * * MON", "Asia/Kolkata", "2026-06-01T00:29:00Z", "01 06:00 IST, 08 06:00 IST, 15 06:00 IST"},
	} {
		zone, _ := time.LoadLocation(c.zone)
		at, _ := time.Parse(time.RFC3339, c.from)
		var got []string
		for range 3 {
			at = parse(t, c.spec).Next(at, at, zone)
			got = append(got, at.In(zone).Format("02 15:04 MST"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s in %s: got %v, want %s", c.spec, c.zone, got, c.want)
		}
	}
}

func TestBadSpecs(t *testing.T) {
	for _, text := range []string{"", "0", "10", "5ms", "* * *", "61 * * * *", "0 0 31 2 *", "TZ=UTC", "@every -1h"} {
		if err := new(Spec).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestRunsNeverOverlapAndTriggersStartOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		s, start := New(parse(t, "10m"), time.UTC), time.Now()
		var began []time.Duration
		done := make(chan struct{})
		go func() {
			defer close(done)
			s.Run(ctx, func(context.Context) error {
				began = append(began, time.Since(start)/time.Minute)
				time.Sleep(13 * time.Minute)
				return errors.New("slow")
			})
		}()
		time.Sleep(15 * time.Minute)
		if s.Trigger() {
			t.Error("a trigger during a run was accepted")
		}
		time.Sleep(30 * time.Minute)
		want := Status{LastRun: start.Add(30 * time.Minute), LastError: "slow", NextRun: start.Add(50 * time.Minute)}
		if got := s.Status(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if !s.Trigger() || s.Trigger() {
			t.Error("of two triggers between runs, only the first should be accepted")
		}
		time.Sleep(20 * time.Minute)
		stop()
		<-done
		if want := []time.Duration{10, 30, 45, 60}; !slices.Equal(began, want) {
			t.Errorf("runs began at minutes %d, want %d", began, want)
		}
	})
}
