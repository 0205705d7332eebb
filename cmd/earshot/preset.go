package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"earshot/filters/preset"
	"earshot/internal/cli"
)

func init() { commands = append(commands, presetCommand) }

func presetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "preset [NAME]",
		Short: "List the presets, or print one to edit",
		Long: `A preset is an ordinary list of filters. With a name, this prints it as keys that you can
paste into a pipeline, in place of "- preset: NAME", and edit. Without one, it lists the presets.`,
		Example: `  earshot preset
  earshot preset nginx`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: preset.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return preset.WriteList(cmd.OutOrStdout())
			}
			found, err := preset.Lookup(args[0])
			if err != nil {
				return cli.Usage(err)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), found.YAML())
			return err
		},
	}
}
