package main

import (
	"github.com/spf13/cobra"

	"earshot/internal/agent"
)

func init() { commands = append(commands, serveCommand) }

func serveCommand() *cobra.Command {
	var backend agent.BackendFlags
	var listen string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the dashboard and the JSON API",
		Long: `Serve the dashboard, and every report under /api/reports/NAME. It runs no pipelines.
Any address but loopback needs a password: EARSHOT_DASHBOARD_TOKEN, or the token
in the config's dashboard: section.`,
		Example: `  earshot serve
  earshot serve -c earshot.yaml
  earshot serve --es http://127.0.0.1:9200 --listen 8080`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return agent.Serve(cmd.Context(), &backend, listen, cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "", "the `address` to serve on, as PORT or HOST:PORT (default: the config's, else 127.0.0.1:9615)")
	backend.Register(cmd.Flags())
	return cmd
}
