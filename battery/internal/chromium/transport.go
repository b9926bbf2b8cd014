package chromium

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/gorilla/websocket"

	"webmcp-watcher/internal/network"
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

// dial connects to a ws(s) endpoint, or to the one that an http(s) endpoint names.
// Its errors leave out the URL, which may hold a token.
func dial(ctx context.Context, endpoint string) (*socket, error) {
	address, err := url.Parse(endpoint)
	if err != nil {
		return nil, errors.New("its address is not a URL")
	}
	if address.Scheme == "http" || address.Scheme == "https" {
		if address, err = discover(ctx, address); err != nil {
			return nil, err
		}
	}
	request := http.Request{Header: http.Header{}}
	if user := address.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
		address.User = nil
	}
	conn, response, err := network.Current().WebSocketDialer().DialContext(ctx, address.String(), request.Header)
	if response != nil {
		response.Body.Close()
		if err != nil {
			return nil, fmt.Errorf("it answered HTTP %d", response.StatusCode)
		}
	}
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessage)
	return &socket{conn: conn}, nil
}

// discover asks an http endpoint for its socket. Only the path is taken from the answer:
// behind a proxy the host is wrong, and the token must not go to another.
func discover(ctx context.Context, endpoint *url.URL) (*url.URL, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.JoinPath("json", "version").String(), nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	var version struct {
		Socket string `json:"webSocketDebuggerUrl"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&version); err != nil || version.Socket == "" {
		return nil, fmt.Errorf("/json/version answered HTTP %d and named no socket", response.StatusCode)
	}
	named, err := url.Parse(version.Socket)
	if err != nil {
		return nil, errors.New("/json/version named a socket that is not a URL")
	}
	address := *endpoint
	address.Scheme = map[string]string{"http": "ws", "https": "wss"}[endpoint.Scheme]
	address.Path = named.Path
	return &address, nil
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
