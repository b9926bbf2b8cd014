package compose

import (
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

const (
	// maxImages keeps a hundred broken sites from becoming a hundred uploads.
	maxImages    = 4
	consoleLines = 10
)

// evidence is for a message's thread: each failing check of the findings, the console and the screenshots.
func (v View) evidence(findings []finding) (sections []notify.Section, images []notify.Image) {
	for _, run := range v.Runs {
		told := slices.ContainsFunc(findings, func(f finding) bool {
			return f.site == run.Site && f.env == run.Env && f.incident.Kind == record.ChecksFail
		})
		failures := lists.Filter(run.Verdicts, func(v battery.Verdict) bool { return v.Status == battery.Fail })
		if !told || run.Purpose != "" || len(failures) == 0 {
			continue
		}
		section := notify.Section{Title: run.Site + " on " + run.Env}
		for _, v := range failures {
			section.Lines = append(section.Lines, notify.Line{Text: fmt.Sprintf("%s %s: %s", v.Mode, v.ID, v.Detail)})
			for _, line := range slices.Concat(differenceTexts(v), v.Notes) {
				section.Lines = append(section.Lines, notify.Line{Text: "↳ " + line})
			}
		}
		for _, e := range run.Evidence {
			if len(e.Console) > 0 {
				section.Lines = append(section.Lines, notify.Line{Text: strings.Join(e.Console[max(0, len(e.Console)-consoleLines):], "\n"), Code: true})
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

// asides are for the thread too: commits, and what few readers can act on.
func (v View) asides() (sections []notify.Section) {
	for _, change := range v.News.Changes {
		commits := notify.Section{Title: "Commits"}
		for _, commit := range change.Commits {
			commits.Lines = append(commits.Lines, notify.Line{Text: words.Short(commit.SHA) + " " + commit.Title, URL: commit.URL})
		}
		if len(commits.Lines) > 1 {
			sections = append(sections, commits)
		}
	}
	if lines := noticeLines(lists.Filter(v.News.Notices, func(n record.Notice) bool { return n.Aside })); len(lines) > 0 {
		sections = append(sections, notify.Section{Title: "Also", Lines: lines})
	}
	return sections
}
