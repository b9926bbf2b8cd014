package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/internal/words"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// Slack cuts a message at 10,000 bytes of JSON. Findings beyond this much go into a further message,
// so that every site is named. Each line and title costs its text, and the JSON around it.
const (
	messageRoom = 7000
	lineCost    = 130
	titleCost   = 250
	// longestLine is where Slack's rendering clips one.
	longestLine  = 700
	sitesPerLine = 20
)

// Draft is a message that has yet to be addressed.
type Draft struct {
	Message notify.Message
	// Sites are those that it has findings for, and Site the only one, if so.
	Sites []string
	Site  string
	// Run is the cycle with the evidence, where that is an earlier one.
	Run int64
	// Follows is the alert of the incident that it continues.
	Follows string
}

// Messages words the news: the findings by urgency, then what changed, then notes.
func (v View) Messages() []Draft {
	var drafts []Draft
	for i, groups := range paginate(lists.GroupBy(v.findings(), finding.likeness)) {
		findings := slices.Concat(groups...)
		d := Draft{Sites: lists.Distinct(findings, func(f finding) string { return f.site })}
		m := &d.Message
		m.Headline, m.Tone = v.headline(findings)
		for j, group := range groups {
			m.Sections = append(m.Sections, findingSection(group, j == 0))
		}
		if i == 0 && v.safeUpgrades() == "" {
			m.Sections = append(m.Sections, v.changeSection(findings), v.noteSection(findings))
			m.Details = v.asides()
		}
		m.Sections = lists.Filter(m.Sections, func(s notify.Section) bool { return s.Title != "" || len(s.Lines) > 0 })
		evidence, images := v.evidence(findings)
		m.Details, m.Images = append(evidence, m.Details...), images
		if len(d.Sites) == 1 {
			d.Site = d.Sites[0]
		}
		for _, f := range findings {
			if untold := v.site(f.site).Untold; untold != nil {
				d.Follows = cmp.Or(d.Follows, untold.Follows)
			}
		}
		if len(findings) > 0 && findings[0].reminds {
			d.Run = findings[0].incident.Run
		}
		drafts = append(drafts, d)
	}
	return drafts
}

// likeness is the same for findings that differ only in the site.
func (f finding) likeness() string {
	unnamed := func(text string) string { return strings.Replace(text, f.site, "", 1) }
	lines := f.lines
	if f.incident.Kind == record.SiteDown {
		// The first has the site's own address.
		lines = slices.Concat([]string{f.incident.Summary}, lines[1:])
	}
	return fmt.Sprint(f.urgency, unnamed(f.headline), lines, f.guidance.Text, f.guidance.Known, f.guidance.PullRequest)
}

// paginate always returns a first page.
func paginate(groups [][]finding) [][][]finding {
	pages, used := [][][]finding{nil}, 0
	for _, group := range groups {
		section := findingSection(group, false)
		size := titleCost + len(section.Title)
		for _, line := range section.Lines {
			size += lineCost + min(len(line.Text), longestLine)
		}
		if used > 0 && used+size > messageRoom {
			pages, used = append(pages, nil), 0
		}
		last := len(pages) - 1
		pages[last], used = append(pages[last], group), used+size
	}
	return pages
}

// findingSection tells once what happened alike to many sites, and names each. The one that leads has the message's headline for a title.
func findingSection(group []finding, leads bool) notify.Section {
	f := group[0]
	section := notify.Section{Keep: true}
	add := func(text string, code bool) {
		if text != "" {
			section.Lines = append(section.Lines, notify.Line{Text: text, Code: code})
		}
	}
	for some := range slices.Chunk(lists.Distinct(group[1:], func(f finding) string { return f.site }), sitesPerLine) {
		add("The same for "+strings.Join(some, ", "), false)
	}
	for _, line := range f.lines {
		add(line, false)
	}
	if address := f.guidance.URL; address != "" {
		section.Lines = append(section.Lines, notify.Line{Text: "What changed in the release", URL: address})
	}
	add(adviceLine(f.guidance), false)
	if address := f.guidance.PullRequest; address != "" {
		section.Lines = append(section.Lines, notify.Line{Text: "The pull request", URL: address})
	}
	add(f.guidance.Command, true)
	add(strings.TrimSpace(f.guidance.Known), true)
	// Nobody needs the release behind a harmless difference, and the report has the command.
	if f.guidance.Bisect != "" && f.guidance.Action != record.Refreeze {
		add("To find the first release that does this:", false)
		add(f.guidance.Bisect, true)
	}
	switch {
	case leads:
	case len(section.Lines) == 0:
		add(f.headline, false)
	default:
		section.Title = f.headline
	}
	return section
}

// adviceLine says what the command under it is for, where that only runs the failing checks again.
func adviceLine(g record.Guidance) string {
	if g.Incident == record.ChecksFail && g.Action != record.Refreeze {
		return g.Text + " To reproduce it:"
	}
	return g.Text
}

// changeSection leaves out a deploy that a finding gives as its cause.
func (v View) changeSection(findings []finding) (section notify.Section) {
	for _, change := range v.News.Changes {
		blamed := slices.ContainsFunc(findings, func(f finding) bool { return f.site == change.Name && f.incident.Cause == record.BySite && !f.reminds })
		if change.Source == sources.KindSite && blamed {
			continue
		}
		section.Title, section.Lines = "What changed", append(section.Lines, changeLine(change))
		if change.Spec != nil && change.Spec.TextDiff != "" {
			section.Lines = append(section.Lines, notify.Line{Text: change.Spec.TextDiff, Code: true})
		}
	}
	return section
}

// noteSection has the remarks and unreadable sources that no finding has told of.
func (v View) noteSection(findings []finding) (section notify.Section) {
	unreachable := func(site, env string) bool {
		return slices.ContainsFunc(findings, func(f finding) bool {
			return f.site == site && f.env == env && (f.incident.Kind == record.SiteDown || f.incident.Kind == record.CannotTest)
		})
	}
	notes := lists.Filter(v.remarks(), func(n record.Notice) bool { return !n.Aside && !unreachable(n.Site, n.Env) })
	section.Lines = noticeLines(notes)
	if n, ok := lists.Find(notes, func(n record.Notice) bool { return n.Incident == record.CannotTest }); ok {
		if advice := v.site(n.Site).GuidanceOn(n.Env, record.CannotTest); advice.Command != "" {
			section.Lines = append(section.Lines, notify.Line{Text: advice.Command, Code: true})
		}
	}
	sourceTold := slices.ContainsFunc(v.News.Notices, func(n record.Notice) bool { return n.Kind == record.Blind && n.Incident == "" })
	for _, u := range v.Unreadable {
		if siteTold := u.Source == sources.KindSite && unreachable(u.Name, record.Installed); !sourceTold && !siteTold {
			section.Lines = append(section.Lines, notify.Line{Text: fmt.Sprintf("%s could not be read: %s", sourceName(sources.ID{Kind: u.Source, Name: u.Name}), u.Error)})
		}
	}
	if len(section.Lines) > 0 {
		section.Title = "Notes"
	}
	return section
}

func (v View) remarks() []record.Notice {
	return lists.Filter(v.News.Notices, func(n record.Notice) bool { _, urgent := urgencyOf[n.Kind]; return !urgent })
}

// noticeLines say once what holds for many sites.
func noticeLines(notices []record.Notice) (lines []notify.Line) {
	for _, same := range lists.GroupBy(notices, func(n record.Notice) string { return n.Text }) {
		sites := lists.Distinct(same, func(n record.Notice) string { return n.Site })
		lines = append(lines, notify.Line{Text: list(sites) + ": " + same[0].Text})
	}
	return lines
}

// StoreFails is the message for when nothing can be stored, with the incidents that would have been.
func StoreFails(err error, incidents []record.Incident) notify.Message {
	m := notify.Message{Headline: "watcher cannot store what it finds", Tone: notify.Bad}
	section := notify.Section{Keep: true}
	for line := range strings.SplitSeq(err.Error()+"\nUntil that is fixed, other alerts wait, and no run places real orders.", "\n") {
		section.Lines = append(section.Lines, notify.Line{Text: line})
	}
	met := lists.Filter(incidents, record.Incident.VisitorsMeet)
	for _, incident := range met {
		section.Lines = append(section.Lines, notify.Line{Text: fmt.Sprintf("%s on %s: %s", incident.Site, incident.Env, incident.Summary)})
	}
	if sites := lists.Distinct(met, func(i record.Incident) string { return i.Site }); len(sites) > 0 {
		m.Headline += fmt.Sprintf("; visitors are affected on %s: %s", words.Count(len(sites), "site"), list(sites))
	}
	m.Sections = []notify.Section{section}
	return m
}
