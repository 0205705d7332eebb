package main

import (
	"github.com/spf13/cobra"

	"earshot/reports"
	"earshot/reports/format"
)

// addCompletion adds the completion command, and the values of the flags that have only a few.
func addCompletion(root *cobra.Command) {
	values := map[string][]string{"format": format.Names(), "every": {"10m", "hour", "day", "week", "month", "all"}}
	for _, option := range reports.Options() {
		if option.Enum != nil {
			values[option.Flag] = option.Enum
		}
	}
	completeValues(root, values)

	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = "  earshot completion bash > ~/.local/share/bash-completion/completions/earshot"
	for _, shell := range completion.Commands() {
		shell.Example = "  earshot completion " + shell.Name() + " > earshot." + shell.Name()
	}
}

func completeValues(cmd *cobra.Command, values map[string][]string) {
	for flag, choices := range values {
		if cmd.Flags().Lookup(flag) != nil {
			// It fails for a flag that has its own values already, which then stay.
			_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
		}
	}
	for _, child := range cmd.Commands() {
		completeValues(child, values)
	}
}
