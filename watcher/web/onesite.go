package web

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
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
	} else if len(cycle.Sites) > 0 {
		cycle.Outcome, cycle.Headline, cycle.Sites = battery.Inconclusive, site+" was not tested in this run", nil
	}
	concerns := func(name string) bool { return name == "" || name == site }
	cycle.Runs = lists.Filter(cycle.Runs, func(run record.Run) bool { return concerns(run.Site) })
	cycle.Flips = lists.Filter(cycle.Flips, func(f record.Flip) bool { return concerns(f.Site) })
	cycle.Notices = lists.Filter(cycle.Notices, func(n record.Notice) bool { return concerns(n.Site) })
	cycle.Guidance = lists.Filter(cycle.Guidance, func(g record.Guidance) bool { return concerns(g.Site) })
	cycle.Changes = lists.Filter(cycle.Changes, func(c sources.Change) bool { return concerns(siteOf(c.Source, c.Name)) })
	cycle.Unreadable = lists.Filter(cycle.Unreadable, func(u record.Unreadable) bool { return concerns(siteOf(u.Source, u.Name)) })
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
	return lists.Filter(slices.Compact(names), func(name string) bool { return name != "" })
}

// siteOf is empty for a source that every site shares.
func siteOf(kind sources.Kind, name string) string {
	if kind != sources.KindSite && kind != sources.KindBattery {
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

// sitesWithNews names those that a cycle has more than a remark on.
func sitesWithNews(cycle record.Cycle) []string {
	news := lists.Filter(cycle.Notices, func(n record.Notice) bool { return n.Kind != record.Remark })
	return slices.Concat(
		lists.Distinct(cycle.Flips, func(f record.Flip) string { return f.Site }),
		lists.Distinct(news, func(n record.Notice) string { return n.Site }),
	)
}

func passingSites(cycle record.Cycle) []string {
	passed := lists.Filter(cycle.Sites, func(s record.SiteResult) bool { return s.Outcome == battery.Passed })
	return lists.Distinct(passed, func(s record.SiteResult) string { return s.Name })
}

// newsIsOfPassingSites reports that a cycle's headline is not about the sites that keep it from passing.
func newsIsOfPassingSites(cycle record.Cycle) bool {
	names := sitesWithNews(cycle)
	return len(names) > 0 && len(lists.Without(names, passingSites(cycle))) == 0
}

// sitesInTrouble includes those that did not run, whose advice still stands.
func sitesInTrouble(cycle record.Cycle) []string {
	return lists.Without(sitesOf(record.Cycle{Sites: cycle.Sites, Guidance: worthShowing(cycle.Guidance)}), passingSites(cycle))
}
