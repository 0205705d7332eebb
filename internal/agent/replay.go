package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/cli"
	"earshot/internal/deadletter"
	"earshot/internal/plugin"
	"earshot/outputs"
	"earshot/pipelines"
)

// Replay sends each file of dead letters to the output that refused them. It can
// run beside the agent. A file goes only once each of its events is delivered or a dead letter again.
func Replay(ctx context.Context, flags *ConfigFlags, stderr io.Writer) error {
	c, err := flags.Load()
	if err != nil {
		return inFileOrder(err)
	}
	dir := pipelines.DeadLetterDir(string(c.DataDir))
	paths, err := deadletter.Files(dir)
	if err == nil && len(paths) == 0 {
		fmt.Fprintln(stderr, "no dead letters in", dir)
	}
	for _, path := range paths {
		err = errors.Join(err, c.replayFile(ctx, path, stderr))
	}
	return err
}

func (c *Config) replayFile(ctx context.Context, path string, stderr io.Writer) error {
	addresses, err := addressesIn(path)
	if err != nil {
		return err
	}
	for _, address := range addresses {
		if _, err := c.outputFor(address); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if path, err = deadletter.Claim(ctx, path); err != nil {
		return err
	}
	// The agent may have added letters since the first reading.
	if addresses, err = addressesIn(path); err != nil {
		return err
	}
	var refusedAgain error
	for _, address := range addresses {
		engine, err := c.replayEngine(path, address, stderr)
		if err != nil {
			return err
		}
		err = errors.Join(engine.Run(ctx), ctx.Err())
		outcome := summarize(ctx, engine, err, stderr)
		if err != nil {
			return outcome
		}
		refusedAgain = errors.Join(refusedAgain, outcome)
	}
	return errors.Join(refusedAgain, os.Remove(path))
}

func addressesIn(path string) ([]deadletter.Address, error) {
	var addresses []deadletter.Address
	for letter, err := range deadletter.Read(path) {
		if err != nil {
			return nil, err
		}
		if !slices.Contains(addresses, letter.Address) {
			addresses = append(addresses, letter.Address)
		}
	}
	return addresses, nil
}

// outputFor finds the output that refused a letter or, as for an import's letters, the only one of its type.
func (c *Config) outputFor(address deadletter.Address) (outputs.Spec, error) {
	var sameType, sameDataset []outputs.Spec
	for _, spec := range c.Pipelines {
		for i, id := range spec.OutputIDs() {
			output := spec.Outputs[i]
			if output.Name != address.Type {
				continue
			}
			if spec.Name == address.Pipeline && id == address.Output {
				return output, nil
			}
			if sameType = append(sameType, output); spec.DatasetName() == address.Dataset {
				sameDataset = append(sameDataset, output)
			}
		}
	}
	for _, candidates := range [][]outputs.Spec{sameDataset, sameType} {
		if len(candidates) == 1 {
			return candidates[0], nil
		}
	}
	return outputs.Spec{}, fmt.Errorf("these letters are for the %s output %q of pipeline %q; the config has no such output, nor just one of that type",
		address.Type, address.Output, address.Pipeline)
}

func (c *Config) replayEngine(path string, address deadletter.Address, stderr io.Writer) (*pipelines.Engine, error) {
	output, err := c.outputFor(address)
	if err != nil {
		return nil, err
	}
	output.Common = outputs.Common{ID: address.Output}
	var input inputs.Spec
	input.Name, input.Options = "dead letters", letterInput{path, address}
	settings := c.Settings(cli.Logger(stderr, c.Log), true)
	settings.DataDir, settings.DeadLetterDir = "", pipelines.DeadLetterDir(settings.DataDir)
	return pipelines.Build([]pipelines.Spec{{
		Name: address.Pipeline, Dataset: address.Dataset, Inputs: []inputs.Spec{input}, Outputs: []outputs.Spec{output},
	}}, settings)
}

// letterInput reads the letters of one address from a file.
type letterInput struct {
	path    string
	address deadletter.Address
}

func (in letterInput) Build(plugin.Env) (inputs.Input, error) { return in, nil }

func (in letterInput) Run(ctx context.Context, sink inputs.Sink) error {
	var decoder event.Decoder
	batch := sink.NewBatch()
	for letter, err := range deadletter.Read(in.path) {
		if err == nil && letter.Address == in.address {
			err = letter.AddTo(batch, &decoder)
		}
		if err == nil && batch.Full() {
			err, batch = sink.Send(batch, nil), sink.NewBatch()
		}
		if err != nil || ctx.Err() != nil {
			return err
		}
	}
	return sink.Send(batch, nil)
}
