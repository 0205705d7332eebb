package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"earshot/tests/docs"
)

// parse reads a command line as the program would, and runs nothing. Prose may name a command without all that it needs.
func parse(args []string, whole bool) error {
	root := newRoot()
	root.InitDefaultHelpCmd()
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil && (whole || !strings.Contains(err.Error(), "needs an argument")) {
		return err
	}
	positional := cmd.Flags().Args()
	if cmd.HasSubCommands() && len(positional) > 0 && positional[0] != strings.ToUpper(positional[0]) {
		return fmt.Errorf("%s has no %q", cmd.CommandPath(), positional[0])
	}
	if !whole || cmd.Flags().Changed("help") {
		return nil
	}
	return errors.Join(cmd.ValidateArgs(positional), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func parseScript(t *testing.T, where, script string, whole bool) (commands int) {
	t.Helper()
	seen := make(chan struct{}, 1000) // the sides of a pipe run at once
	shell := docs.Shell{
		Dir:  t.TempDir(),
		Open: func(string, int) (io.ReadWriteCloser, error) { return os.OpenFile(os.DevNull, os.O_RDWR, 0) },
		Earshot: func(c docs.Command) {
			seen <- struct{}{}
			if err := parse(c.Args, whole); err != nil {
				t.Errorf("%s: earshot %s: %v", where, strings.Join(c.Args, " "), err)
			}
		},
	}
	if err := shell.Run(t.Context(), script); err != nil && whole {
		t.Errorf("%s: %v", where, err)
	}
	return len(seen)
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Short == "" || parseScript(t, cmd.CommandPath(), cmd.Example, true) == 0 || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a summary, or an example of itself", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRoot())
}

func TestTheManualsCommandsParse(t *testing.T) {
	for _, page := range docs.Pages(t) {
		for _, block := range page.Blocks {
			if script := block.Script(); strings.Contains(script, "earshot ") {
				parseScript(t, fmt.Sprintf("%s:%d", page.Name, block.Line), script, true)
			}
		}
		for _, span := range regexp.MustCompile("`(earshot [^`…]+)`").FindAllStringSubmatch(page.Prose, -1) {
			parseScript(t, page.Name, span[1], false)
		}
	}
}

func TestCompletionAndVersion(t *testing.T) {
	for line, want := range map[string]string{
		"__complete report ":                    "downloads",
		"__complete report downloads --format ": "csv-raw",
		"__complete report downloads --rule ":   "simple",
		"__complete sql --format ":              "csv-raw",
		"__complete import --format ":           "icecast",
		"__complete preset ":                    "nginx",
		"--version":                             "earshot version ",
	} {
		var out bytes.Buffer
		root := newRoot()
		root.SetArgs(strings.Split(line, " "))
		root.SetOut(&out)
		root.SetErr(io.Discard)
		if err := root.Execute(); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("earshot %s: got %q and %v, want %s", line, &out, err, want)
		}
	}
}
