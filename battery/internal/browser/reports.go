package browser

import (
	"encoding/json"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/battery/internal/source"
)

// maxReports bounds each list of what the page scripts report.
const maxReports = 1000

// maxStack bounds the text of a stack.
const maxStack = 8000

// Use is one place where the site's code touches the API.
type Use struct {
	Name    string
	At      source.Stack
	Missing bool
}

// Refusal is a registration that the engine turned down.
type Refusal struct {
	Tool, Error string
	Stack       source.Stack
}

// apiState is what the page scripts have reported.
type apiState struct {
	// changes grows whenever the set of tools may have changed.
	changes int
	// followed holds the tools whose execute reports to the runner, with when each was first registered.
	followed map[string]time.Time
	uses     []Use
	refusals []Refusal
	// withdrawals are the errors of registrations that the page withdrew; unhandled has one each time that nothing caught one.
	withdrawals, unhandled []string
	throws                 []string
	call                   callState
}

// report is an argument of agent.report.
type report struct {
	Kind, Name, Text string
	At               source.Stack
	Missing          bool
}

func (t *Tab) onReport(e connection.Report) {
	var r report
	if json.Unmarshal([]byte(e.Payload), &r) != nil {
		return
	}
	r.Text = t.clip(r.Text)
	r.At = r.At[:min(len(r.At), maxStack)]
	api := &t.api
	switch r.Kind {
	case "script":
		t.scriptFailed(r.Name, "the browser refused it or one of its imports")
	case "use":
		if !t.realms.foreign[e.Realm] {
			api.uses = appendNew(api.uses, Use{Name: r.Name, At: r.At, Missing: r.Missing})
		}
	case "blocked":
		if !t.realms.foreign[e.Realm] {
			t.noteBlock(r)
		}
	case "muted":
		if !t.realms.foreign[e.Realm] {
			t.onMuted(r)
		}
	case "muted-handled":
		t.onMutedHandled(r)
	case "threw", "caught":
		t.note(Symptom{Kind: battery.ClueException, Message: r.Text, Stack: r.At})
		api.onCallReport(r)
	case "working":
		t.onFrameAtWork(e.Realm)
	case "toolchange":
		api.changes++
	case "registered":
		if api.followed == nil {
			api.followed = map[string]time.Time{}
		}
		if _, known := api.followed[r.Name]; !known {
			api.followed[r.Name] = time.Now()
		}
		api.changes++
	case "refused":
		api.refusals = appendNew(api.refusals, Refusal{Tool: r.Name, Error: r.Text, Stack: r.At})
	case "withdrawn":
		api.withdrawals = appendNew(api.withdrawals, r.Text)
	case "withdrawal-unhandled":
		if len(api.unhandled) < maxReports {
			api.unhandled = append(api.unhandled, r.Text)
		}
	default:
		api.onCallReport(r)
	}
}

func appendNew[T comparable](list []T, item T) []T {
	if len(list) >= maxReports || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Uses returns the parts of the API that the site's code has touched.
func (t *Tab) Uses() (uses []Use) {
	t.locked(func() { uses = slices.Clone(t.api.uses) })
	return uses
}

// RegisteredAfter returns the tools that first came after a time, sorted.
func (t *Tab) RegisteredAfter(deadline time.Time) (names []string) {
	t.locked(func() {
		for name, at := range t.api.followed {
			if at.After(deadline) {
				names = append(names, name)
			}
		}
	})
	slices.Sort(names)
	return names
}

// Refusals returns the registrations that the engine has turned down.
func (t *Tab) Refusals() (refusals []Refusal) {
	t.locked(func() { refusals = slices.Clone(t.api.refusals) })
	return refusals
}
