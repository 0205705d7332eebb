package delivery

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"earshot/internal/durable"
)

const stateVersion = 1

// state is what a schedule keeps in the data directory.
type state struct {
	Version int `json:"version"`
	// Due is the scheduled time of the latest run, or when the schedule was first seen.
	Due time.Time `json:"due"`
	// Done is set once that run has reached every target. Until then, Sent names those that it has.
	Done bool     `json:"done"`
	Sent []string `json:"sent,omitempty"`
}

// readState starts a schedule that has no state at now, so that it does not make up for the past.
func readState(path string, now time.Time) (state, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		s := state{Version: stateVersion, Due: now, Done: true}
		return s, s.write(path)
	} else if err != nil {
		return state{}, err
	}
	var s state
	err = json.Unmarshal(text, &s)
	switch {
	case s.Version > stateVersion:
		return s, fmt.Errorf("%s has format version %d, from a newer Earshot; this one reads up to %d", path, s.Version, stateVersion)
	case err != nil || s.Due.IsZero():
		return s, fmt.Errorf("%s is damaged; delete it, and the schedule starts afresh", path)
	default:
		return s, nil
	}
}

func (s state) write(path string) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return durable.WriteFile(path, append(text, '\n'))
}
