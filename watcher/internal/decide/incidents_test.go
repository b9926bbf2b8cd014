package decide

import (
	"testing"
	"time"
)

// waitingForEffects has been told as untested, because the day's one run with effects came before a deploy.
func waitingForEffects(t *testing.T) *rig {
	t.Helper()
	r := started(t, rationed, probed, func(r *rig) { r.Effects.PerDay = 1 }).deploy().cycle()
	return r.after(2 * time.Hour).cycle().open("untested").told("Inconclusive, Opened")
}

func TestAWaitForEffectsDoesNotHideAnOutageOfTheSafeCases(t *testing.T) {
	toldAfterItsOwnPatience := func(r *rig) {
		t.Helper()
		r.cycle().told("Inconclusive").after(2 * time.Hour).cycle().told("Inconclusive, Opened").cycle().told("Inconclusive")
	}
	toldAfterItsOwnPatience(waitingForEffects(t).spoil("native a", errs))

	noBrowser := waitingForEffects(t).spoil("native", errs)
	noBrowser.browser = ""
	toldAfterItsOwnPatience(noBrowser)

	// Only the server is down, which says nothing of the page.
	toldAfterItsOwnPatience(waitingForEffects(t).spoil("mcp", errs).spoil("native a", errs).cycle().cycle().open("down, untested"))
}

func TestASiteThatGoesDownWhileEffectsWaitIsToldOnce(t *testing.T) {
	r := waitingForEffects(t).spoil("", errs).cycle().cycle().open("down, untested").told("Inconclusive, Opened")
	r.after(2 * time.Hour).cycle().told("Inconclusive")
}
