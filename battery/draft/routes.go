package draft

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
)

// layout is where a page's tools are. The zero value is a site with only its start page.
type layout struct {
	start runner.View
	// names holds the routes' names, in the order they were found.
	names  []string
	routes map[string]runner.View
}

func layoutOf(siteMap runner.SiteMap) layout {
	l := layout{start: siteMap.Start, routes: map[string]runner.View{}}
	for _, view := range siteMap.Routes {
		name := unused(routeName(view.Address, siteMap.Start.Address), "-", l.names)
		l.names, l.routes[name] = append(l.names, name), view
	}
	return l
}

var (
	pageSuffix     = regexp.MustCompile(`(/index)?\.(html?|php|aspx?|jsp)\b`)
	notInRouteName = regexp.MustCompile(`[^\pL\pN]+`)
)

// routeName is made of the words by which an address goes beyond the start page's folder.
func routeName(address, start string) string {
	start, _, _ = strings.Cut(strings.ReplaceAll(start, "#", "?"), "?")
	own := strings.TrimPrefix(pageSuffix.ReplaceAllString(address, ""), start[:strings.LastIndex(start, "/")+1])
	if plain, err := url.PathUnescape(own); err == nil {
		own = plain
	}
	const longest = 40
	name := []rune(notInRouteName.ReplaceAllString(strings.ToLower(own), "-"))
	return cmp.Or(strings.Trim(string(name[:min(longest, len(name))]), "-"), "page")
}

// addTo puts the routes into an offer.
func (l layout) addTo(offer *battery.Offer) {
	offer.Routes, offer.Ways = map[string][]battery.Tool{}, map[string][]battery.Step{}
	for name, view := range l.routes {
		offer.Routes[name], offer.Ways[name] = view.Tools, view.Steps
	}
}

func (l layout) toolsOn(offer battery.Offer, route string) []battery.Tool {
	if route == "" {
		return offer.Page
	}
	return l.routes[route].Tools
}

// locate returns a tool of the page, and its route: near if that has it, else the start page, else the first that does.
func (l layout) locate(offer battery.Offer, name, near string) (tool battery.Tool, route string, found bool) {
	for _, route := range slices.Concat([]string{near, ""}, l.names) {
		if tool, found := findTool(l.toolsOn(offer, route), name); found {
			return tool, route, true
		}
	}
	return battery.Tool{}, "", false
}

// lead gives each of the page's cases the steps to its tool, from where the running case before it ends.
// A template gets those from the last of them, since that is where it is written.
func (l layout) lead(cases []draftCase) {
	at, eval := "", 0
	for i := range cases {
		c := &cases[i]
		if c.held != "" || !slices.Contains(c.surfaces, battery.PageSurface) {
			continue
		}
		// The calls of one eval build on one another, and a load would lose what the page keeps in memory.
		if c.before = nil; c.eval == 0 || c.eval != eval || c.route != at {
			c.before = l.way(at, c.route)
		}
		at, eval = c.route, c.eval
	}
	for i := range cases {
		if c := &cases[i]; c.held != "" && slices.Contains(c.surfaces, battery.PageSurface) {
			c.before = l.way(at, c.route)
		}
	}
}

// way loads a route where that works, so that its case can run alone. Otherwise it goes by the start page.
func (l layout) way(from, to string) []battery.Step {
	var steps []battery.Step
	switch view := l.routes[to]; {
	case view.Direct && l.start.Direct:
		return []battery.Step{{Goto: view.Address}}
	case from == to:
		return nil
	case from != "" && l.start.Direct:
		steps = []battery.Step{{Goto: l.start.Address}}
	case from != "":
		steps = slices.Repeat([]battery.Step{{Back: true}}, len(l.routes[from].Steps))
	}
	return append(steps, l.routes[to].Steps...)
}

// addresses returns all that a battery for the layout may load.
func (l layout) addresses() []string {
	all := []string{l.start.Address}
	for _, view := range l.routes {
		all = append(append(all, view.Address), loadedBy(view.Steps)...)
	}
	return all
}

func loadedBy(steps []battery.Step) []string {
	var addresses []string
	for _, step := range steps {
		if step.Goto != "" {
			addresses = append(addresses, step.Goto)
		}
	}
	return addresses
}
