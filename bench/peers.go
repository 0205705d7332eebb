package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"earshot/bench/workload"
)

//go:embed peers
var peerFiles embed.FS

const (
	nginxPreset = "- preset: nginx"
	// plainLines keeps the slowest contender's runs to some seconds. Its time is scaled up.
	plainLines = 50_000
)

func peerFile(name string) string {
	content, _ := peerFiles.ReadFile("peers/" + name) // the names are constants
	return string(content)
}

// contest is the log that all contenders read.
type contest struct {
	*bench
	log  string
	want tally
}

// match is Earshot and one peer on one job.
type match struct {
	job, peer    string
	ours, theirs func() (cost, error)
}

func (b *bench) contest(lines int) (*contest, error) {
	return b.contestOn("combined", workload.Combined, lines)
}

func (b *bench) contestOn(name string, generate workload.Generator, lines int) (*contest, error) {
	log, err := b.input(name, generate, lines)
	if err != nil {
		return nil, err
	}
	want, err := tallyOfLog(log)
	return &contest{b, log, want}, err
}

func (b *bench) peers() error {
	c, err := b.contest(b.lines)
	if err != nil {
		return err
	}
	day, err := b.contestOn("day", workload.OneDay, b.lines)
	if err != nil {
		return err
	}
	var cluster lazyCluster
	defer cluster.close()
	sameJob := peerFile("same-job.yaml")
	var rows []table.Row
	for _, m := range []match{
		{"same job, sink", "rsyslog", c.earshotToSink(sameJob), c.rsyslogToSink},
		{"same job, file", "rsyslog", c.earshotToFile(sameJob), c.rsyslogToFile},
		{"nginx preset, sink", "rsyslog", c.earshotToSink(nginxPreset), c.rsyslogToSink},
		{"HTML report", "GoAccess", c.earshotReport, c.goaccess},
		{"plain Go", "tail + grok + esutil", c.earshotToSink(nginxPreset), c.plain},
		{"two cores", "Earshot on one", c.earshotToSink(nginxPreset), c.oneCore},
		{"OpenSearch, one day", "rsyslog", cluster.filledBy(day, day.earshotToCluster(sameJob)), cluster.filledBy(day, day.rsyslogToCluster)},
		{"OpenSearch, 90 days", "rsyslog", cluster.filledBy(c, c.earshotToCluster(sameJob)), cluster.filledBy(c, c.rsyslogToCluster)},
	} {
		if !b.only.MatchString(m.job) {
			continue
		}
		progress(m.job)
		results, err := interleave(b.rounds, m.ours, m.theirs)
		if err != nil {
			return fmt.Errorf("%s: %w", m.job, err)
		}
		rows = append(rows, m.row(results[0], results[1]))
	}
	info, err := os.Stat(c.log)
	if err != nil {
		return err
	}
	fmt.Printf("%d lines of %d bytes; medians of %d, ± half the range\n\n", b.lines, info.Size()/int64(b.lines), b.rounds)
	printTable(table.Row{"Job", "Peer", "CPU s", "Peer's", "Ratio", "Clock s", "Peer's", "Ratio", "Peak MiB", "Peer's", "Disk MiB"}, rows)
	return nil
}

func (m match) row(ours, theirs runs) table.Row {
	ratio := func(a, b figure) string { return fmt.Sprintf("%.2fx", b.median/a.median) }
	disk := ""
	if ours.disk().median > 0 {
		disk = fmt.Sprintf("%.0f against %.0f", ours.disk().median, theirs.disk().median)
	}
	return table.Row{
		m.job, m.peer, ours.cpu(), theirs.cpu(), ratio(ours.cpu(), theirs.cpu()), ours.wall(), theirs.wall(), ratio(ours.wall(), theirs.wall()),
		int(ours.peakMiB()), int(theirs.peakMiB()), disk,
	}
}

func elasticsearchOutput(url string) string { return fmt.Sprintf("elasticsearch: {urls: [%q]}", url) }

func (c *contest) earshotToSink(filters string) func() (cost, error) {
	return func() (cost, error) {
		return intoSink(c.want, func(s *sink) (cost, error) { return c.once(fileInput(c.log), filters, elasticsearchOutput(s.URL)) })
	}
}

// oneCore puts the sink on Earshot's core too, as on a machine that has only one.
func (c *contest) oneCore() (cost, error) {
	pin := func(cores string) error {
		return exec.Command("taskset", "--all-tasks", "--cpu-list", "--pid", cores, strconv.Itoa(os.Getpid())).Run()
	}
	if err := pin("0"); err != nil {
		return cost{}, err
	}
	result, err := c.earshotToSink(nginxPreset)()
	return result, errors.Join(err, pin("0-1023"))
}

func (c *contest) verifyFile(path string) error {
	var got tally
	if err := eachChunk(path, got.scan); err != nil {
		return err
	}
	return errors.Join(got.verify(c.want), os.Remove(path))
}

func (c *contest) earshotToFile(filters string) func() (cost, error) {
	return func() (cost, error) {
		path := filepath.Join(c.dir, "out.ndjson")
		result, err := c.once(fileInput(c.log), filters, fmt.Sprintf("file: %q", path))
		return result, errors.Join(err, c.verifyFile(path))
	}
}

// rsyslog never ends by itself, so it is stopped once done says that all has arrived.
func (c *contest) rsyslog(config, url, out string, done func() (time.Time, bool)) (cost, error) {
	dir, err := c.scratch("rsyslog")
	if err != nil {
		return cost{}, err
	}
	rules, path := filepath.Join(dir, "nginx.rulebase"), filepath.Join(dir, "rsyslog.conf")
	filled := strings.NewReplacer("@STATE@", dir, "@IN@", c.log, "@RULES@", rules, "@OUT@", out, "@PORT@", url[strings.LastIndex(url, ":")+1:]).Replace(peerFile(config))
	jemalloc, _ := filepath.Glob("/usr/lib/*/libjemalloc.so.2")
	if err := errors.Join(os.WriteFile(rules, []byte(peerFile("nginx.rulebase")), 0o600), os.WriteFile(path, []byte(filled), 0o600)); err != nil {
		return cost{}, err
	} else if len(jemalloc) == 0 {
		return cost{}, errors.New("libjemalloc2 is not installed")
	}
	cmd := exec.Command("/usr/sbin/rsyslogd", "-n", "-iNONE", "-f", path)
	cmd.Env = append(os.Environ(), "LD_PRELOAD="+jemalloc[0])
	return measure(cmd, done)
}

func (c *contest) rsyslogToSink() (cost, error) {
	return intoSink(c.want, func(s *sink) (cost, error) { return c.rsyslog("rsyslog-bulk.conf", s.URL, "", s.has(c.want.documents)) })
}

func (c *contest) rsyslogToFile() (cost, error) {
	path := filepath.Join(c.dir, "out.ndjson")
	result, err := c.rsyslog("rsyslog-file.conf", "", path, func() (time.Time, bool) {
		info, err := os.Stat(path)
		if err != nil {
			return time.Time{}, false
		}
		return info.ModTime(), time.Since(info.ModTime()) > time.Second
	})
	return result, errors.Join(err, c.verifyFile(path))
}

func (c *contest) plain() (cost, error) {
	small, err := c.contest(min(c.lines, plainLines))
	if err != nil {
		return cost{}, err
	}
	result, err := intoSink(small.want, func(s *sink) (cost, error) { return measure(exec.Command(c.program+"-plain", small.log, s.URL), nil) })
	scale := float64(c.want.documents) / float64(small.want.documents)
	result.wall, result.cpu = time.Duration(float64(result.wall)*scale), time.Duration(float64(result.cpu)*scale)
	return result, err
}

func (c *contest) earshotReport() (cost, error) {
	dir, err := c.scratch("report")
	if err != nil {
		return cost{}, err
	}
	store, page := filepath.Join(dir, "store"), filepath.Join(dir, "report.html")
	imported, err := measure(c.earshot("import", "--store", store, c.log), nil)
	if err != nil {
		return cost{}, err
	}
	reported, err := measure(c.earshot("report", "overview", "--store", store, "--format", "html", "--out", page), nil)
	if err != nil {
		return cost{}, err
	}
	if html, err := os.ReadFile(page); err != nil || !bytes.Contains(html, []byte("morning-report")) {
		return cost{}, errors.Join(errors.New("the report lacks the most popular show"), err)
	}
	var got tally
	sums, err := c.earshot("sql", "--store", store, "--format", "csv", "select count(*) n, sum(bytes) b from requests").Output()
	if err == nil {
		_, err = fmt.Sscanf(string(sums), "n,b\n%d,%d", &got.documents, &got.bytes)
	}
	return imported.plus(reported), errors.Join(err, got.verify(c.want))
}

func (c *contest) goaccess() (cost, error) {
	page := filepath.Join(c.dir, "goaccess.html")
	result, err := measure(exec.Command("goaccess", c.log, "--log-format=COMBINED", "--no-progress", "-o", page), nil)
	html, readErr := os.ReadFile(page)
	if err = errors.Join(err, readErr); err != nil {
		return cost{}, err
	}
	var general struct {
		Valid     int64 `json:"valid_requests"`
		Bandwidth int64 `json:"bandwidth"`
	}
	_, data, _ := bytes.Cut(html, []byte(`json_data={"general":`))
	err = json.NewDecoder(bytes.NewReader(data)).Decode(&general)
	return result, errors.Join(err, tally{general.Valid, general.Bandwidth}.verify(c.want))
}
