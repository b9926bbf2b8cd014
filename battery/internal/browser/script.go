package browser

import (
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

//go:embed script/*.js
var scripts embed.FS

//go:embed script/polyfill.js
var installPolyfill string

const (
	// agentName is a top-level const, which no reflection on window can find.
	agentName   = "__watcherAgent"
	bindingName = "__watcherReport"
	agentURL    = "watcher:agent"
	polyfillURL = "watcher:polyfill"
)

// Reshape removes a part of the API, or moves it if To is set.
type Reshape struct {
	Name string `json:"name"`
	To   string `json:"to,omitempty"`
}

// agentConfig is AgentConfig in script/agent.d.ts.
type agentConfig struct {
	Binding     string    `json:"binding"`
	AgentURL    string    `json:"agentURL"`
	PolyfillURL string    `json:"polyfillURL"`
	Watch       bool      `json:"watch"`
	WatchTokens bool      `json:"watchTokens"`
	OwnPolyfill bool      `json:"ownPolyfill"`
	NativeOnly  bool      `json:"nativeOnly"`
	SettleMs    int64     `json:"settleMs"`
	Reshape     []Reshape `json:"reshape"`
}

// Each script uses what those before it have set up.
var (
	workerScripts = []string{"core", "idle", "timers", "offthread"}
	pageScripts   = slices.Concat(workerScripts, []string{"aria", "select", "dom", "nearest", "usage", "engine", "reshape", "tools", "probe", "trial"})
)

// agentSource joins scripts, each in a block of its own, around the object they share.
func agentSource(o Options, names []string) (string, error) {
	config, err := json.Marshal(agentConfig{
		Binding: bindingName, AgentURL: agentURL, PolyfillURL: polyfillURL,
		Watch: o.WatchAPI, WatchTokens: o.WatchTokens, OwnPolyfill: o.OwnPolyfill, NativeOnly: o.NativeOnly,
		SettleMs: o.Settle.Milliseconds(), Reshape: append([]Reshape{}, o.Reshape...),
	})
	if err != nil {
		return "", err
	}
	var source strings.Builder
	fmt.Fprintf(&source, "'use strict'; const %s = ((agent) => {\n", agentName)
	for _, name := range names {
		text, err := scripts.ReadFile("script/" + name + ".js")
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&source, "{\n%s}\n", text)
	}
	fmt.Fprintf(&source, "return agent; })({config: %s});", config)
	return named(source.String(), agentURL), nil
}

func polyfillSource(polyfill []byte) string {
	return named(fmt.Sprintf("(%s)(function () {\n%s\n});", installPolyfill, polyfill), polyfillURL)
}

// named gives a script the name by which stacks tell it from the site's.
func named(source, url string) string { return source + "\n//# sourceURL=" + url }
