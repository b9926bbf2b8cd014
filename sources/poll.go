package sources

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"webmcp-watcher/sources/internal/web"
)

const (
	readTimeout = time.Minute
	maxReaders  = 16
)

// Result is one source's part of a poll.
type Result struct {
	ID ID
	// Reading is the one to store. With an error it is the last one, untouched.
	Reading Reading
	Change  *Change
	Err     error
	// RetryAt is set after a rate limit. Leave the source out of polls until then.
	RetryAt time.Time
}

// onGitHub marks the sources that share GitHub's rate limit.
type onGitHub interface{ usesGitHub() }

// Poll reads the sources side by side, and returns one result for each, in their order.
// GitHub's are read one at a time, as it asks, and not at all once it has announced a limit.
func Poll(ctx context.Context, sources []Source, last map[ID]Reading) []Result {
	results := make([]Result, len(sources))
	var serial, parallel []int
	for i, source := range sources {
		if _, ok := source.(onGitHub); ok {
			serial = append(serial, i)
		} else {
			parallel = append(parallel, i)
		}
	}

	var readers errgroup.Group
	readers.SetLimit(maxReaders)
	readers.Go(func() error {
		var limit *limitError
		for _, i := range serial {
			id := sources[i].ID()
			if limit != nil {
				results[i] = unreadable(id, last[id], limit)
				continue
			}
			results[i] = readWithDeadline(ctx, sources[i], last[id])
			limit, _ = errors.AsType[*limitError](results[i].Err)
		}
		return nil
	})
	for _, i := range parallel {
		readers.Go(func() error {
			results[i] = readWithDeadline(ctx, sources[i], last[sources[i].ID()])
			return nil
		})
	}
	_ = readers.Wait() // Failures are in the results.
	return results
}

// readWithDeadline returns on time even if the source ignores its context or panics.
func readWithDeadline(ctx context.Context, source Source, last Reading) Result {
	id := source.ID()
	ctx, cancel := context.WithTimeoutCause(ctx, readTimeout, fmt.Errorf("no answer within %s", readTimeout))
	defer cancel()
	done := make(chan Result, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- unreadable(id, last, fmt.Errorf("a bug in watcher: %v", p))
			}
		}()
		reading, change, err := source.Read(ctx, last)
		if err != nil {
			done <- unreadable(id, last, err)
			return
		}
		done <- Result{ID: id, Reading: reading, Change: change}
	}()
	select {
	case result := <-done:
		return result
	case <-ctx.Done():
		return unreadable(id, last, context.Cause(ctx))
	}
}

func unreadable(id ID, last Reading, err error) Result {
	result := Result{ID: id, Reading: last, Err: err}
	if limit, ok := errors.AsType[*limitError](err); ok {
		result.RetryAt = limit.until
	} else if status, ok := errors.AsType[*web.StatusError](err); ok {
		result.RetryAt = status.RetryAt
	}
	return result
}
