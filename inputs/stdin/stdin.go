// Package stdin reads lines from standard input.
package stdin

import (
	"context"
	"io"
	"os"

	"earshot/inputs"
	"earshot/internal/lines"
	"earshot/internal/plugin"
)

func init() {
	inputs.Registry.Register(inputs.Plugin{
		Name:   "stdin",
		Doc:    "Reads lines from standard input, plain or compressed, until it ends. They get the ids that they would get in a file.",
		Sample: "- stdin: {}",
		New:    func() inputs.Options { return &Options{} },
	})
}

// Options configures the input.
type Options struct {
	lines.Options
}

// Build implements inputs.Options.
func (o *Options) Build(env plugin.Env) (inputs.Input, error) {
	framing, err := o.Framing()
	if err != nil {
		return nil, err
	}
	return &input{env: env, from: os.Stdin, stream: lines.Stream{Origin: "stdin", Source: o.SourceName(env), Framing: framing}}, nil
}

type input struct {
	env    plugin.Env
	from   io.Reader
	stream lines.Stream
}

func (in *input) Run(ctx context.Context, sink inputs.Sink) error {
	in.stream.NewBatch = sink.NewBatch
	for b, err := range lines.Until(ctx, in.stream.Batches(in.from)) {
		if err != nil {
			in.env.Log.Error("cannot read standard input to its end", "error", err)
			in.env.Counters.Damage()
		} else if err := sink.Send(b, nil); err != nil {
			return err
		}
	}
	return nil
}
