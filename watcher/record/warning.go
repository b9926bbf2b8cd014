package record

import (
	"time"

	"webmcp-watcher/battery"
)

// Warned is the notice of a warning that is new.
const Warned NoticeKind = "warning"

// Warning is a warning that stands, with the check that gave it.
type Warning struct {
	battery.Warning
	Mode   battery.Mode `json:"mode"`
	Check  string       `json:"check"`
	SeenAt time.Time    `json:"seen_at"`
}

// StandingWarnings returns the environment's warnings, each once.
func (e *Environment) StandingWarnings() []battery.Warning {
	warnings := make([]battery.Warning, len(e.Warnings))
	for i, w := range e.Warnings {
		warnings[i] = w.Warning
	}
	return battery.DistinctWarnings(warnings)
}

// WarningLines words the environment's warnings. A candidate's say whose they are.
func (e *Environment) WarningLines() []string {
	return WarningLines(e.Name, e.StandingWarnings())
}

// WarningLines words warnings that were found in an environment.
func WarningLines(env string, warnings []battery.Warning) []string {
	lines := battery.WarningLines(warnings)
	if env != Installed {
		for i, line := range lines {
			lines[i] = "on " + env + ", " + line
		}
	}
	return lines
}
