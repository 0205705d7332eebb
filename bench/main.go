// Command bench times Earshot as whole processes, against its peers and against itself. docs/performance.md has the method.
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/pflag"

	"earshot/bench/workload"
)

// bench holds the settings of a run, and its scratch folder.
type bench struct {
	program string
	dir     string
	seed    uint64
	lines   int
	rounds  int
	only    *regexp.Regexp
	// moreConfig has top-level sections for the next configs.
	moreConfig string
}

var suites = map[string]func(*bench) error{"peers": (*bench).peers, "wide": (*bench).wide, "scale": (*bench).scale}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var b bench
	pflag.StringVar(&b.program, "earshot", "bin/earshot", "the program to time")
	pflag.Uint64Var(&b.seed, "seed", 1, "the seed of the inputs")
	pflag.IntVar(&b.lines, "lines", 1_000_000, "lines of input; scale multiplies its sizes by this ÷ 1,000,000")
	pflag.IntVar(&b.rounds, "rounds", 5, "runs of each contender")
	only := pflag.String("only", "", "run only the jobs whose names match this regular expression")
	keep := pflag.String("keep", "", "work in this folder and keep it, so that a later run reuses its inputs")
	pflag.Parse()
	suite := suites[pflag.Arg(0)]
	if suite == nil {
		return fmt.Errorf("name a suite: %s", strings.Join(slices.Sorted(maps.Keys(suites)), ", "))
	}
	if b.only, err = regexp.Compile(*only); err != nil {
		return err
	}
	if b.program, err = filepath.Abs(b.program); err != nil {
		return err
	}
	if b.dir = *keep; b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "earshot-bench"); err != nil {
			return err
		}
		defer os.RemoveAll(b.dir)
	}
	return errors.Join(os.MkdirAll(b.dir, 0o700), suite(&b))
}

// input returns the path of a generated file.
func (b *bench) input(name string, generate workload.Generator, lines int) (string, error) {
	path := filepath.Join(b.dir, fmt.Sprintf("%s-%d-%d.log", name, lines, b.seed))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	return path, errors.Join(workload.Write(file, generate, b.seed, lines), file.Close())
}

// scratch returns an empty folder, in place of the last one of that name.
func (b *bench) scratch(name string) (string, error) {
	dir := filepath.Join(b.dir, name)
	return dir, errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700))
}

func (b *bench) earshot(args ...string) *exec.Cmd { return exec.Command(b.program, args...) }

// configured returns `earshot run` for one pipeline, in a new folder. Its parts are YAML in flow style.
func (b *bench) configured(name, input, filters, output string) (*exec.Cmd, error) {
	dir, err := b.scratch(name)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "earshot.yaml")
	config := b.moreConfig + fmt.Sprintf("pipelines:\n- inputs: [%s]\n  outputs: [%s]\n  filters:\n%s\n", input, output, indent(filters))
	return b.earshot("run", "-c", path), os.WriteFile(path, []byte(config), 0o600)
}

// once times `earshot run --once`.
func (b *bench) once(input, filters, output string) (cost, error) {
	cmd, err := b.configured("run", input, filters, output)
	if err != nil {
		return cost{}, err
	}
	cmd.Args = append(cmd.Args, "--once")
	return measure(cmd, nil)
}

func fileInput(glob string) string { return fmt.Sprintf("file: {paths: [%q]}", glob) }

func indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

func printTable(header table.Row, rows []table.Row) {
	writer := table.NewWriter()
	writer.AppendHeader(header)
	writer.AppendRows(rows)
	fmt.Printf("%s\n\n", writer.RenderMarkdown())
}

func progress(name string) { fmt.Fprintln(os.Stderr, "…", name) }
