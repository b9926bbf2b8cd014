package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/watcher/lab"
)

// endpoint resolves a reset, and what an MCP server has in common with one.
func (l *loader) endpoint(path string, section endpointSection) runner.Reset {
	endpoint := runner.Reset{
		Command: section.Command, URL: section.URL,
		Headers: l.headers(path+".headers", section.Headers, section.HeadersFile),
	}
	l.openAddress(path+".url", section.URL)
	switch isCommand := len(section.Command) > 0; {
	case isCommand == (section.URL != ""):
		l.fail(path, "give either command or url")
	case isCommand && len(endpoint.Headers) > 0:
		l.fail(path, "headers go with a url, not with a command")
	case isCommand:
		endpoint.Dir = l.folder(path+".dir", cmp.Or(section.Dir, "."))
	case section.Dir != "":
		l.fail(path+".dir", "goes with a command, not with a url")
	}
	return endpoint
}

func (l *loader) server(path string, section serverSection) *runner.Server {
	endpoint := l.endpoint(path, section.Endpoint)
	env := l.secrets(path+".env", section.Env, section.EnvFile)
	if endpoint.URL != "" && len(env) > 0 {
		l.fail(path, "env goes with a command, not with a url")
	}
	return &runner.Server{Command: endpoint.Command, Dir: endpoint.Dir, Env: env, URL: endpoint.URL, Headers: endpoint.Headers}
}

// upgrade resolves how a server takes a new SDK, which is then watched without being listed.
func (l *loader) upgrade(path string, server serverSection) *lab.Upgrade {
	section := server.Upgrade
	if section == nil {
		return nil
	}
	switch {
	case len(server.Endpoint.Command) == 0:
		l.fail(path, "goes with a command, not with a url")
	case !strings.Contains(strings.Join(section.Command, " "), lab.VersionPlaceholder):
		// Without it, the old SDK would pass for the new one.
		l.fail(path+".command", "must have %s where the new version goes", lab.VersionPlaceholder)
	}
	return &lab.Upgrade{
		SDK: l.sdk(path, section.SDK), Command: section.Command, Unconfined: section.Unconfined,
		Env: l.secrets(path+".env", section.Env, section.EnvFile),
	}
}

func (l *loader) headers(path string, values, files map[string]deferred) map[string]secret.String {
	headers := l.secrets(path, values, files)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(headers[name].Reveal()) {
			l.fail(path, "has a name or a value that a header cannot have, such as one with a line break")
		}
	}
	return headers
}
