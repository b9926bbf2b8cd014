package web

import (
	"cmp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// maxShownEvents bounds each list in an entry of the timeline. The run's page has the rest.
const maxShownEvents = 5

type timeline struct {
	filter
	Title string
	Days  []dayView
	// Detail and Sites are the filters on offer, each a row of links.
	Detail, Sites []choice
	// Narrowed says that there is a filter to clear.
	Narrowed bool
	// Newest and Older are the addresses of those pages, where there are any.
	Newest, Older string
}

type choice struct {
	Text, Link string
	Chosen     bool
}

func newTimeline(f filter, sites []record.Site) timeline {
	t := timeline{filter: f, Title: "Timeline", Narrowed: f != filter{All: f.All}}
	if subject := strings.TrimSpace(f.Site + " " + f.Check); subject != "" {
		t.Title += " of " + subject
	}
	if f.Env != "" {
		t.Title += " in " + envTitle(f.Env)
	}
	withNews, everyRun := f, f
	withNews.All, everyRun.All = false, true
	t.Detail = []choice{{"With news", withNews.address(0), !f.All}, {"Every run", everyRun.address(0), f.All}}
	if len(sites) > 1 {
		t.Sites = []choice{{"Every site", filter{All: f.All}.address(0), f.Site == ""}}
		for _, site := range sites {
			t.Sites = append(t.Sites, choice{site.Name, filter{Site: site.Name, All: f.All}.address(0), f.Site == site.Name})
		}
	}
	return t
}

type dayView struct {
	Date    string
	Entries []entry
}

// entry is one cycle of the timeline.
type entry struct {
	mark
	ID       int64
	Link     string
	At       moment
	Headline string
	Changes  []sources.Change
	Flips    []flipGroup
	Notices  []noticeView
	More     int
}

func newDays(cycles []record.Cycle, f filter) []dayView {
	var days []dayView
	for _, cycle := range cycles {
		if name := cycle.StartedAt.UTC().Format("Monday 2 January 2006"); len(days) == 0 || days[len(days)-1].Date != name {
			days = append(days, dayView{Date: name})
		}
		today := &days[len(days)-1]
		today.Entries = append(today.Entries, newEntry(cycle, f))
	}
	return days
}

func newEntry(cycle record.Cycle, f filter) entry {
	e := entry{
		mark: cycleMark(cycle), ID: cycle.ID, Headline: cycle.Headline, Link: runAddress(cycle.ID, filter{Site: f.Site}.query()),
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

// cycleMark is the cycle's outcome, which counts only what visitors have, unless that would be green
// above other trouble. It never reads the runs: the timeline has none, and must agree with the page.
func cycleMark(cycle record.Cycle) mark {
	switch {
	case cycle.Outcome == battery.Inconclusive && slices.ContainsFunc(cycle.Notices, tellsOfOutage):
		return mark{toneFail, "Down"}
	case cycle.Outcome != battery.Passed && newsIsOfPassingSites(cycle):
		return mark{toneWarning, "Trouble on " + cmp.Or(some(sitesInTrouble(cycle), 2), "another site")}
	case cycle.Outcome != battery.Passed:
		m := outcomeMark(cycle.Outcome)
		if names := sitesWithOutcome(cycle); len(names) > 0 {
			m.Text += ": " + some(names, 2)
		}
		return m
	case len(worthShowing(cycle.Guidance)) > 0, slices.ContainsFunc(cycle.Sites, func(s record.SiteResult) bool { return s.Incidents > 0 }),
		slices.ContainsFunc(cycle.Flips, record.Flip.Worse):
		return mark{toneWarning, "Trouble ahead"}
	case len(cycle.Unreadable) > 0:
		return outcomeMark(battery.Inconclusive)
	case slices.ContainsFunc(cycle.Notices, func(n record.Notice) bool { return n.Kind == record.Flaky }):
		return mark{toneUnknown, "Flaky"}
	}
	return outcomeMark(battery.Passed)
}

func tellsOfOutage(n record.Notice) bool {
	return n.Kind == record.Down || n.Kind == record.StillFailing && n.Incident == record.SiteDown
}

// flipGroup is the checks of one environment that flipped the same way for the same cause.
type flipGroup struct {
	flipKey
	checks []namedCheck
}

type flipKey struct {
	Tone        tone
	Site, Env   string
	Kind        record.FlipKind
	Cause       record.Cause
	Because     string
	Unconfirmed bool
	Suspect     bool
}

func groupFlips(flips []record.Flip) []flipGroup {
	var groups []flipGroup
	index := map[flipKey]int{}
	for _, f := range flips {
		key := flipKey{statusTone(f.To), f.Site, f.Env, f.Kind, f.Cause, f.Because, f.Unconfirmed, f.Suspect}
		if f.Kind == record.Gone {
			key.Tone = toneSkip
		}
		i, seen := index[key]
		if !seen {
			i, index[key], groups = len(groups), len(groups), append(groups, flipGroup{flipKey: key})
		}
		groups[i].checks = append(groups[i].checks, namedCheck{f.Mode, f.ID, f.Tool})
	}
	slices.SortStableFunc(groups, func(a, b flipGroup) int { return byUrgency(a.Tone, b.Tone) })
	return groups
}

// Checks names the checks and their modes.
func (g flipGroup) Checks() string { return listChecks(g.checks) }

// Count is how many flipped.
func (g flipGroup) Count() int { return len(g.checks) }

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
		record.Blind:        {toneUnknown, "Cannot be tested"},
		record.SeeingAgain:  {toneNeutral, "Tested again"},
		record.Down:         {toneFail, "Down"},
		record.Back:         {toneNeutral, "Back"},
		record.LeftConfig:   {toneWarning, "No longer watched"},
		record.TokenExpires: {toneWarning, "Token"},
		record.StillFailing: {toneFail, "Still failing"},
		record.ShipsSoon:    {toneWarning, "Ships soon"},
		record.ToolsLost:    {toneWarning, "Tools lost"},
		record.Warned:       {toneWarning, "Warning"},
		record.Flaky:        {toneUnknown, "Flaky"},
		record.Remark:       {toneNeutral, "Note"},
	}
	var views []noticeView
	for _, n := range notices {
		label, ok := labels[n.Kind]
		if !ok {
			label = mark{toneNeutral, capitalize(string(n.Kind))}
		}
		if n.Kind == record.StillFailing && n.Incident != "" && n.Incident != record.ChecksFail {
			label = mark{toneUnknown, "Still open"}
		}
		n.Text = strings.TrimPrefix(n.Text, strings.ToLower(label.Text)+": ")
		views = append(views, noticeView{n, label})
	}
	slices.SortStableFunc(views, func(a, b noticeView) int { return byUrgency(a.Label.Tone, b.Label.Tone) })
	return views
}
