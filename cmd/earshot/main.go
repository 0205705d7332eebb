// Command earshot is a log pipeline and its reports.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	_ "earshot/filters/all"
	_ "earshot/inputs/all"
	"earshot/internal/cli"
	_ "earshot/outputs/all"
)

// version is set by the release build.
var version = "dev"

// commands has a constructor for each command; the command's file adds it in init.
var commands []func() *cobra.Command

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "earshot",
		Short: "Turn nginx, Icecast and Twitch logs into audience figures",
		Example: `  earshot demo
  earshot import /var/log/nginx/media.log*
  earshot report downloads --by show --from -7d
  earshot run -c earshot.yaml`,
		Version: version,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	addCompletion(root)
	return root
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Execute(ctx, newRoot()))
}
