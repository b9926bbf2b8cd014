package watcher

import (
	"context"
	"errors"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/watcher/record"
)

// examine runs modes that an environment owes, confirms new failures, diffs the verdicts against
// the baselines, and finds the cause of each flip.
func (v *visit) examine(ctx context.Context, p planned, env *record.Environment, modes []battery.Mode) error {
	bench := v.build(ctx, p.recipe, modes)
	defer bench.Close()
	if env.Pending && v.lockErr != nil {
		return nil
	}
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
	deployed := slices.ContainsFunc(v.changes, func(c sources.Change) bool { return c.ID() == v.site.id() })
	for i := range flips {
		f := &flips[i]
		f.Site, f.Unconfirmed, f.Echo = v.site.Name, unconfirmed[checkOf(f.verdict)], isEcho(*f, v.state)
		reference, _ := find(j.installed.Verdicts, checkOf(f.verdict))
		f.deployed, f.installedRan = deployed, reference.Status.Conclusive()
		f.Cause, f.Because, f.proven = explain(*f, env.BaselineOn[f.Mode], run.On, held)
		v.flips = append(v.flips, f.Flip)
	}

	v.warnOfExcusedTools(j, verdicts, run.On)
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

// refreshInstalled runs installed before a candidate is blamed or excused for a new failure, unless this cycle has.
// The site's back end may have broken since, for every browser.
func (v *visit) refreshInstalled(ctx context.Context, j judge, verdicts []battery.Verdict) error {
	newlyDiscounted := filter(verdicts, func(verdict battery.Verdict) bool {
		last, _ := find(j.env.Verdicts, checkOf(verdict))
		return discounted(verdict) && last.Status == battery.Pass
	})
	stale := slices.ContainsFunc(append(j.newFailures(verdicts), newlyDiscounted...), func(f battery.Verdict) bool {
		return !slices.ContainsFunc(v.runs, func(r record.Run) bool {
			return r.Env == record.Installed && r.Purpose == "" && len(inMode(r.Verdicts, f.Mode)) > 0
		})
	})
	if !stale {
		return nil
	}
	installed := v.plan()[0]
	j.installed.DueAt, j.installed.Owed = v.now, installed.modes
	flips := len(v.flips)
	err := v.examine(ctx, installed, j.installed, installed.modes)
	// The candidates that have had their turn saw the site as it was before this flip.
	for i := 1; len(v.flips) > flips && &v.state.Environments[i] != j.env; i++ {
		v.state.Environments[i].Key = ""
	}
	return err
}
