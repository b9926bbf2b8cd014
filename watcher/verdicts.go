package watcher

import (
	"slices"

	"webmcp-watcher/battery"
)

// check names one question within an environment.
type check struct {
	mode battery.Mode
	id   string
}

func checkOf(v battery.Verdict) check { return check{v.Mode, v.ID} }

func find(verdicts []battery.Verdict, c check) (battery.Verdict, bool) {
	i := slices.IndexFunc(verdicts, func(v battery.Verdict) bool { return checkOf(v) == c })
	if i < 0 {
		return battery.Verdict{}, false
	}
	return verdicts[i], true
}

// has reports whether there is a verdict on v's check.
func has(verdicts []battery.Verdict, v battery.Verdict) bool {
	_, found := find(verdicts, checkOf(v))
	return found
}

func inMode(verdicts []battery.Verdict, mode battery.Mode) []battery.Verdict {
	return filter(verdicts, func(v battery.Verdict) bool { return v.Mode == mode })
}

func withStatus(verdicts []battery.Verdict, status battery.Status) []battery.Verdict {
	return filter(verdicts, func(v battery.Verdict) bool { return v.Status == status })
}

// modesOf lists the modes that have a verdict, in the order they run.
func modesOf(verdicts []battery.Verdict) []battery.Mode {
	return filter(battery.Modes(), func(mode battery.Mode) bool { return len(inMode(verdicts, mode)) > 0 })
}

// settled reports whether one mode's verdicts leave nothing to try again.
func settled(verdicts []battery.Verdict) bool {
	return len(verdicts) > 0 && len(withStatus(verdicts, battery.Error)) == 0
}

// failsFurther reports whether the failure v shows something that the failure before did not.
// Details are not compared: they may quote a result that differs in every run.
func failsFurther(before, v battery.Verdict) bool {
	return v.Fault != before.Fault || slices.ContainsFunc(v.Differences, func(d battery.Difference) bool {
		return !slices.ContainsFunc(before.Differences, func(old battery.Difference) bool {
			return old.Tool == d.Tool && old.Field == d.Field && old.Fault == d.Fault
		})
	})
}

// contractOnly reports a failure in which every tool is there and works, and only its description differs.
func contractOnly(v battery.Verdict) bool {
	return v.Status == battery.Fail && (v.Fault == battery.FaultContract || v.Fault == battery.FaultSafetyHint ||
		v.Fault == battery.FaultLifecycle && v.ID == battery.CheckLifecycle)
}

// alike reports whether v says no more than before did.
func alike(before, v battery.Verdict) bool {
	return before.Status == v.Status && (v.Status != battery.Fail || !failsFurther(before, v))
}
