package decide

import (
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

func TestTheBatteryOfADeployIsNoSuspectBesideIt(t *testing.T) {
	started(t).refreeze().deploy().spoil("native a", wrong).cycle().flipped("native a broke unknown")
	started(t, batteryOfDeploy).refreeze().deploy().spoil("native a", wrong).cycle().flipped("native a broke site")
	started(t, batteryOfDeploy).refreeze().spoil("native a", wrong).cycle().flipped("native a broke battery")
}

func TestARefreezeIsNoSuspectForACaseItLeftAlone(t *testing.T) {
	r := started(t).refreeze("case b changed").deploy().spoil("native a", wrong).spoil("native b", wrong)
	r.History.Cases = []battery.CaseOutline{{ID: "a"}, {ID: "b"}}
	r.cycle().flipped("native a broke site, native b broke unknown")
}

func TestASpanStartsAtAVersionThatPassesToday(t *testing.T) {
	good := func(r *rig) string {
		return r.spoil("native a", hangs, in(beta)).cycle().Site.Environment(beta).Failures()[0].Span.Good
	}
	r := started(t, channels("beta")).release("beta", "152.0.0.1")
	r.is("after a release", "151.0.0.1", good(r))
	r = started(t, channels("beta"), with("native a", wrong, in(beta))).release("beta", "152.0.0.1")
	r.is("after a release that failed too", r.browser, good(r))
	r = started(t, channels("beta")).refreeze()
	r.is("with no release", r.browser, good(r))
}

func TestAStandingFailureKeepsItsLatestDetail(t *testing.T) {
	r := started(t, with("native a", saying("got 1"))).spoil("native a", saying("got 2")).cycle()
	r.flipped("").is("detail", "got 2", r.failure().Detail)
}

func TestAFailureThatTheBaseHasIsToldThere(t *testing.T) {
	const twin = record.PolyfillLatest + "-" + record.Firefox
	twins := func(r *rig) {
		r.Modes, r.polyfill = []battery.Mode{battery.Polyfill}, "shim@1.0.0"
		r.facts.Firefox, r.facts.NewPolyfill, r.facts.Site.Polyfill = "firefox", true, r.polyfill
		r.facts.Readings[sources.ID{Kind: sources.KindPolyfill, Name: "shim"}] = sources.Reading{Version: "2.0.0"}
	}
	inTwin := with("polyfill a", wrong, in(twin))
	started(t, twins, inTwin).open(twin + " failing")
	started(t, twins, inTwin, with("polyfill a", wrong, in(record.Firefox))).open("firefox failing")
}
