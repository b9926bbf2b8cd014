package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/internal/awake"
)

// farewellPatience bounds a message that only tells the server that we have stopped waiting.
const farewellPatience = time.Second

// link is a way to a server. What the server sends comes out of the inbox that the link was given.
type link interface {
	// send delivers a message. It may go on until the answer to a request is in the inbox.
	send(context.Context, outgoing) error
	// close releases everything, as politely as is quick.
	close()
}

// inbox passes messages from a link's goroutines to whoever is waiting for an answer.
type inbox struct {
	messages chan incoming
	// life ends with the link, and its cause says why.
	life context.Context
	end  context.CancelCauseFunc
}

func newInbox() *inbox {
	in := &inbox{messages: make(chan incoming)}
	in.life, in.end = context.WithCancelCause(context.Background())
	return in
}

func (in *inbox) put(ctx context.Context, m incoming) {
	select {
	case in.messages <- m:
	case <-ctx.Done():
	}
}

// session is JSON-RPC over one link, with one request open at a time.
type session struct {
	greeting
	link  link
	inbox *inbox
	// nextID counts from 0, as the official clients do: some servers take that id for none.
	nextID int
	// plain is Options.Plain.
	plain bool
	// person answers the server's questions, and is nil outside a call.
	person *person
	// nudgeAfter, if set, is how long a server on stdio may be silent before it is sent something.
	nudgeAfter time.Duration
	// toolsChanged is set when the server says so.
	toolsChanged bool
}

func (s *session) close() {
	s.inbox.end(errSessionExpired)
	s.link.close()
}

// endedWith reports whether an error is the one with which the link ended.
func (s *session) endedWith(err error) bool {
	return err != nil && errors.Is(err, context.Cause(s.inbox.life))
}

// stateless reports whether the protocol is one in which each request stands alone.
func (s *session) stateless() bool { return s.Protocol >= firstStateless }

// request prepares a request as the protocol wants it. The params may hold part of _meta.
func (s *session) request(method string, params Params) outgoing {
	s.nextID++
	return s.requestWithID(s.nextID-1, method, params)
}

func (s *session) requestWithID(id int, method string, params Params) outgoing {
	request := outgoing{ID: json.RawMessage(strconv.Itoa(id)), Method: method, Params: Params{}, header: s.header()}
	maps.Copy(request.Params, params)
	if s.stateless() {
		meta := Params{
			mcp.MetaKeyProtocolVersion: s.Protocol, mcp.MetaKeyClientInfo: clientInfo,
			mcp.MetaKeyClientCapabilities: s.capabilities(s.Protocol),
		}
		own, _ := params["_meta"].(Params)
		maps.Copy(meta, own)
		request.Params["_meta"] = meta
		setRoutingHeaders(request)
	}
	if len(request.Params) == 0 {
		request.Params = nil // the official clients leave them out, and a server must cope with that
	}
	return request
}

func (s *session) header() http.Header {
	if s.Protocol == "" {
		return http.Header{}
	}
	return http.Header{protocolHeader: {s.Protocol}}
}

// tell sends a notification or a response.
func (s *session) tell(ctx context.Context, message outgoing) error {
	message.header = s.header()
	err := s.link.send(ctx, message)
	if err != nil && ctx.Err() != nil {
		return interrupted(ctx)
	}
	return err
}

func (s *session) ask(ctx context.Context, method string, params Params) (Answer, error) {
	return s.exchange(ctx, s.request(method, params))
}

// exchange sends a request, and serves the server's own until it is answered.
func (s *session) exchange(ctx context.Context, request outgoing) (Answer, error) {
	if s.inbox.life.Err() != nil {
		return Answer{}, context.Cause(s.inbox.life)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sent := make(chan error, 1)
	go func() { sent <- s.link.send(ctx, request) }()
	silence := s.silence()
	var openNudge *outgoing
	for {
		select {
		case m := <-s.inbox.messages:
			switch {
			case m.answers(request) && openNudge != nil && s.swallowed(ctx, *openNudge):
				return Answer{}, errSwallowed
			case m.answers(request):
				return m.Answer, m.flaw
			case openNudge != nil && m.answers(*openNudge):
				openNudge = nil
			}
			if err := s.receive(ctx, m, request); err != nil {
				return Answer{}, begun(err)
			}
		case err := <-sent:
			if err != nil && ctx.Err() == nil {
				return Answer{}, err
			}
		case <-silence:
			openNudge = s.nudge(ctx)
		case <-s.inbox.life.Done():
			return Answer{}, begun(context.Cause(s.inbox.life))
		case <-ctx.Done():
			s.giveUp(ctx, request)
			return Answer{}, interrupted(ctx)
		}
	}
}

// begun keeps a session that ended in the middle of a request from reading as leave to send it again.
func begun(err error) error {
	if errors.Is(err, errSessionExpired) {
		return ErrDropped
	}
	return err
}

// receive deals with a message that is not the awaited answer.
func (s *session) receive(ctx context.Context, m incoming, awaited outgoing) error {
	switch {
	case m.unreadable != nil:
		return m.unreadable
	case m.method == "notifications/tools/list_changed":
		s.toolsChanged = true
	case m.method == "notifications/cancelled" && s.person != nil:
		s.person.withdrawn = objectIn(m.params)["requestId"]
	case m.method != "" && m.id != nil && m.method != "ping" && s.plain:
		return s.tell(ctx, outgoing{ID: m.id, Error: &RPCError{Code: jsonrpc.CodeMethodNotFound, Message: "Method not found"}})
	case m.method != "" && m.id != nil:
		return s.serve(ctx, m, awaited)
	}
	return nil // other news, or the answer to a request that was given up
}

// giveUp lets a server stop work on a request.
func (s *session) giveUp(ctx context.Context, request outgoing) {
	_, closingSaysIt := s.link.(*streamable)
	if request.Method == methodInitialize || request.Method == methodDiscover || closingSaysIt && s.stateless() {
		return
	}
	ctx, cancel := awake.WithTimeout(context.WithoutCancel(ctx), farewellPatience)
	defer cancel()
	_ = s.tell(ctx, outgoing{Method: "notifications/cancelled", Params: Params{"requestId": request.ID}})
}

// errNotMCP is for an answer over HTTP that cannot be read.
func errNotMCP(why string) error {
	return blame(errInvalid, "%v: %s", errInvalid, why)
}
