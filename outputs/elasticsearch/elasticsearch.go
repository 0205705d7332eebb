// Package elasticsearch delivers events to Elasticsearch or OpenSearch, each
// under its own id, so that sending one twice stores it once.
package elasticsearch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"earshot/event"
	"earshot/internal/cluster"
	"earshot/internal/config"
	"earshot/internal/template"
	"earshot/outputs"
)

const (
	maxInFlight = 64
	minBulkSize = 1 << 10
	maxBulkSize = 100 << 20 // http.max_content_length
)

func init() {
	outputs.Registry.Register(outputs.Plugin{
		Name:   "elasticsearch",
		Doc:    "Stores events in daily indices of Elasticsearch 8 or 9, or OpenSearch 2 or 3. An event that is sent twice is stored once.",
		Sample: "- elasticsearch: {urls: ['http://127.0.0.1:9200']}",
		New:    func() outputs.Options { return &Options{} },
	})
}

// Options configure the output.
type Options struct {
	cluster.Options
	Index           template.Template `yaml:"index" doc:"The index's name, such as web-%{+yyyy.MM}. By default <index_prefix>-<dataset>-<event date>, which is what reports read."`
	InstallTemplate bool              `yaml:"install_template" default:"true" doc:"Install Earshot's index template before the first event."`
	Retention       config.Duration   `yaml:"retention" doc:"Delete the dataset's daily indices once all of their day is older than this, such as 400d. By default they are kept."`
	BulkSize        config.Size       `yaml:"bulk_size" default:"1MiB" doc:"The size at which a request is sent."`
	InFlight        int               `yaml:"in_flight" default:"3" doc:"How many requests may be under way at once."`
}

// Cluster returns the connection, which is also the default for a config's reports.
func (o *Options) Cluster() *cluster.Options { return &o.Options }

// Build implements outputs.Options.
func (o *Options) Build(env outputs.Env) (outputs.Output, error) {
	switch {
	case o.InFlight < 1 || o.InFlight > maxInFlight:
		return nil, fmt.Errorf("in_flight: expected 1 to %d, found %d", maxInFlight, o.InFlight)
	case o.BulkSize < minBulkSize || o.BulkSize > maxBulkSize:
		return nil, fmt.Errorf("bulk_size: expected 1KiB to 100MiB, found %d bytes", o.BulkSize)
	case o.Retention.Duration > 0 && o.Retention.Duration < 24*time.Hour:
		return nil, errors.New("retention: expected a day or more, such as 400d (m means minutes)")
	case o.Retention.Duration > 0 && o.Index.String() != "":
		return nil, errors.New("retention deletes only indices that have the default names; remove it or index")
	}
	client, err := cluster.New(o.Options)
	if err != nil {
		return nil, err
	}
	router, err := newRouter(client.Names, env.Dataset, o.Index)
	if err != nil {
		return nil, err
	}
	if o.InstallTemplate && router.pattern[0] == '*' {
		return nil, fmt.Errorf("index: %q starts with no fixed text, so its template would apply to every index; give it a prefix", o.Index)
	}
	out := &output{options: *o, env: env, client: client, encoder: newEncoder(router), finished: make(chan *bulk, o.InFlight), filling: &bulk{}}
	out.bulkSize.Store(int64(o.BulkSize))
	return out, nil
}

// output fills one bulk while others are under way. A bulk that could not be
// delivered whole is held, and nothing new is taken until it has been.
type output struct {
	options Options
	env     outputs.Env
	client  *cluster.Client
	encoder encoder
	// bulkSize shrinks when the cluster finds a request too large.
	bulkSize atomic.Int64

	// background outlives the calls that start work in it.
	background context.Context
	stop       context.CancelFunc
	workers    sync.WaitGroup
	// pruned is closed once retention has run for the first time.
	pruned chan struct{}

	filling     *bulk
	spare, held []*bulk
	inFlight    int
	finished    chan *bulk
	// failure is why bulks are held, until it has been returned.
	failure   error
	installed bool
	backfill  backfill
}

func (o *output) Open(ctx context.Context) error {
	o.background, o.stop = context.WithCancel(context.WithoutCancel(ctx))
	if o.options.Retention.Duration > 0 {
		o.pruned = make(chan struct{})
		o.workers.Go(o.keepPruning)
	}
	return nil
}

func (o *output) Write(ctx context.Context, events []*event.Event) error {
	for len(o.finished) > 0 {
		o.collect(<-o.finished)
	}
	if err := o.resendHeld(ctx); err != nil {
		return err
	}
	if len(o.filling.body) >= int(o.bulkSize.Load()) {
		if err := o.sendFilling(ctx); err != nil {
			return err
		}
	}
	for _, e := range events {
		o.encoder.add(o.filling, e)
	}
	return nil
}

func (o *output) Flush(ctx context.Context) error {
	if err := o.resendHeld(ctx); err != nil {
		return err
	}
	if len(o.filling.items) > 0 {
		if err := o.sendFilling(ctx); err != nil {
			return err
		}
	}
	if o.pruned != nil {
		select {
		case <-o.pruned:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return o.wait(ctx, 0)
}

// resendHeld first returns why bulks are held, so that the engine backs off before they are sent again.
func (o *output) resendHeld(ctx context.Context) error {
	if len(o.held) == 0 {
		return nil
	}
	if err := o.wait(ctx, 0); err != nil {
		return err
	}
	// One at a time, since the cluster may be overloaded.
	for len(o.held) > 0 {
		if err := o.install(ctx); err != nil {
			return err
		}
		o.start(o.held[0])
		o.held = slices.Delete(o.held, 0, 1)
		if err := o.wait(ctx, 0); err != nil {
			return err
		}
	}
	return nil
}

func (o *output) sendFilling(ctx context.Context) error {
	if err := o.install(ctx); err != nil {
		return err
	}
	if fresh := o.encoder.router.takeFresh(); o.options.InstallTemplate {
		o.backfill.prepare(ctx, o.client, fresh)
	}
	if err := o.wait(ctx, o.options.InFlight-1); err != nil {
		return err
	}
	room := cap(o.filling.body)
	o.start(o.filling)
	if last := len(o.spare) - 1; last >= 0 {
		o.filling, o.spare = o.spare[last], o.spare[:last]
	} else {
		o.filling = &bulk{body: make([]byte, 0, room)}
	}
	return nil
}

func (o *output) start(b *bulk) {
	o.inFlight++
	o.workers.Go(func() {
		b.err = o.deliver(o.background, b)
		o.finished <- b
	})
}

// wait returns when no more than so many bulks are under way, with any failure that has not been returned yet.
func (o *output) wait(ctx context.Context, inFlight int) error {
	for o.inFlight > inFlight {
		select {
		case b := <-o.finished:
			o.collect(b)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	failure := o.failure
	o.failure = nil
	return failure
}

func (o *output) collect(b *bulk) {
	o.inFlight--
	if b.err != nil {
		// The cluster that comes back may be a new one, without the template.
		o.held, o.failure, o.installed = append(o.held, b), b.err, false
	} else if cap(b.body) <= 2*(int(o.options.BulkSize)+event.BatchBytes) {
		b.body, b.items = b.body[:0], b.items[:0]
		o.spare = append(o.spare, b)
	}
}

func (o *output) template() cluster.Template { return o.client.Template(o.encoder.router.pattern) }

func (o *output) install(ctx context.Context) error {
	if o.installed || !o.options.InstallTemplate {
		return nil
	}
	err := o.client.Install(ctx, o.template())
	if o.installed = err == nil; errors.Is(err, cluster.ErrNewerFormat) {
		return outputs.Fatal(err)
	}
	return err
}

// Probe implements plugin.Prober.
func (o *output) Probe(ctx context.Context) error {
	err := o.client.Ping(ctx)
	if err == nil && o.options.InstallTemplate {
		_, err = o.client.HasTemplate(ctx, o.template())
	}
	return err
}

func (o *output) Close() error {
	if o.stop != nil {
		o.stop()
	}
	o.workers.Wait()
	return o.client.Close()
}
