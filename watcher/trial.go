package watcher

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// test runs the modes that an environment owes, confirms new failures, diffs the verdicts against
// the baselines, and finds the cause of each flip.
func (v *visit) test(ctx context.Context, p planned, env *record.Environment) (err error) {
	if v.unlock == nil {
		if v.unlock, err = v.w.Lab.Lock(ctx, v.site.Name); err != nil {
			return err
		}
	}
	bench := v.w.Lab.Build(ctx, v.site.Site, p.recipe, env.Owed)
	defer bench.Close()
	if p.name != record.Installed && errors.Is(bench.Browser.Err, chrome.ErrNotPublished) {
		env.Untested, env.Pending, env.Verdicts = "not tested yet: "+bench.Browser.Err.Error(), true, nil
		return nil
	}

	run := v.run(ctx, p, bench, env.Owed, "")
	if p.name == record.SpecDraft && !v.rehearsed(run, env) {
		return nil
	}
	j := judge{env: env, installed: v.state.Environment(record.Installed), modes: p.modes}
	verdicts, unconfirmed := v.confirm(ctx, p, bench, j, run.Verdicts)
	first := len(env.Verdicts) == 0
	var flips []flip
	// A site's first run has nothing to flip from.
	if p.name != record.Installed || !first {
		flips = j.diff(verdicts)
	}
	held := v.holdBack(ctx, p, run.On)
	for i := range flips {
		f := &flips[i]
		f.Site, f.Unconfirmed, f.Echo = v.site.Name, unconfirmed[checkOf(f.verdict)], isEcho(f.Flip, v.state)
		f.Cause, f.Because = explain(*f, env.BaselineOn[f.Mode], run.On, held)
		v.flips = append(v.flips, f.Flip)
	}

	firstOfAMode := j.rebase(verdicts, flips, run.On, v.now)
	v.remarkOnAbilities(*env, run)
	v.keep(env, p, run, verdicts)
	switch p.name {
	case record.Installed:
		v.keepInstalled(run)
		if first || firstOfAMode && !slices.ContainsFunc(flips, func(f flip) bool { return f.Kind == record.New }) {
			v.notice(record.FirstRun, "first run: %s", score(env.Verdicts))
		}
	case record.SpecDraft:
		v.concludeRehearsal(*env)
	default:
		v.date(ctx, env)
	}
	return context.Cause(ctx)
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
	// Only the one run that is owed on installed may place orders that nothing takes back.
	withheld := job.Site.Effects && !v.site.Local && job.Site.Reset == nil && (p.name != record.Installed || purpose != "")
	job.Site.Effects = job.Site.Effects && !withheld
	v.w.Log.Info("running the battery", "site", v.site.Name, "env", p.name, "modes", list(modes), "purpose", cmp.Or(purpose, "verdicts"))
	run.Result = v.w.Lab.Run(ctx, job)
	if withheld {
		run.Verdicts = discount(run.Verdicts, purpose)
	}

	run.On = record.Conditions{
		Browser: bench.Binary, Polyfill: bench.Polyfill.Label, Server: run.Used.Server, SDK: p.recipe.SDK, Reshape: p.recipe.Reshape,
		Deploy: v.deploy(), Config: v.site.Config, Seal: v.battery.Seal,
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

// holdBack returns a function that runs one mode on today's site with one thing as it was before.
// Each such run is made once, and gives no verdicts if that thing can no longer be had.
func (v *visit) holdBack(ctx context.Context, p planned, now record.Conditions) holdBackFunc {
	type trial struct {
		cause record.Cause
		mode  battery.Mode
	}
	tried := map[trial][]battery.Verdict{}
	return func(cause record.Cause, mode battery.Mode, before record.Conditions) []battery.Verdict {
		if verdicts, ok := tried[trial{cause, mode}]; ok {
			return verdicts
		}
		tried[trial{cause, mode}] = nil
		recipe, ok := recipeAsBefore(p.recipe, cause, before, now)
		if !ok {
			return nil
		}
		modes := []battery.Mode{mode}
		bench := v.w.Lab.Build(ctx, v.site.Site, recipe, modes)
		defer bench.Close()
		if bench.Browser.Err != nil || bench.Polyfill.Err != nil {
			v.w.Log.Info("cannot hold back", "site", v.site.Name, "what", cause, "error", errors.Join(bench.Browser.Err, bench.Polyfill.Err))
			return nil
		}
		run := v.run(ctx, p, bench, modes, record.HoldingBack)
		// A wrapper script can stay the same while the browser behind it is upgraded.
		if cause == record.ByChrome && run.On.Browser.Version == now.Browser.Version {
			return nil
		}
		tried[trial{cause, mode}] = run.Verdicts
		return run.Verdicts
	}
}

func recipeAsBefore(recipe lab.Recipe, cause record.Cause, before, now record.Conditions) (lab.Recipe, bool) {
	if cause == record.ByPolyfill {
		recipe.Polyfill = before.Polyfill
		return recipe, before.Polyfill != ""
	}
	recipe.Browser = lab.Browser{Path: before.Browser.Path, Stamp: before.Browser.Stamp}
	if milestone := sources.Milestone(before.Browser.Version); milestone != sources.Milestone(now.Browser.Version) {
		recipe.Browser.Milestone = milestone
	}
	return recipe, recipe.Browser != lab.Browser{}
}

// keep makes a run the environment's latest. Modes that it did not cover keep their verdicts.
func (v *visit) keep(env *record.Environment, p planned, run record.Run, verdicts []battery.Verdict) {
	var latest []battery.Verdict
	for _, mode := range p.modes {
		from := env.Verdicts
		if slices.Contains(env.Owed, mode) {
			from = verdicts
		}
		latest = append(latest, inMode(from, mode)...)
	}
	on := run.On
	if len(env.Owed) < len(p.modes) {
		on.Browser, on.Polyfill, on.Server = cmp.Or(on.Browser, env.On.Browser), cmp.Or(on.Polyfill, env.On.Polyfill), cmp.Or(on.Server, env.On.Server)
	}
	env.Verdicts, env.On, env.TestedAt, env.Cycle = latest, on, v.now, v.cycle
	env.Untested, env.Pending = "", false
	env.Owed = slices.DeleteFunc(slices.Clone(env.Owed), func(mode battery.Mode) bool { return settled(inMode(verdicts, mode)) })
	if env.Abilities == nil {
		env.Abilities = map[battery.Mode]map[string]string{}
	}
	maps.Copy(env.Abilities, run.Abilities)
	if len(env.Owed) > 0 {
		v.notice(record.Remark, "%s", whyOwed(*env))
	}
}

// keepInstalled keeps what only a run on installed can tell about the site.
func (v *visit) keepInstalled(run record.Run) {
	if native := inMode(run.Verdicts, battery.Native); len(native) > 0 && settled(native) {
		v.state.Usage = run.Usage
		if !run.TokenExpiry.Equal(v.state.Token.Expiry) {
			v.state.Token = record.Token{Expiry: run.TokenExpiry}
		}
	}
}
