package battery

import (
	"maps"
	"slices"
)

// Contract is the frozen set of tools: contract.json.
type Contract struct {
	// Schema tells an editor where the file's JSON Schema is. It is kept, and never read.
	Schema string `json:"$schema,omitempty"`
	// Format is 1, or 0 where the file does not say.
	Format fileFormat `json:"format,omitempty"`
	// Spec is the date of the spec that the site was written against. It is not compared.
	Spec string `json:"spec,omitempty"`
	// MCPProtocol is the version that client and server must agree on. Empty means any.
	MCPProtocol string `json:"mcp_protocol,omitempty"`
	// MCPProtocols are all the versions that the server must accept. Each is tried.
	MCPProtocols []string `json:"mcp_protocols,omitempty"`
	// MCPSignIn says that a request without a token must get a 401 that leads to sign-in metadata.
	MCPSignIn bool `json:"mcp_sign_in,omitempty"`
	// Page holds the tools of the page as it opens. It is nil if the battery has no page modes.
	Page map[string]FrozenTool `json:"webmcp,omitzero"`
	// Server holds the MCP server's tools. It is nil if the battery has no mcp mode.
	Server map[string]FrozenTool `json:"mcp,omitzero"`
	// Prompts, by name, and Resources, by URI or template, are the server's. They are not compared if nil.
	Prompts   map[string]FrozenPrompt   `json:"mcp_prompts,omitzero"`
	Resources map[string]FrozenResource `json:"mcp_resources,omitzero"`
	Routes    map[string]Route          `json:"routes,omitempty"`
	// Lifecycle and Teardown are nil where the check does not apply. Read them with LifecycleFor
	// and TeardownFor, which fill in the defaults.
	Lifecycle map[Mode]Lifecycle `json:"lifecycle,omitzero"`
	Teardown  map[Mode]Teardown  `json:"teardown,omitzero"`
	// BFCache is nil where the check does not apply.
	BFCache *BFCache `json:"bfcache,omitempty"`
	// Agents are those whose known limits fail a check, where other agents' only warn.
	Agents []string `json:"agents,omitempty"`

	kit bool
}

// FrozenTool is what is expected of one tool. A nil field is not compared. Each field is the
// user's JSON, in which an operator such as {"$pattern": "..."} may stand for any value.
type FrozenTool struct {
	Title        any `json:"title,omitempty"`
	Description  any `json:"description,omitempty"`
	InputSchema  any `json:"inputSchema,omitempty"`
	OutputSchema any `json:"outputSchema,omitempty"`
	// Annotations, unless nil, also says that no hint left out of it is true. A hint given as nil
	// must keep its default, which in MCP is true for destructiveHint and openWorldHint.
	Annotations map[string]any `json:"annotations,omitzero"`
	AutoSubmit  *bool          `json:"autosubmit,omitempty"`
}

// Route is a place, reached from the page as it opens, where the set of tools differs.
type Route struct {
	// Steps lead there from the start page.
	Steps []Step `json:"steps"`
	// Tools exist there on top of the contract's own, and replace those of the same name.
	Tools map[string]FrozenTool `json:"tools,omitempty"`
	// Without names the contract's own tools that are gone there.
	Without []string `json:"without,omitempty"`
	// Back leads to the start page again without a reload. Empty means the browser's back button.
	Back []Step `json:"back,omitempty"`
}

// Lifecycle is how an engine treats a probe tool that is registered, registered again,
// called, aborted and removed.
type Lifecycle struct {
	// Duplicate is the name of the error for registering a name twice, or NoError.
	Duplicate string `json:"duplicate,omitempty"`
	// Abort is the name of the error that a caller who aborts gets, or NoError.
	Abort string `json:"abort,omitempty"`
	// Events are the events fired, in order.
	Events []string `json:"events,omitzero"`
	// Fires are the events that must be among those fired. With it, Events has no default.
	Fires []string `json:"fires,omitzero"`
}

// NoError stands in a Lifecycle where the engine raises no error.
const NoError = "none"

// Teardown is what is expected when the visitor leaves. The routes are walked in any case.
type Teardown struct {
	// Pagehide says that the site's tools leave on pagehide. TeardownFor never leaves it nil.
	Pagehide *bool `json:"pagehide,omitempty"`
}

// BFCache asks for the page's tools after the visitor has left and come Back. It has no settings.
type BFCache struct{}

// LifecycleFor returns the mode's lifecycle, with the spec's behaviour for what is left out,
// and whether the check applies.
func (c *Contract) LifecycleFor(mode Mode) (Lifecycle, bool) {
	l := c.Lifecycle[mode]
	if l.Duplicate == "" {
		l.Duplicate = "InvalidStateError"
	}
	if l.Abort == "" {
		l.Abort = "AbortError"
	}
	if l.Events == nil && l.Fires == nil {
		l.Events = []string{"toolchange", "toolactivated", "toolcancel", "toolchange"}
	}
	return l, c.Lifecycle != nil && mode.hasPageAPI()
}

// TeardownFor returns the mode's teardown, in which Pagehide defaults to true,
// and whether the check applies.
func (c *Contract) TeardownFor(mode Mode) (Teardown, bool) {
	t := c.Teardown[mode]
	if t.Pagehide == nil {
		t.Pagehide = new(true)
	}
	return t, c.Teardown != nil && mode.hasPageAPI()
}

func (m Mode) hasPageAPI() bool { return m == Polyfill || m == Native }

// RouteNames returns the routes in the order they are walked.
func (c *Contract) RouteNames() []string { return sortedKeys(c.Routes) }

// Tools returns the whole set expected on a surface. The route is empty for the page as it opens.
func (c *Contract) Tools(surface Surface, route string) map[string]FrozenTool {
	if surface == ServerSurface {
		return c.Server
	}
	r, ok := c.Routes[route]
	if !ok {
		return c.Page
	}
	tools := map[string]FrozenTool{}
	maps.Copy(tools, c.Page)
	for _, name := range r.Without {
		delete(tools, name)
	}
	maps.Copy(tools, r.Tools)
	return tools
}

// ToolNames returns the sorted names of Tools.
func (c *Contract) ToolNames(surface Surface, route string) []string {
	return sortedKeys(c.Tools(surface, route))
}

// everywhere returns each tool of a surface, with its definition on every route that has one.
func (c *Contract) everywhere(surface Surface) map[string][]FrozenTool {
	all := map[string][]FrozenTool{}
	for name, tool := range c.Tools(surface, "") {
		all[name] = append(all[name], tool)
	}
	if surface == PageSurface {
		for _, route := range c.RouteNames() {
			for name, tool := range c.Routes[route].Tools {
				all[name] = append(all[name], tool)
			}
		}
	}
	return all
}

// Surfaces returns the surfaces that the contract has.
func (c *Contract) Surfaces() []Surface {
	var surfaces []Surface
	if c.Page != nil {
		surfaces = append(surfaces, PageSurface)
	}
	if c.Server != nil {
		surfaces = append(surfaces, ServerSurface)
	}
	return surfaces
}

func sortedKeys[K ~string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
