package battery

import (
	_ "embed"
	"fmt"
	"slices"
	"sync"

	"webmcp-watcher/internal/yamlfile"
)

// CheckAgents is the id of the check that a contract with agents has. Only there may no case take it.
const CheckAgents = "agents"

//go:embed agents.yaml
var agentsFile []byte

// agent is a consumer of tools, and the limits that it is known to have.
type agent struct {
	ID      string      `json:"id"`
	Name    string      `json:"name"`
	Surface Surface     `json:"surface"`
	Rules   []agentRule `json:"rules"`
}

var knownAgents = sync.OnceValue(func() []agent {
	var file struct {
		AsOf   string  `json:"as_of"`
		Agents []agent `json:"agents"`
	}
	if _, err := yamlfile.Decode("agents.yaml", agentsFile, &file, yamlfile.Options{}); err != nil {
		panic(err)
	}
	return file.Agents
})

// AgentView is the tools of one place, and what is known of how a page has them.
type AgentView struct {
	Tools []Tool
	// Framed names those that a frame registered, and PageOnly those that the browser's own list lacks.
	Framed, PageOnly []string
	FormIssues       []FormIssue
}

// FormIssue is a finding of Chromium's lint of form tools.
type FormIssue struct {
	// Code is such as "MissingToolDescription". Tool and Field are empty where there is no such name.
	Code, Tool, Field string
}

// AgentWarnings says what which agent loses of the tools in view.
func AgentWarnings(surface Surface, view AgentView) []Warning {
	var warnings []Warning
	for _, a := range knownAgents() {
		if a.Surface != surface {
			continue
		}
		for _, rule := range a.Rules {
			warnings = append(warnings, rule.apply(a, view)...)
		}
	}
	return warnings
}

// AgentNeedsAudit reports whether an agent's limits are asked of the browser.
func AgentNeedsAudit(id string) bool {
	return slices.ContainsFunc(knownAgents(), func(a agent) bool {
		return a.ID == id && slices.ContainsFunc(a.Rules, func(r agentRule) bool { return r.Limit == limitPageOnly || r.Limit == limitFormLint })
	})
}

// AgentWarnings says what which agent loses of the frozen tools. A contract does not tell which are in frames.
func (c *Contract) AgentWarnings() []Warning {
	warnings := AgentWarnings(ServerSurface, asOffered(c.Server))
	for _, route := range append([]string{""}, c.RouteNames()...) {
		warnings = append(warnings, AgentWarnings(PageSurface, asOffered(c.Tools(PageSurface, route)))...)
	}
	return DistinctWarnings(warnings)
}

// asOffered leaves out a text that is frozen as a pattern.
func asOffered(frozen map[string]FrozenTool) AgentView {
	var tools []Tool
	for _, name := range sortedKeys(frozen) {
		f := frozen[name]
		description, _ := f.Description.(string)
		tools = append(tools, Tool{Name: name, Description: description, InputSchema: f.InputSchema, AutoSubmit: f.AutoSubmit})
	}
	return AgentView{Tools: tools}
}

// AgentsOf returns those of the contract's agents that a mode speaks for. A page's agents use the browser's own API.
func (c *Contract) AgentsOf(mode Mode) []string {
	var ids []string
	for _, a := range knownAgents() {
		if slices.Contains(c.Agents, a.ID) && a.Surface == mode.Surface() && (mode == Native || mode == MCP) {
			ids = append(ids, a.ID)
		}
	}
	return ids
}

func (c *Contract) validateAgents(v *validator) {
	v.require(len(c.Agents) > 0 || !v.doc.Has(CheckAgents), CheckAgents, "is empty: name an agent, or leave the key out")
	var ids []string
	surfaceOf := map[string]Surface{}
	for _, a := range knownAgents() {
		ids, surfaceOf[a.ID] = append(ids, a.ID), a.Surface
	}
	for i, id := range c.Agents {
		at := fmt.Sprintf("%s[%d]", CheckAgents, i)
		v.oneOf(at, "agent", id, ids)
		v.require(slices.Contains(c.Surfaces(), surfaceOf[id]), at, "the known limits of %s are about %s, which the contract does not have", id, surfaceOf[id])
		v.require(!slices.Contains(c.Agents[:i], id), at, "%s is given twice", id)
	}
}

// addAgents makes the loss of one something that a freeze must be told to allow.
func (inv inventory) addAgents(c *Contract) {
	for _, a := range knownAgents() {
		if slices.Contains(c.Agents, a.ID) {
			inv[item{"agent", a.ID, a.Surface}.key()] = ""
		}
	}
}
