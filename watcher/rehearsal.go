package watcher

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/record"
)

// maxSpecChanges bounds what a site remembers between two freezes.
const maxSpecChanges = 200

// takeSpecChanges remembers what the spec did to its IDL, and reports whether there is more to rehearse.
func (v *visit) takeSpecChanges() (more bool) {
	for _, change := range v.changes {
		if change.Spec == nil {
			continue
		}
		for _, c := range change.Spec.Changes {
			taken := record.SpecChange{Change: c, Commit: cite(change)}
			v.state.SpecChanges = append(v.state.SpecChanges, taken)
			// What the spec brings back needs no rehearsal.
			v.state.Rehearsal = filter(v.state.Rehearsal, func(old record.SpecChange) bool {
				return old.Name != c.To && (old.Name != c.Name || c.Op != spec.Added)
			})
			if rehearsable(c) {
				v.state.Rehearsal, more = append(v.state.Rehearsal, taken), true
			}
		}
	}
	v.state.SpecChanges = v.state.SpecChanges[max(0, len(v.state.SpecChanges)-maxSpecChanges):]
	if v.battery != nil && !slices.Contains(v.battery.Modes(), battery.Native) {
		v.state.Rehearsal = nil
	}
	return more
}

func rehearsable(c spec.Change) bool {
	return c.Breaking && (c.Op == spec.Removed || c.Op == spec.Moved)
}

func cite(change sources.Change) string { return "spec commit " + words.Short(change.To) }

// rehearsed drops what the browser has caught up with or cannot be made to do,
// and reports whether anything was left for the run to have rehearsed.
func (v *visit) rehearsed(run record.Run, env *record.Environment) bool {
	if !settled(run.Verdicts) {
		return true
	}
	v.state.Rehearsal = filter(v.state.Rehearsal, func(c record.SpecChange) bool {
		switch {
		case slices.Contains(run.CaughtUp, c.Reshape()):
			v.notice(record.Remark, "the installed browser already has this change, so it needs no rehearsal: %s", c.Change)
		case slices.Contains(run.Unrehearsed, c.Reshape()):
			v.notice(record.Remark, "could not be rehearsed: %s", c.Change)
		default:
			return true
		}
		return false
	})
	if len(v.state.Rehearsal) > 0 {
		return true
	}
	if len(env.Failures()) > 0 {
		v.notice(record.Ended, "the rehearsal has ended, since the installed browser has caught up with the spec")
	}
	*env = record.Environment{Name: env.Name, Untested: "nothing is left to rehearse"}
	return false
}

// concludeRehearsal ends a rehearsal that the site has passed.
func (v *visit) concludeRehearsal(env record.Environment) {
	if len(env.Owed) > 0 || len(env.Failures()) > 0 || len(withStatus(env.Verdicts, battery.Fail)) > 0 {
		return
	}
	var changes []string
	for _, c := range v.state.Rehearsal {
		changes = append(changes, c.String())
	}
	v.notice(record.Remark, "a rehearsal with the API reshaped to match the draft gave %s: %s", score(env.Verdicts), list(changes))
	v.state.Rehearsal = nil
}
