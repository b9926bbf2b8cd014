package browser

import (
	"context"
	"strings"
)

// Reload is the browser's reload button. Loading the same address would do nothing where that has a fragment.
func (t *Tab) Reload(ctx context.Context) error {
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	shown := t.Place().Document
	t.locked(func() { t.navigation.ordered = true })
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

// DropSessionStorage makes the next reload meet what a new tab would. It reports whether that differs from a plain one.
func (t *Tab) DropSessionStorage(ctx context.Context) bool {
	// The page may write it again as it leaves.
	had, _ := t.Evaluate(ctx, `sessionStorage.length > 0 && (["pagehide", "visibilitychange"].forEach((last) => addEventListener(last, () => sessionStorage.clear())), true)`)
	return had == true
}

// HoldsMoreThanState reports whether the page keeps something that outlasts a reload, and that SaveState leaves out.
func (t *Tab) HoldsMoreThanState(ctx context.Context) bool {
	holds, _ := t.Evaluate(ctx, "sessionStorage.length > 0 || indexedDB.databases().then((all) => all.length > 0)")
	return holds == true
}

// WordsShown counts the words that a person can read on the page. A page that does not answer has none.
func (t *Tab) WordsShown(ctx context.Context) int {
	var text string
	_ = t.ask(ctx, &text, "shownText")
	return len(strings.Fields(text))
}
