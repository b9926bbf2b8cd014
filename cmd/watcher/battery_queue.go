package main

import (
	"slices"

	"webmcp-watcher/battery"
)

// modeQueue keeps the verdicts of modes that run at once from being shown mixed up.
// Those of the first unfinished mode pass straight through.
type modeQueue struct {
	battery *battery.Battery
	show    func(battery.Verdict)
	// modes are those not yet finished, and shown counts the verdicts of the first.
	modes []battery.Mode
	shown int
	held  []battery.Verdict
}

func (q *modeQueue) add(v battery.Verdict) {
	if slices.Index(q.modes, v.Mode) > 0 {
		q.held = append(q.held, v)
		return
	}
	q.show(v)
	if len(q.modes) == 0 || v.Mode != q.modes[0] {
		return
	}
	if q.shown++; q.shown == len(q.battery.Checks(v.Mode)) {
		q.next()
	}
}

func (q *modeQueue) next() {
	held := q.held
	q.modes, q.shown, q.held = q.modes[1:], 0, nil
	for _, v := range held {
		q.add(v)
	}
}

// flush shows what is held behind a mode that ran only some of its checks.
func (q *modeQueue) flush() {
	for len(q.modes) > 0 {
		q.next()
	}
}
