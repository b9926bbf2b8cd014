package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/internal/oauth"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/watcher/lab"
)

// endpoint resolves a reset.
func (l *loader) endpoint(path string, section endpointSection) runner.Reset {
	if len(section.Command) > 0 && section.URL != "" {
		l.fail(path, "give either command or url")
	}
	return l.commandOrURL(path, section)
}

// commandOrURL resolves what a reset and an MCP server have in common.
func (l *loader) commandOrURL(path string, section endpointSection) runner.Reset {
	endpoint := runner.Reset{
		Command: section.Command, URL: section.URL,
		Headers: l.headers(path+".headers", section.Headers, section.HeadersFile),
	}
	l.openAddress(path+".url", section.URL)
	switch hasCommand := len(section.Command) > 0; {
	case !hasCommand && section.URL == "":
		l.fail(path, "give either command or url")
	case section.URL == "" && len(endpoint.Headers) > 0:
		l.fail(path, "headers go with a url, not with a command")
	case hasCommand:
		endpoint.Dir = l.folder(path+".dir", cmp.Or(section.Dir, "."))
	case section.Dir != "":
		l.fail(path+".dir", "goes with a command, not with a url")
	}
	return endpoint
}

func (l *loader) server(path, site string, section serverSection) *runner.Server {
	endpoint := l.commandOrURL(path, section.Endpoint)
	server := &runner.Server{
		Command: endpoint.Command, Dir: endpoint.Dir, Env: l.secrets(path+".env", section.Env, section.EnvFile),
		URL: endpoint.URL, Headers: endpoint.Headers,
	}
	hasCommand := len(server.Command) > 0
	switch {
	case !hasCommand && len(server.Env) > 0:
		l.fail(path, "env goes with a command, not with a url")
	case hasCommand && server.URL != "" && !IsLoopback(server.URL):
		l.fail(path, "give either command or url")
	case hasCommand && server.URL != "" && !hasPort(server.URL):
		l.fail(path, "give either command or url, or a url that the command serves, such as http://127.0.0.1:%s/mcp", localserver.PortPlaceholder)
	case hasCommand && choosesPort(server.URL) && !isToldPort(server.Command, server.Env):
		l.fail(path+".command", "must be told the port: put %s into an argument, or into env", localserver.PortPlaceholder)
	}
	if section.OAuth.on {
		server.OAuth = l.oauth(path+".oauth", site, server, section.OAuth.value)
	}
	return server
}

func hasPort(address string) bool {
	u, err := url.Parse(localserver.WithAnyPort(address))
	return err == nil && u.Port() != ""
}

func isToldPort(command []string, env map[string]secret.String) bool {
	told := slices.Clone(command)
	for _, value := range env {
		told = append(told, value.Reveal())
	}
	return slices.ContainsFunc(told, choosesPort)
}

func (l *loader) oauth(path, site string, server *runner.Server, section oauthSection) *oauth.Client {
	clientSecret, err := l.secret(path+".client_secret", section.ClientSecret, section.ClientSecretFile)
	l.neededToTest(err)
	isAuthorization := func(name string) bool { return strings.EqualFold(name, "Authorization") }
	switch {
	case server.URL == "":
		l.fail(path, "goes with a url; a command on stdio gets its secrets from env")
	case section.ClientID == "" && (section.ClientSecret.given || section.ClientSecretFile.given):
		l.fail(path, "has a client_secret, so it needs a client_id")
	case slices.ContainsFunc(slices.Collect(maps.Keys(server.Headers)), isAuthorization):
		l.fail(path, "sets the Authorization header, so take that out of headers")
	}
	login := shell.Join("watcher", "login", "--site", site, "--config", l.config.File)
	if l.config.File == SystemFile {
		login = "sudo " + login
	}
	// Named for its server, so that a token is never sent to another when the config changes.
	name := fmt.Sprintf("%.8x.json", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", site, server.URL, section.ClientID)))
	return &oauth.Client{
		ID: section.ClientID, Secret: clientSecret, Scopes: section.Scopes,
		File: filepath.Join(l.config.StateDir, "tokens", name), LoginCommand: login,
	}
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
