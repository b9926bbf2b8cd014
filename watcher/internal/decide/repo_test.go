package decide

import (
	"slices"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

func batteryOfDeploy(r *rig) { r.BatteryOfDeploy = true }

func (r *rig) refreeze(changes ...string) *rig {
	r.Seal, r.Setup = r.Seal+"+", r.Setup+"+"
	r.History.Seal, r.History.Freezes = r.Seal, append(r.History.Freezes, battery.LogEntry{Seal: r.Seal, Changes: changes})
	return r
}

func saying(detail string) battery.Verdict {
	v := wrong
	v.Detail = detail
	return v
}

// contractOff is the contract's verdict when these tools differ from it.
func contractOff(tools ...string) battery.Verdict {
	v := passes
	if len(tools) > 0 {
		v = differs
	}
	v.ID = battery.CheckContract
	for _, tool := range tools {
		v.Differences = append(v.Differences, battery.Difference{Tool: tool, Fault: battery.FaultContract})
	}
	return v
}

func contractEnds(v battery.Verdict) battery.Verdict {
	v.ID = battery.CheckContract
	return v
}

// contracted has started with the contract in place of native a. No freeze explains a difference in the tool "stray".
func contracted(t *testing.T, options ...func(*rig)) *rig {
	return started(t, slices.Insert(options, 0, func(r *rig) {
		r.differsIn().History.Contract.Page = map[string]battery.FrozenTool{"stray": {}}
	})...)
}

func (r *rig) differsIn(tools ...string) *rig { return r.spoil("native a", contractOff(tools...)) }

// awaitingDeploy has had a re-freeze that expects a new tool, which b calls.
func awaitingDeploy(t *testing.T, options ...func(*rig)) *rig {
	return contracted(t, options...).refreeze().differsIn("new").spoil("native b", saying("no such tool")).cycle()
}

// excuses wants the checks that have a planned failure. One that has a break besides is "broken".
func (r *rig) excuses(wanted string) *rig {
	r.t.Helper()
	planned := lists.Filter(r.Site.Environments[0].Baselines, func(b record.Baseline) bool { return b.Planned != nil })
	return want(r, "planned failures", wanted, planned, func(b record.Baseline) string { return b.ID + flag(!b.Ahead(), "broken") })
}

func TestARefreezeIsAheadUntilItsDeploy(t *testing.T) {
	r := awaitingDeploy(t).excuses("contract, b").advised(BatteryAhead)
	r.after(day).cycle().flipped("").excuses("contract, b")
	r.refreeze().differsIn("new", "newer").cycle().excuses("contract, b")
	r.deploy().differsIn("newer").cycle().flipped("").excuses("contract, b")
	r.deploy().differsIn().spoil("native b", passes).cycle().flipped("native contract recovered site, native b recovered site").excuses("")
}

func TestARollbackExcusesNothing(t *testing.T) {
	r := contracted(t).refreeze().cycle()
	r.Seal, r.Setup, r.History.Seal, r.History.Freezes = "s1", "k1", "s1", r.History.Freezes[:1]
	r.differsIn("reworded").spoil("native b", saying("HTTP 500")).cycle().excuses("").advised(RealFault)
}

func TestOnlyARefrozenContractExcusesFailures(t *testing.T) {
	contracted(t).refreeze().spoil("native b", wrong).cycle().flipped("native b broke battery").excuses("")
	contracted(t).deploy().differsIn("old").cycle().excuses("").refreeze().spoil("native b", wrong).cycle().excuses("")
	wire := contractEnds(battery.Verdict{Status: battery.Fail, Fault: battery.FaultWire})
	contracted(t).refreeze().spoil("native a", wire).cycle().flipped("native contract broke battery").excuses("")
}

func TestTheBatteryOfADeployIsNeverAhead(t *testing.T) {
	awaitingDeploy(t, batteryOfDeploy).excuses("").advised(RealFault)
	r := contracted(t).refreeze().differsIn("new").cycle().advised(BatteryAhead)
	batteryOfDeploy(r)
	r.cycle().ran("").advised(Unexplained)
}

func TestARefreezeDoesNotExcuseAnEarlierBreak(t *testing.T) {
	broken := func() *rig { return contracted(t).deploy().differsIn("old").cycle().refreeze() }
	broken().differsIn("old", "new").cycle().flipped("native contract changed battery").excuses("")
	broken().differsIn("old", "new", "stray").cycle().flipped("native contract changed unknown").excuses("")
	broken().differsIn("new").cycle().excuses("contract")
	awaitingDeploy(t, with("native b", hangs)).excuses("contract")

	// It hung before it could compare, so the stray tool may have differed all along.
	r := contracted(t, with("native a", contractEnds(hangs)))
	r.refreeze().differsIn("stray").cycle().flipped("native contract changed battery").excuses("")
}

func TestABreakThatComesWithARefreezeIsToldApart(t *testing.T) {
	r := contracted(t).refreeze().differsIn("new", "stray").spoil("native b", wrong).cycle()
	r.flipped("native contract broke unknown, native b broke battery").excuses("contract broken, b")
	r.deploy().differsIn("new").cycle().flipped("native contract recovered battery").excuses("contract, b")
}

func TestAPlannedFailureCoversNoLaterBreak(t *testing.T) {
	r := awaitingDeploy(t).deploy().spoil("native b", saying("wrong total")).spoil("native order", wrong).cycle()
	r.flipped("native order broke site, native b changed site").excuses("contract, b broken")
	r.deploy().spoil("native b", saying("no such tool")).cycle().flipped("native b recovered battery").excuses("contract, b")

	// A case that the re-freeze added, and that passed.
	r = contracted(t).refreeze().differsIn("new").spoil("native b", battery.Verdict{ID: "c", Status: battery.Pass}).cycle()
	r.excuses("contract")
}

func TestAContractThatIsMetExcusesNothing(t *testing.T) {
	awaitingDeploy(t).deploy().differsIn().cycle().flipped("native contract recovered site, native b changed site").excuses("")
	awaitingDeploy(t).refreeze().differsIn().cycle().flipped("native contract recovered battery, native b changed battery").excuses("")
	awaitingDeploy(t).deploy().spoil("native b", hangs).cycle().deploy().differsIn().cycle().excuses("")
}

func TestAPlannedFailureStandsWithoutEvidence(t *testing.T) {
	awaitingDeploy(t).deploy().spoil("native a", contractEnds(errs)).cycle().flipped("").excuses("contract, b")
	awaitingDeploy(t).deploy().differsIn().spoil("native b", errs).cycle().excuses("b")
}

func TestASafeRunJudgesOnlyThePlannedFailuresItShows(t *testing.T) {
	r := contracted(t, rationed, func(r *rig) { r.Effects.PerDay = 2 })
	r.refreeze().differsIn("new").spoil("native order", saying("no such tool")).spoil("native b", saying("no such tool"))
	r.cycle().excuses("contract, order, b").deploy().differsIn().cycle()
	r.flipped("native contract recovered site, native b changed site").excuses("order")

	// Without effects b fails in other words. A return to those ends a break.
	r = contracted(t, rationed, func(r *rig) { r.Effects.PerDay = 2 })
	withoutEffects := battery.Verdict{Status: battery.Fail, Fault: battery.FaultContract, Detail: "no order"}
	r.refreeze().differsIn("new").spoil("native b", saying("no such tool")).spoil("native b", withoutEffects, safe).cycle()
	r.deploy().spoil("native b", hangs).cycle().excuses("contract, b broken")
	r.deploy().spoil("native b", withoutEffects).cycle().flipped("native b recovered battery").excuses("contract, b")
}

func TestOnlyALikeRepeatShowsWhichWordsVary(t *testing.T) {
	again := func(repeat battery.Verdict, options ...func(*rig)) string {
		r := contracted(t, options...).refreeze().differsIn("new").spoil("native b", repeat).spoil("native b", saying("id 1"), as(""))
		return r.cycle().Site.Environments[0].Failures()[1].Planned.Again
	}
	r := newRig(t)
	r.is("the same fault", "id 2", again(saying("id 2")))
	r.is("another fault", "", again(battery.Verdict{Status: battery.Fail, Fault: battery.FaultHang, Detail: "no answer"}))
	r.is("after a skipped case", "", again(saying("id 2"), rationed))
}

func TestAsPlanned(t *testing.T) {
	hung, answered := saying("no tool"), saying("no tool")
	hung.Fault, answered.GaveResult = battery.FaultHang, true
	for name, test := range map[string]struct {
		first, again string
		now          battery.Verdict
		planned      bool
	}{
		"the same":                {"no tool", "", saying("no tool"), true},
		"another fault":           {"no tool", "", hung, false},
		"now with a result":       {"no tool", "", answered, false},
		"another word":            {"no tool", "", saying("no stock"), false},
		"fewer words":             {"no tool", "", saying("no"), false},
		"more words":              {"no tool", "", saying("no tool left"), false},
		"another time":            {"at 10:15", "", saying("at 11:40"), true},
		"a word that varies":      {"id 1 lost", "id 2 lost", saying("id 3 lost"), true},
		"a change after it":       {"id 1 lost", "id 2 lost", saying("id 3 paid"), false},
		"a part of varied length": {"got a b", "got c", saying("got d e f"), true},
		"a change before it":      {"got a b", "got c", saying("lost a b"), false},
		"an end that may be left": {"got a", "got a b", saying("got a c d"), true},
	} {
		newRig(t).is(name, test.planned, asPlanned(record.PlannedFailure{Verdict: saying(test.first), Again: test.again}, test.now))
	}
}

func TestADeployThatFallsShortIsToldOnce(t *testing.T) {
	awaitingDeploy(t).cycle().told("").deploy().cycle().told("Reminder")
	started(t, with("native a", wrong)).deploy().cycle().told("")
	awaitingDeploy(t).deploy().spoil("native b", passes).cycle().flipped("native b recovered site").told("")

	// The site's other incidents keep their own pace.
	r := awaitingDeploy(t, channels("beta"), with("native order", wrong, in(beta)))
	r.deploy().cycle().open("failing, chrome-beta failing").told("Reminder")
	r = awaitingDeploy(t, with("mcp a", errs)).after(2 * time.Hour).cycle()
	r.deploy().cycle().open("failing, untested").told("Inconclusive, Reminder")

	// An incident that is stored without its environment has no deploy to compare with.
	r = awaitingDeploy(t)
	r.Site.Environments = nil
	r.deploy().cycle().told("FirstRun")
}
