package mcpclient

import (
	"context"
	"net/http"
	"time"

	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/awake"
)

// headStart lets a call reach its tool before the other request sets out.
const headStart = 10 * time.Millisecond

// Company is what became of another client's request during a call.
type Company struct {
	// Came is false if the call was over too soon, or the server keeps its clients apart in sessions.
	Came bool
	// Refused says that the request got a 500, and the same request after the call did not.
	Refused bool
}

// CallInCompany is Call, with a harmless request sent while the tool is at work. Without sessions,
// that is all that a second client amounts to.
func (c *Client) CallInCompany(ctx context.Context, call surface.Call) (surface.Reply, Company, error) {
	// The head start must not be spent on a list or a handshake.
	if _, err := c.find(ctx, call.Tool); err != nil {
		return surface.Reply{}, Company{}, err
	}
	if c.session == nil && c.options.URL != "" {
		if err := c.inSession(ctx, c.options.Timeout, func(context.Context, *session) error { return nil }); err != nil {
			return surface.Reply{}, Company{}, err
		}
	}
	knock := c.knocker(ctx)
	if knock == nil {
		reply, err := c.Call(ctx, call)
		return reply, Company{}, err
	}
	broke := make(chan bool, 1)
	timer := time.AfterFunc(headStart, func() { broke <- knock() })
	reply, err := c.Call(ctx, call)
	if timer.Stop() {
		return reply, Company{}, err
	}
	return reply, Company{Came: true, Refused: <-broke && !knock()}, err
}

// knocker returns what sends that request and reports a 500, or nil unless the server is on HTTP without sessions.
func (c *Client) knocker(ctx context.Context) func() bool {
	if c.session == nil {
		return nil
	}
	link, ok := c.session.link.(*streamable)
	if !ok || link.opened.Load() != nil {
		return nil
	}
	method := "ping"
	if c.session.stateless() {
		method = methodDiscover
	}
	request := c.session.requestWithID(discoveryID, method, nil)
	body, _ := request.encode() // it holds nothing but our own texts
	return func() bool {
		ctx, cancel := awake.WithTimeout(ctx, pulsePatience)
		defer cancel()
		resp, err := link.do(ctx, http.MethodPost, link.url, request.header, body)
		if err != nil {
			return false
		}
		defer resp.Body.Close()
		_, _ = readMessage(resp.Body) // the server is busy with it until its end
		return resp.StatusCode == http.StatusInternalServerError
	}
}
