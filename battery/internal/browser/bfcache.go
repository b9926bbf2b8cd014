package browser

import (
	"context"
	"time"
)

// Return says how a page came back after it was left.
type Return int

const (
	// Restored is from the back/forward cache.
	Restored Return = iota
	// NeverKept says that something about the page rules the cache out, for visitors too.
	NeverKept
	// NotKept says that the browser has no cache, or did not use it this time.
	NotKept
)

// elsewhere is a page of no origin, which needs no server.
const elsewhere = "data:text/html,"

// LeaveAndReturn goes to another page and presses the back button.
func (t *Tab) LeaveAndReturn(ctx context.Context) (Return, error) {
	ctx, cancel := t.within(ctx, 2*t.options.Timeout)
	defer cancel()
	var documents int
	t.locked(func() { documents, t.loading.neverKept = t.loading.documents, false })
	err := t.page.Navigate(ctx, elsewhere)
	if err == nil {
		err = t.await(ctx, func() bool { return t.loading.documents > documents && !t.loading.busy })
	}
	if err == nil {
		err = t.back(ctx)
	}
	if err == nil {
		err = t.awaitLoad(ctx)
	}
	if err != nil {
		return 0, t.explain(ctx, err)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastAction = time.Now()
	switch {
	case t.loading.restored:
		return Restored, nil
	case t.loading.neverKept:
		return NeverKept, nil
	}
	return NotKept, nil
}

// ImitateCache sends the page the events of a stay in the back/forward cache.
func (t *Tab) ImitateCache(ctx context.Context) error {
	err := t.ask(ctx, nil, "imitateCache")
	t.locked(func() { t.lastAction = time.Now() })
	return err
}
