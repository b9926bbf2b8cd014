package decide

import (
	"fmt"
	"slices"
	"testing"

	"webmcp-watcher/battery"
)

func threeModes(r *rig)  { r.Modes = []battery.Mode{battery.Polyfill, battery.Native, battery.MCP} }
func sharedLogin(r *rig) { r.SharesLogin = true }

func TestAFailureOnABorrowedLoginIsNoFlake(t *testing.T) {
	besideNative := func(ask Ask) bool { return slices.Contains(ask.Modes, battery.Native) }
	r := started(t, threeModes, sharedLogin).spoil("polyfill a", wrong, besideNative)
	r.deploy().cycle().flipped("polyfill a broke site")

	// An older browser must not seem to mend it, either.
	r = started(t, threeModes, sharedLogin).spoil("polyfill a", wrong, besideNative)
	r.upgrade().cycle().flipped("polyfill a broke unknown")
}

func TestTheModesThatReproduceAFailure(t *testing.T) {
	for _, test := range []struct {
		shared bool
		failed []string
		want   string
	}{
		{true, []string{"polyfill a"}, "[polyfill native]"},
		{true, []string{"polyfill a", "mcp a"}, "[polyfill native mcp]"},
		{true, []string{"native a"}, "[native]"},
		{false, []string{"polyfill a"}, "[polyfill]"},
	} {
		r := started(t, threeModes, func(r *rig) { r.SharesLogin = test.shared })
		for _, check := range test.failed {
			r.spoil(check, wrong)
		}
		if got := fmt.Sprint(r.deploy().cycle().last.Advice[0].Modes); got != test.want {
			t.Errorf("%v: want %s, got %s", test, test.want, got)
		}
	}
}

func TestOnePageModeThatCannotRunIsNoOutage(t *testing.T) {
	if r := started(t, threeModes).spoil("native", errs).deploy().cycle(); r.Site.Unreachable != 0 {
		t.Errorf("unreachable in %d cycles", r.Site.Unreachable)
	}
}
