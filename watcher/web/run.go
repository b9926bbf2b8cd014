package web

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/watcher/record"
)

const (
	maxScreenshotBytes = 16 << 20
	maxOpenRuns        = 10
)

// cycleView is a run's page, served or written to a file.
type cycleView struct {
	mark
	record.Cycle
	Title    string
	Took     time.Duration
	Counts   string
	Groups   []flipGroup
	News     []noticeView
	Sections []runView
	// Further are the runs made to confirm a failure or find its cause.
	Further []runView
	// OnlySite is set where the runs of other sites were left out.
	OnlySite string
}

type runView struct {
	mark
	record.Run
	ID       string
	Open     bool
	Why      string
	Versions []string
	Modes    []modeView
}

type modeView struct {
	summary
	Mode battery.Mode
	ID   string
	// Troubles are shown, failures first. Rest are folded.
	Troubles, Rest []checkView
	RestCounts     string
	Console        []string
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
	Also        []battery.Verdict
	Comparisons []comparison
}

type comparison struct{ Subject, Want, Got string }

func newCycleView(cycle record.Cycle) cycleView {
	view := cycleView{mark: cycleMark(cycle), Cycle: cycle, Groups: groupFlips(cycle.Flips), News: newNoticeViews(cycle.Notices)}
	if !cycle.StartedAt.IsZero() && cycle.FinishedAt.After(cycle.StartedAt) {
		view.Took = cycle.FinishedAt.Sub(cycle.StartedAt).Round(100 * time.Millisecond)
	}
	var total record.Tally
	for _, run := range cycle.Runs {
		if run.Purpose != "" {
			view.Further = append(view.Further, newRunView(run))
			continue
		}
		total.Add(run.Verdicts...)
		view.Sections = append(view.Sections, newRunView(run))
	}
	slices.SortStableFunc(view.Sections, func(a, b runView) int { return byUrgency(a.Tone, b.Tone) })
	for i := range min(len(view.Sections), maxOpenRuns) {
		run := &view.Sections[i]
		run.Open = run.Tone.Trouble() && run.SharedWith == "" || len(view.Sections) == 1
	}
	inlineScreenshots(slices.Concat(view.Sections, view.Further))
	view.Counts = countsText(total)
	view.Title = cmp.Or(cycle.Headline, plainHeadline(view.mark, total))
	return view
}

func (v cycleView) page() page { return page{Template: "run", Title: v.Title, Tone: v.Tone, Body: v} }

func plainHeadline(outcome mark, t record.Tally) string {
	switch {
	case outcome.Tone == toneRefused:
		return "A battery was refused"
	case t.Total == 0:
		return "No check ran"
	case t.Failed > 0:
		return fmt.Sprintf("%d of %s failed", t.Failed, count(t.Total, "check"))
	case t.Errors > 0:
		return fmt.Sprintf("%d of %s could not run", t.Errors, count(t.Total, "check"))
	case outcome.Tone != tonePass:
		return "Not everything could be tested"
	}
	return fmt.Sprintf("%d of %s passed", t.Passed, count(t.Total, "check"))
}

// inlineScreenshots spends the page's allowance on the most urgent runs.
func inlineScreenshots(runs []runView) {
	left := maxScreenshotBytes
	for _, run := range runs {
		for i := range run.Modes {
			switch mode := &run.Modes[i]; {
			case len(mode.png) > left:
				mode.ScreenshotLeftOut = true
			case len(mode.png) > 0:
				left -= len(mode.png)
				mode.Screenshot = dataURL("image/png", mode.png)
			}
		}
	}
}

func newRunView(run record.Run) runView {
	modes := byMode(run.Verdicts)
	// What each part reported of itself is what was really tested.
	on := run.On
	on.Browser.Version = cmp.Or(run.Used.Browser, on.Browser.Version)
	on.Polyfill = cmp.Or(run.Used.Polyfill, on.Polyfill)
	on.Server = cmp.Or(run.Used.Server, on.Server)
	view := runView{Run: run, Versions: versions(on, modes)}
	view.mark = mark{summarize(run.Verdicts).Tone, cmp.Or(countsText(tally(run.Verdicts)), "no check ran")}
	for _, extra := range [][2]string{{"MCP ", run.Used.Protocol}, {"deploy ", on.Deploy}, {"seal ", on.Seal}} {
		if extra[1] != "" {
			view.Versions = append(view.Versions, extra[0]+short(extra[1]))
		}
	}
	switch run.Purpose {
	case "":
		view.ID = anchor(run.Site, run.Env)
	case record.Confirming:
		view.Why = "repeated from a clean start"
	case record.HoldingBack:
		view.Why = "with one change held back"
	default:
		view.Why = string(run.Purpose)
	}
	for _, mode := range battery.Modes() {
		if len(modes[mode]) == 0 {
			continue
		}
		m := newModeView(run, mode, modes[mode])
		if view.ID != "" {
			m.ID = anchor(view.ID, string(mode))
		}
		view.Modes = append(view.Modes, m)
	}
	slices.SortStableFunc(view.Modes, func(a, b modeView) int { return byUrgency(a.Tone, b.Tone) })
	return view
}

func newModeView(run record.Run, mode battery.Mode, verdicts []battery.Verdict) modeView {
	view := modeView{summary: summarize(verdicts), Mode: mode}
	if run.Repeat != "" {
		view.Command = run.Repeat + " " + string(mode)
	}
	if i := slices.IndexFunc(run.Evidence, func(e runner.Evidence) bool { return e.Mode == mode }); i >= 0 {
		view.Console, view.png = run.Evidence[i].Console, run.Evidence[i].Screenshot
	}
	var rest record.Tally
	for _, v := range verdicts {
		check := checkView{Verdict: v, Tone: statusTone(v.Status), Comparisons: comparisons(v.Detail)}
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

func (c checkView) saysTheSame(other checkView) bool {
	return c.Status == other.Status && c.Detail == other.Detail &&
		slices.Equal(c.Notes, other.Notes) && slices.Equal(c.Differences, other.Differences)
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
