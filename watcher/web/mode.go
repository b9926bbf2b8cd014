package web

import (
	"html/template"
	"reflect"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/watcher/record"
)

// modeView is one mode of one run, with its evidence.
type modeView struct {
	summary
	Mode battery.Mode
	ID   string
	// Troubles are shown, failures first. Rest are folded.
	Troubles, Rest []checkView
	RestCounts     string
	Console        *consoleView
	Screenshot     template.URL
	// ScreenshotLeftOut says that there is one, and that the page was full.
	ScreenshotLeftOut bool
	Command           string

	png []byte
}

// checkView is a verdict, or several that differ only in their check.
type checkView struct {
	battery.Verdict
	Tone tone
	// Also holds the other checks with this same verdict.
	Also []battery.Verdict
	// ShowDetail is false where Values say all of it.
	ShowDetail bool
	Values     []valueDiff
	Contract   []differenceView
	// History is the address of the check's timeline.
	History string
}

type differenceView struct {
	battery.Difference
	Values valueDiff
}

type comparison struct{ Subject, Want, Got string }

func newModeView(run record.Run, mode battery.Mode, verdicts []battery.Verdict) modeView {
	view := modeView{summary: summarize(verdicts), Mode: mode}
	if repeatable(run) {
		view.Command = run.Repeat + " " + string(mode)
	}
	var evidence runner.Evidence
	if i := slices.IndexFunc(run.Evidence, func(e runner.Evidence) bool { return e.Mode == mode }); i >= 0 {
		evidence = run.Evidence[i]
	}
	view.Console, view.png = newConsoleView(evidence.Console), evidence.Screenshot
	var rest record.Tally
	for _, v := range verdicts {
		check := newCheckView(v, evidence.Mismatches)
		// Where skips are what made the mode inconclusive, their reason is the news.
		troubling := check.Tone.Trouble() || v.Status == battery.Skip && view.Tone == toneUnknown
		if !troubling {
			rest.Add(v)
			view.Rest = append(view.Rest, check)
		} else if i := slices.IndexFunc(view.Troubles, check.saysTheSame); i >= 0 {
			view.Troubles[i].Also = append(view.Troubles[i].Also, v)
		} else {
			view.Troubles = append(view.Troubles, check)
		}
	}
	view.RestCounts = countsText(rest)
	byTone := func(a, b checkView) int { return byUrgency(a.Tone, b.Tone) }
	slices.SortStableFunc(view.Troubles, byTone)
	slices.SortStableFunc(view.Rest, byTone)
	return view
}

// repeatable reports whether the run's command would make that run again. It knows of nothing
// that was held back, and a rehearsal that passed is over.
func repeatable(run record.Run) bool {
	rehearsed := len(run.On.Reshape) > 0 && record.TallyOf(run.Verdicts).Failed == 0
	return run.Repeat != "" && run.Purpose != record.HoldingBack && !rehearsed
}

func newCheckView(v battery.Verdict, mismatches []runner.Mismatch) checkView {
	check := checkView{Verdict: v, Tone: statusTone(v.Status)}
	for _, d := range v.Differences {
		check.Contract = append(check.Contract, differenceView{d, newValueDiff("", d.Want, d.Got)})
	}
	for _, m := range mismatches {
		if m.Check == v.ID {
			check.Values = append(check.Values, newValueDiff(m.Place, m.Want, m.Got))
		}
	}
	if len(check.Values) > 0 {
		// A detail of several parts may tell of more than wrong values.
		check.ShowDetail = strings.Contains(strings.ReplaceAll(v.Detail, "; also wrong: ", ""), "; ")
		return check
	}
	// An error, or a run that an earlier release stored, has only the detail.
	for _, c := range comparisons(v.Detail) {
		check.Values = append(check.Values, newValueDiff(c.Subject, c.Want, c.Got))
	}
	check.ShowDetail = len(check.Values) == 0
	return check
}

func (c checkView) saysTheSame(other checkView) bool {
	return c.Status == other.Status && c.Detail == other.Detail &&
		slices.Equal(c.Notes, other.Notes) && slices.Equal(c.Differences, other.Differences) && reflect.DeepEqual(c.Values, other.Values)
}

// comparisons splits a detail such as "bookings: want 0, got 1". A result's own text may hold
// those words too, so whatever does not split in exactly one way gives none and is shown whole.
func comparisons(detail string) []comparison {
	const wantWord, gotWord = ": want ", ", got "
	parts := []string{detail}
	if strings.Count(detail, wantWord) > 1 {
		parts = strings.Split(detail, "; ")
	}
	var list []comparison
	for _, part := range parts {
		subject, values, _ := strings.Cut(part, wantWord)
		want, got, found := strings.Cut(values, gotWord)
		if !found || strings.Count(part, wantWord) > 1 || strings.Count(part, gotWord) > 1 {
			return nil
		}
		list = append(list, comparison{subject, want, got})
	}
	return list
}
