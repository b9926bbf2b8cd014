package decide

import (
	"slices"
	"testing"

	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

const deps = record.DepsLatest

// bundling gives the site two packages, ui and router, each with a release that is newer than its lock.
func bundling(r *rig) {
	r.facts.Site.App = &lab.App{Packages: []string{"ui", "router"}}
	r.facts.App.Locked = map[string]string{"ui": "1.0.0", "router": "1.0.0"}
	r.amend = func(ask Ask, a *Answer) { a.Run.On.Packages = ask.Recipe.Packages }
	r.publish("ui", "2.0.0").publish("router", "2.0.0")
}

func (r *rig) publish(name, version string) *rig {
	r.facts.Readings[sources.ID{Kind: sources.KindDependency, Name: name}] = sources.Reading{Version: version}
	return r
}

func onNewer(name string) func(Ask) bool {
	return func(ask Ask) bool {
		return slices.ContainsFunc(ask.Recipe.Packages, func(p record.Package) bool { return p.Name == name && p.Version != p.Locked })
	}
}

// blames wants the packages that the cycle's flips name.
func (r *rig) blames(wanted string) *rig {
	r.t.Helper()
	return want(r, "packages", wanted, r.last.Flips, func(f record.Flip) string { return string(f.Kind) + " " + f.Package })
}

func brokenByUI(t *testing.T) *rig {
	t.Helper()
	return started(t, bundling, with("native a", wrong, onNewer("ui"))).blames("broke ui")
}

// movedToRouter has releases that mend ui, and break the same check in router.
func movedToRouter(t *testing.T) *rig {
	t.Helper()
	return brokenByUI(t).mend().spoil("native a", wrong, onNewer("router")).publish("ui", "3.0.0").publish("router", "3.0.0")
}

func TestASoundUpgradeNeedsNoReference(t *testing.T) {
	started(t, bundling).ran("first-run, deps-latest setup-changed")
}

func TestAFailureStandsOnlyIfTheReferenceLacksIt(t *testing.T) {
	brokenByUI(t).shows(deps, "fail, pass, pass")
	failing := with("native a", wrong, in(deps))
	started(t, bundling, failing).shows(deps, "skip, pass, pass").flipped("")
	started(t, bundling, failing, with("native a", hangs, as(record.Reference))).shows(deps, "fail, pass, pass")
}

func TestAReferenceThatCannotJudgeLeavesTheCandidateUntested(t *testing.T) {
	failing := with("native a", wrong, onNewer("ui"))
	started(t, bundling, failing, with("native a", errs, as(record.Reference))).shows(deps, "error, pass, pass").flipped("")

	r := newRig(t, bundling, failing)
	r.amend = func(ask Ask, a *Answer) {
		if ask.Purpose == record.Reference {
			*a = Answer{NotRun: "gone"}
		}
	}
	r.cycle().shows(deps, "error, pass, pass").flipped("")
}

func TestAPartIsNamedOnlyIfTheCheckIsSoundWithoutIt(t *testing.T) {
	failing := with("native a", wrong, onNewer("router"))
	started(t, bundling, failing).blames("broke router")
	started(t, bundling, failing, with("native a", errs, as(record.HoldingBack))).blames("broke ui, router")
}

func TestAPartThatTakesOverAFailureIsTold(t *testing.T) {
	movedToRouter(t).cycle().blames("changed router").cycle().flipped("")
	// A failure that changes has its flip already.
	movedToRouter(t).spoil("native a", hangs, onNewer("router")).cycle().blames("changed router")
}

func TestBlameMovesOnlyOnEvidence(t *testing.T) {
	// Nothing shows that the site is sound without the upgrade.
	movedToRouter(t).spoil("native a", errs, in(installed)).deploy().cycle().flipped("")

	withoutReference := movedToRouter(t)
	withoutReference.Candidates = func([]record.SpecChange) []candidate.Planned {
		plan := candidate.Plan(withoutReference.facts)
		plan[0].Reference = nil
		return plan
	}
	withoutReference.cycle().flipped("")

	// It fails once by chance with ui held back.
	r := brokenByUI(t).publish("ui", "3.0.0")
	struck := false
	r.spoil("native a", wrong, as(record.HoldingBack), func(Ask) bool {
		defer func() { struck = true }()
		return !struck
	})
	r.cycle().flipped("").ran("deps-latest setup-changed, deps-latest hold-back, deps-latest reference, deps-latest hold-back")
}

func TestAFailureThatADeployBroughtIsNotPutOnALaterRelease(t *testing.T) {
	r := started(t, bundling).spoil("native a", wrong, onNewer("ui")).deploy().cycle().flipped("deps-latest native a broke site")
	r.publish("ui", "3.0.0").cycle().flipped("")
}

func TestBlameIsCheckedOnlyForAStandingFailureOnNewReleases(t *testing.T) {
	brokenByUI(t).publish("ui", "3.0.0").cycle().ran("deps-latest setup-changed, deps-latest hold-back")
	brokenByUI(t).after(day).cycle().ran("daily, deps-latest daily")
	brokenByUI(t).spoil("native a", errs, in(deps)).publish("ui", "3.0.0").cycle().ran("deps-latest setup-changed")

	// It has recovered, and now fails only as installed does.
	r := brokenByUI(t).mend().publish("ui", "3.0.0").cycle().blames("recovered ui")
	r.spoil("native a", wrong).deploy().publish("ui", "4.0.0").cycle().ran("deployed, confirm, deps-latest setup-changed")
}
