package decide

import (
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func TestAnAbandonedSiteCannotBeTestedUntilItRunsAgain(t *testing.T) {
	for _, r := range []*rig{newRig(t), started(t)} {
		abandon := func() *rig {
			r.last = Abandon(r.Input, "a bug")
			r.Site = r.last.Site
			return r
		}
		abandon().told("Opened").open("untested").is("outcome", battery.Inconclusive, r.Site.Outcome(false))
		abandon().told("").open("untested")
		r.cycle().open("").is("outcome", battery.Passed, r.Site.Outcome(false))
	}
}

func TestABatteryThatComesAndIsRefusedIsNoRecovery(t *testing.T) {
	for refusal, told := range map[*record.Refusal]string{nil: "FirstRun, Resolved", {Text: "edited"}: "Opened"} {
		r := newRig(t)
		r.Site, r.Refusal = Abandon(r.Input, "not fetched").Site, refusal
		r.cycle().told(told)
	}
}
