// Package fakeupstream runs GitHub, Chrome's feeds and an npm registry on loopback, for tests. They
// keep the real services' paging, validators and error replies. All their content is synthetic.
package fakeupstream

import "testing"

// What New starts with.
const (
	SpecRepo     = "webmachinelearning/webmcp"
	specPath     = "index.bs"
	protocolRepo = "modelcontextprotocol/modelcontextprotocol"
	GoSDK        = "modelcontextprotocol/go-sdk"
	pythonSDK    = "modelcontextprotocol/python-sdk"

	Stable = "156.0.8100.50"
	Beta   = "157.0.8150.20"
	Dev    = "158.0.8200.4"
	Canary = "159.0.8250.0"

	// Spec is the text of the first commit.
	Spec = `<h2 id="intro">Introduction</h2>

WebMCP lets a page offer tools to agents.

<h2 id="api">API</h2>

<xmp class="idl">
partial interface Document {
  [SecureContext, SameObject] readonly attribute ModelContext modelContext;
};

[Exposed=Window, SecureContext]
interface ModelContext : EventTarget {
  Promise<undefined> registerTool(ModelContextTool tool);
  attribute EventHandler ontoolchange;
};

dictionary ModelContextTool {
  required DOMString name;
  required DOMString description;
  object inputSchema;
};
</xmp>

<div algorithm>
The <dfn method for=ModelContext>registerTool(tool)</dfn> method steps are:

1. If the name is taken, the user agent must reject with an {{InvalidStateError}}.
</div>
`
)

// Upstream is every service, each on its own port.
type Upstream struct {
	GitHub   *GitHub
	History  *History
	Builds   *Builds
	Schedule *Schedule
	Status   *Status
	NPM      *NPM
}

// New starts every service, so that each default source can be read, and stops them with the test.
// No Chrome build is published, and the npm packages hold no real code until Publish gives them some.
func New(t testing.TB) *Upstream {
	u := &Upstream{newGitHub(t), newHistory(t), newBuilds(t), newSchedule(t), newStatus(t), newNPM(t)}
	u.GitHub.Commit("Start the spec", Spec)
	u.GitHub.Tag(GoSDK, "v1.7.0", "v1.8.0-pre.1", "v1.8.0")
	u.GitHub.Tag(pythonSDK, "v1.29.0", "v2.0.0rc1", "v2.0.0")
	u.GitHub.ReleaseProtocol("2025-11-25")
	u.GitHub.ReleaseProtocol("2026-07-28")
	for channel, version := range map[string]string{"stable": Stable, "beta": Beta, "dev": Dev, "canary": Canary} {
		u.SetChannel(channel, version)
	}
	u.Status.Set(Feature{Text: "Proposed", TrialFirst: 149, TrialLast: 156, ExtendedTo: 162})
	for name, version := range map[string]string{
		"@modelcontextprotocol/server": "2.6.0", "@modelcontextprotocol/sdk": "1.32.3",
		"@w3c/webmcp-polyfill": "0.2.1", "@mcp-b/webmcp-polyfill": "5.1.0",
	} {
		u.NPM.Publish(name, version, "")
	}
	return u
}

// SetChannel makes a channel serve a version to everyone. It publishes no build.
func (u *Upstream) SetChannel(channel, version string) {
	u.Builds.SetChannel(channel, version)
	if channel != "canary" {
		u.History.Serve(channel, version)
	}
}

// Servers lists the services, to count requests or inject a fault on all of them.
func (u *Upstream) Servers() []*Server {
	return []*Server{u.GitHub.Server, u.History.Server, u.Builds.Server, u.Schedule.Server, u.Status.Server, u.NPM.Server}
}

// Requests is the number of requests that all services have had.
func (u *Upstream) Requests() int {
	total := 0
	for _, s := range u.Servers() {
		total += s.Requests()
	}
	return total
}

// Fail injects a fault into every service; Healthy ends it.
func (u *Upstream) Fail(fault Fault) {
	for _, s := range u.Servers() {
		s.Fail(fault)
	}
}
