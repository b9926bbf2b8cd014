// Package changes tells `watcher battery --watch` when something that it tests has changed.
package changes

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// Polling needs no watch descriptor for each folder, and also works on mounts that send no events.
	pollEvery = 250 * time.Millisecond
	// runsToBeOwn is how many runs in a row must change something before that is taken for their doing.
	runsToBeOwn = 3
)

// Stamp differs when the thing that it stands for does.
type Stamp struct {
	version string
	// runMayChange is for the likes of a server's folder, where a run may write to a database or a log.
	runMayChange bool
}

// Place gives a stamp for each thing in it, by name.
type Place func(ctx context.Context) map[string]Stamp

// Tracker compares places with how they were when the last run began.
type Tracker struct {
	places []Place
	tested map[string]Stamp
	// streaks counts, by name, the runs in a row during which a thing changed.
	streaks map[string]int
}

// NewTracker looks at nothing yet.
func NewTracker(places []Place) *Tracker { return &Tracker{places: places} }

// Around makes a run. What changes meanwhile ends the next Await, unless it does so in every run,
// which would never end. It returns what it has just found to be like that.
func (t *Tracker) Around(ctx context.Context, run func()) (own []string) {
	t.tested = t.look(ctx)
	run()
	after, streaks := t.look(ctx), map[string]int{}
	for _, name := range differing(t.tested, after) {
		streaks[name] = t.streaks[name] + 1
		if streaks[name] < runsToBeOwn || !after[name].runMayChange {
			continue
		}
		t.tested[name] = after[name]
		if streaks[name] == runsToBeOwn {
			own = append(own, name)
		}
	}
	t.streaks = streaks
	return own
}

// Await names what has changed, once it has stopped changing: a build empties its folder first.
func (t *Tracker) Await(ctx context.Context) ([]string, error) {
	for last := t.tested; ; {
		now := t.look(ctx)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if changed := differing(t.tested, now); len(changed) > 0 && maps.Equal(last, now) {
			return changed, nil
		}
		last = now
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (t *Tracker) look(ctx context.Context) map[string]Stamp {
	all := map[string]Stamp{}
	// Where places overlap, the earlier one says whether a run may change a file.
	for _, place := range slices.Backward(t.places) {
		maps.Copy(all, place(ctx))
	}
	return all
}

func differing(before, after map[string]Stamp) []string {
	either := maps.Clone(before)
	maps.Copy(either, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(name string) bool { return before[name] == after[name] })
}
