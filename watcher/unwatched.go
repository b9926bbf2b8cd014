package watcher

import (
	"slices"

	"webmcp-watcher/watcher/internal/compose"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// matchConfig makes the state's sites match the config's, one for one. A site that the config does not
// have is set aside and not erased: it may come back, or be known to another process with a newer config.
func (c *cycle) matchConfig() {
	known := map[string]record.Site{}
	for _, site := range c.State.Sites {
		known[site.Name] = site
	}
	configured := func(name string) bool {
		return slices.ContainsFunc(c.w.Sites, func(s Site) bool { return s.Name == name })
	}

	var unwatched []record.Unwatched
	for _, aside := range c.State.Unwatched {
		switch {
		case configured(aside.Site.Name):
			known[aside.Site.Name] = aside.Site
			c.State.Sources = append(c.State.Sources, aside.Source)
		case c.in.now.Sub(aside.Since) < c.w.Keep.Runs:
			unwatched = append(unwatched, aside)
		}
	}
	for _, site := range c.State.Sites {
		if !configured(site.Name) {
			unwatched = append(unwatched, c.setAside(site))
		}
	}

	c.State.Unwatched, c.State.Sites = unwatched, make([]record.Site, len(c.w.Sites))
	for i, site := range c.w.Sites {
		state := known[site.Name]
		state.Name, state.Channel = site.Name, site.Channel
		c.State.Sites[i] = state
	}
}

// setAside says, once for each incident, that nobody will hear how it ends.
func (c *cycle) setAside(site record.Site) record.Unwatched {
	if untold := lists.Filter(site.Standing(true).Incidents, func(i record.Incident) bool { return !i.ToldUnwatched }); len(untold) > 0 {
		notice := compose.LeftConfig(untold[0])
		c.State.Untold, c.Cycle.Notices = append(c.State.Untold, notice), append(c.Cycle.Notices, notice)
	}
	for i := range site.Incidents {
		site.Incidents[i].ToldUnwatched = true
	}
	source, _ := lists.Find(c.State.Sources, func(s record.Source) bool { return s.ID == siteSource(site.Name) })
	return record.Unwatched{Since: c.in.now, Site: site, Source: source}
}
