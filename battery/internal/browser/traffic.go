package browser

import (
	"context"
	"maps"
	"time"

	"webmcp-watcher/battery/internal/connection"
)

// traffic follows every request of the page and its workers whose end may wake a script.
type traffic struct {
	open map[string]openRequest
	// events grows when one begins or ends.
	events int
}

type openRequest struct {
	began  time.Time
	loader string
	worker connection.Realm
}

func (t *Tab) followTraffic(event connection.Event) {
	switch e := event.(type) {
	case connection.Request:
		if t.wakesScript(e) {
			t.traffic.begin(e)
		}
	case connection.Response:
		// A body that is never read has no end. The page scripts see one that is.
		if e.Kind == connection.Fetch {
			t.traffic.end(e.ID)
		}
	case connection.RequestEnded:
		t.traffic.end(e.ID)
	case connection.Committed:
		t.traffic.forget(func(r openRequest) bool { return r.loader != e.Loader })
	case connection.WorkerGone:
		t.traffic.forget(func(r openRequest) bool { return r.worker == e.Realm })
	}
}

func (t *Tab) wakesScript(e connection.Request) bool {
	switch e.Kind {
	case connection.Document, connection.Startup:
		return true
	case connection.Other:
		return false
	}
	return !t.realms.foreignFrames[e.Frame]
}

func (tr *traffic) begin(e connection.Request) {
	if tr.open == nil {
		tr.open = map[string]openRequest{}
	}
	tr.open[e.ID] = openRequest{time.Now(), e.Loader, e.Worker}
	tr.events++
}

func (tr *traffic) end(id string) {
	if _, open := tr.open[id]; open {
		delete(tr.open, id)
		tr.events++
	}
}

// forget drops requests for which no end will be reported, as for those of a document or worker that is gone.
func (tr *traffic) forget(gone func(openRequest) bool) {
	maps.DeleteFunc(tr.open, func(_ string, r openRequest) bool { return gone(r) })
}

// awaitTraffic waits for the open requests, and reports whether there were any. One that has
// outlasted a whole wait, as a long poll does, is not waited for again.
func (t *Tab) awaitTraffic(ctx context.Context, longest time.Duration) bool {
	var patience time.Duration
	t.locked(func() {
		t.traffic.forget(func(r openRequest) bool {
			left := t.lingerLimit() - time.Since(r.began)
			patience = max(patience, left)
			return left <= 0
		})
	})
	if patience > 0 {
		t.awaitFor(ctx, min(patience, longest), func() bool { return len(t.traffic.open) == 0 })
	}
	return patience > 0
}
