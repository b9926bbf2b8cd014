package mcpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"time"
)

const eventStream = "text/event-stream"

// events reads server-sent events.
type events struct {
	lines *bufio.Reader
	// lastID and retry say where and when a stream that has ended may be taken up again.
	lastID string
	retry  time.Duration
}

func newEvents(body io.Reader) *events {
	return &events{lines: bufio.NewReader(body), retry: time.Second}
}

// next returns the next event that has data. The end of the stream is ErrDropped.
func (e *events) next() (name string, data []byte, err error) {
	for {
		line, err := readLine(e.lines)
		switch {
		case errors.Is(err, errTooLarge), len(data)+len(line) > MaxMessage:
			return "", nil, errTooLarge
		case err != nil:
			return "", nil, ErrDropped
		case len(line) == 0 && len(bytes.TrimSpace(data)) > 0:
			return name, data, nil
		case len(line) == 0:
			name, data = "", nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			e.lastID = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				e.retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if data == nil {
				data = value
			} else {
				data = append(append(data, '\n'), value...)
			}
		}
	}
}

// deliver puts the stream's messages into the inbox, up to the answer to a request, if one is given.
func (e *events) deliver(ctx context.Context, in *inbox, request outgoing) error {
	for {
		name, data, err := e.next()
		if err != nil {
			return err
		}
		if name != "" && name != "message" {
			continue
		}
		m, err := decodeMessage(data)
		if err != nil {
			return errNotMCP("an event is " + err.Error() + whoRefuses(data))
		}
		in.put(ctx, m)
		if request.isRequest() && m.answers(request) {
			return nil
		}
	}
}
