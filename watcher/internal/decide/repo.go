package decide

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// Offered changes when what the site offers in place of its contract does.
func (a Advice) Offered() string {
	var parts []string
	for _, v := range a.Env.Verdicts {
		for _, d := range v.Differences {
			parts = append(parts, d.Tool, d.Field, d.Got)
		}
	}
	return Key(parts...)
}

// batteryIsAhead reports that a re-freeze expects tools which the site, unchanged since it passed, does not offer yet.
func (c *siteCycle) batteryIsAhead(failures []record.Baseline) bool {
	return !c.in.BatteryOfDeploy && record.AllAhead(failures)
}

// unplanned returns a flip's new differences that the freezes since a seal do not explain.
func (c *siteCycle) unplanned(f flip, seal string) []battery.Difference {
	// A check that failed before it could compare shows nothing of what is new.
	if f.before.Status != battery.Pass && len(f.before.Differences) == 0 {
		return nil
	}
	return lists.Filter(c.in.History.UnplannedSince(f.verdict, seal), func(d battery.Difference) bool {
		return !slices.Contains(differenceKinds(f.before), differenceKind(d))
	})
}

// notePlanned remembers the failures that a re-freeze of the contract brought, until they pass or have become a break.
func (c *siteCycle) notePlanned(flips []flip) {
	env := c.installed()
	for i, b := range env.Baselines {
		f, _ := lists.Find(flips, func(f flip) bool { return sameCheck(f.verdict, b.Verdict) })
		part := b.Verdict
		part.Differences = f.planned
		if len(f.planned) > 0 && !keepsBreak(baselineBefore(c.in.Site, part), part) {
			env.Baselines[i].Planned = &record.PlannedFailure{Verdict: part}
		}
	}
	ahead := !c.in.BatteryOfDeploy && slices.ContainsFunc(env.Failures(), func(b record.Baseline) bool {
		return b.ID == battery.CheckContract && (b.Planned != nil || b.Cause == record.ByBattery && b.Fault != battery.FaultWire)
	})
	for i := range env.Baselines {
		b := &env.Baselines[i]
		f, flipped := lists.Find(flips, func(f flip) bool { return sameCheck(f.verdict, b.Verdict) })
		switch {
		case !b.Failing(), !ahead && (flipped || !b.Ahead()):
			b.Planned = nil
		case f.Cause != record.ByBattery, f.Kind == record.Recovered:
		case f.unlogged, keepsBreak(baselineBefore(c.in.Site, b.Verdict), b.Verdict):
			b.Planned = nil
		default:
			b.Planned = &record.PlannedFailure{Verdict: b.Verdict, Again: c.detailInRepeat(b.Verdict)}
		}
	}
}

// detailInRepeat is empty unless the repeat, which may have left cases out, could show the same failure.
func (c *siteCycle) detailInRepeat(v battery.Verdict) string {
	repeat := c.repeated()
	if again := verdictOn(repeat, v); alike(v, again) && skipBefore(repeat, v) == "" {
		return again.Detail
	}
	return ""
}

func baselineBefore(site record.Site, v battery.Verdict) record.Baseline {
	if env := site.Environment(record.Installed); env != nil {
		return baselineOn(env, v)
	}
	return record.Baseline{}
}

// keepsBreak reports that v may still hold a failure from before the re-freeze, which that does not make harmless.
func keepsBreak(before record.Baseline, v battery.Verdict) bool {
	if !before.Failing() || before.Ahead() {
		return false
	}
	return len(before.Differences) == 0 || len(lists.Among(differenceKinds(before.Verdict), differenceKinds(v))) > 0
}

// plannedFlip judges a further failure of a check that has a planned one. That was told as harmless,
// so it must not cover a break of the same kind, nor the end of such a break.
func (j judge) plannedFlip(own record.Baseline, v battery.Verdict, all []battery.Verdict) (kind record.FlipKind, decided bool) {
	if own.Planned == nil || v.Status != battery.Fail {
		return "", false
	}
	// What a safe run carries over from the last whole one is no evidence.
	if j.safe != nil && v.Detail == own.Detail && verdictOn(j.safe, v).Detail != v.Detail {
		return "", false
	}
	switch planned := j.contractUnmet(all) && asPlanned(*own.Planned, v); {
	case planned && own.Ahead():
		return "", true
	case planned:
		return record.Recovered, true
	}
	return record.Changed, own.Ahead()
}

// contractUnmet is false once the planned change has been deployed, after which it excuses nothing.
func (j judge) contractUnmet(verdicts []battery.Verdict) bool {
	return slices.ContainsFunc(j.env.Failures(), func(b record.Baseline) bool {
		now := verdictOn(verdicts, b.Verdict).Status
		return b.ID == battery.CheckContract && (now == battery.Fail || !now.Conclusive())
	})
}

// asPlanned reports whether v shows no more than the planned failure did.
func asPlanned(planned record.PlannedFailure, v battery.Verdict) bool {
	if slices.ContainsFunc(v.Differences, func(d battery.Difference) bool { return d.Fault == v.Fault }) {
		// A deploy may bring one of several planned changes.
		return len(lists.Without(offeredIn(v), offeredIn(planned.Verdict))) == 0
	}
	return alike(planned.Verdict, v) && planned.GaveResult == v.GaveResult && sameSteadyWords(planned, v.Detail)
}

func offeredIn(v battery.Verdict) []battery.Difference {
	return lists.Distinct(v.Differences, func(d battery.Difference) battery.Difference {
		return battery.Difference{Tool: d.Tool, Field: d.Field, Fault: d.Fault, Got: d.Got}
	})
}

// clockReading matches dates and times, which may move too slowly for a repeat to show it.
var clockReading = regexp.MustCompile(`\d{4}-\d\d-\d\d|\d\d:\d\d(:\d\d(\.\d+)?)?|\b\d{10,}\b`)

// sameSteadyWords compares a detail with the planned one, but for what differs from run to run.
func sameSteadyWords(planned record.PlannedFailure, detail string) bool {
	words := func(text string) []string { return strings.Fields(clockReading.ReplaceAllString(text, "0")) }
	first, again, now := words(planned.Detail), words(cmp.Or(planned.Again, planned.Detail)), words(detail)
	if len(first) != len(again) {
		// Past the first word that varies, they no longer line up.
		return sharedStart(first, now) >= sharedStart(first, again)
	}
	if len(now) != len(first) {
		return false
	}
	for i, word := range first {
		if word == again[i] && word != now[i] {
			return false
		}
	}
	return true
}

// sharedStart counts the words with which two texts both begin.
func sharedStart(a, b []string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// deployFellShort reports a new deploy that the battery is still ahead of. It may be the very one that was to bring the change.
func (c *siteCycle) deployFellShort(incident record.Incident) bool {
	before, now := c.in.Site.Environment(record.Installed), c.installed()
	return incident.Env == record.Installed && incident.Kind == record.ChecksFail && incident.ToldAt.Before(c.in.Now) &&
		before != nil && differ(before.On.Deploy, now.On.Deploy) && c.batteryIsAhead(now.Failures())
}
