package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// Headline is the most urgent finding's, or else says how the sites stand.
func (v View) Headline() string {
	headline, _ := v.headline(v.findings())
	return headline
}

func (v View) headline(findings []finding) (string, notify.Tone) {
	if len(findings) == 0 {
		return v.quietHeadline()
	}
	top := findings[0]
	alike := lists.Filter(findings, func(f finding) bool { return f.urgency == top.urgency && f.site != top.site })
	// Good news must not look like an all-clear while something else is wrong.
	if top.tone == notify.Good && !v.allWell() {
		top.tone = notify.Warning
	}
	if others := lists.Distinct(alike, func(f finding) string { return f.site }); len(others) > 0 {
		return fmt.Sprintf("%s (and %s)", top.headline, words.Count(len(others), "more site")), top.tone
	}
	return top.headline, top.tone
}

func (v View) quietHeadline() (string, notify.Tone) {
	if line := v.safeUpgrades(); line != "" {
		return line, notify.Good
	}
	lead, tone := "No change", notify.Good
	if changes := v.News.Changes; len(changes) > 0 {
		names := list(lists.Distinct(changes, func(c sources.Change) string { return sourceName(c.ID()) }))
		if slices.ContainsFunc(v.Sites, owesARun) {
			return "Not fully tested after a change in " + names + ": " + v.standing(), notify.Warning
		}
		lead = "No flips after a change in " + names
		// No browser has such a change yet, so passing today is no all-clear.
		if slices.ContainsFunc(changes, func(c sources.Change) bool { return c.Spec != nil && c.Spec.Kind == spec.Breaking }) {
			tone = notify.Info
		}
	}
	headline := lead + ": " + v.standing()
	if slices.ContainsFunc(v.News.Notices, func(n record.Notice) bool { return n.Untested }) {
		headline, tone = headline+", but not every new release was tested", notify.Info
	}
	if !v.allWell() {
		tone = notify.Warning
	}
	return headline, tone
}

func owesARun(site record.Site) bool {
	return site.Refusal != nil || site.Awaits() != "" || slices.ContainsFunc(site.Environments, site.OwesRun)
}

func (v View) allWell() bool { return record.State{Sites: v.Sites}.Outcome(true) == battery.Passed }

// standing scores installed over all the sites, and names the incidents that this score would hide.
func (v View) standing() string {
	var verdicts []battery.Verdict
	for _, site := range v.Sites {
		if installed := site.Environment(record.Installed); installed != nil && site.Refusal == nil {
			verdicts = append(verdicts, installed.Verdicts...)
		}
	}
	var parts, failing, refused []string
	for _, incident := range (record.State{Sites: v.Sites}).Incidents() {
		switch {
		case incident.Kind == record.BatteryRefused:
			refused = append(refused, incident.Site)
		case incident.Kind == record.ChecksFail && incident.Env != record.Installed:
			failing = append(failing, incident.Env)
		}
	}
	if len(verdicts) > 0 {
		parts = append(parts, score(verdicts))
	}
	if len(failing) > 0 {
		parts = append(parts, "still failing on "+list(distinct(failing)))
	}
	if len(refused) > 0 {
		parts = append(parts, "the battery is refused for "+list(refused))
	}
	return cmp.Or(strings.Join(parts, "; "), "no site is watched")
}
