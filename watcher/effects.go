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

// discount takes back the verdicts of a run without effects that may owe to what was withheld.
func (v *visit) discount(ctx context.Context, run record.Run) []battery.Verdict {
	verdicts := slices.Clone(run.Verdicts)
	for i, verdict := range run.Verdicts {
		withheld := skipBefore(run.Verdicts, verdict)
		if withheld == "" {
			continue
		}
		instead := battery.Verdict{
			Mode: verdict.Mode, ID: verdict.ID, Tool: verdict.Tool, Status: battery.Skip,
			Detail: "it may depend on " + withheld + ", which has effects and runs again only on a site with a reset",
		}
		if run.Env == record.Installed {
			if saysLittle(verdict, run.Purpose) {
				verdicts[i] = instead
			}
			continue
		}
		reference, _ := baselineOf(v.state.Environment(record.Installed), checkOf(verdict))
		if verdict.Status != battery.Fail || alike(reference.Verdict, verdict) {
			continue
		}
		switch control := v.withoutEffects(ctx, checkOf(verdict)); {
		case control.Status == battery.Error:
			instead.Status, instead.Detail = battery.Error, "it fails, perhaps for want of "+withheld+", and installed could not tell: "+control.Detail
			verdicts[i] = instead
		case alike(control, verdict):
			instead.Fault = verdict.Fault
			verdicts[i] = instead
		}
	}
	return verdicts
}

// discounted reports a candidate's failure that became a skip, because installed fails alike without effects.
func discounted(v battery.Verdict) bool { return v.Status == battery.Skip && v.Fault != "" }

// outgrown reports that a failure is over although its check is skipped: the tool now gets as far as a result.
func outgrown(before record.Baseline, v battery.Verdict) bool {
	return before.Failing() && discounted(v) && v.Fault == battery.FaultEffect && before.Fault != battery.FaultEffect
}

// saysLittle is for a further run on installed, which is compared with a whole one. Even a pass may then mislead.
func saysLittle(v battery.Verdict, purpose record.Purpose) bool {
	if v.Status == battery.Pass || v.Status == battery.Known {
		return purpose == record.Confirming || purpose == record.HoldingBack && v.ID != battery.CheckContract
	}
	return purpose != record.Control && v.Status == battery.Fail && v.Fault == battery.FaultEffect
}

// withoutEffects asks installed how a check fares without the cases that were withheld.
func (v *visit) withoutEffects(ctx context.Context, c check) battery.Verdict {
	for _, run := range v.runs {
		if verdict, ran := find(run.Verdicts, c); ran && run.Purpose == record.Control {
			return verdict
		}
	}
	modes := []battery.Mode{c.mode}
	bench := v.build(ctx, lab.Recipe{}, modes)
	defer bench.Close()
	verdict, _ := find(v.run(ctx, planned{name: record.Installed}, bench, modes, record.Control).Verdicts, c)
	return verdict
}

// skipBefore names the first check of v's mode that was skipped, if v could depend on it.
func skipBefore(verdicts []battery.Verdict, v battery.Verdict) string {
	// These two judge the whole of a mode, wherever they are listed.
	whole := v.ID == battery.CheckErrors || v.ID == battery.CheckContract
	for _, other := range inMode(verdicts, v.Mode) {
		if other.ID == v.ID && !whole {
			break
		}
		if other.Status == battery.Skip {
			return other.ID
		}
	}
	return ""
}
