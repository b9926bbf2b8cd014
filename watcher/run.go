package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/watcher/internal/compose"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// lockPatience bounds the wait for a run by hand.
const lockPatience = 2 * time.Minute

// siteRunner answers one site's asks. It decides nothing.
type siteRunner struct {
	w        *Watcher
	cycle    *cycleInput
	site     Site
	battery  *battery.Battery
	answers  []decide.Answer
	proposal compose.Proposal
	// made has the candidates' runs, by what they were made of.
	made map[string]record.Run
	// The site is locked only once a run is really needed.
	unlock  func()
	lockErr error
	reading sources.Reading
	bugs    []error
	// dismissed ends the site's part after the run in hand. That is not cancelled: other sites may share its download.
	dismissed atomic.Bool
}

func (r *siteRunner) release() {
	if r.unlock != nil {
		r.unlock()
	}
}

// answerAll makes runs until package decide asks for no more.
func (r *siteRunner) answerAll(ctx context.Context, in decide.Input) {
	for ctx.Err() == nil && !r.dismissed.Load() {
		ask, more := decide.Next(in, r.answers)
		if !more {
			return
		}
		r.answer(ctx, ask)
	}
}

func (r *siteRunner) answer(ctx context.Context, ask decide.Ask) {
	bench := r.build(ctx, ask)
	defer bench.Close()
	answer := decide.Answer{Busy: r.lockErr != nil}
	missing := errors.Join(bench.Browser.Err, bench.Polyfill.Err)
	answer.LabFailed = missing != nil || bench.Server != nil && bench.Server.Err != nil
	switch {
	case ask.Purpose == record.HoldingBack && missing != nil:
		r.w.Log.Info("cannot hold back", "site", r.site.Name, "error", missing)
		answer.NotRun = missing.Error()
	case ask.Env != record.Installed && errors.Is(missing, chrome.ErrNotPublished):
		answer.NotRun = "not tested yet: " + bench.Browser.Err.Error()
	default:
		bugs := len(r.bugs)
		answer.Run = r.runOnce(ctx, ask, bench)
		answer.LabFailed = answer.LabFailed || len(r.bugs) > bugs
		answer.ShipsOn = r.cycle.calendar.shipsOn(ctx, ask.Env, sources.Milestone(answer.Run.On.Browser.Version))
		if ask.Occasion != "" && !answer.Run.Safe {
			answer.DeployAfter = r.readAgain(ctx)
		}
	}
	r.answers = append(r.answers, answer)
}

// build locks the site, if this is its first run in the cycle, and assembles an environment.
// A site that cannot be locked gets a bench on which nothing runs, so that its modes stay owed.
func (r *siteRunner) build(ctx context.Context, ask decide.Ask) lab.Bench {
	if r.unlock == nil && r.lockErr == nil {
		waiting, cancel := context.WithTimeout(ctx, lockPatience)
		defer cancel()
		r.unlock, r.lockErr = r.w.Lab.Lock(waiting, r.site.Name)
	}
	if err := r.lockErr; err != nil {
		return lab.Bench{Environment: runner.Environment{
			Browser: runner.Browser{Err: err}, Polyfill: runner.Polyfill{Err: err}, Server: &runner.Server{Err: err},
		}}
	}
	return r.w.Lab.Build(ctx, r.site.Site, ask.Recipe, ask.Modes)
}

// runOnce lets candidates that differ only in how they name one browser share a run.
func (r *siteRunner) runOnce(ctx context.Context, ask decide.Ask, bench lab.Bench) record.Run {
	if ask.Env == record.Installed || bench.Binary.Path == "" {
		return r.run(ctx, ask, bench)
	}
	rest := ask.Recipe
	rest.Browser = lab.Browser{}
	key := fmt.Sprint(bench.Binary.Path, rest, ask.Modes, ask.Purpose)
	if twin, made := r.made[key]; made {
		twin.SharedWith, twin.Evidence = twin.Env, nil
		return twin
	}
	if r.made == nil {
		r.made = map[string]record.Run{}
	}
	r.made[key] = r.run(ctx, ask, bench)
	return r.made[key]
}

func (r *siteRunner) run(ctx context.Context, ask decide.Ask, bench lab.Bench) record.Run {
	run := record.Run{Env: ask.Env, Safe: ask.Safe || ask.Occasion != "" && !r.writeLedger(ctx, ask)}
	job := runner.Job{
		Site: r.site.Target, Battery: r.battery, Environment: bench.Environment, Modes: ask.Modes, Safe: run.Safe,
		OnVerdict: func(battery.Verdict) { r.w.moved() },
	}
	// A Lab that knows nothing of Job.Safe must place no orders either.
	job.Site.Effects = job.Site.Effects && !run.Safe
	r.w.Log.Info("running the battery", "site", r.site.Name, "env", ask.Env, "modes", ask.Modes, "why", cmp.Or(string(ask.Purpose), string(ask.Reason)), "safe", run.Safe)
	if err := r.runJob(ctx, bench, job, &run.Result); err != nil {
		r.bugs = append(r.bugs, err)
		run.Result = couldNotRun(job, err)
	}

	run.On = bench.Conditions(ask.Recipe, run.Used)
	if !r.site.KeepsScreenshots(r.battery) {
		for i := range run.Evidence {
			run.Evidence[i].Screenshot = nil
		}
	}
	return run
}

func (r *siteRunner) runJob(ctx context.Context, bench lab.Bench, job runner.Job, result *runner.Result) (err error) {
	defer RecoverBug(&err)
	*result = bench.Try(ctx, job, r.w.Lab.Run)
	return nil
}

// couldNotRun keeps a site whose run panics from staying green.
func couldNotRun(job runner.Job, bug error) (result runner.Result) {
	detail, _, _ := strings.Cut(bug.Error(), "\n")
	for _, mode := range job.Modes {
		for _, id := range job.Battery.Checks(mode) {
			result.Verdicts = append(result.Verdicts, battery.Verdict{Mode: mode, ID: id, Status: battery.Error, Detail: detail})
		}
	}
	return result
}

// writeLedger reports whether the run may have its effects: no write, no effects.
func (r *siteRunner) writeLedger(ctx context.Context, ask decide.Ask) bool {
	if r.cycle.DryRun || r.lockErr != nil {
		return false
	}
	err := r.w.Store.AddEffectRun(ctx, r.site.Name, record.EffectRun{At: r.cycle.now, Occasion: ask.Occasion})
	if err != nil {
		r.w.Log.Error("cannot write the ledger of effects, so the run takes only the safe cases", "site", r.site.Name, "error", err)
	}
	return err == nil
}

// readAgain reads the site right after a run with effects. What those changed, such as a stock figure
// in the page, is then not taken for a deploy, which would owe further effects.
func (r *siteRunner) readAgain(ctx context.Context) (deploy string) {
	id := siteSource(r.site.Name)
	if r.site.Deploys == nil || slices.ContainsFunc(r.cycle.unreadable, func(u record.Unreadable) bool { return u.Source == id.Kind && u.Name == id.Name }) {
		return ""
	}
	// No order changes a name that the site gives itself, so a new one is a real deploy.
	if sources.DeploysNamed(r.cycle.readings[id]) {
		return ""
	}
	result := sources.Poll(ctx, []sources.Source{r.site.Deploys}, map[sources.ID]sources.Reading{id: r.cycle.readings[id]})[0]
	if result.Err != nil || result.Change == nil {
		return ""
	}
	r.reading = result.Reading
	return deployOf(result.Reading)
}
