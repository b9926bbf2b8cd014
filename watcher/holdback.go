package watcher

import (
	"context"
	"errors"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// holdBack returns a function that runs one mode on today's site with one thing as it was before.
// Each such run is made once, and gives no verdicts if that thing can no longer be had.
func (v *visit) holdBack(ctx context.Context, p planned, now record.Conditions) holdBackFunc {
	type heldBack struct {
		cause record.Cause
		mode  battery.Mode
	}
	tried := map[heldBack][]battery.Verdict{}
	return func(cause record.Cause, mode battery.Mode, before record.Conditions) []battery.Verdict {
		if verdicts, ok := tried[heldBack{cause, mode}]; ok {
			return verdicts
		}
		tried[heldBack{cause, mode}] = nil
		recipe, ok := recipeAsBefore(p.recipe, cause, before, now)
		if !ok {
			return nil
		}
		modes := []battery.Mode{mode}
		bench := v.build(ctx, recipe, modes)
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
		tried[heldBack{cause, mode}] = run.Verdicts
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
