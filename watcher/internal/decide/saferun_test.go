package decide

import "testing"

func TestALateControlLetsAWholeRunDecide(t *testing.T) {
	noControl := func(options ...func(*rig)) *rig {
		return started(t, append(options, rationed, probed, with("native", errs, safe))...).mend()
	}
	noControl().spoil("native b", wrong).cycle().flipped("native b broke unknown")
	noControl().spoil("native b", wrong, safe).cycle().flipped("").open("")

	// Only a failure that would pass for sound is worth an order.
	noControl(with("native b", hangs, whole)).spoil("native b", wrong).cycle().ran("recheck safe")
	noControl().spoil("native b", known).cycle().ran("probe safe")
}
