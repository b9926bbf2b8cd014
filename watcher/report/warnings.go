package report

import (
	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

// Warning is a warning about one site in one environment.
type Warning struct {
	Site string `json:"site"`
	Env  string `json:"env"`
	battery.Warning
}

// WarningsOf says where warnings were found. The list is never nil.
func WarningsOf(site, env string, warnings []battery.Warning) []Warning {
	placed := make([]Warning, len(warnings))
	for i, w := range warnings {
		placed[i] = Warning{Site: site, Env: env, Warning: w}
	}
	return placed
}

// Warnings writes one site's warnings in few lines.
func (t *Text) Warnings(warnings []battery.Warning) {
	for _, line := range battery.WarningLines(warnings) {
		t.Printf("  Warning: %s", line)
	}
}

// WarningLines words the warnings of all sites, each line led by its site.
func (s Summary) WarningLines() []string {
	var lines []string
	for rest := s.Warnings; len(rest) > 0; {
		var warnings []battery.Warning
		first := rest[0]
		for ; len(rest) > 0 && rest[0].Site == first.Site && rest[0].Env == first.Env; rest = rest[1:] {
			warnings = append(warnings, rest[0].Warning)
		}
		for _, line := range record.WarningLines(first.Env, warnings) {
			lines = append(lines, first.Site+": "+line)
		}
	}
	return lines
}
