package browser

import "webmcp-watcher/battery/internal/connection"

// Prepare has a browser that can do so make this many blank tabs in the background, for the next calls of Open.
func (b *Browser) Prepare(tabs int) {
	if preparer, can := b.conn.(connection.Preparer); can {
		preparer.Prepare(tabs)
	}
}
