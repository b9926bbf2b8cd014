// Package fakegrid puts a grid's limits in front of a real browser's DevTools port, for tests.
package fakegrid

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/secret"
)

// Token is what each request must have in its query.
const Token = "gr1d-t0ken"

// Browser starts one as a grid would, with none of the runner's flags, and returns its DevTools port and socket path.
func Browser(t testing.TB, path string, flags ...string) (port, socket string) {
	t.Helper()
	profile, err := os.MkdirTemp("", "grid") // it holds a socket, whose path must be short
	if err != nil {
		t.Fatal(err)
	}
	argv := append([]string{path, "--headless", "--remote-debugging-port=0", "--user-data-dir=" + profile, "--disable-background-networking", "--disable-component-update"}, flags...)
	if os.Geteuid() == 0 {
		argv = append(argv, "--no-sandbox")
	}
	process, err := child.Start(child.Command(t.Context(), argv, map[string]secret.String{"TMPDIR": secret.String(profile)}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { process.Kill(); os.RemoveAll(profile) })
	for {
		announced, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		if port, socket, found := strings.Cut(string(announced), "\n"); found {
			return port, socket
		}
		select {
		case <-process.Done():
			t.Fatalf("the browser ended: %v", process.Wait())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Grid is a proxy to a port on loopback, which passes the Host header on. Set its fields before its first request.
type Grid struct {
	Port string
	// Room is how many connections it takes at once, if not any number. It answers the others 429.
	Room int
	// Refusals is how many requests are answered 429 before any is let in.
	Refusals int
	// CutAt, if set, has the connections end at this write to the browser, counted over them all.
	CutAt int

	mu     sync.Mutex
	open   map[*http.Request]context.CancelFunc
	counts Counts
}

// Counts is what a grid has seen.
type Counts struct{ Admitted, Refused, Writes int }

// Counts returns them so far.
func (g *Grid) Counts() Counts {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.counts
}

// Cut ends every connection, as a time limit does.
func (g *Grid) Cut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, cut := range g.open {
		cut()
	}
}

func (g *Grid) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("token") != Token {
		http.Error(w, "no access for "+r.URL.String(), http.StatusUnauthorized)
		return
	}
	ctx, cut := context.WithCancel(r.Context())
	defer cut()
	if !g.admit(r, cut) {
		http.Error(w, "Too many requests", http.StatusTooManyRequests)
		return
	}
	defer g.release(r)
	proxy := httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.URL.RawQuery = "http", "127.0.0.1:"+g.Port, ""
		},
		Transport: &http.Transport{DialContext: g.dial, DisableKeepAlives: true},
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

func (g *Grid) admit(r *http.Request, cut context.CancelFunc) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.counts.Refused < g.Refusals || g.Room > 0 && len(g.open) >= g.Room {
		g.counts.Refused++
		return false
	}
	if g.open == nil {
		g.open = map[*http.Request]context.CancelFunc{}
	}
	g.open[r] = cut
	g.counts.Admitted++
	return true
}

func (g *Grid) release(r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.open, r)
}

func (g *Grid) dial(ctx context.Context, kind, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, kind, address)
	if err != nil {
		return nil, err
	}
	return counted{conn, g}, nil
}

type counted struct {
	net.Conn
	grid *Grid
}

// Write lets the message through before a cut, so that the browser may act on a command whose answer is lost.
func (c counted) Write(data []byte) (int, error) {
	n, err := c.Conn.Write(data)
	c.grid.mu.Lock()
	c.grid.counts.Writes++
	due := c.grid.counts.Writes == c.grid.CutAt
	c.grid.mu.Unlock()
	if due {
		c.grid.Cut()
	}
	return n, err
}
