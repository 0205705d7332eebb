package main

import (
	"github.com/spf13/cobra"

	"earshot/internal/importer"
)

func init() { commands = append(commands, tapCommand) }

func tapCommand() *cobra.Command {
	var flags importer.TapFlags
	cmd := &cobra.Command{
		Use:   "tap -c FILE LOG",
		Short: "Follow a log and show the events that a pipeline would make",
		Long: `Follow a log until interrupted, and print the events that a pipeline's filters make of it, as NDJSON.
It touches no checkpoint and no output, so it can run beside the agent. An archive, or - for
standard input, is read to its end.`,
		Example: `  earshot tap -c earshot.yaml /var/log/nginx/media.log
  earshot tap -c earshot.yaml --pipeline podcasts -n 0 /var/log/nginx/media.log | jq .request_path`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return importer.Tap(cmd.Context(), &flags, args[0], cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags.Register(cmd.Flags())
	return requireConfig(cmd, &flags.ConfigFlags)
}
