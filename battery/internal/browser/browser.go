// Package browser opens a site in a tab, acts there as a person or as an agent, and keeps what the page did.
// It judges nothing, and reaches each kind of browser through package connection.
package browser

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"webmcp-watcher/battery/internal/connection"
)

// ErrGone says that the browser exited, was killed or froze. The site is not to blame.
var ErrGone = connection.ErrGone

// How long a page or a browser gets to show that it lives. A browser gets longer, since giving up
// on one that is merely busy would end the runs of every site in it.
const (
	pingTimeout        = 3 * time.Second
	browserPingTimeout = 10 * time.Second
)

// Browser is a running browser, shared by any number of tabs.
type Browser struct {
	connection.Info
	conn  connection.Browser
	close func()
}

// Start runs the program at a path on an empty profile. The context bounds only the start.
type Start func(ctx context.Context, path, profileDir string) (connection.Browser, error)

// Launch starts a browser with a new profile in tempDir. The context bounds only the start.
func Launch(ctx context.Context, start Start, path, tempDir string) (*Browser, error) {
	path, err := exec.LookPath(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("the browser did not start: %w", err)
	}
	profile, err := newProfile(tempDir)
	if err != nil {
		return nil, fmt.Errorf("make the browser's profile: %w", err)
	}
	conn, err := start(ctx, path, profile.dir)
	if err != nil {
		profile.remove()
		return nil, fmt.Errorf("the browser did not start: %w", err)
	}
	b := Over(conn)
	b.close = sync.OnceFunc(func() {
		conn.Close()
		profile.remove()
	})
	context.AfterFunc(conn.Life(), b.close)
	return b, nil
}

// Over returns the browser behind a connection.
func Over(conn connection.Browser) *Browser {
	return &Browser{Info: conn.Info(), conn: conn, close: conn.Close}
}

// Close ends a launched browser and removes its profile, or leaves a remote one.
func (b *Browser) Close() { b.close() }

// Alive reports whether the browser is still connected.
func (b *Browser) Alive() bool { return b.conn.Life().Err() == nil }

// responds reports whether the browser answers, and ends it if not, so that the next run gets a new one.
func (b *Browser) responds() bool {
	ctx, cancel := context.WithTimeout(b.conn.Life(), browserPingTimeout)
	defer cancel()
	if b.conn.Ping(ctx) != nil {
		b.Close()
		return false
	}
	return true
}

// Answers is Alive for a connection that may have ended without a word so far.
func (b *Browser) Answers() bool { return b.Alive() && b.responds() }
