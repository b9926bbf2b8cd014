package browser

import (
	"context"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery"
)

// Listing is what a page offers at one moment.
type Listing struct {
	// Engine says that the document has the API at all.
	Engine bool
	Tools  []battery.Tool
	// Forms are the names that forms ask to be listed by.
	Forms []string
	// Refusal is the error, if the engine would not list at all.
	Refusal string
}

// Names returns the tools' names, sorted.
func (l Listing) Names() []string {
	names := make([]string, len(l.Tools))
	for i, tool := range l.Tools {
		names[i] = tool.Name
	}
	slices.Sort(names)
	return names
}

// List returns what the page offers now.
func (t *Tab) List(ctx context.Context) (Listing, error) {
	var listing Listing
	err := t.ask(ctx, &listing, "list", t.frameOrigins())
	return listing, err
}

func (t *Tab) frameOrigins() []string {
	origins := []string{}
	t.locked(func() { origins = append(origins, t.loading.frameOrigins...) })
	return origins
}

// AwaitTools lists the tools after each change, until they are as wanted. It gives up, and returns the
// last listing, once the page has gone quiet or the timeout has passed, but not before patience has.
func (t *Tab) AwaitTools(ctx context.Context, patience time.Duration, wanted func(Listing) bool) (Listing, error) {
	waiting, giveUp := t.within(ctx, max(t.options.Timeout, patience))
	defer giveUp()
	earliest := time.Now().Add(patience)
	watching := false
	for {
		var changes int
		t.locked(func() { changes = t.api.changes })
		last := waiting.Err() != nil
		listing, err := t.List(ctx)
		if err != nil || last || wanted(listing) {
			return listing, err
		}
		if !watching {
			watching = true
			go func() {
				defer giveUp()
				t.awaitFor(waiting, time.Until(earliest), never)
				t.awaitQuiet(waiting)
			}()
		}
		// Not every engine announces a change, so a slow tick backs the event up.
		t.awaitFor(waiting, 250*time.Millisecond, func() bool { return t.api.changes != changes })
	}
}

func never() bool { return false }

// timerReport is the answer of the awaitTimers command.
type timerReport struct {
	Waited bool
	IdleMs float64
}

// awaitQuiet returns once the page has had no request and no timer for the settling time, or ctx has ended.
// A timer counts if it could fire before then.
func (t *Tab) awaitQuiet(ctx context.Context) {
	for t.await(ctx, func() bool { return len(t.network.pending) == 0 }) == nil {
		var timers timerReport
		if t.invoke(ctx, &timers, "awaitTimers", remaining(ctx).Milliseconds(), false) != nil {
			return
		}
		idle := time.Duration(timers.IdleMs * float64(time.Millisecond))
		t.locked(func() {
			idle = min(idle, time.Since(t.network.lastEnded), time.Since(t.lastAction))
			if len(t.network.pending) > 0 {
				idle = 0
			}
		})
		if idle >= t.options.Settle {
			return
		}
		t.awaitFor(ctx, t.options.Settle-idle, never)
	}
}

// The longest timers that are waited for: after a call, and before the last look at a page.
const (
	effectDelay = 500 * time.Millisecond
	lingerDelay = 3 * time.Second
)

// Linger lets the page do what it has already set out to do, so that a late tool or error is seen.
func (t *Tab) Linger(ctx context.Context) error {
	return t.drain(ctx, lingerDelay, 0)
}

// drain waits for the requests after a serial number, and for the timers up to a delay: all of them,
// or with a serial number only those since the last call began. It follows a few links of a chain and no
// more, since a page that polls has no last one.
func (t *Tab) drain(ctx context.Context, longest time.Duration, afterRequest int) error {
	end := time.Now().Add(longest)
	for round := 0; round < 3 && (round == 0 || time.Now().Before(end)); round++ {
		var timers timerReport
		if err := t.askPatiently(ctx, longest, &timers, "awaitTimers", time.Until(end).Round(100*time.Millisecond).Milliseconds(), afterRequest > 0); err != nil {
			return err
		}
		open := func(r request) bool {
			return r.serial > afterRequest && (r.kind == proto.NetworkResourceTypeScript || t.own(r.url))
		}
		requested := false
		t.locked(func() { requested = t.network.any(open) })
		if !requested && !timers.Waited {
			break
		}
		if !t.awaitFor(ctx, t.options.Settle, func() bool { return !t.network.any(open) }) {
			break
		}
	}
	return t.Err()
}

// CatchUp waits for the requests under way to any host, and until the page has drawn what it was about to.
func (t *Tab) CatchUp(ctx context.Context) error {
	t.awaitFor(ctx, t.options.Settle, func() bool { return len(t.network.pending) == 0 })
	return t.ask(ctx, nil, "nextFrame")
}
