package browser

import "context"

// Counter is a number by which a page may show a call's effect.
type Counter struct {
	// Name is the page's own word for what is counted, and JS the expression that reads it.
	Name, JS string
	// ZeroIfAbsent says that the expression gave 0 while the counter could not be found.
	ZeroIfAbsent bool
}

// Counters returns those that the page has now, with what a visitor sees first.
func (t *Tab) Counters(ctx context.Context) (counters []Counter, err error) {
	err = t.ask(ctx, &counters, "counters")
	return counters, err
}
