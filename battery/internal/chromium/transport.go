package chromium

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/gorilla/websocket"
)

const (
	maxMessage = 256 << 20 // Chromium's own limit
	// A frozen browser stops reading, and rod's Send takes no context.
	writeTimeout = 5 * time.Second
)

// transport carries DevTools messages.
type transport interface {
	cdp.WebSocketable
	Close()
}

// pipe is the transport of --remote-debugging-pipe: JSON messages, each ended by a NUL.
type pipe struct {
	sending sync.Mutex
	to      *os.File
	from    *os.File
	scanner *bufio.Scanner
}

func newPipe(to, from *os.File) *pipe {
	scanner := bufio.NewScanner(from)
	scanner.Buffer(make([]byte, 64<<10), maxMessage)
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, 0); end >= 0 {
			return end + 1, data[:end], nil
		}
		return 0, nil, nil
	})
	return &pipe{to: to, from: from, scanner: scanner}
}

func (p *pipe) Send(message []byte) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	err := p.to.SetWriteDeadline(time.Now().Add(writeTimeout))
	if err == nil {
		_, err = p.to.Write(append(message, 0))
	}
	if err != nil {
		p.Close() // half a message would garble all later ones
	}
	return err
}

func (p *pipe) Read() ([]byte, error) {
	if !p.scanner.Scan() {
		return nil, errors.Join(io.EOF, p.scanner.Err())
	}
	return p.scanner.Bytes(), nil
}

func (p *pipe) Close() {
	p.to.Close()
	p.from.Close()
}

// socket is the transport to a remote endpoint. rod's own knows neither pings nor fragments, which proxies send.
type socket struct {
	sending sync.Mutex
	conn    *websocket.Conn
}

func (s *socket) Send(message []byte) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	err := s.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	if err == nil {
		err = s.conn.WriteMessage(websocket.TextMessage, message)
	}
	if err != nil {
		s.Close()
	}
	return err
}

func (s *socket) Read() ([]byte, error) {
	_, message, err := s.conn.ReadMessage()
	if err != nil {
		return nil, err
	}
	// rod panics on a message that it cannot decode.
	var shape struct {
		cdp.Response
		cdp.Event
	}
	return message, json.Unmarshal(message, &shape)
}

func (s *socket) Close() { s.conn.Close() }
