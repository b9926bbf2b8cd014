package decide

import (
	"testing"
	"time"
)

func TestAProbeDoesNotPassACaseWithEffectsThatCouldNotRun(t *testing.T) {
	r := started(t, probed).spoil("native order", errs).deploy().cycle()
	r.cycle().ran("recheck").shows(installed, "pass, error, pass")
	r.after(2 * time.Hour).cycle().open("untested")
	r.mend().cycle().shows(installed, "pass, pass, pass").open("")
	r.cycle().ran("probe safe")

	r = started(t, probed, rationed).spoil("native order", errs).deploy().cycle()
	r.cycle().ran("probe safe").shows(installed, "pass, skip, pass")
	r.after(2 * time.Hour).cycle().open("untested")

	withoutEffects := func(r *rig) { r.Effects.Modes = nil }
	started(t, probed, withoutEffects, with("native a", errs)).cycle().ran("probe")
}
