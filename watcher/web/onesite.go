package web

import (
	"slices"

	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// forSite leaves out of a cycle all that is another site's. It reports whether the cycle has anything of this one's.
func forSite(cycle record.Cycle, site string) (record.Cycle, bool) {
	if !slices.Contains(sitesOf(cycle), site) {
		return cycle, false
	}
	if i := slices.IndexFunc(cycle.Sites, func(s record.SiteResult) bool { return s.Name == site }); i >= 0 {
		own := cycle.Sites[i]
		cycle.Outcome, cycle.Headline, cycle.Sites = own.Outcome, own.Headline, []record.SiteResult{own}
	} else {
		cycle.Sites = nil
	}
	concerns := func(name string) bool { return name == "" || name == site }
	cycle.Runs = keep(cycle.Runs, func(run record.Run) bool { return concerns(run.Site) })
	cycle.Flips = keep(cycle.Flips, func(f record.Flip) bool { return concerns(f.Site) })
	cycle.Notices = keep(cycle.Notices, func(n record.Notice) bool { return concerns(n.Site) })
	cycle.Guidance = keep(cycle.Guidance, func(g record.Guidance) bool { return concerns(g.Site) })
	cycle.Changes = keep(cycle.Changes, func(c sources.Change) bool { return concerns(siteOf(c.Source, c.Name)) })
	cycle.Unreadable = keep(cycle.Unreadable, func(u record.Unreadable) bool { return concerns(siteOf(u.Source, u.Name)) })
	return cycle, true
}

// sitesOf names the sites that a cycle says anything of.
func sitesOf(cycle record.Cycle) []string {
	var names []string
	for _, s := range cycle.Sites {
		names = append(names, s.Name)
	}
	for _, run := range cycle.Runs {
		names = append(names, run.Site)
	}
	for _, f := range cycle.Flips {
		names = append(names, f.Site)
	}
	for _, n := range cycle.Notices {
		names = append(names, n.Site)
	}
	for _, g := range cycle.Guidance {
		names = append(names, g.Site)
	}
	for _, c := range cycle.Changes {
		names = append(names, siteOf(c.Source, c.Name))
	}
	for _, u := range cycle.Unreadable {
		names = append(names, siteOf(u.Source, u.Name))
	}
	slices.Sort(names)
	return keep(slices.Compact(names), func(name string) bool { return name != "" })
}

// siteOf is empty for a source that every site shares.
func siteOf(kind sources.Kind, name string) string {
	if kind != sources.KindSite {
		return ""
	}
	return name
}

// sitesWithOutcome names the sites that a cycle owes its outcome to, where it tells of others too.
func sitesWithOutcome(cycle record.Cycle) []string {
	var names []string
	for _, site := range cycle.Sites {
		if site.Outcome == cycle.Outcome {
			names = append(names, site.Name)
		}
	}
	if len(names) == len(cycle.Sites) {
		return nil
	}
	return names
}
