// Command withcluster runs a command, such as `go test ./...`, with one OpenSearch for all its tests.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"earshot/internal/testenv"
	"earshot/internal/testenv/opensearch"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: withcluster COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "withcluster:", err)
		os.Exit(1)
	}
}

func run(program string, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if os.Getenv(opensearch.URLVariable) != "" {
		return cmd.Run()
	}
	node, err := opensearch.New(ctx)
	if errors.Is(err, opensearch.ErrUnavailable) && !testenv.InCI() {
		// Said last, where it is seen: `go test` does not show skips.
		defer fmt.Fprintf(os.Stderr, "\nSKIPPED every test of the elasticsearch output and of reports on a real cluster.\nThere is %v.\n", err)
		return cmd.Run()
	}
	if err != nil {
		return err
	}
	defer node.Close()
	fmt.Fprintln(os.Stderr, "Starting OpenSearch at", node.URL)
	if err := node.Start(ctx); err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), opensearch.URLVariable+"="+node.URL)
	return cmd.Run()
}
