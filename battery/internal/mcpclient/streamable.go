package mcpclient

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"webmcp-watcher/battery/internal/mcprules"
)

// streamPatience bounds the wait for the headers of an older server's optional event stream,
// which a buffering proxy never sends.
const streamPatience = time.Second

// streamable is a server on streamable HTTP.
type streamable struct {
	*origin
	inbox *inbox
	// opened holds the headers that name the session, if the server keeps one.
	opened atomic.Pointer[http.Header]
	// unheard says that the handshake did not end in a 202, without which the official clients open no event stream.
	unheard bool
}

func newStreamable(_ context.Context, options Options, in *inbox) (link, error) {
	o, err := newOrigin(options)
	return &streamable{origin: o, inbox: in}, err
}

func (s *streamable) inSession(header http.Header) http.Header {
	header = header.Clone()
	if opened := s.opened.Load(); opened != nil {
		header.Set(sessionHeader, opened.Get(sessionHeader))
	}
	return header
}

func (s *streamable) send(ctx context.Context, message outgoing) error {
	body, err := message.encode()
	if err != nil {
		return err
	}
	resp, err := s.do(ctx, http.MethodPost, s.url, s.inSession(message.header), body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if id := resp.Header.Get(sessionHeader); id != "" && message.Method == methodInitialize {
		s.opened.Store(&http.Header{sessionHeader: {id}})
	}
	switch {
	case resp.StatusCode == http.StatusNotFound && s.opened.Load() != nil:
		return errSessionExpired
	case !succeeded(resp):
		return s.readRefusal(ctx, resp, message)
	case message.Method == methodInitialized:
		s.unheard = resp.StatusCode != http.StatusAccepted
		return nil
	case !message.isRequest():
		return nil
	case mediaType(resp) == eventStream:
		return s.readStream(ctx, resp, message)
	case resp.StatusCode == http.StatusAccepted && string(message.ID) == "0":
		return errNotMCP("it takes a request with the id 0, which is the official clients' first, for a notification")
	case mediaType(resp) != "application/json":
		return errNotMCP("its Content-Type is neither application/json nor " + eventStream)
	}
	m, err := readMessage(resp.Body)
	if err != nil {
		return err
	}
	if !m.answers(message) {
		return errNotMCP("it does not have the request's id")
	}
	s.inbox.put(ctx, m)
	return nil
}

func readMessage(body io.Reader) (incoming, error) {
	data, err := io.ReadAll(io.LimitReader(body, MaxMessage+1))
	switch {
	case err != nil:
		return incoming{}, ErrDropped
	case len(data) > MaxMessage:
		return incoming{}, ErrTooLarge
	}
	m, err := decodeMessage(data)
	if err != nil {
		return m, errNotMCP("it is " + err.Error())
	}
	return m, nil
}

// readRefusal passes on the JSON-RPC error that may come with a bad status.
func (s *streamable) readRefusal(ctx context.Context, resp *http.Response, request outgoing) error {
	status := statusError(resp)
	if isOutage(status.Code) || !request.isRequest() {
		return status
	}
	m, err := readMessage(resp.Body)
	switch {
	case err != nil, m.Error == nil:
		return status
	case !m.answers(request) && request.Method != methodDiscover && request.Method != methodInitialize:
		// An error with no id is the transport's, and must not pass for one that a case expects of its tool.
		return blame(status, "%v: %v", status, m.Error)
	}
	m.id = request.ID
	s.inbox.put(ctx, m)
	return nil
}

// readStream reads up to the answer. A server may close a stream whose events have ids, to be asked for the rest.
func (s *streamable) readStream(ctx context.Context, resp *http.Response, request outgoing) error {
	stream := newEvents(answerStream, resp.Body)
	err := stream.deliver(ctx, s.inbox, request)
	for fruitless := 0; errors.Is(err, ErrDropped) && stream.lastID != "" && fruitless < maxResumes; fruitless++ {
		from := stream.lastID
		if err := stream.awaitResumption(ctx, 0); err != nil {
			return err
		}
		err = s.follow(ctx, s.inbox, stream, request, func() {})
		if stream.lastID != from {
			fruitless = 0
		}
	}
	if errors.Is(err, errNoStream) {
		return ErrDropped
	}
	return err
}

// maxResumes is how often a stream is taken up again without bringing anything.
const maxResumes = 5

var errNoStream = errors.New("the MCP server has no event stream")

// follow asks for a stream from where it left off, and delivers what comes.
func (s *streamable) follow(ctx context.Context, in *inbox, stream *events, request outgoing, onOpen func()) error {
	header := s.inSession(request.header)
	if stream.lastID != "" {
		header.Set("Last-Event-ID", stream.lastID)
	}
	resp, err := s.do(ctx, http.MethodGet, s.url, header, nil)
	onOpen()
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !succeeded(resp) || mediaType(resp) != eventStream {
		return errNoStream
	}
	stream.lines.Reset(resp.Body)
	return stream.deliver(ctx, in, request)
}

// listen opens the stream on which an older server may send its questions, and keeps it open.
func (s *streamable) listen(ctx context.Context, header http.Header) {
	if s.opened.Load() != nil {
		s.opened.Store(new(s.inSession(header)))
	}
	ctx, opened := context.WithTimeout(ctx, streamPatience)
	defer opened()
	in := s.inbox
	if s.unheard {
		in = withoutQuestions(in)
	}
	go func() {
		// The stream is optional, so its absence is no fault. What cannot be read on it ends the session.
		if err := s.keepFollowing(in, header, opened); errors.Is(err, errInvalid) || errors.Is(err, ErrTooLarge) {
			s.inbox.end(err)
		}
	}()
	<-ctx.Done()
}

// keepFollowing takes the standalone stream up again each time that it drops, and returns why it no longer can.
func (s *streamable) keepFollowing(in *inbox, header http.Header, onOpen func()) error {
	life, stream := s.inbox.life, newEvents(standaloneStream, nil)
	for {
		if err := s.follow(life, in, stream, outgoing{header: header}, onOpen); !errors.Is(err, ErrDropped) {
			return err
		}
		if err := stream.awaitResumption(life, retryPause); err != nil {
			return err
		}
	}
}

var errUnheard = blame(ErrUnusable, "the MCP server asks on its event stream, which the official clients open only if %s gets HTTP 202", methodInitialized)

// withoutQuestions passes messages on, with errUnheard in the place of each question for the person.
func withoutQuestions(to *inbox) *inbox {
	from := &inbox{messages: make(chan incoming)}
	go func() {
		for {
			select {
			case m := <-from.messages:
				if m.method == mcprules.Elicit {
					m = incoming{unreadable: errUnheard}
				}
				to.put(to.life, m)
			case <-to.life.Done():
				return
			}
		}
	}()
	return from
}

func (s *streamable) close() {
	defer s.client.CloseIdleConnections()
	if opened := s.opened.Load(); opened != nil {
		ctx, cancel := context.WithTimeout(context.Background(), farewellPatience)
		defer cancel()
		if resp, err := s.do(ctx, http.MethodDelete, s.url, *opened, nil); err == nil {
			resp.Body.Close()
		}
	}
}
