// Package demo invents a station's logs, and runs them through the real pipelines and reports.
package demo

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"earshot/internal/agent"
	"earshot/internal/cli"
	"earshot/internal/duck"
	"earshot/internal/durable"
	"earshot/reports"
)

// DefaultDir is the demo's folder.
const DefaultDir = "earshot-demo"

// marker is the file by which a folder is known to be a demo's.
const marker = ".earshot-demo"

const day = 24 * time.Hour

//go:embed earshot.yaml
var configText []byte

// Run makes the demo anew in dir, with traffic up to now. Reports go to stdout.
func Run(ctx context.Context, dir string, now time.Time, stdout, stderr io.Writer) error {
	if !duck.Available {
		return duck.ErrUnavailable
	}
	if err := claim(dir); err != nil {
		return err
	}
	fmt.Fprintf(stderr, "Inventing a radio station's logs in %s, and reading them through its pipelines.\n", dir)
	if err := generate(dir, now.UTC().Truncate(time.Second)); err != nil {
		return err
	}
	flags := &agent.BackendFlags{ConfigFlags: agent.ConfigFlags{Path: filepath.Join(dir, "earshot.yaml")}}
	if err := agent.RunOnce(ctx, &flags.ConfigFlags, stderr); err != nil {
		return err
	}
	for _, command := range []string{
		"downloads --from=-6d --by=show --wide", "downloads --from=-6d --every=all --by=app --top=5", "audience --from=-6d",
	} {
		fmt.Fprintf(stdout, "\n$ earshot report %s -c %s\n", strings.ReplaceAll(command, "=", " "), cli.Quote(flags.Path))
		if err := report(ctx, flags, strings.Fields(command), stdout, stderr); err != nil {
			return err
		}
	}
	page, err := filepath.Abs(filepath.Join(dir, "dashboard.html"))
	if err == nil {
		err = report(ctx, flags, []string{"overview", "--from=-6d", "--out=" + page}, stdout, io.Discard)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(stderr, "\nThe dashboard is one file. Open it in a browser:\n  %s\n"+
		"Or serve it at http://127.0.0.1:9615/, with date ranges and drill-down:\n  %s serve -c %s\n"+
		"All of this data is invented, and stays in %s.\n", page, program(), cli.Quote(flags.Path), dir)
	return nil
}

// program returns how to start this program again.
func program() string {
	if strings.Contains(os.Args[0], "go-build") {
		return "go run ./cmd/earshot"
	}
	return cli.Quote(os.Args[0])
}

// claim clears an earlier demo out of dir. It refuses a folder that holds anything else.
func claim(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, marker)); err != nil && len(entries) > 0 {
		return cli.Usage(fmt.Errorf("%s has other files in it, and invented data must not get among them; name a new folder with --dir", dir))
	}
	return errors.Join(
		os.RemoveAll(filepath.Join(dir, "logs")), os.RemoveAll(filepath.Join(dir, "data")), durable.MkdirAll(filepath.Join(dir, "logs")),
		durable.WriteFile(filepath.Join(dir, marker), []byte("earshot demo replaces what it wrote in this folder each time that it runs.\n")),
		durable.WriteFile(filepath.Join(dir, "earshot.yaml"), configText))
}

func report(ctx context.Context, flags *agent.BackendFlags, args []string, stdout, stderr io.Writer) error {
	chosen, err := reports.Find(args[0])
	if err != nil {
		return err
	}
	var request reports.Request
	for _, arg := range args[1:] {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		if err := request.Set(name, value); err != nil {
			return err
		}
	}
	return agent.Report(ctx, flags, chosen, request, stdout, stderr)
}

// scene is what each log is invented from: this week up to now, and the week before.
type scene struct {
	*rand.Rand
	start, now time.Time
}

func (s scene) holds(t time.Time) bool { return !t.Before(s.start) && !t.After(s.now) }

func generate(dir string, now time.Time) error {
	start := now.Truncate(day).Add(-13 * day)
	episodes := schedule(start, now)
	var writing errgroup.Group
	writing.Go(func() error { return writeFeed(dir, episodes) })
	for name, write := range map[string]func(scene, io.Writer){
		"media.log":             func(s scene, w io.Writer) { s.requests(w, episodes) },
		"listens.ndjson":        scene.listens,
		"twitch-streams.ndjson": scene.streams, "twitch-channels.ndjson": scene.channels, "twitch-chat.log": scene.chat,
	} {
		writing.Go(func() error {
			return writeLog(filepath.Join(dir, "logs", name+".gz"), func(w io.Writer) { write(scene{seeded(len(name), 0), start, now}, w) })
		})
	}
	return writing.Wait()
}

func seeded(a, b int) *rand.Rand { return rand.New(rand.NewPCG(uint64(a), uint64(b))) }

func writeLog(path string, write func(io.Writer)) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, durable.FileMode)
	if err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // the level is valid
	buffered := bufio.NewWriter(packed)
	write(buffered) // Flush returns its errors
	return errors.Join(buffered.Flush(), packed.Close(), file.Close())
}
