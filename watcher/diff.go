package watcher

import (
	"maps"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

// flip is a record.Flip with what it takes to find its cause.
type flip struct {
	record.Flip
	verdict battery.Verdict
	// before is the check's own baseline. It is zero where the flip is from installed's, or from none.
	before battery.Verdict
	// deployed says that this cycle saw a deploy, even of a site whose deploys cannot all be seen.
	deployed bool
	// installedRan says that installed's latest verdict on the check is conclusive.
	installedRan bool
	// proven says that holding the cause back undid the flip.
	proven bool
}

// judge compares an environment's verdicts with its baselines.
type judge struct {
	env, installed *record.Environment
	// modes are all that the environment has now, whether they ran or not.
	modes []battery.Mode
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
		own, _ := baselineOf(j.env, checkOf(v))
		_, listed := find(j.env.Verdicts, checkOf(v))
		switch fails := j.failsHere(v); {
		case j.env == j.installed && !listed && own.Status == "":
			add(record.New, "", battery.Verdict{}, v)
		case outgrown(own, v):
			add(record.Recovered, own.Status, own.Verdict, v)
		case !v.Status.Conclusive():
		case fails && own.Failing():
			if failsFurther(own.Verdict, v) {
				add(record.Changed, own.Status, own.Verdict, v)
			}
		case fails && (own.Status == "" || own.Shared):
			reference, _ := baselineOf(j.installed, checkOf(v))
			add(record.Broke, reference.Status, battery.Verdict{}, v)
		case fails:
			add(record.Broke, own.Status, own.Verdict, v)
		case own.Failing() && v.Status != battery.Fail, j.env == j.installed && own.Status == battery.Known && v.Status == battery.Pass:
			add(record.Recovered, own.Status, own.Verdict, v)
		case j.env == j.installed && own.Status == battery.Pass && v.Status == battery.Known:
			add(record.Changed, own.Status, own.Verdict, v)
		}
	}
	if j.env == j.installed {
		for _, old := range filter(j.env.Verdicts, func(old battery.Verdict) bool { return j.gone(old, verdicts) }) {
			add(record.Gone, old.Status, old, battery.Verdict{Mode: old.Mode, ID: old.ID, Tool: old.Tool})
		}
	}
	return flips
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

// failsHere reports a failure that is this environment's to tell. One that installed has too is told there.
func (j judge) failsHere(v battery.Verdict) bool {
	reference, _ := baselineOf(j.installed, checkOf(v))
	return v.Status == battery.Fail && (j.env == j.installed || !alike(reference.Verdict, v))
}

func (j judge) gone(old battery.Verdict, verdicts []battery.Verdict) bool {
	_, present := find(verdicts, checkOf(old))
	return !slices.Contains(j.modes, old.Mode) || !present && len(inMode(verdicts, old.Mode)) > 0
}

// rebase makes the conclusive verdicts the baselines, and reports whether a mode got its first.
func (j judge) rebase(verdicts []battery.Verdict, flips []flip, on record.Conditions, now time.Time) (first bool) {
	baselines := filter(j.env.Baselines, func(b record.Baseline) bool {
		latest, _ := find(verdicts, checkOf(b.Verdict))
		return !j.gone(b.Verdict, verdicts) && !outgrown(b, latest)
	})
	baselineOn := map[battery.Mode]record.Conditions{}
	maps.Copy(baselineOn, j.env.BaselineOn)
	maps.DeleteFunc(baselineOn, func(mode battery.Mode, _ record.Conditions) bool { return !slices.Contains(j.modes, mode) })

	for _, v := range filter(verdicts, func(v battery.Verdict) bool { return v.Status.Conclusive() }) {
		next, had := baselineOf(j.env, checkOf(v))
		if next.Status != v.Status {
			next = record.Baseline{Since: now}
		}
		next.Verdict, next.Shared = v, v.Status == battery.Fail && !j.failsHere(v)
		if i := slices.IndexFunc(flips, func(f flip) bool { return checkOf(f.verdict) == checkOf(v) }); i >= 0 {
			// What was failing already is still there with the cause held back.
			next.Proven = flips[i].proven && (flips[i].before.Status != battery.Fail || next.Proven)
			next.Cause, next.Because = flips[i].Cause, flips[i].Because
		}
		if had {
			baselines[slices.IndexFunc(baselines, func(b record.Baseline) bool { return checkOf(b.Verdict) == checkOf(v) })] = next
		} else {
			baselines = append(baselines, next)
		}
		// A mode that was cut short still has baselines from before, whose conditions the retry will need.
		if settled(inMode(verdicts, v.Mode)) {
			_, known := j.env.BaselineOn[v.Mode]
			first = first || !known
			baselineOn[v.Mode] = on
		}
	}
	j.env.Baselines, j.env.BaselineOn = baselines, baselineOn
	return first
}

func baselineOf(env *record.Environment, c check) (record.Baseline, bool) {
	i := slices.IndexFunc(env.Baselines, func(b record.Baseline) bool { return checkOf(b.Verdict) == c })
	if i < 0 {
		return record.Baseline{}, false
	}
	return env.Baselines[i], true
}

// isEcho reports whether another Chrome channel has this very failure, so that the flip neither
// starts nor ends anything. Stable is never an echo: it is what visitors have.
func isEcho(f flip, site record.Site) bool {
	if _, isChrome := record.ChromeChannel(f.Env); !isChrome || f.Env == record.ChromeStable || f.Kind == record.Changed {
		return false
	}
	failure := f.verdict
	if f.To != battery.Fail {
		failure = f.before
	}
	return slices.ContainsFunc(site.Environments, func(other record.Environment) bool {
		_, isChrome := record.ChromeChannel(other.Name)
		baseline, _ := baselineOf(&other, check{f.Mode, f.ID})
		return isChrome && other.Name != f.Env && baseline.Failing() && !failsFurther(baseline.Verdict, failure)
	})
}
