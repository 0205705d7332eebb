// Package file follows log files through rotation.
//
// A file is known by its content. A scanner finds files and holds them open, even
// while the pipeline is stalled; one reader works out from each file's bytes how
// much of it was read before, under whatever name, and sends the rest.
package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"earshot/inputs"
	"earshot/internal/config"
	"earshot/internal/lines"
	"earshot/internal/plugin"
)

func init() {
	inputs.Registry.Register(inputs.Plugin{
		Name: "file",
		Doc: "Follows log files, plain or compressed with gzip, bzip2 or zstd, and resumes where it stopped. " +
			"Files are known by their content, so rotation neither loses nor repeats a line.",
		Sample: "- file: {paths: [/var/log/nginx/media.log*]}",
		New:    func() inputs.Options { return &Options{} },
	})
}

// Options configures the input.
type Options struct {
	Paths   []config.Path `yaml:"paths" required:"true" short:"true" doc:"Files or globs; ** crosses folders. Files that are rotated from these are read to their end, even if no glob matches their new name."`
	Exclude []string      `yaml:"exclude" doc:"Globs for files to leave alone, matched against the file's name and against its whole path."`
	lines.Options
	ScanEvery config.Duration `yaml:"scan_every" default:"10s" doc:"How often to look for changes that the system does not announce, as on a network file system."`
}

// Build implements inputs.Options.
func (o *Options) Build(env plugin.Env) (inputs.Input, error) {
	framing, err := o.Framing()
	problems := []error{err}
	in := &input{env: env, options: o, framing: framing, start: lines.Start(o.SourceName(env)), table: newTable()}
	for _, path := range o.Paths {
		pattern, err := filepath.Abs(string(path))
		switch {
		case path == "-":
			err = errors.New(`"-" is not a file; use the stdin input`)
		case err == nil:
			err = checkGlob(pattern)
		}
		in.patterns = append(in.patterns, pattern)
		problems = append(problems, at("paths", err))
	}
	if len(o.Paths) == 0 {
		problems = append(problems, at("paths", errors.New("expected at least one file or glob")))
	}
	for _, pattern := range o.Exclude {
		problems = append(problems, at("exclude", checkGlob(pattern)))
	}
	if o.ScanEvery.Duration < tick {
		problems = append(problems, at("scan_every", fmt.Errorf("expected at least %s, found %s", tick, o.ScanEvery)))
	}
	return in, errors.Join(problems...)
}

// Follows reports whether a file is one of the input's, or was rotated from one.
func (o *Options) Follows(path string) bool {
	path, _ = filepath.Abs(path) // without a working folder nothing matches
	return slices.ContainsFunc(o.Paths, func(given config.Path) bool {
		pattern, _ := filepath.Abs(string(given))
		return matchesAny([]string{pattern}, path) || rotatedFrom(path, map[string]*log{pattern: {}}) != ""
	})
}

func at(key string, err error) error {
	if err == nil {
		return nil
	}
	return config.At(key, err)
}

func checkGlob(pattern string) error {
	if _, err := os.Lstat(pattern); err != nil && !doublestar.ValidatePathPattern(pattern) {
		return fmt.Errorf("%q is not a valid glob; close each [ and {, or put \\ before it", pattern)
	}
	return nil
}

type input struct {
	env      plugin.Env
	options  *Options
	patterns []string
	framing  lines.Framing
	start    lines.Position
	table    *table
}

// onceRounds bounds how often --once looks again for files that moved while it read.
const onceRounds = 3

// Run implements inputs.Input.
func (in *input) Run(ctx context.Context, sink inputs.Sink) error {
	checkpoints := newCheckpoints(in)
	if err := checkpoints.load(); err != nil {
		return err
	}
	defer in.table.closeAll()
	scanner, reader := newScanner(in), &reader{input: in, sink: sink}
	var background sync.WaitGroup
	working, stop := context.WithCancel(ctx)
	defer stop()

	var err error
	if in.env.Once {
		scanner.scan()
		background.Go(func() { checkpoints.keep(working) })
		err = reader.pass(ctx)
		for round := 1; round < onceRounds && err == nil && in.table.rescan.Swap(false); round++ {
			scanner.scan()
			err = reader.pass(ctx)
		}
	} else {
		watcher := newWatcher(scanner)
		watcher.scan()
		checkpoints.saveOrSay()
		background.Go(func() { checkpoints.keep(working) })
		background.Go(func() { watcher.run(working) })
		err = reader.follow(ctx)
	}
	if waited := sink.Wait(); err == nil {
		err = waited
	}
	stop()
	background.Wait()
	return errors.Join(err, checkpoints.save())
}

// Status implements inputs.Reporter.
func (in *input) Status() inputs.Status { return in.table.status() }

// Probe implements plugin.Prober.
func (in *input) Probe(context.Context) error {
	var problems []error
	for _, pattern := range in.patterns {
		found := in.expand(pattern)
		if len(found) == 0 {
			problems = append(problems, whyNoMatch(pattern))
		}
		for _, f := range found {
			problems = append(problems, probe(f.path))
		}
	}
	return errors.Join(problems...)
}

func probe(path string) error {
	file, err := openLog(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := lines.Open(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	text.Close()
	return nil
}

func whyNoMatch(pattern string) error {
	if info, err := os.Stat(pattern); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name its files, as in %s", pattern, filepath.Join(pattern, "*.log"))
	}
	base, _ := doublestar.SplitPattern(pattern)
	if _, err := os.ReadDir(base); err != nil {
		return fmt.Errorf("no file matches %s: %w", pattern, err)
	}
	return fmt.Errorf("no file matches %s", pattern)
}
