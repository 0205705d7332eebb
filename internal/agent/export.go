package agent

import (
	"context"
	"errors"
	"io"

	"earshot/internal/cli"
	"earshot/internal/config"
	"earshot/internal/store"
	"earshot/internal/storetool"
	"earshot/outputs"
	"earshot/outputs/elasticsearch"
	"earshot/pipelines"
)

// Export sends some of a store's datasets, or all, to a cluster under their own ids.
func Export(ctx context.Context, flags *BackendFlags, names []string, stderr io.Writer) error {
	c, both, err := flags.ResolveBoth()
	if err != nil {
		return err
	}
	if both.ES == nil {
		return cli.Usage(errors.New("name the cluster to export to, with --es URL or in a config"))
	}
	s, err := store.Open(string(both.Store))
	if err != nil {
		return err
	}
	datasets, err := s.Select(names)
	if err != nil {
		return err
	}
	options := config.Defaults[elasticsearch.Options]()
	options.Options = *both.ES
	var output outputs.Spec
	output.Name, output.Options = "elasticsearch", &options
	settings := c.Settings(cli.Logger(stderr, c.Log), true)
	settings.DataDir, settings.DeadLetterDir = "", pipelines.DeadLetterDir(settings.DataDir)
	// One at a time, so that memory does not grow with the number of datasets.
	var problems []error
	for _, d := range datasets {
		engine, err := pipelines.Build([]pipelines.Spec{storetool.ExportSpec(d, output)}, settings)
		if err != nil {
			return err
		}
		err = engine.Run(ctx)
		if problems = append(problems, summarize(ctx, engine, err, stderr)); err != nil || ctx.Err() != nil {
			break
		}
	}
	return errors.Join(problems...)
}
