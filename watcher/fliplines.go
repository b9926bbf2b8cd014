package watcher

import (
	"cmp"
	"fmt"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher/record"
)

func causeLines(env record.Environment, flips []record.Flip) []notify.Line {
	var lines []notify.Line
	for _, f := range flips {
		baseline, _ := baselineOf(&env, check{f.Mode, f.ID})
		if line := (notify.Line{Text: "Cause: " + baseline.Because}); baseline.Because != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// flipLines groups flips by mode, then by kind, and gives checks that failed alike one line.
func flipLines(flips []record.Flip) []notify.Line {
	kinds := []record.FlipKind{record.Broke, record.Changed, record.Recovered, record.New, record.Gone, ""}
	flips = slices.Clone(flips)
	slices.SortStableFunc(flips, func(a, b record.Flip) int {
		return cmp.Or(
			cmp.Compare(slices.Index(battery.Modes(), a.Mode), slices.Index(battery.Modes(), b.Mode)),
			cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)))
	})
	outcome := func(f record.Flip) (text string) {
		if f.To != battery.Pass && f.To != "" {
			text = ": " + f.Detail
		}
		if f.Unconfirmed {
			text += " (unconfirmed)"
		}
		return text
	}
	var lines []notify.Line
	for _, same := range groupBy(flips, func(f record.Flip) string { return fmt.Sprint(f.Mode, f.Kind, outcome(f)) }) {
		var ids []string
		for _, f := range same {
			ids = append(ids, f.ID)
		}
		f := same[0]
		if len(same) == 1 && f.Tool != "" && f.Tool != f.ID {
			ids[0] += " " + f.Tool
		}
		lines = append(lines, notify.Line{Text: fmt.Sprintf("%s · %s · %s%s", f.Mode, cmp.Or(string(f.Kind), "fails"), list(ids), outcome(f))})
	}
	return lines
}
