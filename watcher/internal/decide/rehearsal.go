package decide

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// maxSpecChanges bounds what a site remembers between two freezes.
const maxSpecChanges = 200

// takeSpecChanges remembers what the spec did to its IDL, and what of that there is to rehearse.
func (c *siteCycle) takeSpecChanges() {
	site := &c.Site
	for _, change := range site.Changes {
		if change.Spec == nil {
			continue
		}
		for _, idl := range change.Spec.Changes {
			taken := record.SpecChange{Change: idl, Commit: c.in.Say(SpecCommit{change.To})}
			site.SpecChanges = append(slices.Clip(site.SpecChanges), taken)
			site.Rehearsal = lists.Filter(site.Rehearsal, func(old record.SpecChange) bool { return !bringsBack(idl, old.Name) })
			if !Rehearsable(idl) {
				continue
			}
			site.Rehearsal = append(site.Rehearsal, taken)
			if env := site.Environment(record.SpecDraft); env != nil {
				env.Key = ""
			}
		}
	}
	site.SpecChanges = site.SpecChanges[max(0, len(site.SpecChanges)-maxSpecChanges):]
	if c.in.Refusal == nil && !slices.Contains(c.in.Modes, battery.Native) {
		site.Rehearsal = nil
	}
}

func bringsBack(c spec.Change, name string) bool {
	return c.To == name || c.Op == spec.Added && c.Name == name
}

// Rehearsable reports whether a browser's API can be reshaped as a change has it.
func Rehearsable(c spec.Change) bool {
	return c.Breaking && (c.Op == spec.Removed || c.Op == spec.Moved)
}

// nothingToRehearse drops what the browser has caught up with or cannot be made to do,
// and reports whether that leaves a run that reshaped nothing.
func (c *siteCycle) nothingToRehearse(run record.Run, env *record.Environment) bool {
	if len(run.On.Reshape) == 0 || !settled(run.Verdicts) {
		return false
	}
	c.Site.Rehearsal = lists.Filter(c.Site.Rehearsal, func(change record.SpecChange) bool {
		caughtUp := slices.Contains(run.CaughtUp, change.Reshape())
		if caughtUp || slices.Contains(run.Unrehearsed, change.Reshape()) {
			c.tell(NotRehearsed{change, caughtUp})
			return false
		}
		return true
	})
	if len(c.Site.Rehearsal) > 0 {
		return false
	}
	*env = record.Environment{Name: env.Name, Untested: c.in.Say(NothingToRehearse{})}
	return true
}

// concludeRehearsal ends a rehearsal that the site has passed.
func (c *siteCycle) concludeRehearsal(env record.Environment) {
	unfinished := len(env.Owed) + len(env.Failures()) + record.TallyOf(env.Verdicts).Failed
	if len(env.On.Reshape) > 0 && unfinished == 0 {
		c.tell(RehearsalPassed{c.Site.Rehearsal, env.Verdicts})
		c.Site.Rehearsal = nil
	}
}
