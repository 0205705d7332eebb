package main

import (
	"time"

	"github.com/spf13/cobra"

	"earshot/internal/demo"
)

func init() { commands = append(commands, demoCommand) }

func demoCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See it all at work on an invented station's logs",
		Long: `Invent two weeks of podcast, live-stream and Twitch logs, read them through the real
pipelines, print some reports and write the dashboard. Everything stays in a folder
of its own, which the next demo replaces.`,
		Example: `  earshot demo
  earshot serve -c earshot-demo/earshot.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Run(cmd.Context(), dir, time.Now(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&dir, "dir", demo.DefaultDir, "the demo's `folder`, which must be new, empty or an earlier demo's")
	return cmd
}
