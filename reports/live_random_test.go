package reports_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"earshot/reports/reporttest"
)

// listen is stamped at end. Only an Icecast listen begins before it.
type listen struct {
	source, id, address, agent, stream string
	begin, end                         time.Time
	seconds                            float64
	// junk is why it is no listen.
	junk string
}

const clientFlags = "--exclude-ip 198.51.100.7 --client-types Ours=KXYZ-iPhone --client-types Family=KXYZ --client-types Ours=Antenna"

var clients = map[string]string{"KXYZ-iPhone/2": "Ours", "KXYZ-Android/1": "Family", "AntennaPod/3.4.1": "Ours", overcast: "Overcast", "-": "Unknown"}

func randomListens(r *rand.Rand) (listens []listen) {
	for i := range 260 {
		l := listen{
			source: pick(r, "streammachine", "icecast", "hls"), address: fmt.Sprint("192.0.2.", r.IntN(12)),
			agent: pick(r, "KXYZ-iPhone/2", "KXYZ-Android/1", "AntennaPod/3.4.1", overcast, "-"), stream: pick(r, "/live", "/jazz"),
		}
		if l.source == "streammachine" || l.source == "hls" && i%2 == 0 {
			l.id = fmt.Sprint("s", i)
		}
		now := at("2026-10-31 20:00:00").Add(time.Duration(r.IntN(40*3600)) * time.Second)
		for range pick(r, 1, 2, 3, 12, 30) {
			l.begin, l.seconds = now, map[string]float64{"streammachine": pick(r, 30, 30, 9.5), "hls": 6}[l.source]
			if l.source == "icecast" {
				l.seconds = pick[float64](r, 5, 20, 59, 60, 600, 1799, 5400, 15000)
				now = now.Add(time.Duration(l.seconds) * time.Second)
			}
			l.end, l.junk = now, pick(r, "", "", "", "", "", "", "", "", "", "", "", "bot", "excluded", "failed", "other")
			if listens = append(listens, l); l.source == "icecast" && r.IntN(2) == 0 {
				break
			}
			now = now.Add(pick[time.Duration](r, 30, 30, 30, 30, 6, 6, 300, 301) * time.Second)
		}
	}
	// A player that takes a segment every 290 s makes a short session that lasts far beyond a range.
	for i := range 330 {
		now := at("2026-11-01 06:00:07").Add(time.Duration(i) * 290 * time.Second)
		listens = append(listens, listen{source: "hls", id: "slow", address: "192.0.2.99", agent: overcast, stream: "/live", begin: now, end: now, seconds: 6})
	}
	r.Shuffle(len(listens), func(i, j int) { listens[i], listens[j] = listens[j], listens[i] })
	return listens
}

func (l listen) line() string {
	status, kind, page, segment := 200, "listen", l.stream, "seg.aac"
	switch l.junk {
	case "bot":
		l.agent = "Googlebot/2.1 (+http://www.google.com/bot.html)"
	case "excluded":
		l.address = "198.51.100.7"
	case "failed":
		status, kind = 404, "start"
	case "other":
		kind, page, segment = "session", []string{"/admin/stats", "/status-json.xsl"}[l.end.Unix()%2], "index.m3u8"
	}
	switch l.source {
	case "streammachine":
		return fmt.Sprintf(`{"type":%q,"time":%q,"session_id":%q,"stream":%q,"duration":%v,"kbytes":240,"client":{"ip":%q,"ua":%q,"output":"raw"}}`,
			kind, l.end.Format(time.RFC3339), l.id, l.stream, l.seconds, l.address, l.agent)
	case "icecast":
		return fmt.Sprintf(`%s - - [%s] "GET %s HTTP/1.1" %d 99999 "-" "%s" %v`, l.address, l.end.Format(logTime), page, status, l.agent, l.seconds)
	default:
		return fmt.Sprintf(`%s - - [%s] "GET %s/%s?session_id=%s HTTP/1.1" %d 48000 "-" "%s"`,
			l.address, l.end.Format(logTime), l.stream, segment, l.id, status, l.agent)
	}
}

func (l listen) labels() map[string]string {
	return map[string]string{"client": clients[l.agent], "stream": l.stream, "source": l.source}
}

// shares calls add for each stretch of a listen that lies in the range and in one period.
func (l listen) shares(v view, add func(period string, seconds float64)) {
	if l.source != "icecast" {
		if v.holds(l.end) {
			add(v.period(l.end), l.seconds)
		}
		return
	}
	// Every boundary of a period or range in these tests is a multiple of five minutes.
	for t := l.begin; t.Before(l.end); {
		next := t.Truncate(5 * time.Minute).Add(5 * time.Minute)
		if next.After(l.end) {
			next = l.end
		}
		if v.holds(t) {
			add(v.period(t), next.Sub(t).Seconds())
		}
		t = next
	}
}

func periodSeconds(v view) map[string]float64 {
	seconds := map[string]float64{}
	for t := at("2026-10-29 00:00:00"); t.Before(at("2026-11-08 00:00:00")); t = t.Add(5 * time.Minute) {
		if v.holds(t) {
			seconds[v.period(t)] += 300
		}
	}
	return seconds
}

type session struct {
	listens []listen
	seconds float64
	end     time.Time
}

func sessionsOf(listens []listen) (all []*session) {
	slices.SortFunc(listens, func(a, b listen) int { return a.begin.Compare(b.begin) })
	open := map[string]*session{}
	for _, l := range listens {
		who := cmp.Or(l.id, l.address+l.agent)
		if open[who] == nil || l.begin.Sub(open[who].end) > 300*time.Second {
			open[who] = &session{}
			all = append(all, open[who])
		}
		s := open[who]
		if s.listens, s.seconds = append(s.listens, l), s.seconds+l.seconds; l.end.After(s.end) {
			s.end = l.end
		}
	}
	return all
}

func plainListeners(v view, listens []listen) figures {
	want, length := figures{}, periodSeconds(v)
	for _, l := range listens {
		l.shares(v, func(period string, seconds float64) {
			if key := v.key(period, l.labels()); v.chooses(l.labels()) {
				want[key] = []float64{append(want[key], 0)[0] + seconds/length[period]}
			}
		})
	}
	return want
}

func plainAudience(v view, sessions []*session) figures {
	seconds, starts, overlapping, listeners := map[string]float64{}, map[string]float64{}, sets{}, sets{}
	for n, s := range sessions {
		for i, l := range s.listens {
			if s.seconds < 60 || !v.chooses(l.labels()) {
				continue
			}
			if i == 0 && v.holds(l.begin) {
				starts[v.key(v.period(l.begin), l.labels())]++
			}
			l.shares(v, func(period string, share float64) {
				key := v.key(period, l.labels())
				seconds[key] += share
				overlapping.add(key, fmt.Sprint(n))
				listeners.add(key, l.address+l.agent)
			})
		}
	}
	want, length := figures{}, periodSeconds(v)
	for key, total := range seconds {
		period, _, _ := strings.Cut(key, "|")
		count := float64(len(overlapping[key]))
		want[key] = []float64{total / 3600, total / length[period], starts[key], count, total / 3600 / count, float64(len(listeners[key]))}
	}
	return want
}

func plainLengths(v view, sessions []*session) figures {
	counted := sets{}
	for n, s := range sessions {
		name := "240 min or more"
		for _, limit := range []struct {
			minutes float64
			name    string
		}{{240, "90-240 min"}, {90, "30-90 min"}, {30, "10-30 min"}, {10, "1-10 min"}, {1, "under 1 min"}} {
			if s.seconds < limit.minutes*60 {
				name = limit.name
			}
		}
		if first := s.listens[0]; v.holds(first.begin) && v.chooses(first.labels()) {
			counted.add(v.key(v.period(first.begin), first.labels())+"|"+name, fmt.Sprint(n))
		}
	}
	return counted.sizes()
}

func TestLiveReportsEqualAPlainCount(t *testing.T) {
	const la = "America/Los_Angeles"
	all := randomListens(rand.New(rand.NewPCG(3, 4)))
	lines := map[string][]string{}
	for _, l := range all {
		lines[l.source] = append(lines[l.source], l.line())
	}
	var logs []reporttest.Log
	for source, text := range lines {
		logs = append(logs, reporttest.Log{Filters: "[preset: " + strings.Replace(source, "hls", "{name: hls, segment: 6s}", 1) + "]", Lines: strings.Join(text, "\n")})
	}
	listens := slices.DeleteFunc(slices.Clone(all), func(l listen) bool { return l.junk != "" })
	sessions := sessionsOf(listens)
	reporttest.Both(t, logs, func(t *testing.T, b *reporttest.Backend) {
		for _, v := range []view{
			{zone: la, every: "day", by: []string{"client", "stream"}},
			{zone: la, every: "10m", by: []string{"source"}, where: [2]string{"client", "Family"}},
			{zone: "Asia/Kolkata", every: "hour", by: []string{"client"}, where: [2]string{"stream", "/live"}, from: "2026-11-01T11:15", to: "2026-11-01T15:05"},
			{zone: la, every: "all", from: "2026-11-01T00:00", to: "2026-11-02T00:00"},
		} {
			v.flags = clientFlags
			var events, heard int64
			for _, l := range all {
				if v.holds(l.end) {
					if events++; l.junk == "" && v.chooses(l.labels()) {
						heard++
					}
				}
			}
			checkFunnel(t, compare(t, b, "listeners --explain "+v.args(), plainListeners(v, listens)), events, heard)
			compare(t, b, "audience "+v.args(), plainAudience(v, sessions))
			compare(t, b, "sessions "+v.args(), plainLengths(v, sessions))
		}
	})
}
