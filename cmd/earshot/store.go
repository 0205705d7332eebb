package main

import (
	"github.com/spf13/cobra"

	"earshot/internal/agent"
	"earshot/internal/store"
	"earshot/internal/storetool"
)

func init() { commands = append(commands, storeCommand) }

func storeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "store",
		Short: "Look after the embedded store",
		Long:  "Look after the embedded store. Each of these commands is safe while an agent, imports and reports are running.",
		Example: `  earshot store stats
  earshot store verify
  earshot store export --es http://127.0.0.1:9200`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(storeStatsCommand(), storeVerifyCommand(), storeCompactCommand(), storeSnapshotCommand(), storeExportCommand())
	return cmd
}

func datasetsFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringSlice("dataset", nil, "only the datasets of these `names` (default: all)")
}

// onDatasets gives a command the flags that choose a store and its datasets, and what to do with them.
func onDatasets(cmd *cobra.Command, run func(cmd *cobra.Command, s *store.Store, datasets []*store.Dataset) error) *cobra.Command {
	var backend agent.BackendFlags
	backend.RegisterStore(cmd.Flags())
	names := datasetsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, where, err := backend.Resolve()
		if err != nil {
			return err
		}
		s, err := store.Open(string(where.Store))
		if err != nil {
			return err
		}
		datasets, err := s.Select(*names)
		if err != nil {
			return err
		}
		return run(cmd, s, datasets)
	}
	return cmd
}

func storeStatsCommand() *cobra.Command {
	var format string
	return onDatasets(formatFlag(&cobra.Command{
		Use:     "stats",
		Short:   "Show each dataset's events, files, size and span of time",
		Long:    "Show each dataset's events, files, size and span of time. The figures come from the catalog; no data is read.",
		Example: "  earshot store stats --format json",
		Args:    cobra.NoArgs,
	}, &format), func(cmd *cobra.Command, _ *store.Store, datasets []*store.Dataset) error {
		return storetool.Stats(datasets, format, cmd.OutOrStdout())
	})
}

func storeVerifyCommand() *cobra.Command {
	var setAside bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Read every file, and name those that are damaged",
		Long: `Read every file, test its checksum, and hold its rows against the catalog.
A damaged or missing file is named with the times that it held, and the exit status is 1.
Restore it from a backup; or use --set-aside, then import those days' logs again.`,
		Example: `  earshot store verify
  earshot store verify --set-aside && earshot import /var/log/nginx/media.log*`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&setAside, "set-aside", false, "move damaged files out of the dataset, so that reports run without their events")
	return onDatasets(cmd, func(cmd *cobra.Command, _ *store.Store, datasets []*store.Dataset) error {
		return storetool.Verify(cmd.Context(), datasets, setAside, cmd.OutOrStdout())
	})
}

func storeCompactCommand() *cobra.Command {
	return onDatasets(&cobra.Command{
		Use:   "compact",
		Short: "Merge each day's files as far as they go",
		Long: `Merge and sort each day's files as far as they go, and delete what killed processes left behind.
Agents and imports compact by themselves; after a large import this saves a little more.`,
		Example: "  earshot store compact --dataset requests",
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ *store.Store, datasets []*store.Dataset) error {
		return storetool.Compact(cmd.Context(), datasets, cmd.ErrOrStderr())
	})
}

func storeSnapshotCommand() *cobra.Command {
	return onDatasets(&cobra.Command{
		Use:   "snapshot DIR",
		Short: "Freeze the store in a new folder, for other tools or a backup",
		Long: `Make a new store of hard links to the files that are live now, on the same file system.
It takes no time and next to no space. DIR/DATASET/data/*.parquet holds every event once,
and stays so while the store changes. Delete DIR when you are done.`,
		Example: `  earshot store snapshot today
  duckdb -c "FROM read_parquet('today/requests/data/*.parquet', union_by_name = true)"`,
		Args: cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, s *store.Store, datasets []*store.Dataset) error {
		return s.Link(cmd.Flags().Arg(0), datasets)
	})
}

func storeExportCommand() *cobra.Command {
	var backend agent.BackendFlags
	cmd := &cobra.Command{
		Use:   "export --es URL",
		Short: "Copy the store to Elasticsearch or OpenSearch",
		Long: `Copy the store to a cluster, where it gives the same reports. Events keep their ids, so an
export can be stopped and run again, and an agent can write to both meanwhile. The store is not changed.`,
		Example: `  earshot store export --es http://127.0.0.1:9200
  earshot store export -c earshot.yaml --dataset requests`,
		Args: cobra.NoArgs,
	}
	names := datasetsFlag(cmd)
	backend.Register(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return agent.Export(cmd.Context(), &backend, *names, cmd.ErrOrStderr())
	}
	return cmd
}
