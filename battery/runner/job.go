// Package runner runs a battery against one site in one environment, in a real browser and
// against a real MCP server, and returns a verdict for every check.
package runner

import (
	"crypto/ed25519"
	"io/fs"
	"net/url"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/internal/oauth"
	"webmcp-watcher/internal/secret"
)

// Job is one run.
type Job struct {
	Site        Site
	Battery     *battery.Battery
	Environment Environment
	// Modes narrows the run. Empty means each mode that the battery has.
	Modes []battery.Mode
	// Cases narrows the run to the checks with these ids, and to the earlier cases whose saved values they use.
	Cases []string
	// Safe leaves out what has effects, even where the site allows them.
	Safe bool
	// OnVerdict, if set, gets each verdict as it is reached, never two at once, and those of one mode in order.
	OnVerdict func(battery.Verdict)
}

// Site says how to reach a site and what may be done to it.
type Site struct {
	// URL is the page. Files, where set instead, are served on loopback and opened at Start.
	URL   string
	Files fs.FS
	Start string
	// SPA has Files answer a page that is not there with index.html.
	SPA bool
	// StandsInFor is the deployed page of which Files are another build. They are served as it is, and none of its code may run.
	StandsInFor *url.URL
	// BuiltOn has, by package, the releases that a build is there to test. Its pages may not take their code from elsewhere.
	BuiltOn map[string]string
	// Serve, if set, is started for each run and must serve URL.
	Serve *Serve
	// Headers and Cookies go to the site's origin alone.
	Headers map[string]secret.String
	Cookies map[string]secret.String
	// Secrets are what the driver's steps may type, by name.
	Secrets map[string]secret.String
	// StorageState names a file in Playwright's format, whose cookies and local storage each visit starts with.
	StorageState string
	// FreshLogins has each visit take the driver's login, where otherwise a run shares one.
	FreshLogins bool
	// Effects allows what may change the site's data: unsafe cases, the fallback and Reset.
	Effects bool
	Reset   *Reset
	// Parallel says that modes share no server state, so they may run at once.
	Parallel bool
	// Timeout bounds one wait or call.
	Timeout time.Duration
	// Settle is how long a quiet page is given to register a missing tool. Zero means the default.
	Settle time.Duration
	// TrialKey is set where visitors rely on an origin-trial token, which must verify with it.
	TrialKey ed25519.PublicKey
}

// Reset puts the site's data back before each mode, by a command or by a POST.
type Reset struct {
	Command []string
	Dir     string
	URL     string
	Headers map[string]secret.String
}

// Environment is the browser, polyfill and server that a run uses.
type Environment struct {
	Browser  Browser
	Polyfill Polyfill
	Server   *Server
	// Reshape changes the native API as a spec draft does, to rehearse it.
	Reshape []Reshape
}

// Browser is a local binary, or a pair of remote DevTools endpoints.
type Browser struct {
	Path string
	// Firefox says that Path is a Firefox, in which native mode is skipped.
	Firefox bool
	// NativeURL has WebMCP on and PlainURL has it off. Either may carry a token.
	NativeURL, PlainURL secret.String
	// Err says why there is no browser; the page modes then end in error.
	Err error
}

// Polyfill is the script that polyfill mode injects.
type Polyfill struct {
	// Label names it in reports, such as "@w3c/webmcp-polyfill@0.2.1".
	Label  string
	Script []byte
	// Own says that the page ships its own, so none is injected.
	Own bool
	// Err says why there is no script; polyfill mode then ends in error.
	Err error
}

// Server is an MCP server: a command that speaks on stdio, a URL, or a command that serves a URL.
// In the last, {{port}} stands for a free port.
type Server struct {
	Command []string
	Dir     string
	// Env is all that the command gets beyond a minimal environment.
	Env     map[string]secret.String
	URL     string
	Headers map[string]secret.String
	// OAuth, if set, signs in to the URL.
	OAuth *oauth.Client
	// History, if set, lets a run know what earlier runs with the same History met.
	History *ServerHistory
	// Err says why there is no server; mcp mode then ends in error.
	Err error
}

// ServerHistory remembers which requests got a 5xx, since one that repeats is the server's failure.
// The zero value is ready.
type ServerHistory struct {
	strikes mcpclient.Strikes
}

// Reshape removes a part of the API, or moves it if To is set.
// Both are "Definition" or "Definition.member".
type Reshape struct {
	Name string `json:"name"`
	To   string `json:"to,omitempty"`
}
