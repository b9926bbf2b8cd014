package browser

import (
	"cmp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
)

// onMuted records a crash that the page kept from the console. The report's name says how it came, as in Problem.Text.
func (t *Tab) onMuted(r report) {
	symptom := Symptom{Kind: battery.ClueException, Message: r.Text, Stack: r.At}
	p := Problem{Text: r.Name + r.Text, muted: true}
	if frames := r.At.Frames(); len(frames) > 0 {
		symptom.URL, p.At = frames[0].URL, t.shorten(frames[0])
	}
	p.Symptom = t.stamped(symptom)
	t.log.add(p)
}

// onMutedHandled withdraws a muted rejection that was handled late.
func (t *Tab) onMutedHandled(r report) {
	if i := slices.IndexFunc(t.log.problems, func(p Problem) bool { return p.muted && p.Text == r.Name+r.Text }); i >= 0 {
		t.log.problems = slices.Delete(t.log.problems, i, i+1)
	}
}

// reachedConsole reports whether a muted error was told after all, as by a console.error that calls the one it replaced.
func (l *pageLog) reachedConsole(muted Problem) bool {
	// A logger may pass on the error's message without its name.
	_, message, _ := strings.Cut(muted.Message, ": ")
	message = cmp.Or(message, muted.Message)
	return slices.ContainsFunc(l.problems, func(p Problem) bool { return !p.muted && strings.Contains(p.Text, message) })
}
