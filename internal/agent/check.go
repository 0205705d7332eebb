package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"earshot/internal/cli"
	"earshot/internal/configtest"
	"earshot/internal/store"
)

// connectTimeout bounds all of `check --connect`.
const connectTimeout = 30 * time.Second

// Check reports all of a config's problems. With connect it also tries its paths, peers and credentials.
func Check(ctx context.Context, flags *ConfigFlags, connect bool, stdout, stderr io.Writer) error {
	a, err := New(flags, stderr, false)
	if err != nil {
		return err
	}
	defer a.Engine.Close()
	if a.Config.node.IsNull() {
		return a.Config.node.Errorf("the config is empty; `earshot init LOG` writes one")
	}
	verdict := "is valid"
	if connect {
		if err := a.probe(ctx, stderr); err != nil {
			return err
		}
		verdict += ", and its paths, peers and tables answer"
	}
	_, err = fmt.Fprintf(stdout, "%s %s.\n", flags.Path, verdict)
	return err
}

func (a *Agent) probe(ctx context.Context, stderr io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	c := a.Config
	var problems []error
	if err := store.CheckWritable(string(c.DataDir)); err != nil {
		problems = append(problems, fmt.Errorf("data_dir: %w", err))
	}
	if c.Status != nil && !c.Status.Listen.IsZero() {
		if err := c.Status.Listen.Probe(ctx, "tcp"); err != nil {
			problems = append(problems, fmt.Errorf("status: %w", err))
		}
	}
	if c.Dashboard != nil {
		if err := c.Dashboard.Listen.Probe(ctx, "tcp"); err != nil {
			problems = append(problems, fmt.Errorf("dashboard: %w", err))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tables)) {
		_, err := c.Tables[name].Rows(ctx)
		problems = append(problems, err)
	}
	for _, report := range c.Reports {
		if report.Mail == nil {
			continue
		}
		if err := report.Mail.Probe(ctx); err != nil {
			problems = append(problems, fmt.Errorf("report %s: mail: %w", report.Name, err))
		}
	}
	err := errors.Join(append(problems, a.Engine.Probe(ctx))...)
	if !errors.Is(err, syscall.EADDRINUSE) || !isRunning(string(c.DataDir)) {
		return err
	}
	return errors.Join(slices.DeleteFunc(flatten(err), func(problem error) bool {
		inUse := errors.Is(problem, syscall.EADDRINUSE)
		if inUse {
			fmt.Fprintf(stderr, "note: %v; taken to be the agent that is running on this data_dir\n", problem)
		}
		return inUse
	})...)
}

// isRunning reports whether an agent holds a data directory, and creates nothing there.
func isRunning(dataDir string) bool {
	lock := flock.New(filepath.Join(dataDir, "lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	got, err := lock.TryRLock()
	return err == nil && !got
}

// Test runs the config's own tests, and those in files.
func Test(flags *ConfigFlags, files []string, stdout, stderr io.Writer) error {
	c, err := flags.Load()
	if c == nil {
		return err
	}
	cases := c.Tests
	for _, file := range files {
		more, loadErr := configtest.Load(file)
		cases, err = append(cases, more...), errors.Join(err, loadErr)
	}
	if err != nil {
		return inFileOrder(err)
	}
	if len(cases) == 0 {
		return cli.Usage(fmt.Errorf("%s has no tests: section, and no file of tests was named; see `earshot test --help`", flags.Path))
	}
	return configtest.Run(cases, c.Pipelines, c.Settings(cli.Logger(stderr, c.Log), true), stdout)
}
