package record

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
)

// ToReproduce returns the modes, of those that ran, which it takes to show a failure in some of them again.
// One that went on from native's login would otherwise log in for itself, and might then pass.
func ToReproduce(failed, ran []battery.Mode, sharesLogin bool) []battery.Mode {
	borrowers := lists.Without(failed, []battery.Mode{battery.Native, battery.MCP})
	if !sharesLogin || len(borrowers) == 0 {
		return failed
	}
	return lists.Filter(ran, func(mode battery.Mode) bool { return mode != battery.MCP || slices.Contains(failed, mode) })
}
