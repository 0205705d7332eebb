package docs

import (
	"context"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// Shell interprets a script but starts no program itself: it calls Earshot for each earshot command, and takes all others as done.
type Shell struct {
	Dir     string
	Earshot func(Command)
	// Open opens the file of a redirection.
	Open func(path string, flag int) (io.ReadWriteCloser, error)
}

// Command is one call of earshot.
type Command struct {
	Args, Environment []string
	Stdin             io.Reader
	Stdout            io.Writer
}

// Run interprets a script.
func (s Shell) Run(ctx context.Context, script string) error {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	runner, err := interp.New(interp.Dir(s.Dir), interp.Env(expand.ListEnviron("HOME="+s.Dir)),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return s.execute }),
		interp.OpenHandler(s.open))
	if err != nil {
		return err
	}
	return runner.Run(ctx, parsed)
}

func (s Shell) execute(ctx context.Context, args []string) error {
	if args[0] == "sudo" {
		args = args[1:]
		if i := slices.Index(args, "-u"); i == 0 {
			args = args[2:]
		}
	}
	streams := interp.HandlerCtx(ctx)
	if filepath.Base(args[0]) == "earshot" {
		command := Command{Args: args[1:], Stdin: streams.Stdin, Stdout: streams.Stdout}
		for name, variable := range streams.Env.Each {
			if variable.Exported {
				command.Environment = append(command.Environment, name+"="+variable.String())
			}
		}
		s.Earshot(command)
	} else if streams.Stdin != nil {
		_, _ = io.Copy(io.Discard, streams.Stdin) // so that earshot, before it in a pipe, can finish
	}
	return nil
}

func (s Shell) open(_ context.Context, path string, flag int, _ fs.FileMode) (io.ReadWriteCloser, error) {
	return s.Open(path, flag)
}
