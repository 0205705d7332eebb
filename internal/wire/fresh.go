package wire

import (
	"sync"

	"earshot/event"
)

// runs are the id sequences that no Intake is using. A store keeps a record for
// each source, so a request continues an earlier one's run instead of starting its own.
var runs struct {
	sync.Mutex
	idle []event.ID
}

// NewID returns an id for an event that has none.
func (in *Intake) NewID() event.ID {
	if in.lastID == (event.ID{}) {
		in.lastID = borrowRun()
	}
	in.lastID.Position++
	return in.lastID
}

func borrowRun() (last event.ID) {
	runs.Lock()
	defer runs.Unlock()
	if len(runs.idle) == 0 {
		return event.ID{Source: event.NewSource()}
	}
	last, runs.idle = runs.idle[len(runs.idle)-1], runs.idle[:len(runs.idle)-1]
	return last
}

// returnRun is called once the run's events are sent, so that its positions reach the outputs in order.
func (in *Intake) returnRun() {
	if in.lastID == (event.ID{}) {
		return
	}
	runs.Lock()
	defer runs.Unlock()
	runs.idle, in.lastID = append(runs.idle, in.lastID), event.ID{}
}
