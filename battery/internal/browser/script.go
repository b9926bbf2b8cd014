package browser

import (
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/connection"
)

//go:embed script/*.js
var scripts embed.FS

//go:embed script/polyfill.js
var installPolyfill string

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
	pageScripts   = slices.Concat(workerScripts, []string{"aria", "select", "dom", "nearest", "links", "outline", "question", "counters", "usage", "muted", "engine", "reshape", "tools", "probe", "trial"})
)

// agentSource is an expression that runs scripts, each in a block of its own, and gives the object they share.
func agentSource(o Options, names []string) (string, error) {
	config, err := json.Marshal(agentConfig{
		Binding: connection.ReportName, AgentURL: connection.AgentURL, PolyfillURL: connection.PolyfillURL,
		Watch: o.WatchAPI, WatchTokens: o.WatchTokens, OwnPolyfill: o.OwnPolyfill, NativeOnly: o.NativeOnly,
		SettleMs: o.Settle.Milliseconds(), Reshape: append([]Reshape{}, o.Reshape...),
	})
	if err != nil {
		return "", err
	}
	var source strings.Builder
	source.WriteString("((agent) => { 'use strict';\n")
	for _, name := range names {
		text, err := scripts.ReadFile("script/" + name + ".js")
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&source, "{\n%s}\n", text)
	}
	fmt.Fprintf(&source, "return agent; })({config: %s})", config)
	return source.String(), nil
}

func scriptsFor(o Options) (setup connection.Setup, err error) {
	if len(o.Polyfill) > 0 {
		setup.Polyfill = fmt.Sprintf("(%s)(function () {\n%s\n});", installPolyfill, o.Polyfill)
	}
	if setup.Agent, err = agentSource(o, pageScripts); err != nil {
		return setup, err
	}
	setup.WorkerAgent, err = agentSource(o, workerScripts)
	return setup, err
}
