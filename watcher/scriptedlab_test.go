package watcher_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// scriptedLab passes every check, except where a flaw applies. A browser's path is its version, which Firefox's file holds.
type scriptedLab struct {
	installed string
	// broken is why the installed browser does not start, and unfetchable why a milestone cannot be had.
	broken      error
	unfetchable map[int]error
	// onlyLaterBranch is a milestone whose one build is ahead of its channel.
	onlyLaterBranch int
	flaws           []flaw
	// down makes every site answer 503.
	down bool
	// busy is a site whose lock is never free.
	busy string
	// amend adds to each result what is not a verdict.
	amend func(runner.Job, *runner.Result)
}

// flaw gives one check another verdict.
type flaw struct {
	battery.Verdict
	// when narrows it to some runs; nil means all.
	when func(runner.Job) bool
}

func wrongEffect(mode battery.Mode, id string) battery.Verdict {
	return battery.Verdict{Mode: mode, ID: id, Status: battery.Fail, Fault: battery.FaultEffect, Detail: "bookings: want 0, got 1"}
}

func couldNotRun(mode battery.Mode, id string) battery.Verdict {
	return battery.Verdict{Mode: mode, ID: id, Status: battery.Error, Detail: "503"}
}

func missingTool(id string) battery.Verdict {
	return battery.Verdict{Mode: battery.Native, ID: id, Status: battery.Fail, Fault: battery.FaultMissingTool, Detail: "tool missing"}
}

// inRun holds for the nth run from now on that reaches the flaw.
func inRun(n int) func(runner.Job) bool {
	return func(runner.Job) bool { n--; return n == 0 }
}

// inRunsFrom holds for that run and all later ones.
func inRunsFrom(n int) func(runner.Job) bool {
	return func(runner.Job) bool { n--; return n <= 0 }
}

func withoutEffects(job runner.Job) bool { return !job.Site.Effects }

func contractDiffers(mode battery.Mode, field string, fault battery.Fault) battery.Verdict {
	d := battery.Difference{Tool: "book_seat", Field: field, Text: "book_seat: " + field + " differs", Fault: fault, Want: "true"}
	return battery.Verdict{Mode: mode, ID: battery.CheckContract, Status: battery.Fail, Fault: fault, Detail: d.Text, Differences: []battery.Difference{d}}
}

func fromChrome(milestone int) func(runner.Job) bool {
	return func(job runner.Job) bool {
		return !job.Environment.Browser.Firefox && sources.Milestone(job.Environment.Browser.Path) >= milestone
	}
}

func withNewPolyfill(job runner.Job) bool {
	return job.Environment.Polyfill.Label == polyfillName+"@0.3.0"
}

func (l *scriptedLab) spoil(v battery.Verdict, when func(runner.Job) bool) {
	l.flaws = append(l.flaws, flaw{v, when})
}

func (l *scriptedLab) mend() { l.flaws = nil }

func (l *scriptedLab) Identify(site lab.Site) string   { return l.installed + site.Polyfill }
func (l *scriptedLab) Rest()                           {}
func (l *scriptedLab) Prune([]record.Conditions) error { return nil }

func (l *scriptedLab) Lock(ctx context.Context, site string) (func(), error) {
	if site == l.busy {
		<-ctx.Done()
		return nil, errors.New("another run is still using " + site)
	}
	return func() {}, nil
}

func (l *scriptedLab) Build(_ context.Context, site lab.Site, recipe lab.Recipe, _ []battery.Mode) lab.Bench {
	var bench lab.Bench
	switch want := recipe.Browser; {
	case want.Firefox:
		version, err := os.ReadFile(want.Path)
		bench.Browser = runner.Browser{Path: string(version), Firefox: true, Err: err}
	case want.Milestone != 0, want.Path == "" && want.Version != "":
		milestone := cmp.Or(want.Milestone, sources.Milestone(want.Version))
		bench.Browser = runner.Browser{Path: fmt.Sprintf("%d.0.9.9", milestone), Err: l.unfetchable[milestone]}
		if milestone == l.onlyLaterBranch && want.Milestone == 0 {
			bench.Browser.Err = chrome.ErrNotPublished
		}
	case want.Path != "" && want.Path != l.installed:
		bench.Browser.Err = errors.New("replaced")
	default:
		bench.Browser = runner.Browser{Path: l.installed, Err: l.broken}
	}
	bench.Binary.Path = bench.Browser.Path
	bench.Polyfill.Label = cmp.Or(recipe.Polyfill, site.Polyfill)
	bench.Server, bench.Reshape = &runner.Server{Dir: recipe.SDK}, recipe.Reshape
	bench.Polyfill.Script = []byte(recipe.Packages.Releases())
	return bench
}

// ReadApp has every package locked at 1.0.0.
func (l *scriptedLab) ReadApp(_ context.Context, site lab.Site) lab.AppSource {
	source := lab.AppSource{Locked: map[string]string{}}
	for _, name := range site.App.Packages {
		source.Locked[name] = "1.0.0"
	}
	return source
}

// builtWith returns what a run's build of the app has, as "a@1.0.0, b@2.0.0". It is empty for a run on the site itself.
func builtWith(job runner.Job) string { return string(job.Environment.Polyfill.Script) }

func (l *scriptedLab) Run(_ context.Context, job runner.Job) runner.Result {
	var result runner.Result
	if job.Environment.Browser.Err == nil {
		result.Used.Browser = job.Environment.Browser.Path
	}
	for _, mode := range job.Modes {
		for _, id := range job.Battery.Checks(mode) {
			result.Verdicts = append(result.Verdicts, l.verdict(job, mode, id))
		}
	}
	result.Verdicts, _ = job.Battery.ApplyKnown(result.Verdicts, result.Used.Browser)
	if l.amend != nil {
		l.amend(job, &result)
	}
	return result
}

func (l *scriptedLab) verdict(job runner.Job, mode battery.Mode, id string) battery.Verdict {
	v := battery.Verdict{Mode: mode, ID: id, Status: battery.Pass}
	unsafe := id == battery.CheckFallback
	if i := slices.IndexFunc(job.Battery.Cases, func(c battery.Case) bool { return c.ID == id }); i >= 0 {
		v.Tool, unsafe = job.Battery.Cases[i].Tool, !job.Battery.Safe(job.Battery.Cases[i], mode.Surface())
	}
	switch err := job.Environment.Browser.Err; {
	case err != nil && mode != battery.MCP:
		v.Status, v.Detail = battery.Error, err.Error()
	case mode == battery.MCP && job.Environment.Server.Err != nil:
		v.Status, v.Detail = battery.Error, job.Environment.Server.Err.Error()
	case unsafe && !job.Site.Effects:
		v.Status, v.Detail = battery.Skip, "it has effects"
	case l.down:
		v.Status, v.Detail = battery.Error, "HTTP 503"
	default:
		for _, f := range l.flaws {
			if f.Mode == mode && f.ID == id && (f.when == nil || f.when(job)) {
				f.Tool = v.Tool
				return f.Verdict
			}
		}
	}
	return v
}
