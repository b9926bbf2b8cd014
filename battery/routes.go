package battery

import (
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/match"
)

// RoutesWith returns the routes that add or replace a tool, in the order they are walked.
func (c *Contract) RoutesWith(tool string) []string {
	return slices.DeleteFunc(c.RouteNames(), func(route string) bool { return !hasKey(c.Routes[route].Tools, tool) })
}

// knownTool refuses a name that is not among the choices. It says where else a page may have the tool.
func (v *validator) knownTool(path, what, name string, choices []string, c *Contract) {
	if slices.Contains(choices, name) {
		return
	}
	problem := unknown(what, name, choices).Error()
	switch routes := c.RoutesWith(name); {
	case len(routes) > 0:
		problem = fmt.Sprintf("unknown %s %s: only the page's route %s has it", what, match.Show(name), strings.Join(routes, ", "))
	case strings.HasSuffix(problem, "?"): // a slip for a name that is there
	case c.Page != nil && !c.kit:
		problem += " (a tool on another page needs a route in " + contractFile + "; `watcher call` lists what each has)"
	}
	v.require(false, path, "%s", problem)
}

// Has reports whether a surface has a tool, on any route.
func (c *Contract) Has(surface Surface, tool string) bool { return hasKey(c.everywhere(surface), tool) }
