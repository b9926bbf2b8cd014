package web

import (
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// maxShownEvents bounds each list in an entry of the timeline. The run's page has the rest.
const maxShownEvents = 5

type timeline struct {
	Days []dayView
	// All includes the runs that had nothing to tell.
	All bool
	// Paged says that there are newer entries, and Older is the run below which the next page starts.
	Paged bool
	Older int64
}

type dayView struct {
	Date    string
	Entries []entry
}

// entry is one cycle of the timeline.
type entry struct {
	mark
	ID       int64
	At       moment
	Headline string
	Changes  []sources.Change
	Flips    []flipGroup
	Notices  []noticeView
	More     int
}

func newDays(cycles []record.Cycle) []dayView {
	var days []dayView
	for _, cycle := range cycles {
		if name := cycle.StartedAt.UTC().Format("Monday 2 January 2006"); len(days) == 0 || days[len(days)-1].Date != name {
			days = append(days, dayView{Date: name})
		}
		today := &days[len(days)-1]
		today.Entries = append(today.Entries, newEntry(cycle))
	}
	return days
}

func newEntry(cycle record.Cycle) entry {
	e := entry{
		mark: cycleMark(cycle), ID: cycle.ID, Headline: cycle.Headline,
		At: moment{cycle.StartedAt, cycle.StartedAt.UTC().Format("15:04")},
	}
	news := slices.DeleteFunc(slices.Clone(cycle.Notices), func(n record.Notice) bool { return n.Kind == record.Remark })
	var changes, flips, notices int
	e.Changes, changes = firstOf(cycle.Changes, maxShownEvents)
	e.Flips, flips = firstOf(groupFlips(cycle.Flips), maxShownEvents)
	e.Notices, notices = firstOf(newNoticeViews(news), maxShownEvents)
	e.More = changes + flips + notices
	return e
}

// cycleMark is the cycle's outcome, which counts only what visitors have, unless that would be
// green above a candidate's failure or a check that could not run.
func cycleMark(cycle record.Cycle) mark {
	if cycle.Outcome != battery.Passed {
		return outcomeMark(cycle.Outcome)
	}
	failing := slices.ContainsFunc(cycle.Flips, func(f record.Flip) bool { return f.To == battery.Fail }) ||
		slices.ContainsFunc(cycle.Guidance, func(g record.Guidance) bool { return g.Action != record.NoAction })
	inconclusive := len(cycle.Unreadable) > 0
	for _, run := range cycle.Runs {
		if run.Purpose == "" {
			t := summarize(run.Verdicts).Tone
			failing = failing || t == toneFail
			inconclusive = inconclusive || t == toneUnknown
		}
	}
	switch {
	case failing:
		return mark{toneWarning, "Trouble ahead"}
	case inconclusive:
		return outcomeMark(battery.Inconclusive)
	}
	return outcomeMark(battery.Passed)
}

// flipGroup is the checks of one environment that flipped the same way for the same cause.
type flipGroup struct {
	flipKey
	modes, ids []string
	Count      int
}

type flipKey struct {
	Tone        tone
	Site, Env   string
	Kind        record.FlipKind
	Cause       record.Cause
	Because     string
	Unconfirmed bool
}

func groupFlips(flips []record.Flip) []flipGroup {
	var groups []flipGroup
	index := map[flipKey]int{}
	for _, f := range flips {
		key := flipKey{statusTone(f.To), f.Site, f.Env, f.Kind, f.Cause, f.Because, f.Unconfirmed}
		if f.Kind == record.Gone {
			key.Tone = toneSkip
		}
		i, seen := index[key]
		if !seen {
			i, index[key], groups = len(groups), len(groups), append(groups, flipGroup{flipKey: key})
		}
		g := &groups[i]
		g.modes, g.ids = appendNew(g.modes, string(f.Mode)), appendNew(g.ids, f.ID)
		g.Count++
	}
	slices.SortStableFunc(groups, func(a, b flipGroup) int { return byUrgency(a.Tone, b.Tone) })
	return groups
}

// Checks names the checks and their modes.
func (g flipGroup) Checks() string { return some(g.modes, len(g.modes)) + ": " + some(g.ids, 8) }

// Verb says what the checks did.
func (g flipGroup) Verb() string {
	switch g.Kind {
	case record.Changed:
		if g.Tone == toneKnown {
			return "showed a known difference"
		}
		return "failed in a new way"
	case record.New:
		return "joined the battery"
	case record.Gone:
		return "left the battery"
	}
	return string(g.Kind)
}

type noticeView struct {
	record.Notice
	Label mark
}

func newNoticeViews(notices []record.Notice) []noticeView {
	labels := map[record.NoticeKind]mark{
		record.FirstRun:     {toneNeutral, "First run"},
		record.SealRefused:  {toneRefused, "Refused"},
		record.SealRepaired: {toneNeutral, "Seal repaired"},
		record.Refrozen:     {toneKnown, "Re-frozen"},
		record.Blind:        {toneUnknown, "Blind"},
		record.SeeingAgain:  {toneNeutral, "Seeing again"},
		record.TokenExpires: {toneWarning, "Token"},
		record.StillFailing: {toneFail, "Still failing"},
		record.ShipsSoon:    {toneWarning, "Ships soon"},
		record.ToolsLost:    {toneWarning, "Tools lost"},
		record.Flaky:        {toneUnknown, "Flaky"},
		record.Remark:       {toneNeutral, "Note"},
	}
	var views []noticeView
	for _, n := range notices {
		label, ok := labels[n.Kind]
		if !ok {
			label = mark{toneNeutral, capitalize(string(n.Kind))}
		}
		n.Text = strings.TrimPrefix(n.Text, strings.ToLower(label.Text)+": ")
		views = append(views, noticeView{n, label})
	}
	slices.SortStableFunc(views, func(a, b noticeView) int { return byUrgency(a.Label.Tone, b.Label.Tone) })
	return views
}
