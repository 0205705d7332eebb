package main

import (
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
	"github.com/jedib0t/go-pretty/v6/table"

	"earshot/internal/testenv/browser"
)

// pageIsComplete waits for the next frame, and then tests that the figures, their comparison and the charts are there.
const pageIsComplete = `async () => {
	await new Promise(requestAnimationFrame);
	const drawn = (canvas) => canvas.width > 0 && canvas.$chartjs;
	const charts = [...document.querySelectorAll('canvas')];
	return document.body.textContent.includes('the 30 days before') && charts.length > 0 && charts.every(drawn);
}`

var pageLoads = []struct{ name, query string }{
	{"The last 30 days, as soon as `serve` listens", ""},
	{"The same again", ""},
	{"Another 30 days, in another zone", "?from=2026-10-29&through=2026-11-27&zone=America/Los_Angeles"},
}

// podcastPage times the dashboard's first page in Chromium, from the request until it is drawn.
func (b *bench) podcastPage() error {
	lines := archives[0].millions * b.lines
	store, err := b.store(archives[0], lines)
	program, lookErr := exec.LookPath("chromium")
	if err = errors.Join(err, lookErr); err != nil {
		return err
	}
	chromium := browser.Launcher(program)
	control, err := chromium.Launch()
	if err != nil {
		return err
	}
	defer chromium.Cleanup()
	defer chromium.Kill()
	connected := rod.New().ControlURL(control)
	if err := connected.Connect(); err != nil {
		return err
	}
	tab, err := connected.Page(proto.TargetCreateTarget{})
	if err != nil {
		return err
	}
	results := make([]runs, len(pageLoads))
	for range b.rounds {
		if err := b.loadPages(tab, store, results); err != nil {
			return err
		}
	}
	var rows []table.Row
	for i, load := range pageLoads {
		rows = append(rows, table.Row{load.name, results[i].wall()})
	}
	printTable(table.Row{fmt.Sprint("The podcast page on ", lines, " requests"), "Clock s"}, rows)
	return nil
}

// loadPages adds a run of each of pageLoads to the results, from a new server.
func (b *bench) loadPages(tab *rod.Page, store string, results []runs) error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	_, err = whileListening(b.earshot("serve", "--store", store, "--listen", address), address, func() error {
		for i, load := range pageLoads {
			began := time.Now()
			if err := errors.Join(tab.Navigate("http://"+address+"/podcasts"+load.query), tab.WaitLoad()); err != nil {
				return err
			}
			if complete, err := tab.Eval(pageIsComplete); err != nil || !complete.Value.Bool() {
				return errors.Join(fmt.Errorf("%s: the page is not complete", load.name), err)
			}
			results[i] = append(results[i], cost{wall: time.Since(began)})
		}
		return nil
	})
	return err
}
