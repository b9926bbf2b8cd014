package mcpclient

import (
	"cmp"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// wire records what really passed during one exchange. Links report to it before the SDK sees a
// message, so it is up to date whenever an SDK call returns.
type wire struct {
	mu       sync.Mutex
	method   string
	id       jsonrpc.ID
	response *jsonrpc.Response
	problem  error
	// ended is why the link is gone for good. Unlike problem, it outlasts the exchange.
	ended error
	// rejection is the error that this client gave to a request of the server's.
	rejection error
	onWritten func(jsonrpc.Message)
}

// expect begins an exchange. Where the method is sent several times, the last one counts.
func (w *wire) expect(method string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.method, w.id, w.response, w.problem, w.rejection = method, jsonrpc.ID{}, nil, nil, nil
}

func (w *wire) writing(msg jsonrpc.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch msg := msg.(type) {
	case *jsonrpc.Request:
		if msg.Method == w.method {
			w.id, w.response = msg.ID, nil
		}
	case *jsonrpc.Response:
		if msg.Error != nil {
			w.rejection = msg.Error
		}
	}
}

func (w *wire) written(msg jsonrpc.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.onWritten != nil {
		w.onWritten(msg)
	}
}

// watch has f, which must not block, told of each message that has been delivered.
func (w *wire) watch(f func(jsonrpc.Message)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onWritten = f
}

func (w *wire) read(msg jsonrpc.Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if response, ok := msg.(*jsonrpc.Response); ok && w.id.IsValid() && response.ID == w.id {
		w.response = response
	}
}

// fail records why the link failed. The first cause is kept, since the rest follow from it.
func (w *wire) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.problem = cmp.Or(w.problem, err)
}

func (w *wire) end(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = cmp.Or(w.ended, err)
}

func (w *wire) reply() *jsonrpc.Response {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.response
}

func (w *wire) trouble() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return cmp.Or(w.ended, w.problem)
}

func (w *wire) rejected() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.rejection
}
