// Package plugin holds what the engine gives every input, filter and output.
package plugin

import (
	"context"
	"log/slog"

	"earshot/internal/lookup"
)

// Env is a plugin's surroundings.
type Env struct {
	Pipeline string
	Dataset  string
	// DataDir is the agent's data directory, which the engine has locked before
	// anything runs. It is empty when nothing may be kept, as in an import.
	DataDir string
	// StateDir is the pipeline's own folder under DataDir, or empty. It may not exist yet.
	StateDir string
	// DefaultSource is the source name for inputs that are given none: the host's
	// name when the pipeline ships its events elsewhere, else empty.
	DefaultSource string
	// Once asks inputs to read what there is now, and end.
	Once bool
	// Offline leaves out the filters that would use the network.
	Offline bool
	// Log is rate-limited by message, so keep messages constant and put details in attributes.
	Log *slog.Logger
	// Tables are the config's look-up tables.
	Tables lookup.Tables
	// Counters are the pipeline's.
	Counters *Counters
}

// TestEnv returns an Env that keeps nothing and logs nothing.
func TestEnv() Env {
	return Env{Pipeline: "test", Dataset: "requests", Log: slog.New(slog.DiscardHandler), Counters: &Counters{}}
}

// Prober is a plugin that can try its paths, peers and credentials without changing anything.
type Prober interface {
	Probe(ctx context.Context) error
}
