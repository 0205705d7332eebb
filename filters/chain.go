package filters

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"earshot/event"
	"earshot/internal/condition"
	"earshot/internal/plugin"
)

// Chain is a list of built filters. Workers run it.
type Chain struct {
	stages   []stage
	counters *plugin.Counters
}

type stage struct {
	filter Filter
	common Common
	// otherwise is where an event goes on when the condition does not hold, if not at the next stage.
	otherwise int
	turns     *turns
}

// NewChain builds every filter, and reports the problems of all.
func NewChain(specs []Spec, env plugin.Env) (*Chain, error) {
	chain := &Chain{counters: env.Counters}
	if err := chain.add(specs, env); err != nil {
		return nil, errors.Join(err, chain.Close())
	}
	return chain, nil
}

func (c *Chain) add(specs []Spec, env plugin.Env) error {
	var problems []error
	for _, spec := range specs {
		if spec.Broken {
			continue
		}
		filter, err := spec.Options.Build(env)
		if err != nil {
			problems = append(problems, spec.Node.Place(err))
			continue
		}
		if _, ok := filter.(Alternative); ok && spec.Common.If == nil {
			problems = append(problems, spec.Node.Errorf("else and else_if need an if"))
		}
		if group, ok := filter.(Group); ok {
			problems = append(problems, c.addGroup(group, spec.Common, env))
			continue
		}
		problems = append(problems, spec.Node.Place(c.checkOrder(spec.Name, filter)))
		if env.Offline && needsNetwork(filter) {
			env.Log.Warn("left out a filter that needs the network", "filter", spec.Name)
			continue
		}
		next := stage{filter: filter, common: spec.Common}
		if _, ok := filter.(Ordered); ok {
			next.turns = newTurns()
		}
		c.stages = append(c.stages, next)
	}
	return errors.Join(problems...)
}

func (c *Chain) checkOrder(name string, filter Filter) error {
	reader, reads := filter.(AddressReader)
	for _, earlier := range c.stages {
		if concealer, ok := earlier.filter.(Concealer); ok && reads && reader.ReadsAddress(concealer.Conceals()) {
			return fmt.Errorf("%s needs the whole of %s; move anonymize after it", name, concealer.Conceals())
		}
	}
	return nil
}

// addGroup tests the group's condition once, before its filters can change what it reads.
func (c *Chain) addGroup(group Group, common Common, env plugin.Env) error {
	entry := len(c.stages)
	if common.If != nil {
		c.stages = append(c.stages, stage{filter: unfailed{}, common: Common{If: common.If}})
	}
	err := c.add(group.Specs(), env)
	if common.decorates() {
		closing := common
		closing.If, closing.OnFailure, closing.TagOnFailure = nil, "", nil
		c.stages = append(c.stages, stage{filter: unfailed{}, common: closing})
	}
	if common.If == nil {
		return err
	}
	c.stages[entry].otherwise = len(c.stages)
	if alternative, ok := group.(Alternative); ok {
		// Events that took the first branch meet a condition that never holds, and so jump the second.
		jump := len(c.stages)
		c.stages = append(c.stages, stage{filter: unfailed{}, common: Common{If: condition.Never()}})
		err = errors.Join(err, c.add(alternative.ElseSpecs(), env))
		c.stages[entry].otherwise, c.stages[jump].otherwise = jump+1, len(c.stages)
	}
	return err
}

func needsNetwork(filter Filter) bool {
	_, asks := filter.(Preparer)
	local, ok := filter.(Local)
	return asks && (!ok || !local.Local())
}

// Probe tries the tables and services that the filters ask.
func (c *Chain) Probe(ctx context.Context) error {
	var problems []error
	for _, s := range c.stages {
		if prober, ok := s.filter.(plugin.Prober); ok {
			problems = append(problems, prober.Probe(ctx))
		}
	}
	return errors.Join(problems...)
}

// unfailed succeeds for events that nothing has failed.
type unfailed struct{}

func (unfailed) Apply(e *event.Event) bool { return e.Failure() == "" }

// Close releases what the filters hold.
func (c *Chain) Close() error {
	var problems []error
	for _, s := range c.stages {
		if closer, ok := s.filter.(io.Closer); ok {
			problems = append(problems, closer.Close())
		}
	}
	return errors.Join(problems...)
}

// turns lets workers through a stage in the order of their batches.
type turns struct {
	changed *sync.Cond
	next    uint64
}

func newTurns() *turns { return &turns{changed: sync.NewCond(&sync.Mutex{})} }

func (t *turns) take(sequence uint64, work func()) {
	t.changed.L.Lock()
	defer t.changed.L.Unlock()
	for t.next != sequence {
		t.changed.Wait()
	}
	work()
	t.next++
	t.changed.Broadcast()
}
