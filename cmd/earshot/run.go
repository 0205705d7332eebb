package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"earshot/internal/agent"
)

func init() { commands = append(commands, runCommand, replayCommand) }

// requireConfig gives a command -c, which it cannot do without, and --set.
func requireConfig(cmd *cobra.Command, flags *agent.ConfigFlags) *cobra.Command {
	flags.Register(cmd.Flags())
	_ = cmd.MarkFlagRequired("config") // it fails only for an unknown flag
	_ = cmd.MarkFlagFilename("config", "yaml", "yml")
	return cmd
}

func runCommand() *cobra.Command {
	var flags agent.ConfigFlags
	var once bool
	cmd := &cobra.Command{
		Use:   "run -c FILE",
		Short: "Run a config's pipelines",
		Long: `Run a config's pipelines as an agent. SIGTERM delivers what was read and exits.
SIGHUP reloads the config; if the new one is bad, the old one stays in force.`,
		Example: `  earshot run -c earshot.yaml
  earshot run -c earshot.yaml --once          # from cron: read what is new, deliver, exit
  earshot run -c twitch.yaml --set FLOOR=45`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if once {
				return agent.RunOnce(cmd.Context(), &flags, cmd.ErrOrStderr())
			}
			reload := make(chan os.Signal, 1)
			signal.Notify(reload, syscall.SIGHUP)
			return agent.Supervise(cmd.Context(), &flags, cmd.ErrOrStderr(), reload)
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "read to the end of the inputs, deliver, and exit")
	return requireConfig(cmd, &flags)
}

func replayCommand() *cobra.Command {
	var flags agent.ConfigFlags
	return requireConfig(&cobra.Command{
		Use:   "replay -c FILE",
		Short: "Send dead letters again",
		Long: `Send the events that an output refused to that output again, under their own ids.
They are NDJSON files in the data directory's dead-letters folder, which you can edit first.
The agent may be running. Events that are refused again stay dead letters.`,
		Example: "  earshot replay -c earshot.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return agent.Replay(cmd.Context(), &flags, cmd.ErrOrStderr())
		},
	}, &flags)
}
