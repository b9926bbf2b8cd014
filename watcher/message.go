package watcher

import (
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// maxImages keeps a hundred broken sites from becoming a hundred uploads.
const maxImages = 4

// bulletin is a cycle as one channel hears of it.
type bulletin struct {
	cycle record.Cycle
	sites []record.Site
}

// message leads with the verdict, then what changed, then the flips by urgency, then guidance.
func (b bulletin) message() notify.Message {
	var m notify.Message
	m.Headline, m.Tone = b.headline()
	stories := b.stories()
	sections := slices.Concat([]notify.Section{b.changeSection()}, storySections(stories), b.noteSections(m.Headline))
	sections = append(sections, b.guidanceSection(stories))
	m.Sections = filter(sections, func(s notify.Section) bool { return len(s.Lines) > 0 })
	m.Details, m.Images = b.details(stories)
	return m
}

func (b bulletin) changeSection() notify.Section {
	section := notify.Section{Title: "What changed"}
	for _, change := range b.cycle.Changes {
		section.Lines = append(section.Lines, changeLine(change))
		if change.Spec != nil && change.Spec.TextDiff != "" {
			section.Lines = append(section.Lines, notify.Line{Text: change.Spec.TextDiff, Code: true})
		}
	}
	return section
}

// changeLine tells a change in one line.
func changeLine(c sources.Change) notify.Line {
	text := fmt.Sprintf("%s: %s → %s", sourceName(c.ID()), words.Short(c.From), words.Short(c.To))
	if c.Source == sources.KindSite {
		text = fmt.Sprintf("%s was deployed: %s → %s", c.Name, words.Short(c.From), words.Short(c.To))
	}
	var parts []string
	if diff := c.Spec; diff != nil {
		text += fmt.Sprintf(" (%s)", diff.Kind)
		var changes []string
		for _, change := range diff.Changes {
			changes = append(changes, change.String())
		}
		if len(changes) > 0 {
			parts = append(parts, list(changes))
		} else if len(diff.Sections) > 0 {
			parts = append(parts, "in "+list(diff.Sections))
		}
		parts = append(parts, diff.Notes...)
	}
	var titles []string
	for _, commit := range c.Commits {
		titles = append(titles, "“"+commit.Title+"”")
	}
	if len(titles) > 0 {
		parts = append(parts, list(titles))
	}
	return notify.Line{Text: strings.Join(slices.Concat([]string{text}, parts, c.Notes), " · "), URL: c.URL}
}

// storySections tells once what happened alike to many sites, and names each of them.
func storySections(stories []story) []notify.Section {
	const sitesPerLine = 20
	var sections []notify.Section
	told := filter(stories, func(s story) bool { return len(s.lines) > 0 })
	for _, same := range groupBy(told, func(s story) string { return fmt.Sprint(s.title, s.testedOn, s.lines) }) {
		var sites []string
		for _, s := range same {
			sites = append(sites, s.site)
		}
		s, subject := same[0], sites[0]
		if len(sites) > 1 {
			var names []notify.Line
			for some := range slices.Chunk(sites, sitesPerLine) {
				names = append(names, notify.Line{Text: strings.Join(some, ", ")})
			}
			// The names come first, since a long message is cut from each section's end.
			subject, s.lines = words.Count(len(sites), "site"), append(names, s.lines...)
		}
		sections = append(sections, notify.Section{Title: fmt.Sprintf("%s · %s on %s", s.title, subject, s.testedOn), Lines: s.lines})
	}
	return sections
}

// noteSections hold the notices that the headline has not already given whole.
// A warning is given once, so it must outlast the cutting of a long message.
func (b bulletin) noteSections(headline string) []notify.Section {
	warnings := b.noticeLines(record.SealRefused, record.Blind, record.TokenExpires, record.ShipsSoon, record.ToolsLost, record.Refrozen)
	warned := func(text string) bool {
		return slices.ContainsFunc(warnings, func(l notify.Line) bool { return strings.HasSuffix(l.Text, text) })
	}
	b.cycle.Notices = filter(b.cycle.Notices, func(n record.Notice) bool { return n.Kind != record.Remark || !warned(n.Text) })
	for _, site := range b.sites {
		if b.noticed(site.Name, record.FirstRun, record.Refrozen) {
			for _, gap := range site.Gaps {
				b.cycle.Notices = append(b.cycle.Notices, record.Notice{Kind: record.Remark, Site: site.Name, Text: gap})
			}
		}
	}
	lines := b.noticeLines(record.FirstRun, record.StillFailing, record.SeeingAgain, record.SealRepaired, record.Ended, record.Flaky, record.Remark)
	for _, u := range filter(b.cycle.Unreadable, func(u record.Unreadable) bool { return !warned(u.Error) }) {
		lines = append(lines, notify.Line{Text: fmt.Sprintf("%s could not be read: %s", sourceName(sources.ID{Kind: u.Source, Name: u.Name}), u.Error)})
	}
	untold := func(l notify.Line) bool { return l.Text != headline }
	return []notify.Section{{Title: "Needs attention", Lines: filter(warnings, untold), Keep: true}, {Title: "Notes", Lines: filter(lines, untold)}}
}

// noticeLines gives the notices of these kinds, in this order. What holds for many sites is said once.
func (b bulletin) noticeLines(kinds ...record.NoticeKind) []notify.Line {
	var lines []notify.Line
	for _, kind := range kinds {
		notices := filter(b.cycle.Notices, func(n record.Notice) bool { return n.Kind == kind })
		for _, same := range groupBy(notices, func(n record.Notice) string { return n.Text }) {
			var sites []string
			for _, n := range same {
				if !slices.Contains(sites, n.Site) {
					sites = append(sites, n.Site)
				}
			}
			lines = append(lines, notify.Line{Text: strings.TrimPrefix(list(sites)+": "+same[0].Text, ": ")})
		}
	}
	return lines
}

func (b bulletin) noticed(site string, kinds ...record.NoticeKind) bool {
	return slices.ContainsFunc(b.cycle.Notices, func(n record.Notice) bool { return n.Site == site && slices.Contains(kinds, n.Kind) })
}

// guidanceSection advises on the sites that the message is about. Like advice is given once, with the first's command.
func (b bulletin) guidanceSection(stories []story) notify.Section {
	var guidance []record.Guidance
	for _, site := range b.sites {
		if len(b.cycle.Changes) > 0 || slices.ContainsFunc(stories, func(s story) bool { return s.site == site.Name }) {
			guidance = append(guidance, site.Guidance...)
		}
	}
	section := notify.Section{Title: "What to do", Keep: true}
	for _, same := range groupBy(guidance, func(g record.Guidance) string { return g.Text + g.Known + strings.Join(g.Evidence, "\n") }) {
		g := same[0]
		var where []string
		for _, other := range same {
			where = append(where, strings.TrimSuffix(strings.TrimSuffix(other.Site+" on "+other.Env, " on "+record.Installed), " on "))
		}
		text := fmt.Sprintf("%s: %s", list(where), g.Text)
		// The notes have given the reason for a refusal, and for what could not run.
		if g.Action == record.NoAction || g.Env == "" {
			g.Evidence = nil
		}
		if g.Action != record.NoAction {
			text = fmt.Sprintf("%s · %s", g.Action, text)
		}
		section.Lines = append(section.Lines, notify.Line{Text: text}, notify.Line{Text: g.Command, Code: true})
		if g.Known != "" {
			section.Lines = append(section.Lines, notify.Line{Text: strings.TrimSpace(g.Known), Code: true})
		}
		untold := filter(g.Evidence, func(line string) bool {
			return !slices.ContainsFunc(b.cycle.Flips, func(f record.Flip) bool { return strings.Contains(f.Detail, line) })
		})
		for _, line := range untold[:min(len(untold), 8)] {
			section.Lines = append(section.Lines, notify.Line{Text: line})
		}
	}
	return section
}

// details is what goes into the thread: the commits, and the evidence of each failure that is told.
func (b bulletin) details(stories []story) (sections []notify.Section, images []notify.Image) {
	for _, change := range b.cycle.Changes {
		commits := notify.Section{Title: "Commits"}
		for _, commit := range change.Commits {
			commits.Lines = append(commits.Lines, notify.Line{Text: words.Short(commit.SHA) + " " + commit.Title, URL: commit.URL})
		}
		if len(commits.Lines) > 1 {
			sections = append(sections, commits)
		}
	}
	for _, run := range b.cycle.Runs {
		told := slices.ContainsFunc(stories, func(s story) bool { return s.site == run.Site && s.env == run.Env && s.fails })
		if !told || run.Purpose != "" {
			continue
		}
		section := notify.Section{Title: run.Site + " on " + run.Env}
		for _, v := range withStatus(run.Verdicts, battery.Fail) {
			section.Lines = append(section.Lines, notify.Line{Text: fmt.Sprintf("%s %s: %s", v.Mode, v.ID, v.Detail)})
			for _, line := range slices.Concat(differenceTexts(v), v.Notes) {
				section.Lines = append(section.Lines, notify.Line{Text: "↳ " + line})
			}
		}
		for _, e := range run.Evidence {
			if len(e.Console) > 0 {
				section.Lines = append(section.Lines, notify.Line{Text: strings.Join(e.Console[max(0, len(e.Console)-10):], "\n"), Code: true})
			}
			if len(e.Screenshot) > 0 && len(images) < maxImages {
				images = append(images, notify.Image{
					Name: fmt.Sprintf("%s-%s-%s.png", run.Site, run.Env, e.Mode), Title: fmt.Sprintf("%s, %s mode", section.Title, e.Mode), PNG: e.Screenshot,
				})
			}
		}
		sections = append(sections, section)
	}
	return sections, images
}
