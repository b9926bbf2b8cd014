package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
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
	Title  string
	Took   time.Duration
	Counts string
	// Advice is on the sites that the run has news of, if any. StandingAdvice is on the others.
	Advice, StandingAdvice []record.Guidance
	Groups                 []flipGroup
	// Asides are folded.
	News, Asides []noticeView
	Sections     []runView
	// Further are the runs made to confirm a failure or find its cause.
	Further []runView
	// Sites are those of a served run, if it has several. OnlySite is set where the others were left out.
	Sites    []string
	OnlySite string
	// Pruned says that the battery ran, and that its checks are no longer kept.
	Pruned bool
}

type runView struct {
	mark
	record.Run
	ID       string
	Open     bool
	Why      string
	Versions []string
	// Modes has the most urgent first. Glance has a place for every mode, so that runs line up.
	Modes, Glance []modeView
}

func newCycleView(cycle record.Cycle) cycleView {
	view := cycleView{mark: cycleMark(cycle), Cycle: withOutagesOnce(cycle), Groups: groupFlips(cycle.Flips)}
	for _, notice := range newNoticeViews(view.Notices) {
		if notice.Aside {
			view.Asides = append(view.Asides, notice)
		} else {
			view.News = append(view.News, notice)
		}
	}
	withNews := sitesWithNews(cycle)
	for _, g := range worthShowing(cycle.Guidance) {
		if len(withNews) == 0 || slices.Contains(withNews, g.Site) {
			view.Advice = append(view.Advice, g)
		} else {
			view.StandingAdvice = append(view.StandingAdvice, g)
		}
	}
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
		run.Open = run.Tone.Trouble() && run.SharedWith == "" || i == 0
	}
	inlineScreenshots(slices.Concat(view.Sections, view.Further))
	view.Pruned = len(cycle.Runs) == 0 && ran(cycle)
	// A stored headline has a tally of its own, where one helps.
	if cycle.Headline == "" {
		view.Counts = countsText(total)
	}
	view.Title = cmp.Or(cycle.Headline, plainHeadline(view.mark, total))
	return view
}

// withOutagesOnce leaves out what only follows from a site being down.
func withOutagesOnce(cycle record.Cycle) record.Cycle {
	for _, down := range lists.Filter(cycle.Notices, tellsOfOutage) {
		cycle.Unreadable = lists.Filter(cycle.Unreadable, func(u record.Unreadable) bool { return u.Source != sources.KindSite || u.Name != down.Site })
		cycle.Notices = slices.DeleteFunc(slices.Clone(cycle.Notices), func(n record.Notice) bool {
			return n.Kind == record.Remark && n.Incident == record.CannotTest && n.Site == down.Site && n.Env == down.Env
		})
	}
	return cycle
}

// ran reports whether a battery ran, from what outlasts its checks. Cycles of format 1 have no
// Sites, but gave a site with nothing to do that advice only after a run.
func ran(cycle record.Cycle) bool {
	return len(cycle.Flips) > 0 ||
		slices.ContainsFunc(cycle.Sites, func(s record.SiteResult) bool { return s.Ran }) ||
		slices.ContainsFunc(cycle.Guidance, isNothingToDo)
}

func isNothingToDo(g record.Guidance) bool {
	return g.Action == record.NoAction && g.Command == "" && len(g.Evidence) == 0
}

// linkToTimeline is for a served page: a file has no timeline beside it.
func (v cycleView) linkToTimeline() {
	for _, run := range slices.Concat(v.Sections, v.Further) {
		for _, mode := range run.Modes {
			for _, checks := range [][]checkView{mode.Troubles, mode.Rest} {
				for i := range checks {
					checks[i].History = "../" + filter{Site: run.Site, Check: checks[i].ID}.address(0)
				}
			}
		}
	}
}

func (v cycleView) page() page { return page{Template: "run", Title: v.Title, Tone: v.Tone, Body: v} }

// worthShowing puts fixes first, and leaves out the bare "nothing to do" that each passing site gets.
func worthShowing(guidance []record.Guidance) []record.Guidance {
	shown := slices.DeleteFunc(slices.Clone(guidance), isNothingToDo)
	order := []record.Action{record.Fix, record.Review, record.Refreeze, record.NoAction}
	slices.SortStableFunc(shown, func(a, b record.Guidance) int {
		return cmp.Compare(slices.Index(order, a.Action), slices.Index(order, b.Action))
	})
	return shown
}

func plainHeadline(outcome mark, t record.Tally) string {
	switch {
	case outcome.Tone == toneRefused:
		return "A battery was refused"
	case t.Total == 0:
		return "No check ran"
	case t.Failed > 0:
		return fmt.Sprintf("%d of %s failed", t.Failed, words.Count(t.Total, "check"))
	case t.Errors > 0:
		return fmt.Sprintf("%d of %s could not run", t.Errors, words.Count(t.Total, "check"))
	case outcome.Tone != tonePass:
		return "Not everything could be tested"
	}
	return fmt.Sprintf("%d of %s passed", t.Passed, words.Count(t.Total, "check"))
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
	on.Browser.Product = cmp.Or(run.Used.BrowserProduct, on.Browser.Product)
	on.Polyfill = cmp.Or(run.Used.Polyfill, on.Polyfill)
	on.Server = cmp.Or(run.Used.Server, on.Server)
	view := runView{Run: run, Versions: versions(on, modes)}
	view.mark = mark{summarize(run.Verdicts).Tone, cmp.Or(countsText(record.TallyOf(run.Verdicts)), "no check ran")}
	for _, extra := range [][2]string{{"MCP ", run.Used.Protocol}, {"deploy ", on.Deploy}, {"seal ", on.Seal}} {
		if extra[1] != "" {
			view.Versions = append(view.Versions, extra[0]+words.Short(extra[1]))
		}
	}
	switch run.Purpose {
	case "":
		view.ID = anchor(run.Site, run.Env)
		view.Why = whyRun(run)
	case record.Confirming:
		view.Why = "repeated from a clean start"
	case record.Control:
		view.Why = "without the cases that have effects, to compare with a candidate"
	case record.Reference:
		view.Why = "on the locked versions, to compare"
	case record.HoldingBack:
		view.Why = "with one change held back"
	default:
		view.Why = string(run.Purpose)
	}
	for _, mode := range battery.Modes() {
		if len(modes[mode]) == 0 {
			view.Glance = append(view.Glance, modeView{})
			continue
		}
		m := newModeView(run, mode, modes[mode])
		if view.ID != "" {
			m.ID = anchor(run.Site, run.Env, string(mode))
		}
		view.Modes, view.Glance = append(view.Modes, m), append(view.Glance, m)
	}
	slices.SortStableFunc(view.Modes, func(a, b modeView) int { return byUrgency(a.Tone, b.Tone) })
	return view
}

// whyRun says what a reader would not assume: that a run was not for a change, or left cases out.
func whyRun(run record.Run) string {
	why := map[record.Reason]string{
		record.Daily: "the daily run", record.Probe: "a probe", record.Recheck: "looking again", record.Retry: "tried again",
		record.Comparison: "to compare with a candidate",
	}[run.Reason]
	if run.Safe {
		return strings.TrimPrefix(why+", safe cases only", ", ")
	}
	return why
}
