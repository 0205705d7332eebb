package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"earshot/filters/grok"
	"earshot/internal/cli"
	"earshot/internal/config"
)

func init() { commands = append(commands, grokCommand) }

type grokFlags struct {
	definitions, files []string
	logFormat, list    bool
}

func grokCommand() *cobra.Command {
	var flags grokFlags
	cmd := &cobra.Command{
		Use:   "grok PATTERN [FILE]",
		Short: "Try a grok pattern on a log",
		Long: `Try a pattern with the matcher that pipelines use, on FILE or standard input.
Each matching line's fields are printed as JSON. For a line that fails, it
shows how far the pattern matched and which part of it gave up.`,
		Example: `  earshot grok '%{COMBINEDAPACHELOG}' /var/log/nginx/access.log
  echo 'news 12' | earshot grok --define 'SHOW=[a-z]+' '%{SHOW:show} %{INT:episode:int}'
  earshot grok --log-format '$remote_addr [$time_local] "$request"' media.log
  earshot grok --list`,
		Args: cobra.MaximumNArgs(2),
		RunE: flags.run,
	}
	cmd.Flags().StringArrayVar(&flags.definitions, "define", nil, "a named pattern, as `NAME=PATTERN`")
	cmd.Flags().StringArrayVar(&flags.files, "pattern-file", nil, "a Logstash pattern file, or a directory of them, at `PATH`")
	cmd.Flags().BoolVar(&flags.logFormat, "log-format", false, "read PATTERN as an nginx log_format")
	cmd.Flags().BoolVar(&flags.list, "list", false, "print the named patterns")
	return cmd
}

func (f *grokFlags) run(cmd *cobra.Command, args []string) error {
	options := config.Defaults[grok.Options]()
	for _, path := range f.files {
		options.PatternFiles = append(options.PatternFiles, config.Path(path))
	}
	for _, definition := range f.definitions {
		name, pattern, ok := strings.Cut(definition, "=")
		if !ok {
			return cli.Usage(fmt.Errorf("--define: expected NAME=PATTERN, found %q", definition))
		}
		options.Definitions = append(options.Definitions, config.Pair[string, string]{Key: name, Value: pattern})
	}
	switch {
	case f.list:
		library, err := options.Library()
		if err != nil {
			return cli.Usage(err)
		}
		return library.List(cmd.OutOrStdout())
	case len(args) == 0:
		return cli.Usage(errors.New("expected a pattern, as in: earshot grok '%{COMBINEDAPACHELOG}' access.log"))
	case f.logFormat:
		options.LogFormat = args[0]
	default:
		options.Patterns = args[:1]
	}
	trial, err := options.NewTrial(cmd.OutOrStdout(), cmd.ErrOrStderr())
	if err != nil {
		return cli.Usage(err)
	}
	signal.Reset(os.Interrupt, syscall.SIGTERM) // there is nothing to save, and a read of the terminal would not return
	if len(args) == 1 || args[1] == "-" {
		return trial.Run(cmd.InOrStdin(), "standard input")
	}
	log, err := os.Open(args[1])
	if err != nil {
		return err
	}
	defer log.Close()
	return trial.Run(log, args[1])
}
