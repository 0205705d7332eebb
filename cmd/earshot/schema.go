package main

import (
	"github.com/spf13/cobra"

	"earshot/internal/reference"
)

func init() { commands = append(commands, schemaCommand) }

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the config's JSON Schema, for editors",
		Long: `Print the JSON Schema of a config. An editor that uses the YAML language server then completes
and checks options, if the config begins with:

  # yaml-language-server: $schema=earshot.schema.json`,
		Example: "  earshot schema > earshot.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := reference.Schema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(schema)
			}
			return err
		},
	}
}
