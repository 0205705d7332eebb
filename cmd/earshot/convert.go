package main

import (
	"github.com/spf13/cobra"

	"earshot/internal/logstash"
)

func init() { commands = append(commands, convertCommand) }

func convertCommand() *cobra.Command {
	var partial bool
	cmd := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Turn a Logstash pipeline into an Earshot config",
		Long: `Print an Earshot config that means what a Logstash pipeline does. Several files, or a folder's
*.conf, are one pipeline. Whatever cannot be converted is named by its line, and the exit status is then 1.`,
		Example: `  earshot convert logstash.conf > earshot.yaml
  earshot convert --partial /etc/logstash/conf.d`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return logstash.Run(args, partial, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().BoolVar(&partial, "partial", false, "print the config even if it lacks something, to finish by hand")
	return cmd
}
