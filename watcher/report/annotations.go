package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/visible"
)

// The escapes of GitHub's workflow commands.
var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

type annotation struct {
	// position is the command's properties that place it, or empty.
	position, title string
	lines           []string
}

// Annotate writes a run's failures as GitHub's workflow commands. locate gives a place's path in
// the repository, or "" if it has none. GitHub shows ten errors of a step, so failures at one line share one.
func Annotate(w io.Writer, run Run, locate func(battery.Place) string) error {
	var all []annotation
	if run.Refusal != nil {
		all = append(all, annotation{title: run.Site + ": the battery was refused", lines: []string{run.Refusal.Text}})
	}
	for _, v := range slices.Concat(acrossModes(run.Verdicts, battery.Fail), acrossModes(run.Verdicts, battery.Error)) {
		what := "fails"
		if v.Status == battery.Error {
			what = "could not be run"
		}
		a := annotation{position: positionOf(v.Clues, locate), title: fmt.Sprintf("%s: %s %s", run.Site, v.check(), what)}
		a.lines = append([]string{fmt.Sprintf("%s %s in %s: %s", v.check(), what, v.modeList(), v.Detail)}, v.explanation...)
		if i := slices.IndexFunc(all, func(other annotation) bool { return other.position == a.position }); i >= 0 && a.position != "" {
			all[i].lines = append(all[i].lines, a.lines...)
		} else {
			all = append(all, a)
		}
	}
	var text strings.Builder
	for _, a := range all {
		for i, line := range a.lines {
			a.lines[i] = visible.Line(line)
		}
		fmt.Fprintf(&text, "::error %stitle=%s::%s\n", a.position, escapeProperty.Replace(visible.Line(a.title)), escapeMessage.Replace(strings.Join(a.lines, "\n")))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// positionOf places the likeliest clue that lies in the site's own code.
func positionOf(clues []battery.Clue, locate func(battery.Place) string) string {
	for _, clue := range clues {
		place := clue.Place
		if place.File == "" || place.Package != "" {
			continue
		}
		if file := locate(place); file != "" {
			return fmt.Sprintf("file=%s,line=%d,col=%d,", escapeProperty.Replace(visible.Line(file)), place.Line, max(place.Column, 1))
		}
	}
	return ""
}
