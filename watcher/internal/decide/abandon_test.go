package decide

import (
	"testing"

	"webmcp-watcher/battery"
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
