package browser

import (
	"context"
	"maps"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// traffic follows every request of the page and its workers whose end may wake a script.
type traffic struct {
	open map[proto.NetworkRequestID]openRequest
	// events grows when one begins or ends.
	events int
}

type openRequest struct {
	began   time.Time
	loader  proto.NetworkLoaderID
	session proto.TargetSessionID
}

// trafficEvent holds what is needed of the Network domain's events.
type trafficEvent struct {
	RequestID proto.NetworkRequestID
	LoaderID  proto.NetworkLoaderID
	FrameID   proto.PageFrameID
	Type      proto.NetworkResourceType

	session proto.TargetSessionID
}

func (t *Tab) followTraffic(event *cdp.Event) {
	switch event.Method {
	case "Network.requestWillBeSent":
		decode(event, func(e *trafficEvent) {
			if e.session = proto.TargetSessionID(event.SessionID); t.wakesScript(e) {
				t.traffic.begin(e)
			}
		})
	case "Network.webSocketCreated":
		decode(event, t.traffic.begin)
	case "Network.responseReceived":
		decode(event, func(e *trafficEvent) {
			// A body that is never read has no end. The page scripts see one that is.
			if e.Type == proto.NetworkResourceTypeFetch {
				t.traffic.end(e)
			}
		})
	case "Network.loadingFinished", "Network.loadingFailed", "Network.webSocketHandshakeResponseReceived", "Network.webSocketClosed":
		decode(event, t.traffic.end)
	case "Target.targetDestroyed":
		// A worker's script is requested under the worker's id, and has no end if the worker is stopped first.
		decode(event, func(e *proto.TargetTargetDestroyed) {
			t.traffic.end(&trafficEvent{RequestID: proto.NetworkRequestID(e.TargetID)})
		})
	default:
		return
	}
	t.wake()
}

func (t *Tab) wakesScript(e *trafficEvent) bool {
	switch e.Type {
	case proto.NetworkResourceTypeDocument:
		return true
	case proto.NetworkResourceTypeScript, proto.NetworkResourceTypeFetch, proto.NetworkResourceTypeXHR,
		proto.NetworkResourceTypeStylesheet, proto.NetworkResourceTypeImage, proto.NetworkResourceTypeFont:
		return !t.realms.foreignFrames[e.FrameID]
	}
	return false
}

func (tr *traffic) begin(e *trafficEvent) {
	if tr.open == nil {
		tr.open = map[proto.NetworkRequestID]openRequest{}
	}
	tr.open[e.RequestID] = openRequest{time.Now(), e.LoaderID, e.session}
	tr.events++
}

func (tr *traffic) end(e *trafficEvent) {
	if _, open := tr.open[e.RequestID]; open {
		delete(tr.open, e.RequestID)
		tr.events++
	}
}

// forget drops requests for which no end will be reported, as for those of a document or worker that is gone.
func (tr *traffic) forget(gone func(openRequest) bool) {
	maps.DeleteFunc(tr.open, func(_ proto.NetworkRequestID, r openRequest) bool { return gone(r) })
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
