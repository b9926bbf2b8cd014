package decide

import (
	"maps"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// A safe run leaves cases out, so a later check can fail for want of them, or pass because their fault
// never shows. So where effects are rationed, a safe run is compared with the control: a safe run that follows a whole one.

// control makes a safe run of the modes that a whole run reached. A failure that only the control has
// will excuse later ones, so it has to show twice.
func (c *siteCycle) control(whole []battery.Verdict, reason record.Reason) []battery.Verdict {
	ask := Ask{Env: record.Installed, Modes: reachedModes(whole), Reason: reason, Purpose: record.Control, Safe: true}
	if len(ask.Modes) == 0 {
		return nil
	}
	control := c.run(ask).Run.Verdicts
	onlyHere := func(v battery.Verdict) bool {
		return v.Status == battery.Fail && verdictOn(whole, v).Status != battery.Fail && skipBefore(control, v) != ""
	}
	if slices.ContainsFunc(control, onlyHere) {
		return c.run(ask).Run.Verdicts
	}
	return control
}

// asInControl reports whether v shows no more than the control did. A tool that gave a result
// without the skipped cases does not give an error for want of them.
func asInControl(control, v battery.Verdict) bool {
	return alike(control, v) && (v.GaveResult || !control.GaveResult)
}

// takeWhole forgets how safe runs differed from an earlier whole run, except in the checks that this one could
// not judge. Their baselines are older than the control, which would excuse a break that came in between.
func (c *siteCycle) takeWhole(run record.Run) {
	env, reached := c.installed(), reachedModes(run.Verdicts)
	env.Controlled = lists.Without(env.Controlled, reached)
	unjudged := lists.Filter(run.Verdicts, func(v battery.Verdict) bool {
		return c.in.Effects.Rationed && isError(v) && slices.Contains(reached, v.Mode) && baselineOn(env, v).Status != ""
	})
	stays := func(check record.CheckID) bool {
		return !slices.Contains(reached, check.Mode) || hasCheck(unjudged, battery.Verdict{Mode: check.Mode, ID: check.ID})
	}
	env.SafeDifferences = lists.Filter(env.SafeDifferences, func(d record.SafeDifference) bool { return stays(checkOf(d.Safe)) })
	env.Unexcused = lists.Filter(env.Unexcused, stays)
	for _, v := range unjudged {
		c.denyExcuse(v)
	}
	wholeOn := map[battery.Mode]record.Conditions{}
	if c.in.Effects.Rationed {
		maps.Copy(wholeOn, env.WholeOn)
		for _, mode := range settledModes(run.Verdicts) {
			wholeOn[mode] = run.On
		}
	}
	env.WholeOn = wholeOn
}

// denyExcuse keeps a later control from excusing v's check. An excuse that it already has stands.
func (c *siteCycle) denyExcuse(v battery.Verdict) {
	if env := c.installed(); !c.compared(v) {
		env.Unexcused = append(slices.Clip(env.Unexcused), checkOf(v))
	}
}

// compared reports whether it is settled how a safe run may differ in v's check.
func (c *siteCycle) compared(v battery.Verdict) bool {
	return c.safeDifference(v).Safe.ID != "" || slices.Contains(c.installed().Unexcused, checkOf(v))
}

func checkOf(v battery.Verdict) record.CheckID { return record.CheckID{Mode: v.Mode, ID: v.ID} }

// compareSafe remembers how a safe run differs from the baselines, in the modes that have no control yet.
func (c *siteCycle) compareSafe(safe []battery.Verdict) {
	env := c.installed()
	modes := lists.Without(settledModes(safe), env.Controlled)
	for _, v := range lists.Filter(safe, func(v battery.Verdict) bool { return !slices.Contains(env.Controlled, v.Mode) }) {
		whole := baselineOn(env, v).Verdict
		switch {
		case v.Status == battery.Skip, c.compared(v), skipBefore(safe, v) == "":
			continue
		case !slices.Contains(modes, v.Mode):
			// Even a run that did not settle can show that a check needs no effects.
			if v.Status == battery.Pass && alike(whole, v) {
				c.denyExcuse(v)
			}
			continue
		case alike(whole, v):
			continue
		case whole.Status != "":
		case v.Status == battery.Fail:
			whole = c.skipped(safe, v)
		default:
			continue
		}
		env.SafeDifferences = append(slices.Clip(env.SafeDifferences), record.SafeDifference{Safe: v, Whole: whole})
	}
	env.Controlled = slices.Concat(env.Controlled, modes)
}

// controlLate lets a later safe run stand in for a control that did not settle. The site may have broken
// in between, so only a whole run can say whether a failure that it would excuse is real.
func (c *siteCycle) controlLate(safe []battery.Verdict) {
	env := c.installed()
	known := len(env.SafeDifferences)
	c.compareSafe(safe)
	for _, d := range env.SafeDifferences[known:] {
		if d.Safe.Status == battery.Fail && d.Whole.Status == battery.Pass {
			env.EffectsOwed = lists.Among(battery.Modes(), append(slices.Clip(env.EffectsOwed), d.Safe.Mode))
		}
	}
}

// asWhole turns a safe run of installed into the verdicts that stand after it.
// What it left out, or shows just as the control did, stays as the last whole run had it.
func (c *siteCycle) asWhole(safe []battery.Verdict) []battery.Verdict {
	env := c.installed()
	if c.in.Effects.Rationed {
		c.controlLate(safe)
	}
	// A check that passes without effects does not need them.
	env.SafeDifferences = lists.Filter(env.SafeDifferences, func(d record.SafeDifference) bool {
		return d.Safe.Status != battery.Fail || verdictOn(safe, d.Safe).Status != battery.Pass
	})
	verdicts, dead := slices.Clone(safe), deadModes(safe)
	for i, v := range safe {
		difference, baseline := c.safeDifference(v), baselineOn(env, v)
		switch {
		case asInControl(difference.Safe, v):
			verdicts[i] = difference.Whole
		case v.Status == battery.Skip && slices.Contains(dead, v.Mode):
			failed, _ := lists.Find(inMode(safe, v.Mode), isError)
			verdicts[i].Status, verdicts[i].Detail, verdicts[i].ResetFailed = battery.Error, failed.Detail, failed.ResetFailed
		case v.Status == battery.Skip && len(v.Warnings) > 0:
			// The site kept it from running, so a whole run would skip it too.
		case c.awaitsWholeRun(safe, v):
			verdicts[i] = baseline.Verdict
		case v.Status != battery.Skip, baseline.Status == "", verdictOn(env.Verdicts, v).Status == battery.Skip:
		case baseline.Status == battery.Fail, !slices.Contains(env.EffectsOwed, v.Mode):
			verdicts[i] = baseline.Verdict
		}
	}
	return verdicts
}

// awaitsWholeRun reports a check that gave no result in installed's last whole run, and now gives one after
// a skipped case. No control has shown whether that result is wrong.
func (c *siteCycle) awaitsWholeRun(safe []battery.Verdict, v battery.Verdict) bool {
	return skipBefore(safe, v) != "" && recoveredIntoSkip(baselineOn(c.installed(), v), c.skipped(safe, v))
}

func (c *siteCycle) safeDifference(v battery.Verdict) record.SafeDifference {
	difference, _ := lists.Find(c.installed().SafeDifferences, func(d record.SafeDifference) bool { return sameCheck(d.Safe, v) })
	return difference
}

// skipExcused turns into skips those failures of a candidate's safe run that installed has too without effects.
func (c *siteCycle) skipExcused(run record.Run) []battery.Verdict {
	verdicts := slices.Clone(run.Verdicts)
	for i, v := range run.Verdicts {
		if !run.Safe || v.Status != battery.Fail {
			continue
		}
		if asInControl(c.safeDifference(v).Safe, v) || c.awaitsWholeRun(run.Verdicts, v) {
			verdicts[i] = c.skipped(run.Verdicts, v)
		}
	}
	return verdicts
}

// doubtUncontrolled turns into errors those failures of a safe run that no control can vouch for.
func (c *siteCycle) doubtUncontrolled(verdicts []battery.Verdict, run record.Run) []battery.Verdict {
	for i, v := range verdicts {
		if !run.Safe || v.Status != battery.Fail || slices.Contains(c.installed().Controlled, v.Mode) {
			continue
		}
		if skipBefore(run.Verdicts, v) != "" {
			verdicts[i] = c.skipped(run.Verdicts, v)
			verdicts[i].Status = battery.Error
		}
	}
	return verdicts
}

// skipped keeps the fault, by which recoveredIntoSkip knows it.
func (c *siteCycle) skipped(safe []battery.Verdict, v battery.Verdict) battery.Verdict {
	return battery.Verdict{Mode: v.Mode, ID: v.ID, Tool: v.Tool, Status: battery.Skip, Fault: v.Fault, Detail: c.in.Say(MayDependOn{skipBefore(safe, v)})}
}

// recoveredIntoSkip reports that a failure is over although its check is skipped: the tool now gets as far as a result.
func recoveredIntoSkip(before record.Baseline, v battery.Verdict) bool {
	gaveResult := v.Status == battery.Skip && v.Fault == battery.FaultEffect
	return gaveResult && before.Failing() && before.Fault != battery.FaultEffect
}

// comparableWithWhole drops what a safe run cannot say about a whole one: after a skipped case, only the same failure counts.
func comparableWithWhole(safe, whole []battery.Verdict) []battery.Verdict {
	return lists.Filter(safe, func(v battery.Verdict) bool { return skipBefore(safe, v) == "" || alike(verdictOn(whole, v), v) })
}

// skipBefore names the first check of v's mode that was skipped, if v could depend on it.
func skipBefore(verdicts []battery.Verdict, v battery.Verdict) string {
	// These two judge the whole of a mode, wherever they are listed.
	judgesAll := v.ID == battery.CheckErrors || v.ID == battery.CheckContract
	for _, other := range inMode(verdicts, v.Mode) {
		if other.Status == battery.Skip {
			return other.ID
		}
		if other.ID == v.ID && !judgesAll {
			break
		}
	}
	return ""
}
