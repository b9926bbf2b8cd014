package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"webmcp-watcher/battery/internal/connection"
)

// realms are the places beside the top document where scripts run: frames and workers.
type realms struct {
	// own holds those that are waited for.
	own map[connection.Realm]bool
	// Another site's frame may never rest, and neither that nor its errors are this site's business.
	foreign       map[connection.Realm]bool
	foreignFrames map[string]bool
	// events grows with each new realm.
	events int
}

func newRealms() realms {
	return realms{own: map[connection.Realm]bool{}, foreign: map[connection.Realm]bool{}, foreignFrames: map[string]bool{}}
}

func (r *realms) add(one connection.Realm) {
	r.own[one] = true
	r.events++
}

func (r *realms) list() []connection.Realm { return slices.Collect(maps.Keys(r.own)) }

func (t *Tab) onDocumentCreated(e connection.DocumentCreated) {
	foreign := e.InFrame && originOf(e.Origin) != "" && !t.own(e.Origin)
	t.realms.foreign[e.Realm], t.realms.foreignFrames[e.Frame] = foreign, foreign
}

// onFrameAtWork adds a frame only when it asks, since one whose sandbox forbids scripts could never answer.
func (t *Tab) onFrameAtWork(frame connection.Realm) {
	if !t.realms.foreign[frame] {
		t.realms.add(frame)
	}
}

// awaitIdleIn makes a round in a frame or worker. One that is gone, or never yields, is not asked again.
func (t *Tab) awaitIdleIn(ctx context.Context, in connection.Realm, round idleRound) idleReport {
	asking, cancel := t.within(ctx, time.Duration(round.LeftMs)*time.Millisecond+pingTimeout)
	defer cancel()
	// A worker that ends leaves its commands unanswered.
	go func() {
		defer cancel()
		_ = t.await(asking, func() bool { return !t.realms.own[in] })
	}()
	args, _ := json.Marshal(round) // numbers and booleans always encode
	value, err := t.page.Evaluate(asking, in, fmt.Sprintf("%s.commands.awaitIdle(%s)", connection.AgentName, args))
	t.page.Flush()
	var report idleReport
	if err == nil && json.Unmarshal(value, &report) == nil {
		return report
	}
	if ctx.Err() == nil {
		t.locked(func() { delete(t.realms.own, in) })
	}
	return idleReport{IdleMs: math.MaxInt32}
}
