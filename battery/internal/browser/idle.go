package browser

import (
	"context"
	"sync"
	"time"

	"webmcp-watcher/battery/internal/connection"
)

// How long a page gets for what it has set out to do: after a call, and at least before the last look at it.
const (
	effectDelay = 500 * time.Millisecond
	lingerDelay = 3 * time.Second
)

// idleRound is IdleRound in script/agent.d.ts.
type idleRound struct {
	Wait       int   `json:"wait"`
	LeftMs     int64 `json:"leftMs"`
	LongestMs  int64 `json:"longestMs"`
	StallMs    int64 `json:"stallMs"`
	SinceMark  bool  `json:"sinceMark"`
	RepeatsToo bool  `json:"repeatsToo"`
}

// idleReport is the answer of the awaitIdle command.
type idleReport struct {
	Busy   bool
	IdleMs float64
}

// idleWait is one wait for a page, made of rounds.
type idleWait struct {
	tab   *Tab
	end   time.Time
	round idleRound
}

// lingerLimit also bounds the wait for one request or piece of work, which may have no end.
func (t *Tab) lingerLimit() time.Duration { return max(lingerDelay, t.options.Settle) }

func (t *Tab) newWait(longest time.Duration) *idleWait {
	w := &idleWait{tab: t, end: time.Now().Add(longest)}
	t.locked(func() {
		t.waits++
		w.round = idleRound{Wait: t.waits, LongestMs: longest.Milliseconds(), StallMs: t.lingerLimit().Milliseconds()}
	})
	return w
}

func (w *idleWait) left() time.Duration { return max(time.Until(w.end), 0) }

// next makes a round in the top document and in some other realms, all at once.
func (w *idleWait) next(ctx context.Context, others []connection.Realm) (idleReport, error) {
	left, round := w.left(), w.round
	round.LeftMs = left.Milliseconds()
	reports := make([]idleReport, len(others))
	var asking sync.WaitGroup
	for i, other := range others {
		asking.Go(func() { reports[i] = w.tab.awaitIdleIn(ctx, other, round) })
	}
	var all idleReport
	err := w.tab.askPatiently(ctx, left, &all, "awaitIdle", round)
	asking.Wait()
	for _, report := range reports {
		all = idleReport{Busy: all.Busy || report.Busy, IdleMs: min(all.IdleMs, report.IdleMs)}
	}
	return all, err
}

// Linger waits until the page, its frames and its workers have nothing left to do, so that a late tool or error is seen.
func (t *Tab) Linger(ctx context.Context) error {
	defer t.locked(func() { t.lingeredOn = t.loading.documents })
	giveUp := time.Now().Add(t.options.Timeout)
	for {
		if err := t.awaitIdle(ctx); err != nil || !t.awaitOwnScripts(ctx, time.Until(giveUp)) {
			return err
		}
	}
}

// LetStart is Linger for a document that has not had it yet. A person is slower than a step, so they
// meet the page after it has given its buttons their handlers, or has crashed.
func (t *Tab) LetStart(ctx context.Context) {
	started := false
	t.locked(func() { started = t.lingeredOn == t.loading.documents })
	if !started {
		_ = t.Linger(ctx) // a page that died meanwhile fails the next step
	}
}

// awaitOwnScripts reports whether scripts of the site were still on their way, and have come. They get
// the whole timeout, since a page is not known to work before its code has run.
func (t *Tab) awaitOwnScripts(ctx context.Context, longest time.Duration) bool {
	var patience time.Duration
	awaited := map[int]bool{}
	t.locked(func() {
		for _, r := range t.network.pending {
			if left := t.options.Timeout - time.Since(r.began); r.kind == connection.Script && t.own(r.url) && left > 0 {
				patience, awaited[r.serial] = max(patience, left), true
			}
		}
	})
	if patience = min(patience, longest); patience <= 0 {
		return false
	}
	return t.awaitFor(ctx, patience, func() bool { return !t.network.any(func(r request) bool { return awaited[r.serial] }) })
}

// awaitIdle gives up at the linger limit.
func (t *Tab) awaitIdle(ctx context.Context) error {
	wait := t.newWait(t.lingerLimit())
	for calmRounds := 0; ; {
		var events int
		var others []connection.Realm
		t.locked(func() { events, others = t.traffic.events+t.realms.events, t.realms.list() })
		report, err := wait.next(ctx, others)
		if err != nil || wait.left() == 0 {
			return err
		}
		stirred := t.awaitTraffic(ctx, wait.left())
		t.locked(func() { stirred = stirred || events != t.traffic.events+t.realms.events })
		if calmRounds++; report.Busy || stirred {
			calmRounds = 0
		}
		switch {
		case calmRounds == 1 && t.browser.NetworkLag > 0:
			t.awaitFor(ctx, t.browser.NetworkLag, never)
		// One realm may have woken another that had already answered.
		case calmRounds > min(len(others), 1):
			return t.Err()
		}
	}
}

// drain waits for what the last call began in the top document, and for the site's requests after a serial number.
func (t *Tab) drain(ctx context.Context, longest time.Duration, afterRequest int) error {
	wait := t.newWait(longest)
	wait.round.SinceMark = true
	open := func(r request) bool {
		return r.serial > afterRequest && (r.kind == connection.Script || t.own(r.url))
	}
	for {
		report, err := wait.next(ctx, nil)
		if err != nil {
			return err
		}
		requested := false
		t.locked(func() { requested = t.network.any(open) })
		if !requested && !report.Busy {
			return t.Err()
		}
		if !t.awaitFor(ctx, t.options.Settle, func() bool { return !t.network.any(open) }) || wait.left() == 0 {
			return t.Err()
		}
	}
}

// awaitQuiet returns once the page has done nothing for the settling time, or ctx has ended.
// A timer counts if it could fire before then, however often it repeats.
func (t *Tab) awaitQuiet(ctx context.Context) {
	for t.await(ctx, func() bool { return len(t.network.pending) == 0 }) == nil {
		wait := t.newWait(remaining(ctx))
		wait.round.RepeatsToo = true
		var others []connection.Realm
		t.locked(func() { others = t.realms.list() })
		report, err := wait.next(ctx, others)
		if err != nil {
			return
		}
		idle := time.Duration(report.IdleMs * float64(time.Millisecond))
		t.locked(func() {
			idle = min(idle, time.Since(t.network.lastEnded), time.Since(t.lastAction))
			if report.Busy || len(t.network.pending) > 0 {
				idle = 0
			}
		})
		if idle >= t.options.Settle {
			return
		}
		if !report.Busy {
			t.awaitFor(ctx, t.options.Settle-idle, never)
		}
	}
}

// CatchUp waits for the requests under way to any host, and until the page has drawn what it was about to.
func (t *Tab) CatchUp(ctx context.Context) error {
	t.awaitFor(ctx, t.options.Settle, func() bool { return len(t.network.pending) == 0 })
	return t.ask(ctx, nil, "nextFrame")
}
