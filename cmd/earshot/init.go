package main

import (
	"github.com/spf13/cobra"

	"earshot/internal/importer"
)

func init() { commands = append(commands, initCommand) }

func initCommand() *cobra.Command {
	var flags importer.InitFlags
	cmd := &cobra.Command{
		Use:   "init LOG",
		Short: "Write a config for a log",
		Long:  "Look at a log, work out its format, and write a commented config that follows it into the local store.",
		Example: `  earshot init /var/log/nginx/media.log > earshot.yaml
  earshot init --segment 6s --out hls.yaml /var/log/nginx/hls.log`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return importer.Init(cmd.Context(), &flags, args[0], cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags.Register(cmd.Flags())
	return completeFormats(cmd)
}
