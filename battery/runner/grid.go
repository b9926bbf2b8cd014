package runner

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"strconv"
	"sync"
	"time"

	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/chromium"
	"webmcp-watcher/internal/secret"
)

const (
	// usualLifetime is how long Browserless lets a connection last, unless it is told otherwise.
	usualLifetime    = 30 * time.Second
	defaultQueueWait = 2 * time.Minute
	// mostConnections is how many one piece of work may use up.
	mostConnections = 3
)

// lifetimeAt is how long a connection to an endpoint is taken to last.
func lifetimeAt(endpoint secret.String) time.Duration {
	if address, err := url.Parse(endpoint.Reveal()); err == nil {
		if ms, err := strconv.ParseInt(address.Query().Get("timeout"), 10, 32); err == nil && ms > 0 {
			return time.Duration(ms) * time.Millisecond
		}
	}
	return usualLifetime
}

// lease is one connection to a remote browser, shared by the sessions that came while it was young.
type lease struct {
	*process
	lifetime time.Duration
	// granted is set before the process counts as started.
	granted time.Time
	// holders is guarded by the grid.
	holders int
}

// spent is the part of its lifetime that has passed.
func (l *lease) spent() float64 {
	select {
	case <-l.started:
		return float64(time.Since(l.granted)) / float64(l.lifetime)
	default:
		return 0
	}
}

// young reports whether a visit that begins now would have nearly all the time that one can have.
func (l *lease) young() bool { return !l.over() && l.spent() < 1.0/6 }

// grid holds the connections to remote browsers. A grid ends each after a time and has room for only
// so many, so one is used for new visits only while it is young, and is closed with its last session.
type grid struct {
	queueWait time.Duration
	log       *slog.Logger

	mu     sync.Mutex
	newest map[secret.String]*lease
	open   map[*lease]bool
	// gaveUp holds when the last connection to an endpoint failed for want of room, if it did.
	gaveUp map[secret.String]time.Time
}

func newGrid(queueWait time.Duration, log *slog.Logger) *grid {
	return &grid{
		queueWait: cmp.Or(queueWait, defaultQueueWait), log: log,
		newest: map[secret.String]*lease{}, open: map[*lease]bool{}, gaveUp: map[secret.String]time.Time{},
	}
}

// take returns a lease at once, which may still be connecting. Give it back.
func (g *grid) take(endpoint secret.String) *lease {
	g.mu.Lock()
	defer g.mu.Unlock()
	l := g.newest[endpoint]
	if !g.open[l] || !l.young() {
		l = g.connect(endpoint)
		g.newest[endpoint], g.open[l] = l, true
	}
	l.holders++
	return l
}

func (g *grid) connect(endpoint secret.String) *lease {
	wait := g.queueWait
	// A grid that stays full must not cost each mode of each site the whole wait.
	if time.Since(g.gaveUp[endpoint]) < g.queueWait {
		wait /= 12
	}
	ctx, abort := context.WithTimeout(context.Background(), wait)
	l := &lease{process: &process{abort: abort, started: make(chan struct{})}, lifetime: lifetimeAt(endpoint)}
	go func() {
		defer close(l.started)
		defer abort()
		asked := time.Now()
		conn, err := chromium.Connect(ctx, endpoint)
		if l.granted, l.err = time.Now(), err; err == nil {
			l.browser = browser.Over(conn)
		}
		g.log.Debug("asked for a remote browser", "granted", err == nil, "took", l.granted.Sub(asked))
		g.mu.Lock()
		defer g.mu.Unlock()
		if err == nil {
			delete(g.gaveUp, endpoint)
		} else if errors.Is(err, chromium.ErrNoRoom) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			g.gaveUp[endpoint] = time.Now()
		}
	}()
	return l
}

func (g *grid) giveBack(l *lease) {
	g.mu.Lock()
	l.holders--
	unused := l.holders == 0
	if unused {
		delete(g.open, l)
	}
	g.mu.Unlock()
	if unused {
		l.close()
	}
}

func (g *grid) close() {
	g.mu.Lock()
	open := g.open
	g.open = map[*lease]bool{}
	g.mu.Unlock()
	for l := range open {
		l.close()
	}
}

// errCutOff says that a connection ended under a session. The site is not to blame.
var errCutOff = errors.New("the connection to the remote browser ended")

// cutOff reports whether the session's connection has ended. What the session saw last may then be
// an effect of that, so the browser is asked: a grid may close the pages before the socket.
func (s *session) cutOff() bool { return s.lease != nil && !s.lease.browser.Answers() }

// leaveGrid gives the session's connection back.
func (s *session) leaveGrid() {
	if s.lease != nil && !s.guest {
		s.grid.giveBack(s.lease)
	}
	s.lease = nil
}

// openRemoteTab opens a tab on a young connection. A session never holds one while it waits for another,
// so it cannot starve itself in a grid with room for one.
func (s *session) openRemoteTab(ctx context.Context, endpoint secret.String, options browser.Options) (*browser.Tab, error) {
	switch {
	case s.cutOff():
		// To go on in silence would hide that the last visit was cut short.
		return nil, errCutOff
	case s.lease != nil && (s.guest || s.lease.young()):
		return s.openIn(ctx, s.lease.process, options)
	}
	for try := 1; try <= mostConnections; try++ {
		s.leaveGrid()
		l := s.grid.take(endpoint)
		if _, err := l.wait(ctx); err != nil {
			s.grid.giveBack(l)
			if errors.Is(err, browser.ErrGone) && try < mostConnections {
				continue
			}
			return nil, err
		}
		s.lease = l
		if tab, err := s.openProven(ctx, options); err == nil || !s.cutOff() {
			return tab, err
		}
	}
	s.leaveGrid()
	return nil, errAlwaysCutOff
}

// openProven has each connection proven, since one address may lead to browsers that differ.
func (s *session) openProven(ctx context.Context, options browser.Options) (*browser.Tab, error) {
	tab, err := s.openIn(ctx, s.lease.process, options)
	if err != nil {
		return nil, err
	}
	proven, err := s.lease.prove(ctx, s.claimOf(s.mode))
	if err != nil {
		tab.Close()
		return nil, err
	}
	s.adopt(proven)
	return tab, nil
}
