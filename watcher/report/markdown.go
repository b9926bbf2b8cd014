package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/visible"
	"webmcp-watcher/watcher/record"
)

// GitHub drops a step's summary of more than 1 MiB, and refuses a comment of more than 65,536 characters.
const markdownLimit = 60_000

// Markdown writes runs for a pull request: the verdict, then for each site its freezes and whatever did not pass.
func Markdown(w io.Writer, runs []Run) error {
	summary := Summarize(runs)
	mark := map[battery.Outcome]string{battery.Passed: "✅", battery.Inconclusive: "⚠️", battery.Failed: "❌", battery.Refused: "❌"}
	head := fmt.Sprintf("## %s watcher: %s", mark[summary.Outcome], strings.ToUpper(string(summary.Outcome)))
	if summary.Total > 0 {
		head += " · " + summary.Score()
	}
	blocks := []string{head}
	for _, run := range runs {
		blocks = append(blocks, markdownRun(run)...)
	}
	var text strings.Builder
	for line := range strings.Lines(strings.Join(blocks, "\n\n") + "\n") {
		if text.Len()+len(line) > markdownLimit {
			text.WriteString("\n**The rest is too long to show here. The job's log has every check.**\n")
			break
		}
		text.WriteString(line)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func markdownRun(run Run) []string {
	head := fmt.Sprintf("### %s on %s", visible.Code(run.Site), run.Env)
	if run.Refusal != nil {
		return []string{head, "**The battery was refused, so nothing was tested.** " + visible.Code(run.Refusal.Text)}
	}
	blocks := []string{head + ": " + record.TallyOf(run.Verdicts).Score()}
	section := func(title string, items []string) {
		if len(items) > 0 {
			blocks = append(blocks, "**"+title+"**", strings.Join(items, "\n"))
		}
	}
	if run.ComparedWithBase {
		section("This change re-freezes the battery", freezeItems(run.Freezes))
	} else {
		section("Last freeze", freezeItems(run.Freezes))
	}
	section("Failed", verdictItems(run.Verdicts, battery.Fail))
	section("Could not be run", verdictItems(run.Verdicts, battery.Error))
	section("Skipped", verdictItems(run.Verdicts, battery.Skip))
	section("Known differences", verdictItems(run.Verdicts, battery.Known))
	section("Warnings", quotedItems("- ", battery.WarningLines(battery.WarningsOf(run.Verdicts))))
	section("Notes", quotedItems("- ", run.Gaps))
	if used := usedText(run.Used); used != "" {
		blocks = append(blocks, "Ran on "+visible.Code(used))
	}
	if run.outcome() != battery.Passed && run.Repeat != "" {
		blocks = append(blocks, "Repeat it with "+visible.Code(run.Repeat))
	}
	return blocks
}

func freezeItems(freezes []battery.LogEntry) (items []string) {
	for _, entry := range freezes {
		items = append(items, fmt.Sprintf("- %s: %s", entry.Date.UTC().Format(time.DateOnly), visible.Code(entry.Reason)))
		items = slices.Concat(items, quotedItems("  - **Dropped** ", entry.Dropped), quotedItems("  - ", entry.Changes))
	}
	return items
}

func verdictItems(verdicts []battery.Verdict, status battery.Status) (items []string) {
	for _, v := range acrossModes(verdicts, status) {
		items = append(items, fmt.Sprintf("- %s in %s: %s", visible.Code(v.check()), v.modeList(), visible.Code(v.Detail)))
		items = append(items, quotedItems("  - ", v.explanation)...)
	}
	return items
}

func quotedItems(prefix string, texts []string) (items []string) {
	for _, text := range texts {
		items = append(items, prefix+visible.Code(text))
	}
	return items
}

// repeatedVerdict is one result of a check, with every mode that gave it.
type repeatedVerdict struct {
	battery.Verdict
	modes       []string
	explanation []string
}

func (v repeatedVerdict) check() string    { return v.ID + prefixed(" ", v.Tool) }
func (v repeatedVerdict) modeList() string { return strings.Join(v.modes, ", ") }

// acrossModes returns the verdicts with a status, each result once.
func acrossModes(verdicts []battery.Verdict, status battery.Status) (all []repeatedVerdict) {
	for _, v := range verdicts {
		if v.Status != status {
			continue
		}
		i := slices.IndexFunc(all, func(other repeatedVerdict) bool { return other.ID == v.ID && other.Detail == v.Detail })
		if i < 0 {
			i, all = len(all), append(all, repeatedVerdict{Verdict: v})
		}
		all[i].modes = append(all[i].modes, string(v.Mode))
		for _, line := range explanation(v) {
			if !slices.Contains(all[i].explanation, line) {
				all[i].explanation = append(all[i].explanation, line)
			}
		}
	}
	return all
}
