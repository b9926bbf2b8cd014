package mcpclient

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"testing/iotest"
)

// However the network cuts a stream up, it has the same events.
func FuzzEvents(f *testing.F) {
	f.Add([]byte("id: 1\r\nretry: 5\r\nevent: message\r\ndata: {\"jsonrpc\": \"2.0\",\r\ndata: \"id\": 1, \"result\": {}}\r\n\r\n: ping\n\n"))
	f.Add([]byte("data: {\"jsonrpc\": \"2.0\", \"id\": \"a\", \"error\": {\"code\": -32603, \"message\": \"no\"}}\n\n"))
	readAll := func(body io.Reader) (all []string) {
		for stream := newEvents(legacyStream, body); ; {
			ev, err := stream.next()
			if err != nil {
				return all
			}
			_, _ = stream.messageIn(ev)
			all = append(all, ev.name, string(ev.data))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		whole, trickled := readAll(bytes.NewReader(body)), readAll(iotest.OneByteReader(bytes.NewReader(body)))
		if !slices.Equal(whole, trickled) {
			t.Errorf("in one piece %q, and byte by byte %q", whole, trickled)
		}
	})
}
