// Package compose puts what package decide concludes into words, and words into messages.
// Nothing reads those words back: what a message leads with comes from kinds, flips and incidents.
package compose

import (
	"fmt"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/record"
)

// Site is what it takes to word one site's conclusion.
type Site struct {
	Name string
	// Program starts the commands that are offered for pasting.
	Program string
	// Repo is the address of the repository that the battery comes from. It is empty for a folder.
	Repo string
	// PageURL and ServerURL may hold secrets, so only their origins are told.
	PageURL, ServerURL string
	// Rationed says that a run with effects places real orders.
	Rationed bool
	// Battery is nil while it is refused.
	Battery  *battery.Battery
	Readings map[sources.ID]sources.Reading
	Proposal Proposal
}

// Word gives a conclusion its guidance, its commands and its notices. The changes are those that it answers.
func (s *Site) Word(c decide.Conclusion, changes []sources.Change) (record.Site, []record.Run, record.News) {
	state, runs := c.Site, slices.Clone(c.Runs)
	news := record.News{Changes: changes, Flips: c.Flips, Follows: c.Follows}
	for _, event := range c.Events {
		news.Notices = append(news.Notices, s.notices(event, state)...)
	}
	state.Incidents = slices.Clone(state.Incidents)
	for i, incident := range state.Incidents {
		if incident.Ahead {
			state.Incidents[i].Summary = "the battery is ahead of its deploy"
		}
	}
	news.Notices = append(news.Notices, s.turnedAway(c)...)
	state.Guidance = nil
	for _, advice := range c.Advice {
		state.Guidance = append(state.Guidance, s.guidance(advice, state.Refusal))
	}
	for i, run := range runs {
		// No flag holds a browser or a package back, and a rehearsal that has ended cannot be run again.
		ended := len(run.On.Reshape) > 0 && len(state.Rehearsal) == 0
		heldBack := run.Purpose == record.HoldingBack || run.Purpose == record.Reference
		if !heldBack && !ended {
			runs[i].Repeat = s.repeat(run.Env, run.On, run.Safe)
		}
	}
	if s.Battery != nil {
		gaps, remarks := s.gaps(state)
		state.Gaps, state.WithoutConsent = gaps, withoutConsent(s.Battery)
		news.Notices = slices.Concat(news.Notices, remarks, s.changeNotes(c, changes), s.proposalNotices(c))
	}
	return state, runs, news
}

// withoutConsent says, by case, why the tool must not go ahead. A failure's own detail does not.
func withoutConsent(b *battery.Battery) map[string]string {
	how := map[string]string{}
	for _, c := range b.Cases {
		switch {
		case c.Cancel:
			how[c.ID] = "the agent cancels"
		case c.Person == battery.Decline:
			how[c.ID] = "the person declines"
		case c.Person == battery.Dismiss:
			how[c.ID] = "the person dismisses the question"
		}
	}
	return how
}

// notices has one for an event, or for each line of its warnings.
func (s *Site) notices(event decide.Event, state record.Site) (notices []record.Notice) {
	warned, ok := event.(decide.Warned)
	if !ok {
		return []record.Notice{s.notice(event, state)}
	}
	for _, line := range record.WarningLines(warned.Env, warned.Warnings) {
		n := record.Notice{Kind: record.Warned, Site: s.Name, Text: line}
		if warned.FirstRun {
			n = s.remark("warning: %s", line)
		}
		notices = append(notices, n)
	}
	return notices
}

// turnedAway names a redirect that came with a break. The checks say only that the tools are missing.
func (s *Site) turnedAway(c decide.Conclusion) []record.Notice {
	how := sources.TurnedAway(s.Readings[sources.ID{Kind: sources.KindSite, Name: s.Name}])
	isNew := slices.ContainsFunc(c.Runs, func(run record.Run) bool { return run.Reason == record.ReadingChanged })
	broke := slices.ContainsFunc(c.Flips, func(f record.Flip) bool { return f.Env == record.Installed && f.Worse() })
	if how == "" || !isNew || !broke {
		return nil
	}
	return []record.Notice{s.remark("%s", how)}
}

func (s *Site) remark(format string, args ...any) record.Notice {
	return record.Notice{Kind: record.Remark, Site: s.Name, Text: fmt.Sprintf(format, args...)}
}
