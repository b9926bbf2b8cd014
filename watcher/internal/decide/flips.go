package decide

import (
	"maps"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// flip is a record.Flip with what it takes to find its cause.
type flip struct {
	record.Flip
	// before is the check's own baseline. It is zero where the flip is from installed's, or from none.
	verdict, before battery.Verdict
	// proven says that holding the cause back undid the flip.
	proven bool
	// noDeploy is as in record.Baseline.
	noDeploy    bool
	explanation Explanation
	// planned are the differences that a re-freeze brought, where a break brought others in the same run.
	planned []battery.Difference
	// unlogged says that the freeze log does not lead back to the battery of the last verdict, as after a rollback.
	unlogged bool
}

// span has the versions between which a failure began.
func (f flip) span() record.Span {
	if f.To != battery.Fail {
		return record.Span{}
	}
	return candidate.Span(f.Cause, f.explanation.Passed, f.explanation.Now, f.Package)
}

// judge compares an environment's verdicts with its baselines.
type judge struct {
	env, installed *record.Environment
	// base is the candidate that env is made from, if any.
	base *record.Environment
	// modes are all that the environment has now, whether they ran or not.
	modes []battery.Mode
	// safe is what the run itself showed, if it was a safe one of installed.
	safe []battery.Verdict
}

// diff returns the flips among the verdicts of the modes that ran.
func (j judge) diff(verdicts []battery.Verdict) []flip {
	var flips []flip
	add := func(kind record.FlipKind, from battery.Status, before, v battery.Verdict) {
		flips = append(flips, flip{verdict: v, before: before, Flip: record.Flip{
			Env: j.env.Name, Mode: v.Mode, ID: v.ID, Tool: v.Tool, Kind: kind, From: from, To: v.Status, Detail: v.Detail,
		}})
	}
	for _, v := range verdicts {
		own := baselineOn(j.env, v)
		kind, decided := j.plannedFlip(own, v, verdicts)
		if !decided {
			kind = j.flipKind(own, v)
		}
		switch {
		case kind == "":
		case own.Status == "", own.Shared:
			add(kind, baselineOn(j.installed, v).Status, battery.Verdict{}, v)
		default:
			add(kind, own.Status, own.Verdict, v)
		}
	}
	if j.env == j.installed {
		for _, old := range lists.Filter(j.env.Verdicts, func(old battery.Verdict) bool { return j.gone(old, verdicts) }) {
			add(record.Gone, old.Status, old, battery.Verdict{Mode: old.Mode, ID: old.ID, Tool: old.Tool})
		}
	}
	return flips
}

// flipKind is empty for a verdict that is no news.
func (j judge) flipKind(own record.Baseline, v battery.Verdict) record.FlipKind {
	isInstalled := j.env == j.installed
	switch {
	case isInstalled && !hasCheck(j.env.Verdicts, v):
		return record.New
	case recoveredIntoSkip(own, v):
		return record.Recovered
	case !v.Status.Conclusive(), j.shared(v):
		return ""
	case v.Status == battery.Fail && !own.Failing():
		return record.Broke
	case alike(own.Verdict, v):
		return ""
	case v.Status == battery.Fail:
		return record.Changed
	case own.Failing():
		return record.Recovered
	case !isInstalled, own.Status == "":
		return ""
	case v.Status == battery.Known:
		return record.Changed
	}
	return record.Recovered
}

// newFailures returns the verdicts that flip to a failure, or to a further one.
func (j judge) newFailures(verdicts []battery.Verdict) (failures []battery.Verdict) {
	for _, f := range j.diff(verdicts) {
		if f.To == battery.Fail {
			failures = append(failures, f.verdict)
		}
	}
	return failures
}

// shared reports a candidate's failure that installed or its base has too, and that is told there.
func (j judge) shared(v battery.Verdict) bool {
	if j.env == j.installed || v.Status != battery.Fail {
		return false
	}
	has := func(env *record.Environment) bool { return env != nil && alike(baselineOn(env, v).Verdict, v) }
	return has(j.installed) || has(j.base)
}

func (j judge) gone(old battery.Verdict, verdicts []battery.Verdict) bool {
	if !slices.Contains(j.modes, old.Mode) {
		return true
	}
	return len(inMode(verdicts, old.Mode)) > 0 && !hasCheck(verdicts, old)
}

// rebase makes the conclusive verdicts the baselines.
func (j judge) rebase(verdicts []battery.Verdict, flips []flip, on record.Conditions, now time.Time) {
	baselines := lists.Filter(j.env.Baselines, func(b record.Baseline) bool {
		return !j.gone(b.Verdict, verdicts) && !recoveredIntoSkip(b, verdictOn(verdicts, b.Verdict))
	})
	for _, v := range lists.Filter(verdicts, func(v battery.Verdict) bool { return v.Status.Conclusive() }) {
		next := baselineOn(j.env, v)
		// While installed fails too, nothing shows whether the candidate's own failure is over.
		if next.Failing() && j.shared(v) {
			continue
		}
		if next.Status != v.Status {
			next = record.Baseline{Since: now}
		}
		next.Verdict, next.Shared = v, j.shared(v)
		if f, flipped := lists.Find(flips, func(f flip) bool { return sameCheck(f.verdict, v) }); flipped {
			// What was failing already is still there with the cause held back.
			next.Proven = f.proven && (f.before.Status != battery.Fail || next.Proven)
			next.Since, next.Cause, next.Because, next.Suspect, next.NoDeploy = now, f.Cause, f.Because, f.Suspect, f.noDeploy
			next.Package, next.Span = f.Package, f.span()
		}
		if i := slices.IndexFunc(baselines, func(b record.Baseline) bool { return sameCheck(b.Verdict, v) }); i >= 0 {
			baselines[i] = next
		} else {
			baselines = append(baselines, next)
		}
	}

	conditions := map[battery.Mode]record.Conditions{}
	maps.Copy(conditions, j.env.BaselineOn)
	maps.DeleteFunc(conditions, func(mode battery.Mode, _ record.Conditions) bool { return !slices.Contains(j.modes, mode) })
	// A mode that was cut short still has baselines from before, whose conditions the retry will need.
	for _, mode := range settledModes(verdicts) {
		conditions[mode] = on
	}
	j.env.Baselines, j.env.BaselineOn = baselines, conditions
}
