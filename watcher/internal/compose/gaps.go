package compose

import (
	"fmt"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// gaps lists what a green verdict does not cover, and remarks on a known difference that has just gone stale.
func (s *Site) gaps(state record.Site) (gaps []string, remarks []record.Notice) {
	gaps = s.Battery.Gaps()
	if unseen := sources.DeploysUnseen(s.Readings[sources.ID{Kind: sources.KindSite, Name: s.Name}]); unseen != "" {
		gaps = append(gaps, "deploys cannot be seen, so they are tested only by probes and the daily run: "+unseen)
	}
	if lag := s.specLag(); lag != "" {
		gaps = append(gaps, lag)
	}
	for _, stale := range staleKnown(s.Battery, state) {
		if !slices.Contains(state.Gaps, stale) {
			remarks = append(remarks, s.remark("%s", stale))
		}
		gaps = append(gaps, stale)
	}
	return gaps, remarks
}

// staleKnown names the known differences that no environment shows any more.
func staleKnown(b *battery.Battery, site record.Site) []string {
	var stale []string
	for _, known := range b.Known {
		var ran, occurs bool
		for _, env := range site.Environments {
			occurs = occurs || slices.ContainsFunc(env.Verdicts, func(v battery.Verdict) bool {
				return v.Status == battery.Known && v.ID == known.Check && v.Detail == known.Detail
			})
			_, unmatched := b.ApplyKnown(env.Verdicts, battery.KnownBrowser(env.On.Browser.Product, env.On.Browser.Version))
			ran = ran || slices.Contains(unmatched, known)
		}
		if ran && !occurs {
			stale = append(stale, fmt.Sprintf("the known difference in %s no longer occurs (%s): take it out of known.yaml, and freeze", known.Check, known.Reason))
		}
	}
	return stale
}
