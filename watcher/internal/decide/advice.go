package decide

import (
	"cmp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// Advice is what to do about one environment, or about the battery.
type Advice struct {
	// Env is zero for advice on the battery.
	Env    record.Environment
	Action record.Action
	Ground Ground
	// Failures are what it rests on, and Faults the kinds among them that need a fix.
	Failures []record.Baseline
	Faults   []battery.Fault
	// Modes are those to run to see the failures.
	Modes []battery.Mode
	// Known are the failures that need an entry in known.yaml, and Capture says that others need a new contract.
	Known   []KnownEntry
	Capture bool
	// A re-freeze follows an upgrade, as a baseline describes it, or else a change to the spec.
	Upgrade    string
	SpecChange record.SpecChange
	// Inconclusive says what could not be run.
	Inconclusive Inconclusive
}

// KnownEntry is a failure to accept, in one browser's version or in all.
type KnownEntry struct {
	Verdict battery.Verdict
	Browser string
}

// Ground is the evidence that decides the advice.
type Ground int

// The grounds.
const (
	RealFault Ground = iota
	OnlyInCandidate
	UpgradeProven
	UpgradeSuspected
	BrowserDropsIt
	SpecChangedIt
	Unexplained
	StepFindsNothing
	FailuresSkipped
	CouldNotRun
	SiteIsDown
	BadFile
	BrokenSeal
	BatteryAhead
	ResetFails
)

// Incident is the kind of trouble that advice on this ground is for.
func (g Ground) Incident() record.IncidentKind {
	switch g {
	case SiteIsDown:
		return record.SiteDown
	case CouldNotRun, ResetFails:
		return record.CannotTest
	case BadFile, BrokenSeal:
		return record.BatteryRefused
	}
	return record.ChecksFail
}

func (g Ground) action() record.Action {
	switch g {
	case RealFault, SiteIsDown:
		return record.Fix
	case UpgradeProven, SpecChangedIt:
		return record.Refreeze
	case CouldNotRun, ResetFails:
		return record.NoAction
	}
	return record.Review
}

// advise gives one piece of advice for a refused battery, and for each environment one on its failures,
// and then one on what cannot be run.
func (c *siteCycle) advise() {
	add := func(a Advice) {
		a.Action, a.Modes = a.Ground.action(), record.ToReproduce(failingModes(a.Failures), modesOf(a.Env.Verdicts), c.in.SharesLogin)
		c.Advice = append(c.Advice, a)
	}
	if refusal := c.Site.Refusal; refusal != nil {
		ground := BrokenSeal
		if refusal.Invalid {
			ground = BadFile
		}
		add(Advice{Ground: ground})
	}
	for _, env := range c.Site.Environments {
		switch failures := env.Failures(); {
		case c.batteryIsAhead(failures):
			add(Advice{Env: env, Ground: BatteryAhead, Failures: failures})
		case len(failures) > len(env.SkippedFailures()):
			add(adviseOnFailures(env, c.Site.SpecChanges))
		case len(failures) > 0:
			add(Advice{Env: env, Ground: FailuresSkipped, Failures: failures})
		}
		switch {
		case env.Name == record.Installed && c.isDown():
			add(Advice{Env: env, Ground: SiteIsDown})
		case env.Name == record.Installed && env.ResetFailed():
			add(Advice{Env: env, Ground: ResetFails, Inconclusive: c.inconclusive(env)})
		case !env.Pending && len(c.ownOwedModes(env)) > 0:
			add(Advice{Env: env, Ground: CouldNotRun, Inconclusive: c.inconclusive(env)})
		}
	}
}

// adviseOnFailures lets the gravest failure decide, since a re-freeze beside a real fault would bury it.
func adviseOnFailures(env record.Environment, specChanges []record.SpecChange) Advice {
	kind, isCandidate := candidate.Of(env.Name)
	ground := func(b record.Baseline) Ground { return groundOf(b, isCandidate, specChanges) }
	gravity := func(b record.Baseline) int {
		return slices.Index([]record.Action{record.Fix, record.Review, record.Refreeze}, ground(b).action())
	}
	a := Advice{Env: env, Failures: env.Failures()}
	gravest := slices.MinFunc(a.Failures, func(a, b record.Baseline) int { return cmp.Compare(gravity(a), gravity(b)) })
	a.Ground = ground(gravest)
	if a.Ground == RealFault {
		toFix := lists.Filter(a.Failures, func(b record.Baseline) bool { return ground(b) == RealFault })
		a.Faults = lists.Distinct(toFix, func(b record.Baseline) battery.Fault { return b.Fault })
		return a
	}

	a.Upgrade = gravest.Because
	a.SpecChange, _ = namedBySpec(gravest.Verdict, specChanges)
	for _, b := range a.Failures {
		switch {
		case ground(b) == StepFindsNothing:
			continue
		case isCandidate, ground(b) == BrowserDropsIt:
		case a.Ground.action() == record.Refreeze && !capturable(b):
		default:
			a.Capture = true
			continue
		}
		entry := KnownEntry{Verdict: b.Verdict}
		if kind.OwnBrowser || uncarried(b) > 0 {
			entry.Browser = battery.KnownBrowser(env.On.Browser.Product, env.On.Browser.Version)
		}
		a.Known = append(a.Known, entry)
	}
	return a
}

// groundOf is the one table from evidence to advice. The first row that holds wins.
func groundOf(b record.Baseline, isCandidate bool, specChanges []record.SpecChange) Ground {
	_, bySpec := namedBySpec(b.Verdict, specChanges)
	byEngine := slices.Contains(engines, b.Cause)
	switch {
	case slices.ContainsFunc(b.Clues, func(clue battery.Clue) bool { return clue.Kind == battery.ClueNoElement }):
		return StepFindsNothing
	case !contractOnly(b.Verdict):
		return RealFault
	case isCandidate:
		return OnlyInCandidate
	case byEngine && b.Proven:
		return UpgradeProven
	case uncarried(b) > 0 && uncarried(b) == len(b.Differences):
		return BrowserDropsIt
	case b.Fault == battery.FaultSafetyHint:
		return RealFault
	case b.Fault == battery.FaultContract && bySpec:
		return SpecChangedIt
	case byEngine:
		return UpgradeSuspected
	case b.Fault == battery.FaultContract:
		return Unexplained
	}
	return RealFault
}

// contractOnly reports a failure in which every tool is there and works, and only its description differs.
func contractOnly(v battery.Verdict) bool {
	if v.Fault == battery.FaultLifecycle {
		return v.ID == battery.CheckLifecycle
	}
	return v.Fault == battery.FaultContract || v.Fault == battery.FaultSafetyHint
}

// uncarried counts the differences that the engine would show for any site.
func uncarried(b record.Baseline) int {
	return len(lists.Filter(b.Differences, func(d battery.Difference) bool { return d.Uncarried }))
}

// capturable reports whether `freeze --capture` would take the failure in. It reads the native page and
// the server, and keeps what the browser drops.
func capturable(b record.Baseline) bool {
	polyfillsOwn := b.Cause == record.ByPolyfill && b.ID == battery.CheckContract
	return uncarried(b) == 0 && !polyfillsOwn
}

// namedBySpec returns the spec's change, if it changed the very member in which each difference lies.
func namedBySpec(v battery.Verdict, changes []record.SpecChange) (change record.SpecChange, named bool) {
	if v.Mode == battery.MCP {
		return change, false
	}
	for _, d := range v.Differences {
		member, isHint := strings.CutPrefix(d.Field, "annotations.")
		change, named = lists.Find(changes, func(c record.SpecChange) bool {
			return strings.HasSuffix(c.Name, "."+member) || strings.HasSuffix(c.To, "."+member)
		})
		// What lies inside a schema or a description is the site's own, whatever the spec did to the member around it.
		inside := !isHint && differ(d.Want, d.Got)
		if !named || inside {
			return record.SpecChange{}, false
		}
	}
	return change, named
}
