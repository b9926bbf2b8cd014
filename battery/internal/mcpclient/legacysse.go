package mcpclient

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"

	"webmcp-watcher/internal/httprule"
)

// errNoLegacySSE says that a URL is not the event stream of the older transport.
var errNoLegacySSE = errors.New("the MCP server does not speak HTTP+SSE")

// legacySSE is a server on the HTTP+SSE transport of 2024-11-05: one stream brings all that the
// server sends, and its first event says where to post.
type legacySSE struct {
	*origin
	endpoint *url.URL
}

func newLegacySSE(ctx context.Context, options Options, in *inbox) (_ link, err error) {
	o, err := newOrigin(options)
	if err != nil {
		return nil, err
	}
	// The stream outlives ctx, which bounds only the wait for its first event.
	defer context.AfterFunc(ctx, func() { in.end(interrupted(ctx)) })()
	defer func() {
		if err != nil {
			in.end(err)
		}
	}()
	resp, err := o.do(in.life, http.MethodGet, o.url, nil, nil)
	if err != nil {
		return nil, errNoLegacySSE
	}
	context.AfterFunc(in.life, func() { resp.Body.Close() })
	switch {
	case resp.StatusCode == http.StatusUnauthorized:
		return nil, statusError(resp)
	case !succeeded(resp) || mediaType(resp) != eventStream:
		return nil, errNoLegacySSE
	}
	stream := newEvents(legacyStream, resp.Body)
	address, err := readEndpoint(stream)
	if err != nil {
		return nil, err
	}
	endpoint, err := resp.Request.URL.Parse(address)
	if err != nil || !httprule.SameOrigin(endpoint, o.url) {
		return nil, refusal{errors.New("its event stream names an endpoint at another origin, which clients refuse")}
	}
	go func() {
		err := stream.deliver(in.life, in, outgoing{})
		if errors.Is(err, ErrDropped) {
			err = errSessionExpired
		}
		in.end(err)
	}()
	return &legacySSE{o, endpoint}, nil
}

// readEndpoint reads up to the first event with data, which alone shows whether this is the older transport.
func readEndpoint(stream *events) (string, error) {
	for first := true; ; first = false {
		ev, err := stream.next()
		switch {
		case err == nil && !ev.hasData():
			continue
		case err != nil, ev.name != "endpoint":
			return "", errNoLegacySSE
		case !first, ev.hasBareLine:
			return "", refusal{errors.New("its event stream begins with more than the endpoint" + goAloneRefuses)}
		}
		return string(ev.data), nil
	}
}

func (l *legacySSE) send(ctx context.Context, message outgoing) error {
	body, err := message.encode()
	if err != nil {
		return err
	}
	// An answer on the stream may overtake the 202 and cancel its POST. net/http then closes that
	// connection, even if the next request has already taken it.
	header := http.Header{"Connection": {"close"}}
	maps.Copy(header, message.header)
	resp, err := l.do(ctx, http.MethodPost, l.endpoint, header, body)
	if err != nil {
		return err
	}
	resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return errSessionExpired
	case !succeeded(resp):
		return statusError(resp)
	}
	return nil
}

func (l *legacySSE) close() { l.client.CloseIdleConnections() }
