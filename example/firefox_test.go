package example_test

import (
	"flag"
	"slices"
	"testing"
	"time"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/example"
	"webmcp-watcher/internal/testenv"
)

var wholeFirefox = flag.Bool("firefox", false, "hunt every page mutant in Firefox, not only a slice")

// TestMutationsInFirefox takes native mode's mutants too, to polyfill mode.
func TestMutationsInFirefox(t *testing.T) {
	r, b := newRunner(t, runner.Options{}), load(t, example.FullBattery())
	firefox := runner.Browser{Path: testenv.Firefox(t), Firefox: true}
	slice := []string{"a removed method"}
	for timeout, mutants := range map[time.Duration][]mutant{patient: quickMutants(), waited: slowMutants()} {
		for _, m := range mutants {
			if m.mode == remote || !*wholeFirefox && !slices.Contains(slice, m.name) {
				continue
			}
			if m.mode == native {
				m.mode = poly
			}
			if m.name == "a crash" {
				m.fault, m.detail = effect, "out of memory" // Firefox throws where Chromium dies
			}
			t.Run(m.name, func(t *testing.T) {
				m.hunt(t, r, b, firefox, timeout)
			})
		}
	}
}
