package storetool

import (
	"context"

	"earshot/event"
	"earshot/inputs"
	"earshot/internal/plugin"
	"earshot/internal/store"
	"earshot/outputs"
	"earshot/pipelines"
)

// ExportSpec returns a pipeline that sends all of a dataset's events to an output, under their own ids.
func ExportSpec(d *store.Dataset, output outputs.Spec) pipelines.Spec {
	var input inputs.Spec
	input.Name, input.Options = "store", datasetInput{d}
	return pipelines.Spec{Name: d.Name(), Dataset: d.Name(), Inputs: []inputs.Spec{input}, Outputs: []outputs.Spec{output}}
}

// datasetInput reads a dataset as it is when the input starts.
type datasetInput struct{ dataset *store.Dataset }

func (in datasetInput) Build(plugin.Env) (inputs.Input, error) { return in, nil }

func (in datasetInput) Run(ctx context.Context, sink inputs.Sink) error {
	snapshot, err := in.dataset.Snapshot(store.AllTime)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	batch := sink.NewBatch()
	err = snapshot.Scan(ctx, func(events []*event.Event) error {
		for _, e := range events {
			if batch.AddCopy(e); batch.Full() {
				if err := sink.Send(batch, nil); err != nil {
					return err
				}
				batch = sink.NewBatch()
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return sink.Send(batch, nil)
}
