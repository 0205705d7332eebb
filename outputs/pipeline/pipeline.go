// Package pipeline is the output that feeds another pipeline.
package pipeline

import (
	"context"

	"earshot/event"
	"earshot/inputs"
	"earshot/outputs"
)

func init() {
	outputs.Registry.Register(outputs.Plugin{
		Name:   "pipeline",
		Doc:    "Sends events, with their ids, to another pipeline of this agent. They count as delivered when that pipeline has delivered them.",
		Sample: "- pipeline: {to: archive}",
		New:    func() outputs.Options { return &Options{} },
	})
}

// Options configure the output.
type Options struct {
	To string `yaml:"to" required:"true" short:"true" doc:"The name of the pipeline to feed."`
}

// Target implements outputs.Feeder.
func (o *Options) Target() string { return o.To }

// Build implements outputs.Options.
func (o *Options) Build(env outputs.Env) (outputs.Output, error) {
	return &feeder{sink: env.Downstream, tally: env.Tally}, nil
}

type feeder struct {
	sink  inputs.Sink
	tally *outputs.Tally
}

func (*feeder) Open(context.Context) error { return nil }

func (f *feeder) Write(_ context.Context, events []*event.Event) error {
	batch, count := f.sink.NewBatch(), int64(len(events))
	batch.Origin = events[0].Origin()
	for _, e := range events {
		batch.AddCopy(e)
	}
	return outputs.Fatal(f.sink.Send(batch, func() { f.tally.Written.Add(count) }))
}

func (f *feeder) Flush(context.Context) error { return outputs.Fatal(f.sink.Wait()) }

func (*feeder) Close() error { return nil }
