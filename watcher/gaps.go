package watcher

import (
	"fmt"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// findGaps lists what a green verdict does not cover.
func (v *visit) findGaps() {
	gaps := v.battery.Gaps()
	if unseen := sources.DeploysUnseen(v.readings[v.site.id()]); unseen != "" {
		gaps = append(gaps, "deploys cannot be seen, so they are tested only by the daily run: "+unseen)
	}
	if lag := v.specLag(); lag != "" {
		gaps = append(gaps, lag)
	}
	for _, stale := range v.staleKnown() {
		if !slices.Contains(v.state.Gaps, stale) {
			v.notice(record.Remark, "%s", stale)
		}
		gaps = append(gaps, stale)
	}
	v.state.Gaps = gaps
}

// staleKnown names the known differences that no environment shows any more.
func (v *visit) staleKnown() []string {
	var stale []string
	for _, known := range v.battery.Known {
		var ran, occurs bool
		for _, env := range v.state.Environments {
			occurs = occurs || slices.ContainsFunc(env.Verdicts, func(v battery.Verdict) bool {
				return v.Status == battery.Known && v.ID == known.Check && v.Detail == known.Detail
			})
			_, unmatched := v.battery.ApplyKnown(env.Verdicts, env.On.Browser.Version)
			ran = ran || slices.Contains(unmatched, known)
		}
		if ran && !occurs {
			stale = append(stale, fmt.Sprintf("the known difference in %s no longer occurs (%s): take it out of known.yaml, and freeze", known.Check, known.Reason))
		}
	}
	return stale
}
