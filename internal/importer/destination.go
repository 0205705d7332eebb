package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"earshot/event"
	"earshot/internal/agent"
	"earshot/internal/config"
	"earshot/internal/store"
	"earshot/outputs"
	"earshot/outputs/elasticsearch"
	storeoutput "earshot/outputs/store"
)

// destination is the store or the cluster.
type destination struct {
	name string
	// dir is empty for a cluster.
	dir  string
	spec outputs.Spec
}

// clusterOptions are those of the named pipeline's output to the cluster, if it has one, so that an import meets the agent's events in their indices.
func clusterOptions(conf *agent.Config, name string, urls []config.Secret) elasticsearch.Options {
	for _, pipeline := range conf.Pipelines {
		for _, output := range pipeline.Outputs {
			if options, ok := output.Options.(*elasticsearch.Options); ok && pipeline.Name == name && slices.Equal(options.URLs, urls) {
				return *options
			}
		}
	}
	return config.Defaults[elasticsearch.Options]()
}

func destinationOf(conf *agent.Config, pipeline string, backend agent.Backend) (d destination) {
	if backend.ES != nil {
		options := clusterOptions(conf, pipeline, backend.ES.URLs)
		options.Options, options.Retention = *backend.ES, config.Duration{}
		d.name, d.spec.Name, d.spec.Options = "the cluster", "elasticsearch", &options
		return d
	}
	options := config.Defaults[storeoutput.Options]()
	options.Dir = backend.Store
	d.dir = string(backend.Store)
	d.name, d.spec.Name, d.spec.Options = d.dir, "store", &options
	return d
}

// isEmpty reports whether the dataset is known not to exist, which spares a first import a pass over its files.
func (d destination) isEmpty(dataset string) bool {
	if d.dir == "" {
		return false
	}
	if _, err := os.Stat(d.dir); errors.Is(err, fs.ErrNotExist) {
		return true
	}
	s, err := store.Open(d.dir)
	if err != nil {
		return false
	}
	names, err := s.Datasets()
	return err == nil && !slices.Contains(names, dataset)
}

// withOutput opens the destination apart from the engine, to look into it and remove from it.
func (j *job) withOutput(ctx context.Context, use func(outputs.Output) error) error {
	output, err := j.target.spec.Options.Build(outputs.Env{Env: j.settings.Env(j.recipe.spec), Tally: &outputs.Tally{}})
	if err == nil {
		err = output.Open(ctx)
	}
	if err != nil {
		return err
	}
	return errors.Join(use(output), output.Close())
}

// persist repeats a call to a cluster for as long as the engine would.
func (j *job) persist(ctx context.Context, call func() error) error {
	if j.target.dir != "" {
		return call()
	}
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 100*time.Millisecond, 5*time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := call()
		if outputs.IsFatal(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(j.settings.GiveUpAfter), backoff.WithNotify(func(err error, _ time.Duration) {
		j.settings.Log.Warn("the output failed, and will be tried again", "error", err)
	}))
	if err != nil && !outputs.IsFatal(err) && ctx.Err() == nil {
		return fmt.Errorf("gave up after %s, with nothing stored: %w", j.settings.GiveUpAfter, err)
	}
	return err
}

// remove takes back what was stored from the logs.
func (j *job) remove(ctx context.Context, output outputs.Output) error {
	remover, ok := output.(outputs.Remover)
	if !ok {
		return fmt.Errorf("%s cannot take events back", j.target.name)
	}
	return j.persist(ctx, func() error {
		removed, err := remover.Remove(ctx, j.ids)
		j.removed += removed
		return err
	})
}

// ids yields the id of every record in the logs, as far as they can be read.
func (j *job) ids(yield func(event.ID) bool) {
	for _, log := range j.logs {
		for b, err := range log.peek(j.recipe) {
			if err != nil {
				break // the import reports it
			}
			for _, e := range b.Events {
				if !yield(e.ID) {
					return
				}
			}
		}
	}
}
