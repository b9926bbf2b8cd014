package battery

import (
	"maps"
	"slices"
)

// NeverListedByBrowsers names what MCP's tools have and no browser has listed so far. All else that a browser drops is a difference.
func NeverListedByBrowsers() []string {
	return []string{"outputSchema", destructiveHint, idempotentHint, openWorldHint}
}

// uncarried names what the offer cannot speak for. Of an engine that was not probed, that is
// what browsers have never listed, unless a tool shows otherwise.
func (o Offer) uncarried() []string {
	if o.Uncarried != nil {
		return o.Uncarried
	}
	tools := slices.Concat(append(slices.Collect(maps.Values(o.Routes)), o.Page)...)
	return slices.DeleteFunc(NeverListedByBrowsers(), func(name string) bool {
		return slices.ContainsFunc(tools, func(tool Tool) bool {
			return tool.Annotations[name] != nil || name == "outputSchema" && schemaValue(tool.OutputSchema) != nil
		})
	})
}

// keepUncarried gives the tools captured on a route what the contract froze and the engine
// cannot show. Another engine may still compare it.
func (c *Contract) keepUncarried(captured map[string]FrozenTool, route string, uncarried []string) {
	here, anywhere := c.Tools(PageSurface, route), c.everywhere(PageSurface)
	for name, now := range captured {
		was, known := here[name]
		if !known && len(anywhere[name]) > 0 {
			was = anywhere[name][0] // it has moved from another route
		}
		for _, part := range uncarried {
			switch {
			case part == "title":
				now.Title = was.Title
			case part == "outputSchema":
				now.OutputSchema = was.OutputSchema
			case part == "autosubmit":
				now.AutoSubmit = was.AutoSubmit
			case hasKey(was.Annotations, part):
				now.Annotations[part] = was.Annotations[part]
			}
		}
		captured[name] = now
	}
}
