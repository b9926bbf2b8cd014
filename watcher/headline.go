package watcher

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/record"
)

// headline is the most urgent story's, or else says how the sites stand.
func (b bulletin) headline() (string, notify.Tone) {
	stories := b.stories()
	if len(stories) == 0 {
		return b.quietHeadline()
	}
	top := stories[0]
	others := map[string]bool{}
	for _, s := range stories {
		if s.urgency == top.urgency && s.tone == top.tone && s.site != top.site && s.site != "" {
			others[s.site] = true
		}
	}
	// Good news must not look like an all-clear while something else is wrong.
	if top.tone == notify.Good && b.outcome() != battery.Passed {
		top.tone = notify.Warning
	}
	if len(others) > 0 {
		return fmt.Sprintf("%s (and %s)", top.headline, words.Count(len(others), "more site")), top.tone
	}
	return top.headline, top.tone
}

func (b bulletin) quietHeadline() (string, notify.Tone) {
	lead, tone := "No change", notify.Good
	if len(b.cycle.Changes) > 0 {
		var names []string
		for _, change := range b.cycle.Changes {
			names = append(names, sourceName(change.ID()))
			// No browser has such a change yet, so passing today is no all-clear.
			if change.Spec != nil && change.Spec.Kind == spec.Breaking {
				tone = notify.Info
			}
		}
		lead = "No flips after a change in " + list(names)
		if slices.ContainsFunc(b.sites, owesARun) {
			return "Not fully tested after a change in " + list(names) + ": " + b.standing(), notify.Warning
		}
	}
	headline := lead + ": " + b.standing()
	if slices.ContainsFunc(b.cycle.Notices, func(n record.Notice) bool { return n.Untested }) {
		headline, tone = headline+", but not every new release was tested", notify.Info
	}
	if b.outcome() != battery.Passed {
		tone = notify.Warning
	}
	return headline, tone
}

func owesARun(site record.Site) bool {
	return site.Refusal != nil || slices.ContainsFunc(site.Environments, func(e record.Environment) bool { return len(e.Owed) > 0 })
}

func (b bulletin) outcome() battery.Outcome { return record.State{Sites: b.sites}.Outcome(true) }

// standing scores installed over all the bulletin's sites, and names what that score would hide.
func (b bulletin) standing() string {
	var verdicts []battery.Verdict
	var refused, failing []string
	for _, site := range b.sites {
		if site.Refusal != nil {
			refused = append(refused, site.Name)
			continue
		}
		verdicts = append(verdicts, site.Environment(record.Installed).Verdicts...)
		for _, env := range site.Environments[1:] {
			if len(env.Failures()) > 0 && !slices.Contains(failing, env.Name) {
				failing = append(failing, env.Name)
			}
		}
	}
	var parts []string
	if len(verdicts) > 0 {
		parts = append(parts, score(verdicts))
	}
	if len(failing) > 0 {
		parts = append(parts, "still failing on "+list(failing))
	}
	if len(refused) > 0 {
		parts = append(parts, "the battery is refused for "+list(refused))
	}
	return cmp.Or(strings.Join(parts, "; "), "no site is watched")
}
