package reports_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"earshot/internal/agent"
	"earshot/internal/cluster"
	"earshot/reports/reporttest"
)

func TestWorkedCases(t *testing.T) {
	text, err := os.ReadFile("testdata/downloads.log")
	if err != nil {
		t.Fatal(err)
	}
	want := map[string][4]int64{
		"windows": {3, 3, 2, 3}, "parts": {1, 1, 1, 1}, "bulletin": {3, 3, 3, 3}, "ipv6": {2, 2, 2, 2}, "household": {2, 2, 2, 2},
		"overlap": {0, 0, 0, 1}, "aborted": {0, 0, 0, 1}, "restarted": {0, 0, 0, 1},
	}
	check := func(t *testing.T, b *reporttest.Backend) {
		got := map[string][4]int64{}
		for i, flags := range []string{"", "--window first-touch", "--window last-touch", "--rule simple"} {
			for _, row := range b.Run(t, "downloads --by show --every day "+flags).Rows {
				counts := got[row[1].String()]
				counts[i] += row[2].Int()
				got[row[1].String()] = counts
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
	reporttest.Both(t, []reporttest.Log{nginx(string(text))}, func(t *testing.T, b *reporttest.Backend) {
		check(t, b)
		var steps []string
		for _, step := range b.Run(t, "downloads --explain").Funnel {
			if step.Removed > 0 {
				steps = append(steps, fmt.Sprint(step.Name, " ", step.Removed, " ", step.Left))
			}
		}
		if diff := cmp.Diff([]string{
			"not a GET 1 21", "bots 1 20", "probes of two bytes or fewer 1 19",
			"further requests of a session within its window 5 14", "windows with less than a minute of audio 3 11",
		}, steps); diff != "" {
			t.Error(diff)
		}
	})
	t.Run("without the preset", func(t *testing.T) {
		check(t, reporttest.Store(t, reporttest.Log{Lines: string(text), Filters: `[` +
			`grok: {patterns: ['%{COMBINEDAPACHELOG} \S+ - \. "%{DATA:range_request}"']}, date: {field: timestamp, formats: ['dd/MMM/yyyy:HH:mm:ss Z']},` +
			`query: {field: request, keep: [context]}, useragent: {field: agent}, session_key: {fields: [clientip, request_path, agent]},` +
			`mutate: {remove: [extension]}]`}))
	})
}

func part(n int, when, byteRange string, bytes int) string {
	return strings.Replace(get(n, when, "/long.mp3", bytes), " 200 ", " 206 ", 1) + ` 0.100 - . "` + byteRange + `"`
}

func TestTheRangeChangesNoVerdict(t *testing.T) {
	lines := []string{
		// The third witness of a short file comes weeks later, and so does the proof that another is not short.
		get(1, "2026-10-05 10:00:00", "/short.mp3", 400_000), get(2, "2026-08-01 10:00:00", "/short.mp3", 400_000),
		get(3, "2026-12-01 10:00:00", "/short.mp3", 400_000),
		get(1, "2026-10-05 10:00:00", "/cut.mp3", 65536), get(2, "2026-10-05 10:00:00", "/cut.mp3", 65536),
		get(3, "2026-10-05 10:00:00", "/cut.mp3", 65536), get(4, "2026-12-01 10:00:00", "/cut.mp3", 70000),
		get(1, "2026-10-05 10:00:00", "/two.mp3", 5000), get(2, "2026-10-05 10:00:00", "/two.mp3", 5000), get(2, "2026-10-05 11:00:00", "/two.mp3", 5000),
	}
	for i := range 6 {
		lines = append(lines, part(9, fmt.Sprintf("2026-10-%02d %02d:00:00", 5+i, 20-i), fmt.Sprintf("bytes=%d-", i*160_000), 160_000))
	}
	lines = append(lines, get(8, "2026-10-05 01:00:00", "/long.mp3", 9_000_000), get(8, "2026-10-05 13:00:00", "/long.mp3", 9_000_000))
	reporttest.Both(t, []reporttest.Log{nginx(lines...)}, func(t *testing.T, b *reporttest.Backend) {
		const header = "period,episode,downloads"
		b.Expect(t, "downloads --by episode --range 2026-10-05", header, "2026-10-05,/long.mp3,1", "2026-10-05,/short.mp3,1")
		b.Expect(t, "downloads --by episode --range 2026-10-05 --window last-touch", header, "2026-10-05,/long.mp3,2", "2026-10-05,/short.mp3,1")
		b.Expect(t, "downloads --from 2026-10-05T12:00 --to 2026-10-06", "period,downloads", "2026-10-05,0")
		b.Expect(t, "downloads --range 2026-10-05 --where clientip=192.0.2.1", "period,downloads", "2026-10-05,1")
	})
}

func TestOneDayReadsOnlyItsFiles(t *testing.T) {
	var lines []string
	for _, when := range []string{"2026-09-30 12:00:00", "2026-10-05 12:00:00", "2026-11-01 12:00:00"} {
		lines = append(lines, get(1, when, "/a.mp3", 5_000_000), get(2, when, "/a.mp3", 70_000))
	}
	b := reporttest.Store(t, nginx(lines...))
	files, _ := filepath.Glob(filepath.Join(b.Dir, "requests", "data", "*.parquet"))
	for _, path := range files {
		if !strings.HasPrefix(filepath.Base(path), "2026-10") {
			if err := os.WriteFile(path, []byte("spoiled"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	b.Expect(t, "downloads --range 2026-10-05", "period,downloads", "2026-10-05,1")
	b.Expect(t, "downloads --range 2026-10-05 --rule simple", "period,downloads", "2026-10-05,2")
	if _, err := b.Try(t, "downloads"); err == nil {
		t.Error("a report over spoiled files succeeded")
	}
}

func TestWhatAMinuteIs(t *testing.T) {
	const when = "2026-10-05 12:00:00"
	feed := reporttest.WriteFile(t, `<rss xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"><channel><title>Talk</title><item><title>=One</title>
		<itunes:duration>10:00</itunes:duration><enclosure url="https://example.org/a.mp3" length="4800000"/></item></channel></rss>`)
	b := reporttest.Store(t, nginx(
		get(1, when, "/a.mp3", 479_999), get(2, when, "/a.mp3", 480_000), get(3, when, "/a.mp3", 500_000), get(4, when, "/a.mp3", 960_000),
		part(5, when, "-", 500_000), part(5, when, "bytes=9223372036854775807-", 500_000),
		part(6, when, "bytes=8000000000-", 500_000), part(6, when, "bytes=8000000000-", 500_000)))
	wantNotes(t, b.Expect(t, "downloads", "period,downloads", "2026-10-05,2"), "960,000 bytes (128 kbit/s)", "Range was not logged: 1")
	wantNotes(t, b.Run(t, "downloads --exclude-ip", reporttest.WriteFile(t, "")), "excludes nothing")
	b.Expect(t, "downloads --where episode=/a.mp3 --bitrate 64", "period,downloads", "2026-10-05,3")
	b.Expect(t, "downloads --where episode=/a.mp3 --header-bytes 20000 --feed "+feed, "period,downloads", "2026-10-05,2")
	wantNotes(t, b.Expect(t, "downloads --by show,episode --feed "+feed,
		"period,show,episode,downloads,title", "2026-10-05,Talk,/a.mp3,3,=One", "2026-10-05,(untagged),/long.mp3,1,"), "for 1 of 2 episodes")
}

func TestEpisodesTable(t *testing.T) {
	b := reporttest.Store(t, nginx(
		get(1, "2026-10-01 08:00:00", "/old.mp3", 1e6), get(1, "2026-10-03 23:00:00", "/new.mp3", 1e6),
		get(2, "2026-10-05 01:00:00", "/new.mp3", 1e6), get(3, "2026-10-05 02:00:00", "/new.mp3", 1e6)))
	const launch = ",2026-10-03T23:00:00Z"
	b.Expect(t, "episodes", "period,episode,day,downloads,total,launch",
		"2026-10-03,/new.mp3,1,1,1"+launch, "2026-10-04,/new.mp3,2,0,1"+launch, "2026-10-05,/new.mp3,3,2,3"+launch)
	b.Expect(t, "episodes --from 2026-10-05", "period,episode,day,downloads,total,launch", "2026-10-05,/new.mp3,3,2,"+launch)
	b.Expect(t, "episodes --wide", "episode,launch,1,2,3", "/new.mp3"+launch+",1,0,2")
}

func TestMarkedAddressesStayExcluded(t *testing.T) {
	log := nginx(get(1, "2026-10-05 12:00:00", "/a.mp3", 1e6), get(2, "2026-10-05 12:00:00", "/a.mp3", 1e6))
	log.Filters = `[preset: nginx, mutate: {if: 'clientip == "192.0.2.1"', replace: {excluded: "true"}}, mutate: {convert: {excluded: boolean}, remove: [clientip]}]`
	b := reporttest.Store(t, log)
	b.Expect(t, "downloads", "period,downloads", "2026-10-05,1")
	if _, err := b.Try(t, "downloads --exclude-ip 192.0.2.2"); err == nil || !strings.Contains(err.Error(), "clientip") {
		t.Errorf("excluding addresses that were not kept gave %v", err)
	}
}

func TestTheClusterDoesTheCounting(t *testing.T) {
	var lines []string
	for i := range 6000 {
		lines = append(lines, get(i%250, fmt.Sprintf("2026-10-0%d 12:00:00", 5+i%2), fmt.Sprintf("/%d.mp3?context=news", i%19), 1e6))
	}
	b := reporttest.Cluster(t, nginx(lines...), reporttest.Log{
		Filters: "[preset: streammachine]",
		Lines:   `{"type":"listen","time":"2026-10-05T12:00:00Z","session_id":"a","stream":"live","duration":30,"client":{"ip":"192.0.2.1","ua":"KXYZ/1"}}`,
	})
	target, _ := url.Parse(b.URL)
	var mu sync.Mutex
	var asked, answered strings.Builder
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		asked.Write(body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		r.Header.Set("Accept-Encoding", "identity")
		reply := httptest.NewRecorder()
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(reply, r)
		answered.Write(reply.Body.Bytes())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	}))
	defer proxy.Close()
	options := cluster.OptionsFor(proxy.URL)
	options.IndexPrefix = b.Prefix
	var err error
	if b.Backend, err = (agent.Backend{ES: &options}).Queries(); err != nil {
		t.Fatal(err)
	}
	exact := b.Expect(t, "downloads --rule simple --by show --explain", "period,show,downloads", "2026-10-05,news,2375", "2026-10-06,news,2375")
	b.Expect(t, "listeners --by client,stream --client-types Ours=KXYZ", "period,client,stream,listeners", "2026-10-05T12:00:00Z,Ours,live,0.05")
	if exact.Columns[2].Estimate || strings.Contains(asked.String(), "cardinality") {
		t.Error("an estimate was not asked for")
	}
	estimate := b.Run(t, "downloads --rule simple --by show --estimate")
	if n := estimate.Rows[0][2].Float(); math.Abs(n-2375) > 23.75 || !estimate.Columns[2].Estimate || !strings.Contains(asked.String(), "cardinality") {
		t.Errorf("the estimate is %v, in the column %+v", n, estimate.Columns[2])
	}
	documents := regexp.MustCompile(`"hits":\[\{`)
	if documents.MatchString(answered.String()) {
		t.Error("documents were fetched")
	}
	if b.Run(t, "downloads"); !documents.MatchString(answered.String()) {
		t.Error("the iab rule fetches documents, but the proxy saw none")
	}
}

// A field that has held several types is read through SQL, in blocks of which this fills more than one.
func TestBytesThatWereOnceTextCountTheSame(t *testing.T) {
	const listeners = 70_000
	var lines strings.Builder
	for i := range listeners {
		bytes := fmt.Sprint(959_999 + i%2)
		if i%7 == 0 {
			bytes = strconv.Quote(bytes)
		}
		fmt.Fprintf(&lines, `{"t":"2026-10-05T12:00:00Z","verb":"GET","response":200,"bytes":%s,"request_path":"/a.mp3","bot":false,"session_key":"%d","app":"%c"}`+"\n",
			bytes, i, 'a'+i%4/2)
	}
	b := reporttest.Store(t, reporttest.Log{Filters: "[json, date: {field: t}]", Dataset: "requests", Lines: lines.String()})
	b.Expect(t, "downloads --where app=b", "period,downloads", "2026-10-05,17500")
	b.Expect(t, "downloads --by app --window first-touch", "period,app,downloads", "2026-10-05,a,17500", "2026-10-05,b,17500")
}
