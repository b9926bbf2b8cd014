package firefox

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"webmcp-watcher/battery/internal/connection"
)

const (
	maxMessage = 256 << 20
	// A frozen browser stops reading, and a write takes no context.
	writeTimeout = 5 * time.Second
)

// params are those of a command. Each is written where it is sent, in the protocol's own words.
type params map[string]any

// refusal is the browser's answer to a command that it did not carry out.
type refusal struct {
	Code    string `json:"error"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Code + ": " + r.Message }

// message is a reply if it has an ID, and else an event.
type message struct {
	ID     int
	Result json.RawMessage
	refusal

	Method string
	Params json.RawMessage
}

// client speaks WebDriver BiDi. An event is handled before any later reply is handed over.
type client struct {
	socket *websocket.Conn
	life   context.Context
	end    context.CancelCauseFunc

	sending sync.Mutex

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan message
}

// dial goes direct, since the browser is on this machine.
func dial(ctx context.Context, address string) (*client, error) {
	socket, response, err := new(websocket.Dialer).DialContext(ctx, address, nil)
	if response != nil {
		response.Body.Close()
	}
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(maxMessage)
	c := &client{socket: socket, waiting: map[int]chan message{}}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c, nil
}

// read returns when the connection has ended.
func (c *client) read(handle func(method string, params json.RawMessage)) {
	defer c.close()
	for {
		var m message
		if c.socket.ReadJSON(&m) != nil {
			return
		}
		if m.Method != "" {
			handle(m.Method, m.Params)
			continue
		}
		c.mu.Lock()
		reply := c.waiting[m.ID]
		delete(c.waiting, m.ID)
		c.mu.Unlock()
		if reply != nil {
			reply <- m
		}
	}
}

func (c *client) close() {
	c.end(connection.ErrGone)
	c.socket.Close()
}

// call sends a command, and decodes its answer into result unless that is nil.
func (c *client) call(ctx context.Context, method string, with params, result any) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	reply := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = reply
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}()
	if c.send(params{"id": id, "method": method, "params": with}) != nil {
		c.close()
		return connection.ErrGone
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.life.Done():
		return connection.ErrGone
	case m := <-reply:
		if m.Code != "" {
			return &m.refusal
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	}
}

func (c *client) send(command params) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if err := c.socket.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	return c.socket.WriteJSON(command)
}

// decode passes on an event even if a field has another type than expected: dropping it could hide an error.
func decode[E any](raw json.RawMessage, handler func(E)) {
	var event E
	_ = json.Unmarshal(raw, &event)
	handler(event)
}
