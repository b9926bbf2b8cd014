package watcher

import (
	"context"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// placesOrders reports whether the site's cases have effects that nothing takes back. Only the run
// that installed owes may have them: candidates, repeats and retries must not multiply real orders.
func (s Site) placesOrders() bool { return s.Target.Effects && !s.Local && s.Target.Reset == nil }

// retryable returns the modes owed, less those that may have placed their orders before they were cut short.
func (v *visit) retryable(env record.Environment) []battery.Mode {
	return filter(env.Owed, func(mode battery.Mode) bool {
		hasEffects := mode == battery.None && len(v.battery.Driver.Fallback) > 0 ||
			slices.ContainsFunc(v.battery.CasesFor(mode), func(c battery.Case) bool { return !v.battery.Safe(c, mode.Surface()) })
		began := slices.ContainsFunc(inMode(env.Verdicts, mode), func(v battery.Verdict) bool { return v.Status.Conclusive() })
		return env.Name != record.Installed || !v.site.placesOrders() || !hasEffects || !began
	})
}

// discount turns into skips the verdicts of a run without effects that may owe to what was withheld.
func (v *visit) discount(ctx context.Context, run record.Run) []battery.Verdict {
	wrongEffect := func(v battery.Verdict) bool { return v.Status == battery.Fail && v.Fault == battery.FaultEffect }
	switch {
	case run.Env != record.Installed:
		return skipAfterWithheld(run.Verdicts, func(verdict battery.Verdict) bool {
			return wrongEffect(verdict) && !v.passesWithoutEffects(ctx, checkOf(verdict))
		})
	case run.Purpose == record.Control:
		return run.Verdicts
	}
	// This run is to be compared with a whole one, so even a pass says little.
	return skipAfterWithheld(run.Verdicts, func(verdict battery.Verdict) bool {
		return wrongEffect(verdict) || verdict.Status == battery.Pass && (run.Purpose != record.HoldingBack || verdict.ID != battery.CheckContract)
	})
}

// passesWithoutEffects asks installed whether a check can do without the cases that were withheld.
func (v *visit) passesWithoutEffects(ctx context.Context, c check) bool {
	for _, run := range v.runs {
		if verdict, ran := find(run.Verdicts, c); ran && run.Purpose == record.Control {
			return verdict.Status == battery.Pass
		}
	}
	modes := []battery.Mode{c.mode}
	bench := v.w.Lab.Build(ctx, v.site.Site, lab.Recipe{}, modes)
	defer bench.Close()
	verdict, _ := find(v.run(ctx, planned{name: record.Installed}, bench, modes, record.Control).Verdicts, c)
	return verdict.Status == battery.Pass
}

func skipAfterWithheld(verdicts []battery.Verdict, doubtful func(battery.Verdict) bool) []battery.Verdict {
	kept := slices.Clone(verdicts)
	for i, v := range verdicts {
		first := slices.IndexFunc(verdicts, func(other battery.Verdict) bool { return other.Mode == v.Mode && other.Status == battery.Skip })
		// These two judge the whole of a mode, wherever they are listed.
		after := i > first || v.ID == battery.CheckErrors || v.ID == battery.CheckContract
		if first >= 0 && after && doubtful(v) {
			kept[i] = battery.Verdict{
				Mode: v.Mode, ID: v.ID, Tool: v.Tool, Status: battery.Skip,
				Detail: "it may depend on " + verdicts[first].ID + ", which has effects and runs again only on a site with a reset",
			}
		}
	}
	return kept
}
