package chromium

import (
	"cmp"
	"context"
	"net/http"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery/internal/connection"
)

// requestEvent holds what is needed of the Network domain's events, which are large and frequent.
type requestEvent struct {
	RequestID, LoaderID string
	FrameID             proto.PageFrameID
	// The Fetch domain calls the Type its ResourceType.
	Type, ResourceType proto.NetworkResourceType
	Request            struct {
		URL, Method string
		Headers     map[string]string
	}
	Response struct {
		Status   int
		MIMEType string
		Headers  map[string]string
	}
	ErrorText string
	Canceled  bool
}

var requestKinds = map[proto.NetworkResourceType]connection.RequestKind{
	proto.NetworkResourceTypeDocument:   connection.Document,
	proto.NetworkResourceTypeScript:     connection.Script,
	proto.NetworkResourceTypeFetch:      connection.Fetch,
	proto.NetworkResourceTypeXHR:        connection.XHR,
	proto.NetworkResourceTypeStylesheet: connection.Asset,
	proto.NetworkResourceTypeImage:      connection.Asset,
	proto.NetworkResourceTypeFont:       connection.Asset,
}

func (p *page) handleNetwork(event *cdp.Event, worker connection.Realm) {
	switch event.Method {
	case "Network.requestWillBeSent":
		decode(event, func(e *requestEvent) {
			p.listen(connection.Request{
				ID: e.RequestID, URL: e.Request.URL, Method: e.Request.Method, Kind: requestKinds[e.Type],
				Loader: e.LoaderID, Frame: string(e.FrameID), Worker: worker,
			})
		})
	case "Network.webSocketCreated":
		decode(event, func(e *requestEvent) { p.listen(connection.Request{ID: e.RequestID, Kind: connection.Startup}) })
	case "Network.responseReceived":
		decode(event, func(e *requestEvent) {
			p.listen(connection.Response{
				ID: e.RequestID, Kind: requestKinds[e.Type], ForTop: e.FrameID == p.target.FrameID,
				Status: e.Response.Status, MIMEType: e.Response.MIMEType, Headers: headerOf(e.Response.Headers),
			})
		})
	case "Network.loadingFinished", "Network.loadingFailed", "Network.webSocketHandshakeResponseReceived", "Network.webSocketClosed":
		decode(event, func(e *requestEvent) {
			p.listen(connection.RequestEnded{ID: e.RequestID, Error: e.ErrorText, Canceled: e.Canceled})
		})
	}
}

func headerOf(fields map[string]string) http.Header {
	header := http.Header{}
	for name, value := range fields {
		header.Set(name, value)
	}
	return header
}

func entriesOf(header http.Header) []*proto.FetchHeaderEntry {
	var entries []*proto.FetchHeaderEntry
	for name := range header {
		entries = append(entries, &proto.FetchHeaderEntry{Name: name, Value: header.Get(name)})
	}
	return entries
}

func (p *page) Intercept(ctx context.Context, pattern connection.Pattern) error {
	glob := cmp.Or(pattern.Origin, "*") + cmp.Or(pattern.Path, "/*")
	return proto.FetchEnable{Patterns: []*proto.FetchRequestPattern{{URLPattern: glob}}}.Call(p.target.Context(ctx))
}

func (p *page) onRequestPaused(e *requestEvent) {
	id := proto.FetchRequestID(e.RequestID)
	resume := func(command interface{ Call(proto.Client) error }) {
		if command.Call(p.target) != nil {
			// Such as for a header that the browser forbids. Left paused, the request would cost a timeout.
			_ = proto.FetchFailRequest{RequestID: id, ErrorReason: proto.NetworkErrorReasonBlockedByClient}.Call(p.target)
		}
	}
	p.listen(connection.Paused{
		URL: e.Request.URL, Headers: headerOf(e.Request.Headers),
		ForPage: e.ResourceType == proto.NetworkResourceTypeDocument && e.FrameID == p.target.FrameID,
		Continue: func(headers http.Header) {
			resume(proto.FetchContinueRequest{RequestID: id, Headers: entriesOf(headers)})
		},
		Answer: func(headers http.Header, body string) {
			resume(proto.FetchFulfillRequest{RequestID: id, ResponseCode: http.StatusOK, ResponseHeaders: entriesOf(headers), Body: []byte(body)})
		},
	})
}
