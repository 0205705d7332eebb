package main

import (
	"github.com/spf13/cobra"

	"earshot/internal/agent"
)

func init() { commands = append(commands, checkCommand, testCommand) }

func checkCommand() *cobra.Command {
	var flags agent.ConfigFlags
	var connect bool
	cmd := &cobra.Command{
		Use:   "check -c FILE",
		Short: "Find every problem in a config",
		Long: `Build a config as run would, and list all of its problems with their lines. Nothing is changed,
so it can run beside the agent. The exit status is 2 for a bad config, and 1 if --connect finds a fault.`,
		Example: `  earshot check -c earshot.yaml
  earshot check -c earshot.yaml --connect`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return agent.Check(cmd.Context(), &flags, connect, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().BoolVar(&connect, "connect", false, "also try the logs, ports, outputs, tables and credentials")
	return requireConfig(cmd, &flags)
}

func testCommand() *cobra.Command {
	var flags agent.ConfigFlags
	return requireConfig(&cobra.Command{
		Use:   "test -c FILE [TESTS...]",
		Short: "Check that a config makes the fields you expect of your lines",
		Long: `Run sample lines through a pipeline's filters, and compare the fields with those you expect.
It touches no state, output or network. Tests stand in the config, or in files of their own:

  tests:
    - name: a download
      input: '192.0.2.7 - - [05/Oct/2026:10:00:00 +0000] "GET /a.mp3 HTTP/1.1" 200 9000 "-" "Overcast/3"'
      expect: {request_path: /a.mp3, response: 200, referrer: null}

null means that the field is absent. The exit status is 1 if a test fails.`,
		Example: `  earshot test -c earshot.yaml
  earshot test -c earshot.yaml tests.yaml`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return agent.Test(&flags, args, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}, &flags)
}
