package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"earshot/bench/workload"
)

// archive is a dataset at the size of years of use, and the reports on it.
type archive struct {
	name     string
	generate workload.Generator
	millions int
	flags    []string
	reports  []string
}

var (
	podcastReports = []string{
		"downloads --by show --rule simple", "downloads --by show", "downloads --by show --window first-touch", "downloads --by show --window last-touch",
		"downloads --by show --range 2026-11-20", "downloads --by app --explain", "episodes --days 7", "podcast-audience", "count --by response", "top --by agent --top 10",
	}
	liveReports   = []string{"listeners --by client", "audience", "sessions"}
	atEnd         = " --at " + workload.End.Add(-15*time.Minute).Format(time.RFC3339) // the very last sweep may be cut short
	twitchReports = []string{"twitch-channels", "twitch-categories", "twitch-games" + atEnd, "twitch-tags" + atEnd, "twitch-new" + atEnd, "twitch-leaders" + atEnd}
	chatReports   = []string{"twitch-chat"}
)

var archives = []archive{
	{"requests", workload.Ranged, 10, nil, podcastReports},
	{"listens", workload.StreamMachine, 10, []string{"--format", "streammachine"}, liveReports},
	{"twitch", workload.TwitchStreams, 20, []string{"--format", "twitch-streams"}, twitchReports},
	{"chat", workload.TwitchChat, 10, []string{"--format", "twitch-chat"}, chatReports},
	{"shuffled", workload.ShuffledComments, 10, commentFlags, []string{"count --dataset comments --every month"}},
	{"comments", workload.Comments, 54, commentFlags, []string{
		"count --dataset comments --every all", "top --dataset comments --by subreddit --top 20", "count --dataset comments --every hour",
		"count --dataset comments --every hour --where subreddit=" + workload.Forum(9), "words --dataset comments --field body --top 100 --where subreddit=" + workload.Forum(9),
	}},
}

const clusterMillions = 2

// scale times imports and reports on large stores, and on a cluster.
func (b *bench) scale() error {
	var cluster lazyCluster
	defer cluster.close()
	for _, a := range archives {
		if b.only.MatchString(a.name) {
			if err := b.onStore(a); err != nil {
				return fmt.Errorf("%s: %w", a.name, err)
			}
		}
	}
	for _, a := range archives[:4] {
		if b.only.MatchString("cluster " + a.name) {
			if err := b.onCluster(a, &cluster); err != nil {
				return fmt.Errorf("cluster %s: %w", a.name, err)
			}
		}
	}
	if b.only.MatchString("page") {
		if err := b.podcastPage(); err != nil {
			return fmt.Errorf("page: %w", err)
		}
	}
	if !b.only.MatchString("sizes") {
		return nil
	}
	return b.sizes()
}

// fill imports straight from the generator, since the largest inputs would not fit a small disk.
func (b *bench) fill(a archive, lines int, backend ...string) (cost, error) {
	progress(fmt.Sprint("import ", lines, " ", a.name))
	cmd := b.earshot(append(append([]string{"import", "-"}, backend...), a.flags...)...)
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return cost{}, err
	}
	go func() {
		_ = workload.Write(pipe, a.generate, b.seed, lines) // the summary's count is checked
		_ = pipe.Close()
	}()
	c, err := measure(cmd, nil)
	return checked(c, err, lines, false)
}

// store returns a filled store, and prints what filling it cost.
func (b *bench) store(a archive, lines int) (string, error) {
	dir := filepath.Join(b.dir, fmt.Sprintf("store-%s-%d-%d", a.name, lines, b.seed))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	c, err := b.fill(a, lines, "--store", dir)
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	size, files, err := weigh(dir)
	fmt.Printf("%s: %d records imported in %.1f CPU s within %.0f MiB; %.1f bytes a row in %d files\n\n",
		a.name, lines, c.cpu.Seconds(), c.peakMiB, float64(size)/float64(lines), files)
	return dir, err
}

func weigh(dir string) (size int64, files int, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size, files = size+info.Size(), files+1
		}
		return err
	})
	return size, files, err
}

func (b *bench) report(line string, backend ...string) func() (cost, error) {
	return func() (cost, error) {
		var rows bytes.Buffer
		cmd := b.earshot(append(append([]string{"report"}, strings.Fields(line+" --format csv")...), backend...)...)
		cmd.Stdout = &rows
		c, err := measure(cmd, nil)
		if err == nil && bytes.Count(rows.Bytes(), []byte("\n")) < 2 {
			err = fmt.Errorf("%s gave no rows", line)
		}
		return c, err
	}
}

// served times a report through the API of a new server, so that no cache helps.
func (b *bench) served(line, store string) func() (cost, error) {
	name, flags, _ := strings.Cut(line, " ")
	query := url.Values{}
	for _, flag := range strings.Split(" "+flags, " --")[1:] {
		key, value, given := strings.Cut(flag, " ")
		if !given {
			value = "true"
		}
		query.Add(key, value)
	}
	return func() (cost, error) {
		address, err := freeAddress()
		if err != nil {
			return cost{}, err
		}
		// By default a server refuses the largest results.
		config := filepath.Join(b.dir, "serve.yaml")
		if err := os.WriteFile(config, []byte("dashboard: {max_buckets: 5000000}\n"), 0o600); err != nil {
			return cost{}, err
		}
		var took time.Duration
		c, err := whileListening(b.earshot("serve", "-c", config, "--store", store, "--listen", address), address, func() error {
			// A new server is busy with its usual podcast page.
			if err := fetch("http://" + address + "/"); err != nil {
				return err
			}
			began := time.Now()
			defer func() { took = time.Since(began) }()
			return call(http.MethodGet, "http://"+address+"/api/reports/"+name+"?"+query.Encode(), "", new(json.RawMessage))
		})
		c.wall = took
		return c, err
	}
}

func fetch(address string) error {
	response, err := http.Get(address)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (b *bench) onStore(a archive) error {
	lines := a.millions * b.lines
	small, err := b.store(a, lines/10)
	if err != nil {
		return err
	}
	large, err := b.store(a, lines)
	if err != nil {
		return err
	}
	var rows []table.Row
	for _, line := range a.reports {
		progress(line)
		results, err := interleave(b.rounds, b.report(line, "--store", small), b.report(line, "--store", large), b.served(line, large))
		if err != nil {
			return err
		}
		rows = append(rows, table.Row{"`" + line + "`", results[1].wall(), int(results[1].peakMiB()), results[0].wall(), results[2].wall()})
	}
	printTable(table.Row{fmt.Sprint(lines, " ", a.name), "Clock s", "Peak MiB", "On a tenth", "Through the API"}, rows)
	return nil
}

func (b *bench) onCluster(a archive, cluster *lazyCluster) error {
	address, err := cluster.emptied()
	if err != nil {
		return err
	}
	lines := clusterMillions * b.lines
	if _, err := b.fill(a, lines, "--es", address); err != nil {
		return err
	}
	var rows []table.Row
	for _, line := range a.reports {
		progress(line)
		results, err := interleave(b.rounds, b.report(line, "--es", address))
		if err != nil {
			return err
		}
		rows = append(rows, table.Row{"`" + line + "`", results[0].wall(), int(results[0].peakMiB())})
	}
	printTable(table.Row{fmt.Sprint(lines, " ", a.name, " on OpenSearch"), "Clock s", "Peak MiB"}, rows)
	return nil
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// sizes weighs the request store against its gzipped log, and Twitch samples against ClickHouse.
func (b *bench) sizes() error {
	lines := archives[0].millions * b.lines / 10
	store, err := b.store(archives[0], lines)
	if err != nil {
		return err
	}
	log, err := b.input("ranged", archives[0].generate, lines)
	if err != nil {
		return err
	}
	var zipped byteCounter
	gzip := exec.Command("gzip", "-6", "--stdout", log)
	gzip.Stdout = &zipped
	size, _, err := weigh(store)
	if err = errors.Join(err, gzip.Run()); err != nil {
		return err
	}
	fmt.Printf("%d requests: the store has %.1f bytes a row, gzip -6 %.1f: %.2fx\n", lines,
		float64(size)/float64(lines), float64(zipped)/float64(lines), float64(size)/float64(zipped))
	return b.againstClickHouse(archives[2])
}
