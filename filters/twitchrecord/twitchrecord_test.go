package twitchrecord_test

import (
	"strings"
	"testing"

	"earshot/event"
	_ "earshot/filters/date"
	"earshot/filters/filtertest"
	_ "earshot/filters/preset"
	_ "earshot/filters/twitchrecord"
	"earshot/internal/twitchevent"
)

const (
	streams  = "- preset: twitch-streams"
	channels = "- preset: twitch-channels"

	helix = `{"id":"901","user_id":"7","user_login":"ada","user_name":"Ada","game_name":"Chess","type":"live","title":"Hi","viewer_count":200,` +
		`"started_at":"2020-05-01T09:58:00Z","language":"en","thumbnail_url":"https://example.org/previews-ttv/live_user_ada-{width}x{height}.jpg","tag_ids":[],"tags":null`
	when   = `,"captured_at":1588329000}`
	nested = `{"_id":901,"game":"Chess","viewers":200,"created_at":"2020-05-01T09:58:00Z","preview":{"small":"x"},` +
		`"channel":{"_id":7,"name":"ada","status":"Hi","language":"en","game":"Go","followers":12,"partner":true,"created_at":"2015-01-01T00:00:00Z"}` + when
	sample = `{"@timestamp":"2020-05-01T10:30:00Z","stream_id":"901","user_id":"7","channel":"ada","stream_type":"live","game":"Chess","viewers":200,` +
		`"started_at":"2020-05-01T09:58:00Z","language":"en","title":"Hi"}`
	profile = `{"@timestamp":"2020-05-01T10:30:00Z","user_id":"7","channel":"ada","followers":12,"created_at":"2015-01-01T00:00:00Z","partner":true}`
)

var shapes = []string{
	helix + when,
	helix + `,"captured_at":"2020-05-01 12:30:00+02:00"}`,
	strings.Replace(helix, `"user_login":"ada",`, "", 1) + `,"captured_at":1588329000000}`,
	`{"data":[` + helix + `}],"pagination":{"cursor":"x"}` + when,
	`[` + helix + when + `]`,
	nested,
	`{"_total":1,"streams":[` + nested + `]}`,
	`{"stream":` + nested + `}`,
	`{"_id":901.0,"game":"Chess","viewers":"200","created_at":"2020-05-01T09:58:00Z","channel__id":7,"channel_name":"ADA","channel_status":"Hi","channel.language":"en"` + when,
	sample,
}

func TestAllShapesGiveTheSameEvent(t *testing.T) {
	for _, line := range shapes {
		filtertest.Expect(t, []filtertest.Case{{Filters: streams, Line: line, Want: sample}})
	}
	for _, line := range []string{
		nested, profile,
		`{"_id":"7","name":"ada","followers":12,"partner":"True","created_at":"2015-01-01T00:00:00Z"` + when,
		`{"_id":901,"viewers":1,"created_at":"2020-05-01T09:58:00Z","channel_id":7,"channel_name":"ada","channel_followers":12,"channel_partner":1,"channel_created_at":"2015-01-01T00:00:00Z"` + when,
	} {
		filtertest.Expect(t, []filtertest.Case{{Filters: channels, Line: line, Want: profile}})
	}
}

func TestEveryWholeRecordIsSaved(t *testing.T) {
	whole := helix + when
	for _, c := range []struct{ filters, line, want string }{
		{streams, whole + nested + " " + whole, "ok ok ok"},
		{streams, whole + helix[:40], "ok _jsonparsefailure"},
		{streams, helix[:40] + whole + nested[:150] + nested, "_jsonparsefailure ok _jsonparsefailure ok"},
		{streams, `{"captured_at":1588329000,"data":[` + helix + "}, " + helix + "}," + helix[:30], "_jsonparsefailure ok ok _jsonparsefailure"},
		{streams, `{"data":[` + helix + "}," + helix[:30], "_jsonparsefailure _dateparsefailure _jsonparsefailure"},
		{streams, `{"data":[` + helix + `}]` + when + helix + "}", "ok _dateparsefailure"},
		{streams, `{"data":[],"pagination":{}}{"stream":null}`, ""},
		{streams, `{"error":"Too Many Requests","status":429}`, "_twitchparsefailure"},
		{streams, strings.Replace(whole, "200", "-1", 1), "_twitchparsefailure"},
		{streams, profile, "_twitchparsefailure"},
		{streams, "not JSON", "_jsonparsefailure"},
		{channels, whole, "_twitchparsefailure"},
		{channels, `{"name":"ada","followers":"many","created_at":"2015-01-01T00:00:00Z"` + when, "_twitchparsefailure"},
	} {
		var got []string
		ids := map[event.ID]bool{}
		for _, e := range filtertest.Run(t, c.filters, c.line) {
			if ids[e.ID] = true; e.Failure() == "" {
				got = append(got, "ok")
			} else if got = append(got, e.Failure()); e.GetText(event.Message) == "" || !strings.Contains(c.line, e.GetText(event.Message)) {
				t.Errorf("%s: a failure kept the message %q", c.line, e.GetText(event.Message))
			}
		}
		if strings.Join(got, " ") != c.want || len(ids) != len(got) {
			t.Errorf("%s\ngot %v with %d ids, want %s", c.line, got, len(ids), c.want)
		}
	}
}

func FuzzStreams(f *testing.F) {
	for _, line := range shapes {
		f.Add(line, uint8(50))
	}
	f.Fuzz(func(t *testing.T, line string, cut uint8) {
		line = line[:min(len(line), int(cut))] + line + " "
		filtertest.Run(t, channels, line)
		for _, e := range filtertest.Run(t, streams, line) {
			if e.Failure() == "" && (!e.Dated() || !e.Get(twitchevent.Viewers).Present() && !e.Get(twitchevent.SweepScope).Present()) {
				t.Errorf("%q gave a sample without its time or viewers", line)
			}
		}
	})
}

func BenchmarkHelix(b *testing.B) { filtertest.Benchmark(b, streams, shapes[:2]) }

func BenchmarkNested(b *testing.B) { filtertest.Benchmark(b, streams, []string{nested}) }
