package main

import (
	"fmt"
	"math/bits"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/report"
)

// standing is what a run shows of a version.
type standing string

const (
	isGood     standing = "good"
	isBad      standing = "bad"
	passedOver standing = "skip"
)

// attempt is one run of a bisection.
type attempt struct {
	Version string   `json:"version"`
	Result  standing `json:"result"`
	// Detail is the first failure, or why the version was passed over.
	Detail string `json:"detail,omitempty"`
}

// bisection looks for the edge in versions, whose first should pass and whose last should fail.
type bisection struct {
	versions []string
	run      func(version string, modes []battery.Mode) ([]battery.Verdict, error)
	progress *report.Text

	// sought are the bad end's failures that the good end does not have. No other check counts.
	sought []battery.Verdict
	// failures are those of the last bad run.
	failures []battery.Verdict
	tried    []attempt
}

// findEdge returns the places of two versions with none between them that can be tested.
func (b *bisection) findEdge(modes []battery.Mode) (good, bad int, err error) {
	if err := b.proveEnds(modes); err != nil {
		return 0, 0, err
	}
	good, bad = 0, len(b.versions)-1
	skipped := map[int]bool{}
	for {
		next, left := middle(good, bad, skipped)
		if left == 0 {
			break
		}
		b.progress.Printf("%s left, about %s", words.Count(left, "version"), words.Count(bits.Len(uint(left)), "run"))
		switch result, err := b.try(next); {
		case err != nil:
			return 0, 0, err
		case result == isGood:
			good = next
		case result == isBad:
			bad = next
		default:
			skipped[next] = true
		}
	}
	// A failure by chance would have drawn the search to itself.
	b.progress.Printf("Once more, to make sure")
	if result, err := b.try(bad); err != nil {
		return 0, 0, err
	} else if result != isBad {
		return 0, 0, fmt.Errorf("the failure on %s did not repeat, so it may be flaky\nTry: again, with --case for a case that fails each time", b.versions[bad])
	}
	return good, bad, nil
}

// middle returns the middle one of the versions that are still to be tried, and how many those are.
func middle(good, bad int, skipped map[int]bool) (place, left int) {
	var open []int
	for i := good + 1; i < bad; i++ {
		if !skipped[i] {
			open = append(open, i)
		}
	}
	if len(open) == 0 {
		return 0, 0
	}
	return open[len(open)/2], len(open)
}

func (b *bisection) proveEnds(modes []battery.Mode) error {
	good, bad := b.versions[0], b.versions[len(b.versions)-1]
	b.progress.Printf("Proving both ends, %s and %s", good, bad)
	onBad, err := b.run(bad, modes)
	if err != nil {
		return err
	}
	if b.sought = withStatus(onBad, battery.Fail); len(b.sought) == 0 {
		return fmt.Errorf("--bad: nothing fails on %s: %s%s", bad, record.TallyOf(onBad).Score(), firstDetail(": ", withStatus(onBad, battery.Error)))
	}
	b.note(bad, onBad)
	onGood, err := b.run(good, b.modes())
	if err != nil {
		return err
	}
	all := b.sought
	b.sought = slices.DeleteFunc(slices.Clone(all), func(v battery.Verdict) bool { return !passes(sameCheck(onGood, v)) })
	if len(b.sought) == 0 {
		v := sameCheck(onGood, all[0])
		return fmt.Errorf("--good: what fails on %s does not pass on %s either: %s %s: %s", bad, good, v.Mode, v.ID, v.Detail)
	}
	if others := len(all) - len(b.sought); others > 0 {
		b.progress.Printf("Left out, for passing on neither end: %s", words.Count(others, "check"))
	}
	b.note(good, onGood)
	return nil
}

// modes are those that have a failure to look for.
func (b *bisection) modes() (modes []battery.Mode) {
	for _, v := range b.sought {
		modes = append(modes, v.Mode)
	}
	return slices.Compact(modes)
}

func (b *bisection) try(place int) (standing, error) {
	verdicts, err := b.run(b.versions[place], b.modes())
	if err != nil {
		return "", err
	}
	return b.note(b.versions[place], verdicts), nil
}

// note judges a run, and shows it.
func (b *bisection) note(version string, verdicts []battery.Verdict) standing {
	var failures, unproven []battery.Verdict
	for _, sought := range b.sought {
		switch v := sameCheck(verdicts, sought); {
		case passes(v):
		// A release that does not build or start hides whether it has the fault, unless that is the fault.
		case v.Status != battery.Fail, neverStarted(v) && v.Fault != sought.Fault:
			unproven = append(unproven, v)
		default:
			failures = append(failures, v)
		}
	}
	a := attempt{Version: version, Result: isGood}
	if len(failures) > 0 {
		a.Result, a.Detail, b.failures = isBad, firstDetail("", failures), failures
	} else if len(unproven) > 0 {
		a.Result, a.Detail = passedOver, firstDetail("", unproven)
	}
	b.tried = append(b.tried, a)
	b.progress.Printf("  %-4s  %s%s", a.Result, version, firstDetail("  ", slices.Concat(failures, unproven)))
	return a.Result
}

func neverStarted(v battery.Verdict) bool {
	return v.Fault == battery.FaultBuild || v.Fault == battery.FaultServer
}

func passes(v battery.Verdict) bool { return v.Status == battery.Pass || v.Status == battery.Known }

func sameCheck(verdicts []battery.Verdict, like battery.Verdict) battery.Verdict {
	if i := slices.IndexFunc(verdicts, func(v battery.Verdict) bool { return v.Mode == like.Mode && v.ID == like.ID }); i >= 0 {
		return verdicts[i]
	}
	return battery.Verdict{Mode: like.Mode, ID: like.ID, Status: battery.Error, Detail: "it was not run"}
}

func withStatus(verdicts []battery.Verdict, status battery.Status) []battery.Verdict {
	return slices.DeleteFunc(slices.Clone(verdicts), func(v battery.Verdict) bool { return v.Status != status })
}

func firstDetail(lead string, verdicts []battery.Verdict) string {
	if len(verdicts) == 0 {
		return ""
	}
	return fmt.Sprintf("%s%s %s: %s", lead, verdicts[0].Mode, verdicts[0].ID, verdicts[0].Detail)
}
