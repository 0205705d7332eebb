package main

import (
	"github.com/spf13/cobra"

	"earshot/filters/preset"
	"earshot/internal/importer"
)

func init() { commands = append(commands, importCommand) }

func completeFormats(cmd *cobra.Command) *cobra.Command {
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(preset.Names(), cobra.ShellCompDirectiveNoFileComp)) // it fails only for an unknown flag
	return cmd
}

func importCommand() *cobra.Command {
	var flags importer.Flags
	cmd := &cobra.Command{
		Use:   "import [--format F] FILE...",
		Short: "Store logs and archives, with no config",
		Long: `Store logs in the local store or a cluster. A FILE may be plain, gzip, bzip2 or zstd,
a folder, a glob, or - for standard input.

Importing a log again, or its compressed copy, or the same log grown longer, counts no line twice.
The exit status is 1 if a file could not be read to its end; everything else is stored.`,
		Example: `  earshot import /var/log/nginx/media.log*
  earshot import --format icecast --es http://127.0.0.1:9200 access.log
  earshot import --format twitch-streams archive/
  earshot import --format ndjson --dataset comments --time-field created_utc RC_2015-01.bz2
  earshot import --replace --log-format '$remote_addr [$time_local] "$request" $status' media.log`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return importer.Import(cmd.Context(), &flags, args, cmd.InOrStdin(), cmd.ErrOrStderr())
		},
	}
	flags.Register(cmd.Flags())
	return completeFormats(cmd)
}
