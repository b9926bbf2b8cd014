package compose

import (
	"fmt"
	"slices"
	"time"

	"webmcp-watcher/notify"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/record"
)

const (
	maxDigestLines = 100
	week           = 7 * 24 * time.Hour
)

// Digest puts news that got no message into the digest. One that is a week old leaves with the
// last of the drafts, or in a message of its own.
func (v View) Digest(drafts []Draft, digest record.Digest) ([]Draft, record.Digest) {
	if len(drafts) == 0 {
		addToDigest(&digest, v.quietLines(), v.Now)
	}
	if len(digest.Lines) == 0 || decide.Within(digest.Since, v.Now, week) {
		return drafts, digest
	}
	if len(drafts) == 0 {
		drafts = []Draft{{Message: notify.Message{Headline: "Weekly digest: " + v.standing(), Tone: notify.Info}}}
	}
	last := &drafts[len(drafts)-1].Message
	last.Sections = append(last.Sections, digestSection(digest))
	return drafts, record.Digest{}
}

func (v View) quietLines() []string {
	var lines []string
	for _, change := range v.News.Changes {
		lines = append(lines, changeLine(change).Text)
	}
	for _, line := range noticeLines(v.remarks()) {
		lines = append(lines, line.Text)
	}
	for _, f := range v.News.Flips {
		lines = append(lines, fmt.Sprintf("%s: %s %s %s on %s; another channel has that failure", f.Site, f.Mode, f.ID, f.Kind, f.Env))
	}
	return lines
}

func addToDigest(digest *record.Digest, lines []string, now time.Time) {
	digest.Lines = slices.Clone(digest.Lines)
	for _, line := range lines {
		line = now.Format("2 Jan") + " · " + line
		switch {
		case slices.Contains(digest.Lines, line):
		case len(digest.Lines) == maxDigestLines:
			digest.Omitted++
		case len(digest.Lines) == 0:
			digest.Since = now
			fallthrough
		default:
			digest.Lines = append(digest.Lines, line)
		}
	}
}

func digestSection(digest record.Digest) notify.Section {
	section := notify.Section{Title: "Digest since " + digest.Since.Format("2 January")}
	for _, line := range digest.Lines {
		section.Lines = append(section.Lines, notify.Line{Text: line})
	}
	if digest.Omitted > 0 {
		section.Lines = append(section.Lines, notify.Line{Text: fmt.Sprintf("and %d more, in `watcher history`", digest.Omitted)})
	}
	return section
}
