// Package store is the output that writes to the embedded store.
package store

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"path/filepath"
	"time"

	"earshot/event"
	"earshot/internal/config"
	"earshot/internal/store"
	"earshot/outputs"
)

func init() {
	outputs.Registry.Register(outputs.Plugin{
		Name:   "store",
		Doc:    "Keeps events in Parquet files on this machine, for `earshot report`, `sql` and `serve`. An event that is already there is skipped.",
		Sample: "- store: {dir: ./earshot-data/store}",
		New:    func() outputs.Options { return &Options{} },
	})
}

// Options configure the output.
type Options struct {
	Dir       config.Path     `yaml:"dir" doc:"The store's folder, on a local disk. By default store in the data directory."`
	Retention config.Duration `yaml:"retention" doc:"Delete the dataset's events once their time is this long ago, such as 400d, a file at a time. Unset, they are kept for ever."`
}

// StoreDir returns the store's folder, given the data directory.
func (o *Options) StoreDir(dataDir string) string {
	return cmp.Or(string(o.Dir), filepath.Join(cmp.Or(dataDir, "earshot-data"), "store"))
}

// minRetention guards against 6m, which is six minutes.
const minRetention = 24 * time.Hour

// Build implements outputs.Options.
func (o *Options) Build(env outputs.Env) (outputs.Output, error) {
	if o.Retention.Duration != 0 && o.Retention.Duration < minRetention {
		return nil, config.At("retention", errors.New("expected a day or more, such as 400d (m means minutes)"))
	}
	return &output{dir: o.StoreDir(env.DataDir), retention: o.Retention.Duration, env: env}, store.CheckName(env.Dataset)
}

type output struct {
	dir       string
	retention time.Duration
	env       outputs.Env
	dataset   *store.Dataset
	writer    *store.Writer
	upkeep    *upkeep
}

func (o *output) Open(context.Context) error {
	s, err := store.Create(o.dir)
	if err != nil {
		return err
	}
	if o.dataset, err = s.CreateDataset(o.env.Dataset); err != nil {
		return err
	}
	o.upkeep = newUpkeep(o.dataset, o.env, o.retention)
	o.writer, err = o.dataset.NewWriter(func(c store.Commit) {
		o.env.Tally.Written.Add(int64(c.Written))
		o.env.Tally.Duplicates.Add(int64(c.Duplicates))
		o.upkeep.committed(c)
	})
	if err == nil {
		o.upkeep.start()
	}
	return err
}

func (o *output) Write(ctx context.Context, events []*event.Event) error {
	return o.judge(o.writer.Write(ctx, events))
}

func (o *output) Flush(ctx context.Context) error { return o.judge(o.writer.Flush(ctx)) }

// judge ends an import at a damaged file. An agent holds its events until the file is restored or set aside.
func (o *output) judge(err error) error {
	if damage := (*store.DamageError)(nil); o.env.Once && errors.As(err, &damage) {
		return outputs.Fatal(err)
	}
	return err
}

// Pace implements outputs.Pacer. Each Flush makes a file, and an import is better off with large ones.
func (o *output) Pace() (quiet, busy time.Duration) {
	if o.env.Once {
		return 2 * time.Second, 10 * time.Second
	}
	return 250 * time.Millisecond, time.Second
}

// Remove implements outputs.Remover.
func (o *output) Remove(ctx context.Context, ids iter.Seq[event.ID]) (int64, error) {
	return o.dataset.Remove(ctx, ids)
}

// Find implements outputs.Finder.
func (o *output) Find(ctx context.Context, sample []*event.Event, fields []event.Name) (sameID, otherID int, err error) {
	return o.dataset.Find(ctx, sample, fields)
}

// Probe implements plugin.Prober.
func (o *output) Probe(context.Context) error {
	return store.CheckWritable(o.dir)
}

func (o *output) Close() error {
	if o.writer != nil {
		o.writer.Close()
		o.upkeep.stop()
		o.writer = nil
	}
	return nil
}
