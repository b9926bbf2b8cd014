package battery

import (
	"regexp"
	"time"

	"webmcp-watcher/battery/internal/match"
)

// Driver is how a person works the site and what can be observed: driver.yaml.
// Every part is optional.
type Driver struct {
	// Ready is a selector that exists once the page can be used.
	Ready string `json:"ready"`
	// Error, unless nil, is tried on results that are objects: see match.Query.True.
	Error *match.Query `json:"error"`
	// Ignore holds patterns for the messages that the errors check lets pass.
	Ignore []*regexp.Regexp `json:"ignore"`
	// ToolsWithin, unless zero, is how long after the page loads a tool may take to register.
	ToolsWithin time.Duration `json:"tools_within"`
	// Login ends in a see step.
	Login []Step `json:"login"`
	// Fallback is what a person does in mode none. Without it there is no fallback check.
	Fallback []Step                 `json:"fallback"`
	Person   Person                 `json:"person"`
	Observe  map[string]Observation `json:"observe"`
	// Cleanup undoes a mode's effects. Use Battery.CleanupFor.
	Cleanup []CleanupItem `json:"cleanup"`
}

// Person holds the steps for each answer on the page, and the answer to an MCP server.
type Person struct {
	Confirm []Step `json:"confirm"`
	Decline []Step `json:"decline"`
	Dismiss []Step `json:"dismiss"`
	// Elicitation is the content that "confirm" sends to a server; nil if the driver has none.
	Elicitation map[string]any `json:"elicitation"`
}

// Observation is a way to look at the site, for each surface. Either may be nil.
type Observation struct {
	Page   *Probe `json:"webmcp"`
	Server *Probe `json:"mcp"`
}

// For returns the probe to use on a surface, or nil.
func (o Observation) For(surface Surface) *Probe {
	if surface == ServerSurface {
		return o.Server
	}
	return o.Page
}

// Probe reads one value. At most one of JS, Tool and URL is set; with none, the value is
// the case's own decoded result. JQ, unless nil, is then applied to the value.
type Probe struct {
	// JS is an expression evaluated in the page.
	JS string `json:"js"`
	// Tool is called with Input, which is never nil, and its result is decoded.
	Tool  string         `json:"tool"`
	Input map[string]any `json:"input"`
	// URL is fetched with GET and decoded as a result is. It may be relative to the site.
	URL string       `json:"url"`
	JQ  *match.Query `json:"jq"`
}

// onResult reports whether the probe reads the case's own result.
func (p *Probe) onResult() bool { return p.JS == "" && p.Tool == "" && p.URL == "" }
