// Package importer works on logs that are named on the command line: it imports
// them, shows what a pipeline makes of them, and writes a config for them.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/pflag"

	"earshot/inputs"
	"earshot/internal/agent"
	"earshot/internal/cli"
	"earshot/outputs"
	"earshot/pipelines"
)

// Flags are the import command's.
type Flags struct {
	agent.BackendFlags
	FormatFlags
	Dataset, Filters, Pipeline, Source string
	Replace, Force                     bool
	GiveUpAfter                        time.Duration
}

// Register adds the flags to a command.
func (f *Flags) Register(flags *pflag.FlagSet) {
	f.BackendFlags.Register(flags)
	f.FormatFlags.Register(flags, defaultFormat)
	flags.StringVar(&f.Dataset, "dataset", "", "the dataset to store in (default: the format's; ndjson has none)")
	flags.StringVar(&f.Filters, "filters", "", "a YAML `file` with a list of filters to run after the format's")
	flags.StringVar(&f.Pipeline, "pipeline", "", "with -c, the `name` of the pipeline whose filters to use (default: the one for the format)")
	flags.StringVar(&f.Source, "source", "", "the `name` of the host that wrote the logs, as its shipper has it; identical lines from two sources both count")
	flags.BoolVar(&f.Replace, "replace", false, "parse the files anew, in place of what was stored from them")
	flags.BoolVar(&f.Force, "force", false, "import even what looks like another format, or like lines that are stored already")
	flags.DurationVar(&f.GiveUpAfter, "give-up-after", 0, "how long to wait for an output that keeps failing (default 1m)")
}

// job is one import.
type job struct {
	flags    *Flags
	recipe   recipe
	logs     []*logFile
	target   destination
	settings pipelines.Settings
	stderr   io.Writer
	// unread says why files could not be read, or not to their end.
	unread  []error
	removed int64
	undated bool
}

// Import stores the logs that args name. It says how that went on stderr.
func Import(ctx context.Context, flags *Flags, args []string, stdin io.Reader, stderr io.Writer) error {
	cli.CollectEarly(20) // the heap is mostly tables without pointers, which cost nothing to scan
	began := time.Now()
	logs, missing := findLogs(args, stdin)
	j, err := newJob(flags, logs, stderr)
	if err != nil {
		return err
	}
	if j.unread = missing; len(logs) == 0 {
		return errors.Join(missing...)
	}
	judge, err := newTrial(j.recipe.spec, j.settings)
	if err != nil {
		return cli.Usage(err)
	}
	defer judge.close()
	reading := &feed{job: j, judge: judge}
	spec := j.recipe.spec
	spec.Inputs, spec.Outputs = []inputs.Spec{reading.spec()}, []outputs.Spec{j.target.spec}
	engine, err := pipelines.Build([]pipelines.Spec{spec}, j.settings)
	if err != nil {
		return cli.Usage(err)
	}
	if err := j.prepare(ctx, judge); err != nil {
		return errors.Join(err, engine.Close())
	}
	stopProgress := showProgress(stderr, j.logs)
	err = engine.Run(ctx)
	stopProgress()
	status := engine.Status()[0]
	select {
	case <-engine.Started():
		fmt.Fprint(stderr, j.summary(status, reading.cutOff, time.Since(began)))
	default:
	}
	return j.outcome(ctx, status, err)
}

func newJob(flags *Flags, logs []*logFile, stderr io.Writer) (*job, error) {
	conf, backend, err := flags.Resolve()
	if err != nil {
		return nil, err
	}
	j := &job{flags: flags, logs: logs, stderr: stderr}
	firstLog := ""
	if len(logs) > 0 {
		firstLog = logs[0].name
	}
	if j.recipe, err = flags.recipe(conf, firstLog); err != nil {
		return nil, cli.Usage(err)
	}
	j.target = destinationOf(conf, j.recipe.pipeline, backend)
	if j.recipe.pipeline != "" {
		fmt.Fprintf(stderr, "Using the filters of pipeline %s.\n", j.recipe.pipeline)
	}
	j.settings = conf.Settings(cli.Logger(stderr, conf.Log), true)
	j.settings.DataDir, j.settings.DeadLetterDir = "", pipelines.DeadLetterDir(string(conf.DataDir))
	if flags.GiveUpAfter > 0 {
		j.settings.GiveUpAfter = flags.GiveUpAfter
	}
	return j, nil
}

// prepare makes the checks that must pass before anything is stored, and clears the way for --replace.
func (j *job) prepare(ctx context.Context, judge *trial) error {
	for _, log := range j.logs {
		if j.flags.Replace && log.pipe != nil {
			return cli.Usage(fmt.Errorf("--replace reads each file twice, which %s does not allow; save it to a file first", log.name))
		}
	}
	if !j.flags.Force {
		if err := j.checkFormats(ctx, judge); err != nil {
			return err
		}
	}
	if (j.flags.Force && !j.flags.Replace) || j.target.isEmpty(j.recipe.spec.DatasetName()) {
		return nil
	}
	return j.withOutput(ctx, func(output outputs.Output) error {
		if finder, ok := output.(outputs.Finder); ok && !j.flags.Force {
			if err := j.checkIdentities(ctx, judge, finder); err != nil {
				return err
			}
		}
		if j.flags.Replace {
			return j.remove(ctx, output)
		}
		return nil
	})
}

func (j *job) summary(status pipelines.Status, cutOff []string, took time.Duration) string {
	var text strings.Builder
	output, comma := status.Outputs[0], humanize.Comma
	fmt.Fprintf(&text, "%s into dataset %s of %s, in %s:\n", english.Plural(len(j.logs), "file", ""), status.Dataset, j.target.name, took.Round(10*time.Millisecond))
	fmt.Fprintf(&text, "  %s lines read, %s stored, %s already present, %s, %s\n", comma(status.Read+int64(len(cutOff))), comma(output.Written),
		comma(output.Duplicates), pipelines.Breakdown("dropped", status.Dropped), pipelines.Breakdown("failed", status.Failed))
	if j.flags.Replace {
		fmt.Fprintf(&text, "  %s stored earlier were removed first\n", comma(j.removed))
	}
	if len(status.Examples) > 0 {
		fmt.Fprintf(&text, "  failed lines are kept unparsed, with their tag; for example %s\n", describe(status.Examples[0]))
	}
	if j.undated {
		text.WriteString("  records without an @timestamp got the time of this import; --time-field names another field\n")
	}
	for _, place := range cutOff {
		fmt.Fprintf(&text, "  %s: the last line is cut off; it was not stored, so that it counts once when the whole of it is imported\n", place)
	}
	return text.String()
}

func (j *job) outcome(ctx context.Context, status pipelines.Status, err error) error {
	problems := append([]error{err}, j.unread...)
	if output := status.Outputs[0]; output.DeadLetters > 0 {
		problems = append(problems, fmt.Errorf("%s refused %d events; they are in %s, with the reasons", j.target.name, output.DeadLetters, output.DeadLetterFile))
	}
	if ctx.Err() != nil {
		problems = append(problems, errors.New("interrupted; the same command goes on from here, and counts no line twice"))
	}
	return errors.Join(problems...)
}
