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

// test runs modes that an environment owes, confirms new failures, diffs the verdicts against
// the baselines, and finds the cause of each flip.
func (v *visit) test(ctx context.Context, p planned, env *record.Environment, modes []battery.Mode) (err error) {
	if v.unlock == nil {
		if v.unlock, err = v.w.Lab.Lock(ctx, v.site.Name); err != nil {
			return err
		}
	}
	bench := v.w.Lab.Build(ctx, v.site.Site, p.recipe, modes)
	defer bench.Close()
	if p.name != record.Installed && errors.Is(bench.Browser.Err, chrome.ErrNotPublished) {
		env.Untested, env.Pending, env.Verdicts = "not tested yet: "+bench.Browser.Err.Error(), true, nil
		return nil
	}

	run := v.run(ctx, p, bench, modes, "")
	if p.name == record.SpecDraft && !v.rehearsed(run, env) {
		return nil
	}
	j := judge{env: env, installed: v.state.Environment(record.Installed), modes: p.modes}
	if err := v.refreshInstalled(ctx, j, run.Verdicts); err != nil {
		return err
	}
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
		f.Site, f.Unconfirmed, f.Echo = v.site.Name, unconfirmed[checkOf(f.verdict)], isEcho(*f, v.state)
		f.Cause, f.Because, f.proven = explain(*f, env.BaselineOn[f.Mode], run.On, held)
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

// refreshInstalled runs installed before a candidate is blamed for a new failure, unless this cycle has.
// The site's back end may have broken since, for every browser.
func (v *visit) refreshInstalled(ctx context.Context, j judge, verdicts []battery.Verdict) error {
	stale := slices.ContainsFunc(j.diff(verdicts), func(f flip) bool {
		return f.To == battery.Fail && !slices.ContainsFunc(v.runs, func(r record.Run) bool {
			return r.Env == record.Installed && r.Purpose == "" && len(inMode(r.Verdicts, f.Mode)) > 0
		})
	})
	if !stale {
		return nil
	}
	installed := v.plan()[0]
	j.installed.DueAt, j.installed.Owed = v.now, installed.modes
	return v.test(ctx, installed, j.installed, installed.modes)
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

// keep makes a run the environment's latest. Modes that it did not cover keep their verdicts.
func (v *visit) keep(env *record.Environment, p planned, run record.Run, verdicts []battery.Verdict) {
	ran := modesOf(verdicts)
	var latest []battery.Verdict
	for _, mode := range p.modes {
		from := env.Verdicts
		if slices.Contains(ran, mode) {
			from = verdicts
		}
		latest = append(latest, inMode(from, mode)...)
	}
	on := run.On
	if len(ran) < len(p.modes) {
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
	if len(v.retryable(*env)) < len(env.Owed) {
		v.notice(record.Remark, "cases with effects have run and the site has no reset, so the next try is the next change, the daily run or `%s`",
			v.commands().line("check-now", "--force"))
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
