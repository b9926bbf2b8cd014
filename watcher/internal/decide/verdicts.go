package decide

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

func sameCheck(a, b battery.Verdict) bool { return a.Mode == b.Mode && a.ID == b.ID }

// verdictOn returns the verdict on v's check, or the zero one.
func verdictOn(verdicts []battery.Verdict, v battery.Verdict) battery.Verdict {
	found, _ := lists.Find(verdicts, func(other battery.Verdict) bool { return sameCheck(other, v) })
	return found
}

func hasCheck(verdicts []battery.Verdict, v battery.Verdict) bool {
	return verdictOn(verdicts, v).ID != ""
}

// baselineOn returns the baseline of v's check, or the zero one.
func baselineOn(env *record.Environment, v battery.Verdict) record.Baseline {
	found, _ := lists.Find(env.Baselines, func(b record.Baseline) bool { return sameCheck(b.Verdict, v) })
	return found
}

func inMode(verdicts []battery.Verdict, mode battery.Mode) []battery.Verdict {
	return lists.Filter(verdicts, func(v battery.Verdict) bool { return v.Mode == mode })
}

// modesWith lists the modes that have such a verdict, in the order they run.
func modesWith(verdicts []battery.Verdict, match func(battery.Verdict) bool) []battery.Mode {
	return lists.Filter(battery.Modes(), func(mode battery.Mode) bool {
		return slices.ContainsFunc(verdicts, func(v battery.Verdict) bool { return v.Mode == mode && match(v) })
	})
}

func modesOf(verdicts []battery.Verdict) []battery.Mode {
	return modesWith(verdicts, func(battery.Verdict) bool { return true })
}

func isError(v battery.Verdict) bool { return v.Status == battery.Error }

// settled reports whether verdicts leave nothing to try again.
func settled(verdicts []battery.Verdict) bool {
	return len(verdicts) > 0 && !slices.ContainsFunc(verdicts, isError)
}

func settledModes(verdicts []battery.Verdict) []battery.Mode {
	return lists.Without(modesOf(verdicts), modesWith(verdicts, isError))
}

// reachedModes are those in which a check got through to the site.
func reachedModes(verdicts []battery.Verdict) []battery.Mode {
	return modesWith(verdicts, func(v battery.Verdict) bool { return v.Status.Conclusive() })
}

// deadModes are those in which every check that was tried ended in error.
func deadModes(verdicts []battery.Verdict) []battery.Mode {
	return lists.Without(modesWith(verdicts, isError), reachedModes(verdicts))
}

func failingModes(failures []record.Baseline) []battery.Mode {
	return lists.Distinct(failures, func(b record.Baseline) battery.Mode { return b.Mode })
}

func owedModes(env record.Environment) []battery.Mode {
	return lists.Among(battery.Modes(), slices.Concat(env.Owed, env.EffectsOwed))
}

// alike reports whether v says no more than before did.
// Details are not compared: they may quote a result that differs in every run.
func alike(before, v battery.Verdict) bool {
	switch {
	case before.Status != v.Status:
		return false
	case v.Status != battery.Fail:
		return true
	case before.Fault != v.Fault:
		return false
	}
	return len(lists.Without(differenceKinds(v), differenceKinds(before))) == 0
}

func differenceKinds(v battery.Verdict) []battery.Difference {
	return lists.Distinct(v.Differences, differenceKind)
}

func differenceKind(d battery.Difference) battery.Difference {
	return battery.Difference{Tool: d.Tool, Field: d.Field, Fault: d.Fault}
}
