package record

import (
	"slices"
	"strings"

	"webmcp-watcher/battery"
)

// ResetFailed reports whether the site's reset kept a mode of the latest run from starting.
func (e *Environment) ResetFailed() bool {
	return slices.ContainsFunc(e.Verdicts, func(v battery.Verdict) bool {
		// An error has no fault, so only the runner's words tell this one from the others.
		return v.Status == battery.Error && strings.HasPrefix(v.Detail, "the reset ")
	})
}
