package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

// realm is a place beside the top document where the site's scripts run: a frame or a worker.
type realm struct {
	session proto.TargetSessionID
	// context is 0 for a worker, which has only one.
	context proto.RuntimeExecutionContextID
}

type realms struct {
	// own holds those that are waited for. Another site's frame may never rest, and is none of this site's business.
	own           map[realm]bool
	foreignFrames map[proto.PageFrameID]bool
	// workers numbers the sessions whose events come to this tab, from 1.
	workers map[proto.TargetSessionID]int
	// events grows with each new realm.
	events int
}

func newRealms() realms {
	return realms{own: map[realm]bool{}, foreignFrames: map[proto.PageFrameID]bool{}, workers: map[proto.TargetSessionID]int{}}
}

func (r *realms) add(one realm) {
	r.own[one] = true
	r.events++
}

func (r *realms) list() []realm { return slices.Collect(maps.Keys(r.own)) }

func (t *Tab) onFrameContext(e *proto.RuntimeExecutionContextCreated) {
	if e.Context != nil && e.Context.AuxData["isDefault"].Bool() {
		t.realms.foreignFrames[proto.PageFrameID(e.Context.AuxData["frameId"].Str())] = t.log.foreign[e.Context.ID]
	}
}

// onFrameAtWork adds a frame only when it asks, since one whose sandbox forbids scripts could never answer.
func (t *Tab) onFrameAtWork(context proto.RuntimeExecutionContextID) {
	if !t.log.foreign[context] {
		t.realms.add(realm{t.page.SessionID, context})
	}
}

// attachToWorkers holds each new worker, so that none of its timers goes unseen.
var attachToWorkers = proto.TargetSetAutoAttach{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: true}

func (t *Tab) onAttached(e *proto.TargetAttachedToTarget) {
	if e.TargetInfo == nil || !t.ownWorker(e.TargetInfo) || t.Err() != nil {
		go t.browser.post(e.SessionID, proto.RuntimeRunIfWaitingForDebugger{})
		return
	}
	t.realms.workers[e.SessionID] = len(t.realms.workers) + 1
	t.browser.route(e.SessionID, t)
	t.startWorker(e.SessionID)
}

// startWorker lets a worker run up to its first statement. Before that it has no setTimeout to wrap.
func (t *Tab) startWorker(session proto.TargetSessionID) {
	t.traffic.begin(starting(session))
	go t.browser.post(session, proto.RuntimeEnable{}, proto.NetworkEnable{}, attachToWorkers, proto.DebuggerEnable{},
		proto.DebuggerSetInstrumentationBreakpoint{Instrumentation: proto.DebuggerSetInstrumentationBreakpointInstrumentationBeforeScriptExecution},
		proto.RuntimeRunIfWaitingForDebugger{})
}

// starting has a worker's start waited for as a request is.
func starting(session proto.TargetSessionID) *trafficEvent {
	return &trafficEvent{RequestID: proto.NetworkRequestID(session), session: session}
}

// equipWorker gives a worker that has stopped at its first statement the scripts, and lets it go on.
func (t *Tab) equipWorker(session proto.TargetSessionID) {
	for _, command := range []proto.Request{proto.RuntimeEvaluate{Expression: t.workerAgent, DisableBreaks: true}, proto.DebuggerDisable{}} {
		_, _ = t.page.Call(t.life, string(session), command.ProtoReq(), command) // one that has ended is dropped when it is first asked
	}
	t.locked(func() {
		t.realms.add(realm{session: session})
		t.traffic.end(starting(session))
		t.wake()
	})
}

func (t *Tab) ownWorker(target *proto.TargetTargetInfo) bool {
	isWorker := target.Type == "worker" || target.Type == proto.TargetTargetInfoTypeServiceWorker
	origin := originOf(strings.TrimPrefix(target.URL, "blob:"))
	return isWorker && (origin == "" || t.own(origin))
}

func (t *Tab) onDetached(e *proto.TargetDetachedFromTarget) {
	t.forgetWorker(e.SessionID)
	t.browser.route(e.SessionID, nil)
}

func (t *Tab) forgetWorker(session proto.TargetSessionID) {
	delete(t.realms.own, realm{session: session})
	t.traffic.forget(func(r openRequest) bool { return r.session == session })
}

// handleWorker counts a worker's errors as the page's.
func (t *Tab) handleWorker(event *cdp.Event, worker int) {
	// Each worker numbers its exceptions and its context as if it were alone.
	firstException := worker << 24
	session := proto.TargetSessionID(event.SessionID)
	switch event.Method {
	case "Debugger.paused":
		go t.equipWorker(session)
	// These two are how a service worker stops, and starts again.
	case "Inspector.targetCrashed":
		t.forgetWorker(session)
	case "Inspector.targetReloadedAfterCrash":
		t.startWorker(session)
	case "Runtime.exceptionThrown":
		decode(event, func(e *proto.RuntimeExceptionThrown) {
			if details := e.ExceptionDetails; details != nil {
				details.ExceptionID += firstException
				details.ExecutionContextID = 0
			}
			t.onException(e)
		})
	case "Runtime.exceptionRevoked":
		decode(event, func(e *proto.RuntimeExceptionRevoked) {
			e.ExceptionID += firstException
			t.onExceptionRevoked(e)
		})
	case "Runtime.consoleAPICalled":
		decode(event, func(e *proto.RuntimeConsoleAPICalled) {
			e.ExecutionContextID = 0
			t.onConsole(e)
		})
	case "Target.attachedToTarget":
		decode(event, t.onAttached)
	case "Target.detachedFromTarget":
		decode(event, t.onDetached)
	}
	t.wake()
}

// awaitIdleIn makes a round in a frame or worker. One that is gone, or never yields, is not asked again.
func (t *Tab) awaitIdleIn(ctx context.Context, in realm, round idleRound) idleReport {
	asking, cancel := t.within(ctx, time.Duration(round.LeftMs)*time.Millisecond+pingTimeout)
	defer cancel()
	// A worker that ends leaves its commands unanswered.
	go func() {
		defer cancel()
		_ = t.await(asking, func() bool { return !t.realms.own[in] })
	}()
	args, _ := json.Marshal(round) // numbers and booleans always encode
	request := proto.RuntimeEvaluate{
		Expression: fmt.Sprintf("%s.commands.awaitIdle(%s)", agentName, args), ContextID: in.context, AwaitPromise: true, ReturnByValue: true,
	}
	raw, err := t.page.Call(asking, string(in.session), request.ProtoReq(), request)
	t.browser.flush()
	var reply struct{ Result struct{ Value *idleReport } }
	if err == nil && json.Unmarshal(raw, &reply) == nil && reply.Result.Value != nil {
		return *reply.Result.Value
	}
	if ctx.Err() == nil {
		t.locked(func() { delete(t.realms.own, in) })
	}
	return idleReport{IdleMs: math.MaxInt32}
}
