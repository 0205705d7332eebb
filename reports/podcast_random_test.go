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

type file struct {
	path string
	size int64
	// seconds and published are known to the feed, if set.
	seconds          int64
	published, first time.Time
}

// The traffic spans the end of summer time in Los Angeles, on 1 November.
var (
	trafficStart = at("2026-10-28 09:00:00")
	files        = []file{
		{path: "/old/a.mp3", size: 9_000_000},
		{path: "/old/b b.M4A", size: 4_000_000, seconds: 500, published: at("2026-10-26 15:00:00")},
		{path: "/bulletin.mp3", size: 400_000},
		{path: "/new/c.mp3", size: 12_000_000, seconds: 400, published: at("2026-10-31 02:30:00"), first: at("2026-10-31 01:00:00")},
		{path: "/new/d.opus", size: 3_000_000, first: at("2026-10-30 20:00:00")},
		{path: "/new/tiny.mp3", size: 300_000, seconds: 20, published: at("2026-10-30 08:00:00"), first: at("2026-10-30 08:00:00")},
		{path: "/live/main.mp3", size: 50_000_000},
		{path: "/cover.jpg", size: 2_000_000},
	}
	agents = []struct{ text, app string }{{overcast, "Overcast"}, {"AntennaPod/3.4.1", "AntennaPod"}, {"curl/8.5.0", ""}, {"-", ""}}
)

type request struct {
	at                       time.Time
	file                     *file
	network, address         string
	agent                    int
	verb, context, via, uuid string
	host                     string
	status                   int
	start, bytes             int64 // start is -1 if it is not logged
}

func pick[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

func randomRequests(r *rand.Rand) []request {
	var requests []request
	taken := map[int64]bool{}
	for range 900 {
		q := request{file: &files[r.IntN(len(files))], agent: pick(r, 0, 0, 0, 1, 1, 1, 2, 3), uuid: fmt.Sprint("u", r.IntN(500))}
		q.network = fmt.Sprintf("%s.%d", pick(r, "192.0.2", "192.0.2", "198.51.100"), r.IntN(40))
		if q.address = q.network; r.IntN(6) == 0 {
			q.network = fmt.Sprintf("2001:db8:0:%x::", 1+r.IntN(5))
		}
		q.at = cmp.Or(q.file.first, trafficStart).Add(time.Duration(r.IntN(5*86400)) * time.Second)
		pause := pick(r, 60, 60, 4*3600, 30*3600)
		for range pick(r, 1, 1, 1, 2, 3, 4, 9) {
			for taken[q.at.Unix()] {
				q.at = q.at.Add(time.Second)
			}
			taken[q.at.Unix()] = true
			requests = append(requests, randomResponse(r, q))
			q.at = q.at.Add(time.Duration(r.IntN(pause)) * time.Second)
		}
	}
	// One player asks every 17 hours for ten days, so that its first-touch windows depend on the very first request.
	for i := range 14 {
		requests = append(requests, request{
			at: trafficStart.Add(time.Duration(i) * 17 * time.Hour), file: &files[0], network: "203.0.113.9", address: "203.0.113.9",
			verb: "GET", context: "news", host: "web1", status: 206, start: int64(i) * 100_000, bytes: pick[int64](r, 100_000, 900_000),
		})
	}
	r.Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
	return requests
}

func randomResponse(r *rand.Rand, q request) request {
	if strings.Contains(q.network, ":") {
		q.address = fmt.Sprintf("%s%x", q.network, 1+r.IntN(99))
	}
	q.verb, q.context, q.via = pick(r, "GET", "GET", "GET", "GET", "GET", "GET", "HEAD"), pick(r, "news", "news", "arts", ""), pick(r, "rss", "web", "")
	q.host, q.status = pick(r, "web1", "web2"), pick(r, 200, 200, 206, 206, 206, 206, 206, 404)
	switch q.bytes = pick(r, q.file.size, 2, 8191, 8192, 200_000, 480_000, 480_000, 959_999, 960_000); {
	case q.status == 206 && r.IntN(8) == 0:
		q.start = -1
	case q.status == 206:
		q.start = pick[int64](r, 0, 0, 200_000, 480_000, 680_000) % q.file.size
	}
	q.bytes = min(q.bytes, q.file.size-max(q.start, 0))
	return q
}

func (q request) line() string {
	byteRange := "-"
	if q.status == 206 && q.start >= 0 {
		byteRange = fmt.Sprintf("bytes=%d-", q.start)
	}
	target := strings.ReplaceAll(q.file.path, " ", "%20") + "?uuid=" + q.uuid
	for name, value := range map[string]string{"context": q.context, "via": q.via} {
		if value != "" || q.at.Unix()%5 == 0 {
			target += "&" + name + "=" + value
		}
	}
	if q.uuid == "" {
		target = strings.Replace(target, "uuid=", "x=", 1)
	}
	return fmt.Sprintf(`%s - - [%s] "%s %s HTTP/1.1" %d %d "-" "%s" 0.100 - . "%s"`,
		q.address, q.at.In(time.FixedZone("", -7*3600)).Format(logTime), q.verb, target, q.status, q.bytes, agents[q.agent].text, byteRange)
}

func (q request) listener() string { return q.network + " " + agents[q.agent].text }
func (q request) session() string  { return q.listener() + " " + q.file.path }

func (q request) eligible() bool {
	return q.verb == "GET" && q.status != 404 && q.file.path != "/cover.jpg" && q.file.path != "/live/main.mp3" &&
		agents[q.agent].app != "" && !strings.HasPrefix(q.address, "198.51.100.") && q.network != "2001:db8:0:2::"
}

const eligibleFlags = " --live-path /live/ --exclude-ip 198.51.100.0/24,2001:db8:0:2::/64 "

// plainCount counts downloads in the most obvious way.
type plainCount struct {
	view
	rule, window, key string
	feed              bool
}

func (c plainCount) labels(q request) map[string]string {
	show := "(untagged)"
	if c.feed && q.file.seconds > 0 {
		show = "arts"
	}
	country := "US"
	if strings.Contains(q.address, ":") {
		country = "NZ"
	}
	return map[string]string{
		"show": cmp.Or(q.context, show), "episode": q.file.path, "app": agents[q.agent].app,
		"via": cmp.Or(q.via, "(none)"), "host": q.host, "country": country,
	}
}

func (c plainCount) minute(f *file) int64 {
	if c.feed && f.seconds > 0 {
		return min(f.size*60/f.seconds, f.size)
	}
	return min(960_000, f.size) // many listeners fetch the whole of each short file
}

func sent(window []request) (total int64) {
	slices.SortFunc(window, func(a, b request) int { return cmp.Compare(a.start, b.start) })
	var reached int64
	for _, q := range window {
		if q.start < 0 {
			total += q.bytes
		} else if end := q.start + q.bytes; end > reached {
			total, reached = total+end-max(reached, q.start), end
		}
	}
	return total
}

func (c plainCount) sameWindow(window []request, q request) bool {
	switch c.window {
	case "first-touch":
		return q.at.Sub(window[0].at) < 24*time.Hour
	case "last-touch":
		return q.at.Sub(window[len(window)-1].at) < 24*time.Hour
	default:
		return q.at.In(c.location()).YearDay() == window[0].at.In(c.location()).YearDay()
	}
}

// downloads returns the chosen requests of the range that stand for a download, each with what tells it from others in uuid.
func (c plainCount) downloads(requests []request) (downloads []request) {
	requests = slices.SortedFunc(slices.Values(requests), func(a, b request) int { return a.at.Compare(b.at) })
	windows := map[string][][]request{}
	for _, q := range requests {
		switch open := windows[q.session()]; {
		case !q.eligible():
		case c.rule == "simple":
			if c.key != "quuid" {
				q.uuid = q.session()
			}
			if q.bytes >= 8192 && q.uuid != "" {
				downloads = append(downloads, q)
			}
		case q.bytes <= 2:
		case len(open) > 0 && c.sameWindow(open[len(open)-1], q):
			open[len(open)-1] = append(open[len(open)-1], q)
		default:
			windows[q.session()] = append(open, []request{q})
		}
	}
	for _, session := range windows {
		for _, window := range session {
			if first := window[0]; sent(window) >= c.minute(first.file) {
				first.uuid = fmt.Sprint(len(downloads))
				downloads = append(downloads, first)
			}
		}
	}
	return slices.DeleteFunc(downloads, func(q request) bool { return !c.holds(q.at) || !c.chooses(c.labels(q)) })
}

func (c plainCount) line(report, feed string) string {
	line := report + eligibleFlags + c.args()
	for flag, value := range map[string]string{"rule": c.rule, "window": c.window, "key": c.key} {
		if value != "" {
			line += " --" + flag + " " + value
		}
	}
	if c.feed {
		line += " --feed " + feed
	}
	return line
}

func (c plainCount) episodes(requests []request, days, hours int) figures {
	launches := map[*file]time.Time{}
	for _, q := range requests {
		if first, seen := launches[q.file]; q.eligible() && !q.file.first.IsZero() && (!seen || q.at.Before(first)) {
			launches[q.file] = q.at
		}
	}
	counted := sets{}
	for _, q := range c.downloads(requests) {
		launch := launches[q.file]
		if c.feed {
			launch = cmp.Or(q.file.published, launch)
		}
		date := func(t time.Time) time.Time { return at(c.period(t) + " 00:00:00") }
		age, limit, label := int(date(q.at).Sub(date(launch)).Hours()/24), days, c.period(q.at)
		if hours > 0 {
			age, limit = int((q.at.Sub(launch)+1000*time.Hour)/time.Hour)-1000, hours
			label = launch.Add(time.Duration(age) * time.Hour).In(c.location()).Format(time.RFC3339)
		}
		if !launch.IsZero() && age >= 0 && age < limit {
			counted.add(fmt.Sprintf("%s|%s|%d", label, q.file.path, age+1), q.uuid)
		}
	}
	return counted.sizes()
}

func feedOfFiles() string {
	feed := `<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel><title>arts</title>`
	for _, f := range files {
		if f.seconds > 0 {
			feed += fmt.Sprintf(`<item><title>On %s</title><pubDate>%s</pubDate><itunes:duration>%d</itunes:duration>
				<enclosure url="https://count.example.net/redirect.mp3/media.example.org%s" length="%d"/></item>`,
				f.path, f.published.Format(time.RFC1123Z), f.seconds, strings.ReplaceAll(f.path, " ", "%20"), f.size)
		}
	}
	return feed + "</channel></rss>"
}

func logsOf(requests []request) (logs []reporttest.Log) {
	for _, host := range []string{"web1", "web2"} {
		log := reporttest.Log{Filters: `[preset: nginx, mutate: {add_fields: {country: US, nginx_host: ` + host + `}},` +
			` mutate: {if: 'clientip contains ":"', replace: {country: NZ}}]`}
		var lines []string
		for _, q := range requests {
			if q.host == host {
				lines = append(lines, q.line())
			}
		}
		log.Lines = strings.Join(lines, "\n")
		logs = append(logs, log)
	}
	return logs
}

func TestPodcastReportsEqualAPlainCount(t *testing.T) {
	const la = "America/Los_Angeles"
	requests, feed := randomRequests(rand.New(rand.NewPCG(1, 2))), reporttest.WriteFile(t, feedOfFiles())
	whole := view{zone: la, every: "day", by: []string{"show"}}
	part := view{zone: la, every: "hour", by: []string{"via", "host"}, where: [2]string{"show", "arts"}, from: "2026-10-31T13:25", to: "2026-11-02T05:10"}
	late := view{zone: "Asia/Kathmandu", every: "all", by: []string{"episode"}, from: "2026-11-04T00:00", to: "2026-11-06T00:00"}
	early := view{zone: "UTC", every: "week", by: []string{"country", "app"}, where: [2]string{"via", "(none)"}, to: "2026-10-30T00:00"}
	first := view{zone: "UTC", every: "month", by: []string{"episode"}, to: "2026-10-29T00:00"}
	reporttest.Both(t, logsOf(requests), func(t *testing.T, b *reporttest.Backend) {
		for _, c := range []plainCount{
			{view: whole}, {view: whole, window: "first-touch"}, {view: whole, window: "last-touch", feed: true},
			{view: part, feed: true}, {view: part, window: "last-touch"}, {view: late, window: "first-touch"},
			{view: early}, {view: first, window: "last-touch"},
			{view: whole, rule: "simple"}, {view: whole, rule: "simple", feed: true}, {view: part, rule: "simple", key: "quuid", feed: true},
			{view: late, rule: "simple"},
		} {
			counted, events := sets{}, int64(0)
			for _, q := range c.downloads(requests) {
				counted.add(c.row(q), q.uuid)
			}
			for _, q := range requests {
				if c.holds(q.at) {
					events++
				}
			}
			checkFunnel(t, compare(t, b, c.line("downloads --explain", feed), counted.sizes()), events, counted.sizes().sum())
		}
		for _, c := range []plainCount{{view: whole, feed: true}, {view: early, rule: "simple"}} {
			counted := sets{}
			for _, q := range c.downloads(requests) {
				counted.add(c.row(q), q.listener())
			}
			compare(t, b, c.line("podcast-audience", feed), counted.sizes())
		}
		c := plainCount{view: view{zone: la}}
		wantNotes(t, compare(t, b, c.line("episodes --days 3", feed), c.episodes(requests, 3, 0)), "no known launch, and are left out: 3")
		c = plainCount{view: view{zone: la, from: "2026-10-31T00:00", where: [2]string{"show", "news"}}, feed: true}
		compare(t, b, c.line("episodes", feed), c.episodes(requests, 7, 0))
		c = plainCount{view: view{zone: la}, rule: "simple", feed: true}
		compare(t, b, c.line("episodes --hours 60", feed), c.episodes(requests, 0, 60))

		hits, bytes := figures{}, map[string]float64{}
		addresses := sets{}
		for _, q := range requests {
			key := whole.period(q.at) + "|" + fmt.Sprint(q.status)
			addresses.add(key, q.address)
			bytes[key] += float64(q.bytes)
			hits[key] = []float64{float64(len(addresses[key])), bytes[key]}
		}
		compare(t, b, "count --by response --distinct clientip --sum bytes --zone "+la, hits)
	})
}

func (c plainCount) row(q request) string { return c.view.key(c.period(q.at), c.labels(q)) }
