package mcpclient

import (
	"bytes"
	"io"
	"mime"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// tap shows the wire each message in a response as the SDK reads it. Wrapping the SDK's
// connection would be simpler, but hides a private method that the older protocol needs.
func tap(resp *http.Response, w *wire) {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	resp.Body = &tappedBody{ReadCloser: resp.Body, wire: w, events: mediaType == "text/event-stream"}
}

type tappedBody struct {
	io.ReadCloser
	wire *wire
	// events says that the body is a stream of server-sent events, not one message.
	events        bool
	line, message []byte
}

func (b *tappedBody) Read(p []byte) (int, error) {
	if len(b.line)+len(b.message) > MaxMessage {
		b.wire.fail(errTooLarge)
		return 0, errTooLarge
	}
	// Small reads keep a message from passing the limit and ending within one of them.
	n, err := b.ReadCloser.Read(p[:min(len(p), 4096)])
	if b.events {
		for part := range bytes.Lines(p[:n]) {
			if b.line = append(b.line, part...); bytes.HasSuffix(part, []byte("\n")) {
				b.endLine()
			}
		}
	} else {
		b.message = append(b.message, p[:n]...)
	}
	if err == io.EOF {
		b.endLine()
		b.endMessage()
	}
	return n, err
}

func (b *tappedBody) endLine() {
	if data, ok := bytes.CutPrefix(b.line, []byte("data:")); ok {
		b.message = append(b.message, data...)
	} else if len(bytes.TrimSpace(b.line)) == 0 {
		b.endMessage()
	}
	b.line = b.line[:0]
}

func (b *tappedBody) endMessage() {
	if msg, err := jsonrpc.DecodeMessage(b.message); err == nil {
		b.wire.read(msg)
	}
	b.message = nil
}
