package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"earshot/internal/agent"
	"earshot/internal/cli"
	"earshot/internal/storetool"
	"earshot/reports"
	"earshot/reports/format"
)

func init() { commands = append(commands, sqlCommand) }

// formatFlag gives a command --format, and checks it before the command runs.
func formatFlag(cmd *cobra.Command, name *string) *cobra.Command {
	cmd.Flags().StringVar(name, "format", "table", strings.Join(format.Names(), ", "))
	cmd.PreRunE = func(*cobra.Command, []string) error { return cli.Usage(format.Check(*name)) }
	return cmd
}

func sqlCommand() *cobra.Command {
	var backend agent.BackendFlags
	var formatName, out string
	cmd := &cobra.Command{
		Use:   "sql QUERY",
		Short: "Query the store with SQL",
		Long: `Run one query in DuckDB's SQL on the store, which has a view for each dataset.
A field is a column of the same name, and "@timestamp" is in UTC. A query changes
nothing and reads no file outside the store.`,
		Example: `  earshot sql 'SHOW TABLES'
  earshot sql 'DESCRIBE requests'
  earshot sql 'SELECT app, count(DISTINCT listener_key) AS listeners FROM requests GROUP BY app ORDER BY 2 DESC'
  earshot sql --format csv-raw 'SELECT "@timestamp", request_path, bytes FROM requests' --out requests.csv`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, where, err := backend.Resolve()
			if err != nil {
				return err
			}
			write := func(w io.Writer) error {
				return storetool.SQL(cmd.Context(), string(where.Store), args[0], formatName, w)
			}
			if out == "" || out == "-" {
				return storetool.UntilClosed(cmd.OutOrStdout(), write)
			}
			return reports.ReplaceFile(out, write)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write the rows to this `file`, all of them or none")
	backend.RegisterStore(cmd.Flags())
	return formatFlag(cmd, &formatName)
}
