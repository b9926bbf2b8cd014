package browser

import "context"

// Reload is the browser's reload button. Loading the same address would do nothing where that has a fragment.
func (t *Tab) Reload(ctx context.Context) error {
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	shown := t.Place().Document
	// It is put off, so that the page answers before it leaves.
	err := t.evaluate(ctx, "void setTimeout(() => location.reload())", nil)
	if err == nil {
		err = t.await(ctx, func() bool { return t.loading.documents > shown })
	}
	if err == nil {
		err = t.awaitLoad(ctx)
	}
	return t.explain(ctx, err)
}
