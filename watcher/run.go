package watcher

import (
	"cmp"
	"context"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// lockPatience bounds the wait for a run by hand, since every other site's alert waits too.
const lockPatience = 2 * time.Minute

// build locks the site, if this is its first run in the cycle, and assembles an environment.
// A site that cannot be locked gets a bench on which nothing runs, so that its modes stay owed.
func (v *visit) build(ctx context.Context, recipe lab.Recipe, modes []battery.Mode) lab.Bench {
	if v.unlock == nil && v.lockErr == nil {
		waiting, cancel := context.WithTimeout(ctx, lockPatience)
		defer cancel()
		v.unlock, v.lockErr = v.w.Lab.Lock(waiting, v.site.Name)
	}
	if err := v.lockErr; err != nil {
		return lab.Bench{Environment: runner.Environment{
			Browser: runner.Browser{Err: err}, Polyfill: runner.Polyfill{Err: err}, Server: &runner.Server{Err: err},
		}}
	}
	return v.w.Lab.Build(ctx, v.site.Site, recipe, modes)
}

// run runs the battery once, unless another Chrome channel on the same build just has.
func (v *visit) run(ctx context.Context, p planned, bench lab.Bench, modes []battery.Mode, purpose record.Purpose) record.Run {
	run := record.Run{Site: v.site.Name, Env: p.name, Purpose: purpose, Repeat: v.commands().repeat(p.name, p.recipe.Polyfill)}
	if twin, ok := v.twin(run, bench, modes); ok {
		run.SharedWith, run.On, run.Result = twin.Env, twin.On, twin.Result
		run.Evidence = nil
		v.runs = append(v.runs, run)
		return run
	}

	job := runner.Job{
		Site: v.site.Target, Battery: v.battery, Environment: bench.Environment, Modes: modes,
		OnVerdict: func(battery.Verdict) { v.w.moved() },
	}
	withheld := v.site.placesOrders() && (p.name != record.Installed || purpose != "")
	job.Site.Effects = job.Site.Effects && !withheld
	v.w.Log.Info("running the battery", "site", v.site.Name, "env", p.name, "modes", list(modes), "purpose", cmp.Or(purpose, "verdicts"))
	run.Result = v.w.Lab.Run(ctx, job)
	if withheld {
		run.Verdicts = v.discount(ctx, run)
	}

	run.On = record.Conditions{
		Browser: bench.Binary, Polyfill: bench.Polyfill.Label, Server: run.Used.Server, SDK: p.recipe.SDK, Reshape: p.recipe.Reshape,
		Config: v.site.Config, Seal: v.battery.Seal,
	}
	// The last reading of a site that cannot be read now may be of an earlier deploy.
	if !slices.ContainsFunc(v.unreadable, func(u record.Unreadable) bool { return u.Source == sources.KindSite && u.Name == v.site.Name }) {
		run.On.Deploy = v.deploy()
	}
	run.On.Browser.Version = run.Used.Browser
	for i := range run.Evidence {
		if !v.site.KeepsScreenshots(v.battery) {
			run.Evidence[i].Screenshot = nil
		}
	}
	v.runs = append(v.runs, run)
	return run
}

func (v *visit) twin(run record.Run, bench lab.Bench, modes []battery.Mode) (record.Run, bool) {
	if _, isChrome := record.ChromeChannel(run.Env); !isChrome || bench.Binary.Path == "" {
		return record.Run{}, false
	}
	for _, other := range v.runs {
		if _, isChrome := record.ChromeChannel(other.Env); isChrome && other.Env != run.Env && other.Purpose == run.Purpose &&
			other.On.Browser.Path == bench.Binary.Path && other.On.Polyfill == bench.Polyfill.Label && slices.Equal(modesOf(other.Verdicts), modes) {
			return other, true
		}
	}
	return record.Run{}, false
}
