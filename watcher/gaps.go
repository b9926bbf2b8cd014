package watcher

import (
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// findGaps lists what a green verdict does not cover.
func (v *visit) findGaps() {
	var gaps []string
	if len(v.battery.Cases) == 0 {
		gaps = append(gaps, "the battery has no cases, so only the contract is checked")
	} else if uncovered := v.battery.Uncovered(); len(uncovered) > 0 {
		gaps = append(gaps, "no case covers "+strings.Join(uncovered, ", "))
	}
	if unseen := sources.DeploysUnseen(v.readings[sources.ID{Kind: sources.KindSite, Name: v.site.Name}]); unseen != "" {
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
			// Status Known is what the entry made of a failure, so it is undone to ask again.
			verdicts := slices.Clone(env.Verdicts)
			for i := range verdicts {
				if verdicts[i].Status == battery.Known {
					verdicts[i].Status = battery.Fail
					occurs = occurs || verdicts[i].ID == known.Check && verdicts[i].Detail == known.Detail
				}
			}
			_, unmatched := v.battery.ApplyKnown(verdicts, env.On.Browser.Version)
			ran = ran || slices.Contains(unmatched, known)
		}
		if ran && !occurs {
			stale = append(stale, fmt.Sprintf("the known difference in %s no longer occurs (%s): take it out of known.yaml, and freeze", known.Check, known.Reason))
		}
	}
	return stale
}
