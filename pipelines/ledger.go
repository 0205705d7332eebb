package pipelines

import (
	"slices"
	"sync"
)

// ledger acknowledges batches in order, once every output has made them durable.
type ledger struct {
	mu sync.Mutex
	// durable counts, for each output, the batches that it has made durable.
	durable      []uint64
	acknowledged uint64
	waiting      []func()
}

func newLedger(outputs int) *ledger { return &ledger{durable: make([]uint64, outputs)} }

// add enters the next batch, and returns its number.
func (l *ledger) add(delivered func()) uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, delivered)
	return l.acknowledged + uint64(len(l.waiting)) - 1
}

func (l *ledger) advance(output int, count uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.durable[output] = max(l.durable[output], count)
	due := int(slices.Min(l.durable) - l.acknowledged)
	for _, delivered := range l.waiting[:due] {
		if delivered != nil {
			delivered()
		}
	}
	l.waiting, l.acknowledged = slices.Delete(l.waiting, 0, due), l.acknowledged+uint64(due)
}
