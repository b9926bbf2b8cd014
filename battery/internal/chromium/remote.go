package chromium

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/internal/network"
	"webmcp-watcher/internal/secret"
)

// ErrNoRoom says that a grid had no browser to give for as long as it was asked.
var ErrNoRoom = errors.New("the grid had no free browser in time")

const (
	// reachTimeout tells a host that is not there from a grid that has put the request in its queue.
	reachTimeout = 15 * time.Second
	// The pause between requests to a full grid.
	firstPause, longestPause = 200 * time.Millisecond, 2 * time.Second
)

// Connect joins a browser that runs elsewhere, at a ws(s) or http(s) DevTools endpoint. It waits for a grid
// that is full until the context ends. Its errors leave out the URL, which may hold a token.
func Connect(ctx context.Context, endpoint secret.String) (connection.Browser, error) {
	address, err := url.Parse(endpoint.Reveal())
	if err != nil {
		return nil, errors.New("the remote browser cannot be reached: its address is not a URL")
	}
	// A grid takes its flags as JSON in the query, which people write with spaces.
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	link, err := dialWhenFree(ctx, *address)
	switch {
	case errors.Is(err, ErrNoRoom):
		return nil, err
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return nil, fmt.Errorf("the remote browser cannot be reached: %w: name its authority in network.ca_file", err)
	case err != nil:
		return nil, fmt.Errorf("the remote browser cannot be reached: %w", err)
	}
	b, err := attach(ctx, link, func() {})
	if err != nil {
		return nil, fmt.Errorf("the remote browser does not speak DevTools: %w", err)
	}
	b.info.DropsEarlyInput = true // it was started without our flags
	return b, nil
}

// refusal is the HTTP status with which an endpoint turned a request down. The body may repeat the token, and is dropped.
type refusal int

func (r refusal) Error() string {
	if r == http.StatusUnauthorized || r == http.StatusForbidden {
		return fmt.Sprintf("it answered HTTP %d: check the token in its address", int(r))
	}
	return fmt.Sprintf("it answered HTTP %d", int(r))
}

// passes reports whether a grid is full, or it or its proxy gave up on a request that waited.
func (r refusal) passes() bool {
	switch r {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return true
	}
	return false
}

func dialWhenFree(ctx context.Context, address url.URL) (*socket, error) {
	why := errors.New("it left the request unanswered")
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		link, err := dial(ctx, address)
		if status, refused := errors.AsType[refusal](err); refused && status.passes() {
			why = status
		} else if err == nil || ctx.Err() == nil {
			return link, err
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
		}
	}
	return nil, fmt.Errorf("%w: %w", ErrNoRoom, why)
}

// dial first names the host as the address does, since a proxy may route by that. Chromium itself
// answers 500 to any name but localhost, and so to that of a Compose or Kubernetes service.
func dial(ctx context.Context, address url.URL) (*socket, error) {
	link, err := dialAs(ctx, address, address.Host)
	if !errors.Is(err, refusal(http.StatusInternalServerError)) || net.ParseIP(address.Hostname()) != nil {
		return link, err
	}
	if link, asLocalhost := dialAs(ctx, address, "localhost"); asLocalhost == nil {
		return link, nil
	}
	return nil, err
}

// dialAs connects to a ws(s) endpoint, or to the one that an http(s) endpoint names, with host as its Host header.
func dialAs(ctx context.Context, address url.URL, host string) (*socket, error) {
	request := http.Request{Header: http.Header{"Host": {host}}}
	if user := address.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
		address.User = nil
	}
	dialer := network.Current().WebSocketDialer()
	if socketScheme, named := map[string]string{"http": "ws", "https": "wss"}[address.Scheme]; named {
		path, err := discover(ctx, dialer, address, request.Header)
		if err != nil {
			return nil, err
		}
		address.Scheme, address.Path = socketScheme, path
	}
	// Left to itself, the dialer would sit in a grid's queue past a cancellation.
	keep := func() bool { return true }
	dialer.NetDialContext = func(_ context.Context, kind, host string) (net.Conn, error) {
		conn, err := reach(ctx, kind, host)
		if err == nil {
			keep = context.AfterFunc(ctx, func() { conn.Close() })
		}
		return conn, err
	}
	conn, response, err := dialer.DialContext(context.WithoutCancel(ctx), address.String(), request.Header)
	keep()
	if response != nil {
		response.Body.Close()
		if err != nil {
			return nil, refusal(response.StatusCode)
		}
	}
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessage)
	return &socket{conn: conn}, nil
}

func reach(ctx context.Context, kind, host string) (net.Conn, error) {
	return (&net.Dialer{Timeout: reachTimeout}).DialContext(ctx, kind, host)
}

// discover asks an http endpoint for its socket, by the way that the socket will take. Only the path
// is taken from the answer: behind a proxy the host is wrong, and the token must not go to another.
func discover(ctx context.Context, way *websocket.Dialer, endpoint url.URL, header http.Header) (path string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.JoinPath("json", "version").String(), nil)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	request.Header, request.Host = header, header.Get("Host")
	transport := http.Transport{Proxy: way.Proxy, TLSClientConfig: way.TLSClientConfig, DialContext: reach, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", refusal(response.StatusCode)
	}
	var version struct {
		Socket string `json:"webSocketDebuggerUrl"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&version); err != nil || version.Socket == "" {
		return "", errors.New("/json/version named no socket")
	}
	named, err := url.Parse(version.Socket)
	if err != nil {
		return "", errors.New("/json/version named a socket that is not a URL")
	}
	return named.Path, nil
}
