package decide

import (
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func warns(status battery.Status, kind battery.WarningKind, text string) battery.Verdict {
	return battery.Verdict{Status: status, Warnings: []battery.Warning{{Kind: kind, Text: text}}}
}

var locksOut = warns(battery.Pass, battery.WarnOlderHandshake, "locked out")

func (r *rig) warnsOf(env, wanted string) *rig {
	r.t.Helper()
	return want(r, "warnings", wanted, r.Site.Environment(env).StandingWarnings(), func(w battery.Warning) string { return w.Text })
}

func TestAWarningIsToldOnceEachTimeItComes(t *testing.T) {
	r := started(t).spoil("mcp a", locksOut).deploy().cycle().told("Warned").flipped("").open("")
	r.spoil("mcp a", warns(battery.Pass, battery.WarnOlderHandshake, "reworded")).deploy().cycle().told("").warnsOf(record.Installed, "reworded")
	r.mend().deploy().cycle().told("").warnsOf(record.Installed, "")
	r.spoil("mcp a", locksOut).deploy().cycle().told("Warned")
}

func TestAWarningOutlastsARunThatCouldNotLook(t *testing.T) {
	unexamined := battery.Verdict{Status: battery.Pass, Unexamined: []battery.WarningKind{battery.WarnOlderHandshake}}
	for _, blind := range []battery.Verdict{errs, hangs, skips, unexamined} {
		r := started(t, with("mcp a", locksOut)).told("Warned, FirstRun")
		r.spoil("mcp a", blind).deploy().cycle().warnsOf(record.Installed, "locked out")
		r.spoil("mcp a", locksOut).deploy().cycle().told("")
	}
}

func TestAWarningGoesWithItsMode(t *testing.T) {
	r := started(t, with("mcp a", locksOut))
	r.Modes = []battery.Mode{battery.Native}
	r.deploy().cycle().warnsOf(record.Installed, "")
}

func TestEndedSessionsAreOneWarning(t *testing.T) {
	ended := warns(battery.Pass, battery.WarnSessionEnded, "ended")
	r := started(t).spoil("mcp a", ended).deploy().cycle().told("Warned")
	r.mend().deploy().cycle().spoil("mcp b", ended).deploy().cycle().told("")
	r.mend().after(25*time.Hour).deploy().cycle().warnsOf(record.Installed, "")
}

func TestACaseThatTheSiteKeepsFromRunningIsTold(t *testing.T) {
	untestable := warns(battery.Skip, battery.WarnUntestable, "sampling")
	r := started(t, probed).cycle().ran("probe safe").told("")
	r.spoil("native b", untestable).cycle().ran("probe safe").told("Warned").shows(record.Installed, "pass, pass, skip")
	r.cycle().told("").deploy().cycle().told("")

	// A safe run leaves order out, and so neither ends its warning nor brings it back.
	r = started(t, probed).spoil("native order", untestable).deploy().cycle().told("Warned")
	r.cycle().ran("probe safe").told("").deploy().cycle().told("")
}

func TestACandidateWarnsOnlyOfWhatIsItsOwn(t *testing.T) {
	const beta = "chrome-beta"
	r := started(t, channels("beta")).spoil("native a", locksOut).deploy().release("beta", "152.0.0.1").cycle().told("Warned").warnsOf(beta, "")
	r.mend().spoil("native a", locksOut, in(beta)).deploy().release("beta", "153.0.0.1").cycle().told("Warned").warnsOf(beta, "locked out")
}

func TestAWarningStandsUntilEveryCheckThatGaveItIsClear(t *testing.T) {
	for _, other := range []string{"native b", "mcp a"} {
		r := started(t, with("native a", locksOut), with(other, locksOut))
		r.mend().spoil("native a", errs).deploy().cycle().warnsOf(record.Installed, "locked out")
	}
}

func TestOneCheckKeepsSeveralWarnings(t *testing.T) {
	both := warns(battery.Pass, battery.WarnLegacySSE, "legacy")
	both.Warnings = append(both.Warnings, locksOut.Warnings...)
	started(t, with("mcp a", both)).warnsOf(record.Installed, "legacy, locked out")
}

func TestAKnownFailureRunsFarEnoughToEndAWarning(t *testing.T) {
	started(t, with("mcp a", locksOut)).spoil("mcp a", known).deploy().cycle().warnsOf(record.Installed, "")
}
