package report

import (
	"cmp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/console"
	"webmcp-watcher/watcher/record"
)

// consoleLines is how much of a console is shown.
const consoleLines = 20

// Begin heads a run, and returns the function that prints each of its verdicts as it comes.
func (t *Text) Begin(run Run) func(battery.Verdict) {
	t.Heading("%s on %s", run.Site, run.Env)
	var all []battery.Verdict
	for _, mode := range run.Battery.Modes() {
		for _, id := range run.Battery.Checks(mode) {
			all = append(all, battery.Verdict{Mode: mode, ID: id})
		}
	}
	for _, c := range run.Battery.Cases {
		all = append(all, battery.Verdict{Tool: c.Tool})
	}
	return t.verdictRows(all)
}

// verdictRows returns a function that prints a verdict in columns wide enough for all.
func (t *Text) verdictRows(all []battery.Verdict) func(battery.Verdict) {
	widths := []int{len(battery.Error), 0, 0, 0}
	for _, v := range all {
		widths[1], widths[2], widths[3] = max(widths[1], len(v.Mode)), max(widths[2], widthOf(v.ID)), max(widths[3], widthOf(v.Tool))
	}
	return func(v battery.Verdict) {
		status, detail := cell{string(v.Status), styleOf(v.Status)}, cell{v.Detail, faint}
		if v.Status == battery.Fail || v.Status == battery.Error {
			status.text, detail.style = strings.ToUpper(status.text), plain
		}
		t.row("  ", widths, status, cell{text: string(v.Mode)}, cell{text: v.ID}, cell{text: v.Tool}, detail)
		for _, line := range explanation(v) {
			t.Printf("         ↳ %s", line)
		}
	}
}

// explanation is what a verdict has to say beyond its detail.
func explanation(v battery.Verdict) []string {
	var lines []string
	for _, d := range v.Differences {
		switch {
		case d.Fault == battery.FaultMissingTool:
			// The verdict and each of the tool's cases say so already.
		case len(v.Differences) > 1 || !strings.Contains(v.Detail, d.Text):
			lines = append(lines, differenceText(d))
		}
	}
	return append(lines, v.Notes...)
}

func differenceText(d battery.Difference) string {
	if d.Breaking {
		return d.Text + " (breaking)"
	}
	return d.Text + " (compatible)"
}

// End follows a run's verdicts with its evidence, what it ran on, and its gaps.
func (t *Text) End(run Run) {
	for _, mode := range battery.Modes() {
		if slices.ContainsFunc(run.Verdicts, func(v battery.Verdict) bool { return v.Mode == mode && v.Status == battery.Fail }) {
			t.evidence(run, mode)
		}
	}
	t.Blank()
	if used := usedText(run.Used); used != "" {
		t.Printf("  Ran on %s", used)
	}
	t.Warnings(battery.WarningsOf(run.Verdicts))
	for _, gap := range run.Gaps {
		t.Printf("  Note: %s", gap)
	}
	t.Blank()
}

func (t *Text) evidence(run Run, mode battery.Mode) {
	t.Blank()
	t.raw("  " + t.paint(red, string(mode)+" fails"))
	for _, line := range consoleOf(run.Run, mode) {
		t.block("    console     ", line)
	}
	if file := run.Screenshots[mode]; file != "" {
		t.Printf("    screenshot  %s", file)
	}
	if run.Repeat != "" {
		t.Printf("    repeat      %s", run.repeatOf(mode))
	}
}

func consoleOf(run record.Run, mode battery.Mode) []string {
	var lines []string
	for _, e := range run.Evidence {
		if e.Mode == mode {
			lines = append(lines, e.Console...)
		}
	}
	return console.Trim(lines, consoleLines)
}

func usedText(used runner.Used) string {
	return joined(prefixed(cmp.Or(used.BrowserProduct, "Chrome")+" ", used.Browser), used.Polyfill, used.Server, prefixed("MCP ", used.Protocol))
}

// Outcome writes the last line of a command, such as "FAIL  3/10 pass, 7 fail".
func (t *Text) Outcome(s Summary) {
	var parts, refused []string
	if s.Total > 0 {
		parts = append(parts, s.Score())
	}
	for _, r := range s.Refused {
		refused = append(refused, r.Site)
	}
	parts = append(parts, prefixed("not run: ", strings.Join(refused, ", ")))
	t.table("", [][]cell{{{strings.ToUpper(string(s.Outcome)), styleOf(s.Outcome)}, {text: joined(parts...)}}})
}

// Frozen says what a freeze did, or in a dry run what it would do.
func (t *Text) Frozen(dir string, frozen *battery.Frozen, dryRun bool) {
	if frozen.Unchanged {
		t.Printf("%s already matches its seal, so nothing was written.", dir)
		return
	}
	if len(frozen.Differences) > 0 {
		t.Heading("The site differs from the contract")
		for _, d := range frozen.Differences {
			t.Printf("  %s", differenceText(d))
		}
		t.Blank()
	}
	if dryRun {
		t.Heading("Would freeze %s", dir)
	} else {
		t.Heading("Froze %s", dir)
	}
	for _, change := range frozen.Changes {
		t.Printf("  %s", change)
	}
}
