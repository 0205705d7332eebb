package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"

	"earshot/bench/workload"
	"earshot/internal/testenv/opensearch"
)

const discard = "file: /dev/null"

// path is one way through Earshot. It takes a log and its number of lines.
type path func(b *bench, log string, lines int) (cost, error)

// wideCase is a workload and a path for it.
type wideCase struct {
	name, workload string
	run            path
}

var workloads = map[string]workload.Generator{
	"combined": workload.Combined, "ranged": workload.Ranged, "json": workload.NginxJSON, "agents": workload.NewAgents,
	"foreign": workload.NonASCII, "icecast": workload.Icecast, "hls": workload.HLS, "haproxy": workload.HAProxy,
	"balancer": workload.LoadBalancer, "syslog": workload.Syslog, "kv": workload.KeyValue, "csv": workload.CSV,
	"streammachine": workload.StreamMachine, "comments": workload.Comments, "shuffled": workload.ShuffledComments,
	"streams": workload.TwitchStreams, "chat": workload.TwitchChat,
}

const (
	tenPatterns = `- grok: {patterns: ['%{COMBINEDAPACHELOG}', '%{HAPROXYHTTP}', '%{ELB_ACCESS_LOG}', '%{SYSLOG5424LINE}', '%{HTTPD_ERRORLOG}', '%{CRONLOG}',
    '%{SYSLOGBASE} session opened for %{USER:user}', '%{TIMESTAMP_ISO8601:at} %{LOGLEVEL:level} %{GREEDYDATA:text}',
    '%{SYSLOGBASE} Connection closed by %{IP:ip}', '%{SYSLOGBASE} %{WORD:outcome} publickey for %{USER:user} from %{IP:ip}']}`
	conditions = nginxPreset + `
- drop: {if: 'verb == "HEAD" or request_path startsWith "/health"'}
- mutate: {if: 'response in [200, 206] and bytes > 100000 and not bot', add_fields: {kind: '%{qcontext}/%{app}'}}
- mutate: {if: 'agent matches "(?i)android|linux"', add_tags: android}`
	logstashWay = `- grok: {patterns: ['%{COMBINEDAPACHELOG}']}
- date: {field: timestamp, formats: ['dd/MMM/yyyy:HH:mm:ss Z']}
- query: {field: request}
- useragent: {field: agent}
- fingerprint: {fields: [clientip, request_path, agent], concatenate_sources: true, method: SHA256}`
)

// The first case is the yardstick.
var wideCases = []wideCase{
	{"nginx preset", "combined", through(nginxPreset)},
	{"nginx preset, timings and ranges", "ranged", through(nginxPreset)},
	{"nginx preset, JSON log", "json", through(nginxPreset)},
	{"nginx preset, a new agent on every line", "agents", through(nginxPreset)},
	{"nginx preset, non-ASCII", "foreign", through(nginxPreset)},
	{"nginx preset, every line fails", "haproxy", failing(nginxPreset)},
	{"nginx preset, conditions", "combined", through(conditions)},
	{"nginx preset, anonymize", "combined", through(nginxPreset + "\n- anonymize: {secret: a-secret-that-is-long-enough}")},
	{"nginx preset, dedupe", "combined", through(nginxPreset + "\n- dedupe: {fields: [session_key, bytes], window: 1h}")},
	{"nginx preset, geoip", "combined", withGeoIP},
	{"nginx preset, lookup", "combined", withLookUp},
	{"stock grok, date, query, useragent, fingerprint", "combined", through(logstashWay)},
	{"grok, syslog", "syslog", through(`- grok: {patterns: ['%{SYSLOGBASE} %{GREEDYDATA:message}']}` + "\n- date: {field: timestamp, formats: ['MMM  d HH:mm:ss', 'MMM dd HH:mm:ss']}")},
	{"grok, HAProxy", "haproxy", through(`- grok: {patterns: ['%{HAPROXYHTTP}']}`)},
	{"grok, load balancer", "balancer", through(`- grok: {patterns: ['%{ELB_ACCESS_LOG}']}`)},
	{"grok, ten patterns in turn", "syslog", through(tenPatterns)},
	{"grok, unanchored", "syslog", through(`- grok: {patterns: ['%{IP:ip} port %{INT:port:int}']}`)},
	{"grok, stock pattern fails", "balancer", failing(`- grok: {patterns: ['%{COMBINEDAPACHELOG}']}`)},
	{"dissect, urldecode, split", "combined", through(`- dissect: {pattern: '%{ip} %{} %{} [%{at}] "%{verb} %{url} %{}" %{rest}', remove_fields: message}` +
		"\n- urldecode: {fields: [url]}\n- split: {field: url, terminator: '&'}")},
	{"kv, date, mutate", "kv", through("- kv: {remove_fields: message}\n- date: {field: time}\n- mutate: {convert: {status: integer, size: integer}, lowercase: [agent]}")},
	{"csv", "csv", through("- csv: {columns: [time, client, target, status, size, agent], remove_fields: message}")},
	{"icecast preset", "icecast", through("- preset: icecast")},
	{"hls preset", "hls", through("- preset: {name: hls, segment: 6s}")},
	{"streammachine preset", "streammachine", through("- preset: streammachine")},
	{"twitch-streams preset", "streams", through("- preset: twitch-streams")},
	{"twitch-chat preset", "chat", through("- preset: twitch-chat")},
	{"json", "comments", through("- json\n- date: {field: created_utc}")},
	{"input: a thousand files", "combined", thousandFiles},
	{"input: gzip", "combined", compressed("gzip", ".gz")},
	{"input: zstd", "combined", compressed("zstd", ".zst")},
	{"input: bzip2", "combined", compressed("bzip2", ".bz2")},
	{"input: stdin", "combined", fromStdin},
	{"input: lumberjack", "combined", lumberjack(true)},
	{"input: http", "combined", overHTTP},
	{"input: syslog over TCP", "combined", overSyslog},
	{"input: kafka", "combined", kafka(true)},
	{"output: elasticsearch, to a sink", "combined", toSink},
	{"output: store", "combined", into(nginxPreset, "store")},
	{"output: two at once", "combined", into(nginxPreset, discard+", "+discard)},
	{"output: lumberjack, unparsed", "combined", lumberjack(false)},
	{"output: kafka, unparsed", "combined", kafka(false)},
	{"import: nginx", "combined", imported()},
	{"import: ndjson", "comments", imported(commentFlags...)},
	{"import: ndjson, shuffled times", "shuffled", imported(commentFlags...)},
	{"import: twitch-streams", "streams", imported("--format", "twitch-streams")},
}

var commentFlags = []string{"--format", "ndjson", "--dataset", "comments", "--time-field", "created_utc"}

// checked fails a run whose summary does not have every line read, and all of them failed or none.
func checked(c cost, err error, lines int, failing bool) (cost, error) {
	count := humanize.Comma(int64(lines))
	summary := strings.ReplaceAll(c.stderr, " 0 failed", "")
	if err == nil && (!strings.Contains(summary, count) || strings.Contains(summary, " failed") != failing || failing && !strings.Contains(summary, count+" failed")) {
		err = fmt.Errorf("unexpected summary: %s", c.stderr)
	}
	return c, err
}

func through(filters string) path { return into(filters, discard) }

func into(filters, output string) path {
	return func(b *bench, log string, lines int) (cost, error) {
		c, err := b.once(fileInput(log), filters, output)
		return checked(c, err, lines, false)
	}
}

func failing(filters string) path {
	return func(b *bench, log string, lines int) (cost, error) {
		c, err := b.once(fileInput(log), filters, discard)
		return checked(c, err, lines, true)
	}
}

// withGeoIP uses the database that comes with OpenSearch.
func withGeoIP(b *bench, log string, lines int) (cost, error) {
	dir, err := opensearch.ModuleDir(context.Background(), "ingest-geoip")
	if err != nil {
		return cost{}, err
	}
	return through(fmt.Sprintf("%s\n- geoip: %q", nginxPreset, filepath.Join(dir, "GeoLite2-Country.mmdb")))(b, log, lines)
}

func withLookUp(b *bench, log string, lines int) (cost, error) {
	table, rows := filepath.Join(b.dir, "sponsors.csv"), []byte("key,sponsor\nmorning-report,Acme\n")
	for i := range 100_000 {
		rows = fmt.Appendf(rows, "show-%d,Sponsor %[1]d\n", i)
	}
	if err := os.WriteFile(table, rows, 0o600); err != nil {
		return cost{}, err
	}
	b.moreConfig = fmt.Sprintf("tables: {sponsors: %q}\n", table)
	defer func() { b.moreConfig = "" }()
	return through(nginxPreset+"\n- lookup: {table: sponsors, field: qcontext}")(b, log, lines)
}

func toSink(b *bench, _ string, lines int) (cost, error) {
	c, err := b.contest(lines)
	if err != nil {
		return cost{}, err
	}
	return c.earshotToSink(nginxPreset)()
}

func imported(flags ...string) path {
	return func(b *bench, log string, lines int) (cost, error) {
		dir, err := b.scratch("store")
		if err != nil {
			return cost{}, err
		}
		c, err := measure(b.earshot(append([]string{"import", "--store", dir, log}, flags...)...), nil)
		return checked(c, err, lines, false)
	}
}

type wideResult struct {
	name         string
	nanosPerByte float64
	small, large runs
}

func (b *bench) timeCase(c wideCase) (wideResult, error) {
	var contenders []func() (cost, error)
	var size int64
	for _, lines := range []int{b.lines / 10, b.lines} {
		log, err := b.input(c.workload, workloads[c.workload], lines)
		if err != nil {
			return wideResult{}, err
		}
		info, err := os.Stat(log)
		if err != nil {
			return wideResult{}, err
		}
		size, contenders = info.Size(), append(contenders, func() (cost, error) { return c.run(b, log, lines) })
	}
	results, err := interleave(b.rounds, contenders...)
	if err != nil {
		return wideResult{}, fmt.Errorf("%s: %w", c.name, err)
	}
	return wideResult{c.name, results[1].cpu().median * 1e9 / float64(size), results[0], results[1]}, nil
}

// wide ranks the inputs, filters, presets and outputs by CPU time per byte of log.
func (b *bench) wide() error {
	var results []wideResult
	for i, c := range wideCases {
		if i > 0 && !b.only.MatchString(c.name) {
			continue
		}
		progress(c.name)
		result, err := b.timeCase(c)
		if err != nil {
			return err
		}
		results = append(results, result)
	}
	yardstick := results[0].nanosPerByte
	slices.SortFunc(results, func(a, b wideResult) int { return cmp.Compare(b.nanosPerByte, a.nanosPerByte) })
	var rows []table.Row
	for _, r := range results {
		rows = append(rows, table.Row{
			r.name, fmt.Sprintf("%.1f", r.nanosPerByte), fmt.Sprintf("%.1fx", r.nanosPerByte/yardstick),
			fmt.Sprintf("%.1fx", r.large.cpu().median/r.small.cpu().median), int(r.large.peakMiB()),
		})
	}
	fmt.Printf("%d lines; medians of %d\n\n", b.lines, b.rounds)
	printTable(table.Row{"Case", "CPU ns a byte", "Against the nginx preset", "Against a tenth of the input", "Peak MiB"}, rows)
	return nil
}
