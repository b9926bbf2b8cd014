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

// settled reports whether one mode's verdicts leave nothing to try again. Errors beside
// a failure are its doing, as when a hang leaves the later cases unrun.
func settled(verdicts []battery.Verdict) bool {
	return len(verdicts) > 0 && (len(withStatus(verdicts, battery.Error)) == 0 || len(withStatus(verdicts, battery.Fail)) > 0)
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

// alike reports whether v says no more than before did.
func alike(before, v battery.Verdict) bool {
	return before.Status == v.Status && (v.Status != battery.Fail || !failsFurther(before, v))
}
