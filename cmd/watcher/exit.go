package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/visible"
	"webmcp-watcher/internal/yamlfile"
	"webmcp-watcher/watcher"
)

const (
	exitOK           = 0
	exitFailed       = 1
	exitRefused      = 2
	exitInconclusive = 3
	exitUsage        = 64
	exitBug          = 70
)

// exitError chooses the exit code. With no err, the command has already said all there is to say.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.err.Error()
}

func (e *exitError) Unwrap() error { return e.err }

func usagef(format string, args ...any) error {
	return &exitError{code: exitUsage, err: fmt.Errorf(format, args...)}
}

// exitFor ends a command that has reported its outcome.
func exitFor(outcome battery.Outcome) error {
	switch outcome {
	case battery.Passed:
		return nil
	case battery.Failed:
		return &exitError{code: exitFailed}
	case battery.Refused:
		return &exitError{code: exitRefused}
	}
	return &exitError{code: exitInconclusive}
}

// exitCode takes an error of no known kind for inconclusive: it says nothing about a site.
func exitCode(err error) int {
	if chosen, ok := errors.AsType[*exitError](err); ok {
		return chosen.code
	}
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, watcher.ErrBug):
		return exitBug
	case errors.As(err, new(*yamlfile.Error)), errors.As(err, new(*battery.DropError)), errors.Is(err, battery.ErrNoReason):
		return exitUsage
	case errors.As(err, new(*runner.UnsoundError)):
		return exitFailed
	case errors.As(err, new(*battery.SealError)):
		return exitRefused
	}
	return exitInconclusive
}

// execute runs the command line, prints its error, and returns the exit code.
func (a *app) execute(ctx context.Context, root *cobra.Command, args []string) int {
	err := dispatch(ctx, root, args)
	if chosen, ok := errors.AsType[*exitError](err); err != nil && (!ok || chosen.err != nil) {
		a.complain(err)
	}
	return exitCode(err)
}

func dispatch(ctx context.Context, root *cobra.Command, args []string) (err error) {
	defer watcher.RecoverBug(&err)
	// Cobra's own errors have no type, so they are told by coming before the command starts.
	started := false
	for _, command := range root.Commands() {
		if run := command.RunE; run != nil {
			command.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return run(cmd, args)
			}
		}
	}
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !started && !errors.As(err, new(*exitError)) {
		return usagef("%s\nTry: %s --help", strings.TrimSpace(err.Error()), command.CommandPath())
	}
	return err
}

func (a *app) complain(err error) {
	fmt.Fprintln(a.stderr, "watcher:", visible.Lines(secret.Redact(err.Error())))
}
