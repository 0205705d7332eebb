// Package cli holds what the commands share: exit statuses and logging.
package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"earshot/internal/config"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usage marks an error as the caller's, for exit status 2. A config.Problem needs no mark.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// IsUsage reports whether err is about how Earshot was called or configured.
func IsUsage(err error) bool {
	var problem *config.Problem
	return errors.As(err, &usageError{}) || errors.As(err, &problem)
}

// Execute runs a command line, prints its error and returns the exit status.
func Execute(ctx context.Context, root *cobra.Command) int {
	// Whatever fails before a command's own code runs is bad usage.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	root.SilenceErrors, root.SilenceUsage = true, true
	stopProfile := profile(root.ErrOrStderr())
	cmd, err := root.ExecuteContextC(ctx)
	stopProfile()
	if err == nil {
		return 0
	}
	fmt.Fprintln(root.ErrOrStderr(), "earshot:", err)
	if !started {
		fmt.Fprintf(root.ErrOrStderr(), "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	if !started || IsUsage(err) {
		return exitUsage
	}
	return exitFailed
}
