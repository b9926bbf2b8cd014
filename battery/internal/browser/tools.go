package browser

import (
	"context"
	"slices"
	"time"

	"webmcp-watcher/battery"
)

// Listing is what a page offers at one moment.
type Listing struct {
	// Engine says that the document has the API at all.
	Engine bool
	Tools  []battery.Tool
	// Forms are the names that forms ask to be listed by.
	Forms []string
	// Framed names the tools that a frame registered.
	Framed []string
	// Refusal is the error, if the engine would not list at all.
	Refusal string
	// SiteKeyed says that the document has no agent cluster to its origin alone, which the API asks for.
	SiteKeyed bool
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
