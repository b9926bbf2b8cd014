package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/internal/awake"
)

const eventStream = "text/event-stream"

// streamKind is what a stream is for, which decides what the official clients bear on it.
type streamKind int

const (
	// answerStream is the answer to a POST, or its resumption.
	answerStream streamKind = iota
	// standaloneStream is the GET on which an older server may send at any time.
	standaloneStream
	// legacyStream brings everything on HTTP+SSE. There the Go client takes each event for a message, whatever its name.
	legacyStream
)

type event struct {
	name, id, retry string
	data            []byte
	// hasBareLine says that a line had no colon. The standard allows that, and the Go client does not.
	hasBareLine bool
}

func (ev event) hasData() bool {
	return len(bytes.TrimSpace(ev.data)) > 0 || bytes.Contains(ev.data, []byte("\n"))
}

// isEmpty is true of what no client notices, such as a comment.
func (ev event) isEmpty() bool {
	return !ev.hasData() && !ev.hasBareLine && strings.TrimSpace(ev.name+ev.id+ev.retry) == ""
}

func isMessageName(name string) bool { return name == "" || name == "message" }

// events reads server-sent events.
type events struct {
	kind  streamKind
	lines *bufio.Reader
	// lastID and retry say where and when a stream that has ended may be taken up again.
	lastID string
	retry  time.Duration
	// unfinished is the event in which the server ended the stream.
	unfinished event
}

func newEvents(kind streamKind, body io.Reader) *events {
	return &events{kind: kind, lines: bufio.NewReader(body), retry: time.Second}
}

// next returns the next event that is not empty. The end of the stream is ErrDropped.
func (e *events) next() (event, error) {
	var ev event
	for size := 0; ; {
		line, err := readLine(e.lines)
		if size += len(line); size > MaxMessage {
			return event{}, e.oversize(size, line)
		}
		line = bytes.TrimRight(line, "\r\n")
		e.add(&ev, line)
		switch {
		case errors.Is(err, io.EOF):
			e.unfinished = ev
			return event{}, ErrDropped
		case err != nil:
			return event{}, ErrDropped
		case ev.hasBareLine, len(line) == 0 && !ev.isEmpty():
			return ev, nil
		case len(line) == 0:
			ev, size = event{}, 0
		}
	}
}

func (e *events) add(ev *event, line []byte) {
	field, value, hasColon := bytes.Cut(line, []byte(":"))
	ev.hasBareLine = len(line) > 0 && !hasColon
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(field) {
	case "event":
		ev.name = string(value)
	case "id":
		ev.id = string(value)
		e.lastID = ev.id
	case "retry":
		ev.retry = string(value)
		if ms, err := strconv.ParseUint(ev.retry, 10, 31); err == nil {
			e.retry = time.Duration(ms) * time.Millisecond
		}
	case "data":
		if ev.data == nil {
			ev.data = value
		} else {
			ev.data = append(append(ev.data, '\n'), value...)
		}
	}
}

// oversize is the error for an event over our own limit, of which size bytes have been read, last of them tail.
// Only on HTTP+SSE has an official client a limit too, so there the rest is counted.
func (e *events) oversize(size int, tail []byte) error {
	if e.kind != legacyStream {
		return ErrTooLarge
	}
	for atLineStart := bytes.HasSuffix(tail, []byte("\n")); size <= mcp.DefaultMaxEventSize; {
		part, err := e.lines.ReadSlice('\n')
		eventEnds := atLineStart && len(bytes.TrimRight(part, "\r\n")) == 0
		if eventEnds || err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return ErrTooLarge
		}
		size, atLineStart = size+len(part), err == nil
	}
	return e.refuse(fmt.Sprintf("is over %d MB", mcp.DefaultMaxEventSize>>20) + goRefuses)
}

func (e *events) refuse(why string) error {
	if e.kind == standaloneStream {
		return errNotMCP("an event on its GET stream " + why)
	}
	return errNotMCP("an event " + why)
}

// messageIn is nil for an event that brings clients nothing. Its error is one on which the Go client ends the session.
func (e *events) messageIn(ev event) (*incoming, error) {
	meantAsMessage := ev.hasData() && isMessageName(strings.TrimSpace(ev.name))
	switch {
	case ev.hasBareLine:
		return nil, e.refuse("has a line with no colon" + goAloneRefuses)
	case !meantAsMessage && e.kind != legacyStream:
		return nil, nil
	case !meantAsMessage && !goClientReads(ev.data):
		return nil, e.refuse("on HTTP+SSE holds no message" + goAloneRefuses)
	}
	m, err := decodeStreamed(ev.data)
	switch {
	case err != nil && !goClientReads(ev.data):
		return nil, e.refuse("is " + err.Error() + whoRefuses(ev.data, goRefuses))
	case !isMessageName(ev.name):
		return nil, nil // as the TypeScript clients do
	case err != nil:
		// The TypeScript clients drop it, which harms only the request that it answers.
		m = incoming{id: objectIn(ev.data)["id"], flaw: e.refuse("is " + err.Error() + typeScriptRefuses)}
	}
	return &m, nil
}

// deliver puts the stream's messages into the inbox, up to the answer to a request, if one is given.
func (e *events) deliver(ctx context.Context, in *inbox, request outgoing) error {
	for {
		ev, err := e.next()
		if err != nil {
			return err
		}
		m, err := e.messageIn(ev)
		if err != nil {
			return err
		}
		if m == nil {
			continue
		}
		in.put(ctx, *m)
		if request.isRequest() && m.answers(request) {
			return nil
		}
	}
}

// awaitResumption waits until a stream that has ended may be taken up again. The Go client first reads what was left unfinished.
func (e *events) awaitResumption(ctx context.Context, least time.Duration) error {
	if _, err := e.messageIn(e.unfinished); err != nil {
		return err
	}
	if awake.Sleep(ctx, max(e.retry, least)) != nil {
		return ErrDropped
	}
	return nil
}
