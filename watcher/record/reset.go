package record

import (
	"slices"

	"webmcp-watcher/battery"
)

// ResetFailed reports whether the site's reset kept a mode of the latest run from starting.
func (e *Environment) ResetFailed() bool {
	return slices.ContainsFunc(e.Verdicts, func(v battery.Verdict) bool { return v.ResetFailed })
}
