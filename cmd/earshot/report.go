package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"earshot/internal/agent"
	"earshot/reports"
)

func init() { commands = append(commands, reportCommand) }

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Count downloads, listeners and anything else that was stored",
		Long: `Count downloads, listeners and anything else that was stored.
Rows go to standard output; the rule that was used, and notes, go to standard error.
A config's report: section gives defaults for any option.`,
		Example: `  earshot report downloads --by show --from -7d
  earshot report listeners --range yesterday --zone America/Los_Angeles
  earshot report top --by referrer --top 10 --format csv`,
		Args: cobra.ArbitraryArgs,
		// A misspelled name is the fault to point out, whatever flags follow it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				_, err := reports.Find(args[0])
				return err
			}
			for _, report := range reports.All() {
				fmt.Fprintf(cmd.OutOrStdout(), "%-18s %s\n", report.Name, report.Summary)
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "\nRun 'earshot report NAME --help' for a report's options and examples.")
			return nil
		},
	}
	for _, report := range reports.All() {
		cmd.AddCommand(oneReportCommand(report))
	}
	return cmd
}

func oneReportCommand(report *reports.Report) *cobra.Command {
	var backend agent.BackendFlags
	var request reports.Request
	cmd := &cobra.Command{
		Use: report.Name, Short: report.Summary, Long: report.Help(), Example: report.Example, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return agent.Report(cmd.Context(), &backend, report, request, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	request.AddFlags(cmd.Flags(), report)
	backend.Register(cmd.Flags())
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && strings.HasPrefix(err.Error(), "unknown flag") {
			return reports.UnknownFlag(unknown.GetSpecifiedName(), cmd.Flags())
		}
		return err
	})
	return cmd
}
