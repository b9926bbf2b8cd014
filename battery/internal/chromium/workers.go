package chromium

import (
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery/internal/connection"
)

// A worker's realm is this and its session. A document's is the number of its execution context.
const workerPrefix = "worker "

func workerRealm(session proto.TargetSessionID) connection.Realm {
	return connection.Realm(workerPrefix + session)
}

// attachToWorkers holds each new worker, so that none of its timers goes unseen.
var attachToWorkers = proto.TargetSetAutoAttach{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: true}

func (p *page) handleTarget(event *cdp.Event) {
	switch event.Method {
	case "Target.attachedToTarget":
		decode(event, p.onAttached)
	case "Target.detachedFromTarget":
		decode(event, func(e *proto.TargetDetachedFromTarget) {
			p.browser.route(e.SessionID, nil)
			p.listen(connection.WorkerGone{Realm: workerRealm(e.SessionID)})
		})
	case "Target.targetDestroyed":
		// A worker's script is requested under the worker's id, and has no end if the worker is stopped first.
		decode(event, func(e *proto.TargetTargetDestroyed) { p.listen(connection.RequestEnded{ID: string(e.TargetID)}) })
	}
}

func (p *page) onAttached(e *proto.TargetAttachedToTarget) {
	if e.TargetInfo == nil || !p.ownWorker(e.TargetInfo) || p.life.Err() != nil {
		go p.browser.post(e.SessionID, proto.RuntimeRunIfWaitingForDebugger{})
		return
	}
	p.adopt(e.SessionID, p)
	p.startWorker(e.SessionID)
}

func (p *page) ownWorker(target *proto.TargetTargetInfo) bool {
	isWorker := target.Type == "worker" || target.Type == proto.TargetTargetInfoTypeServiceWorker
	address := strings.TrimPrefix(target.URL, "blob:")
	return isWorker && (!onTheWeb(address) || p.setup.Owns(address))
}

func (p *page) handleWorker(event *cdp.Event) {
	session := proto.TargetSessionID(event.SessionID)
	switch event.Method {
	case "Debugger.paused":
		go p.equipWorker(session)
	// These two are how a service worker stops, and starts again.
	case "Inspector.targetCrashed":
		p.listen(connection.WorkerGone{Realm: workerRealm(session)})
	case "Inspector.targetReloadedAfterCrash":
		p.startWorker(session)
	}
}

// startWorker lets a worker run up to its first statement. Before that it has no setTimeout to wrap.
func (p *page) startWorker(session proto.TargetSessionID) {
	p.listen(connection.Request{ID: string(session), Kind: connection.Startup, Worker: workerRealm(session)})
	go p.browser.post(session, proto.RuntimeEnable{}, proto.NetworkEnable{}, attachToWorkers, proto.DebuggerEnable{},
		proto.DebuggerSetInstrumentationBreakpoint{Instrumentation: proto.DebuggerSetInstrumentationBreakpointInstrumentationBeforeScriptExecution},
		proto.RuntimeRunIfWaitingForDebugger{})
}

// equipWorker gives a worker that has stopped at its first statement the scripts, and lets it go on.
func (p *page) equipWorker(session proto.TargetSessionID) {
	for _, command := range []proto.Request{proto.RuntimeEvaluate{Expression: declareAgent(p.setup.WorkerAgent), DisableBreaks: true}, proto.DebuggerDisable{}} {
		_, _ = p.target.Call(p.life, string(session), command.ProtoReq(), command) // one that has ended is dropped when it is first asked
	}
	p.listen(connection.WorkerReady{Realm: workerRealm(session)})
	p.listen(connection.RequestEnded{ID: string(session)})
}
