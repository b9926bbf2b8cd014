package config

import (
	"errors"
	"strings"
	"testing"

	"webmcp-watcher/internal/yamlfile"
)

// site is a config whose one site has these keys, which start on line 3.
func site(keys ...string) string { return "sites:\n  - name: a\n    " + strings.Join(keys, "\n    ") }

// badFiles has each file's message, and whether the schema can tell too.
var badFiles = []struct {
	text, want string
	schema     bool
}{
	{"", `:1: sites: needs at least one site`, true},
	{"sites: []", `:1: sites: needs at least one site`, true},
	{"site: []", `:1: unknown key "site"; did you mean "sites"?`, true},
	{"sites: {name: a}", `:1: sites: want a list, got keys and values`, true},
	{"sites: [{dir: .}]", `:1: sites[0]: needs a name`, true},
	{"sites: [{name: ../a, dir: .}]", `:1: sites[0].name: want a letter or digit, then up to 63 letters, digits, spaces, dots, hyphens and underscores`, false},
	{"sites: [{name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, dir: .}]", `:1: sites[0].name: want a letter or digit, then up to 63 letters, digits, spaces, dots, hyphens and underscores`, false},
	{"sites:\n  - {name: a, dir: .}\n  - {name: A, dir: .}", `:3: sites[1].name: another site has this name`, false},
	{site("battery: b"), `:2: sites[0]: needs a url, a dir or an mcp server`, true},
	{site("dir: .", "url: https://a.example.org/"), `:3: sites[0].dir: give url or dir, not both`, true},
	{site("url: a.example.org"), `:3: sites[0].url: want an address that starts with http:// or https://`, true},
	{site("url: https://rita:${TOKEN}@a.example.org/"), `:3: sites[0].url: reports show this address, so put its user and password into headers, as Authorization`, false},
	{site("url: ${ABSENT:-}", "mcp: {command: [a]}"), `:3: sites[0].url: is empty`, false},
	{site("url: ${ABSENT}"), `:3: sites[0].url: the environment variable ABSENT is not set`, false},
	{site("url: https://a.example.org/", "start: /shop"), `:4: sites[0].start: goes with dir; a url names its own page`, true},
	{site("dir: .", "start: https://a.example.org/"), `:4: sites[0].start: want a path within dir, such as /shop/?q=1`, false},
	{site("dir: .", "polyfill: '@w3c/webmcp-polyfill@^0.2'"), `:4: sites[0].polyfill: want an exact release such as @w3c/webmcp-polyfill@0.2.1, a .js file, or "site"`, false},
	{site("url: http://localhost:{{port}}/"), `:3: sites[0].url: has {{port}}, which goes with the site's serve`, false},
	{site("dir: .", "serve: {command: [a]}"), `:4: sites[0].serve: needs a url on this machine, such as http://127.0.0.1:{{port}}/`, true},
	{site("url: https://a.example.org/", "serve: {command: [a]}"), `:4: sites[0].serve: needs a url on this machine, such as http://127.0.0.1:{{port}}/`, false},
	{site("url: http://localhost:3000/", "serve: {dir: .}"), `:4: sites[0].serve: needs a command`, true},
	{site("url: http://localhost:3000/", "serve: {command: [a], env: {PORT: '{{port}}'}}"), `:3: sites[0].url: must have {{port}}, since the serve command has`, false},
	{site("url: https://a.example.org/", "spa: true"), `:4: sites[0].spa: goes with dir; a url's own server answers its routes`, false},
	{site("dir: .", "effects: alow"), `:4: sites[0].effects: unknown value; did you mean "allow"?`, true},
	{site("dir: .", "timeout: 10"), `:4: sites[0].timeout: want a length of time above zero with its unit, such as 10s, 2h or 30d`, true},
	{site("dir: .", "probe: often"), `:4: sites[0].probe: want a length of time above zero with its unit, such as 10s, 2h or 30d`, true},
	{site("dir: .", "effect_runs: 0"), `:4: sites[0].effect_runs: want a number from 1 to 256`, true},
	{site("dir: .", "settle: -1s"), `:4: sites[0].settle: want a length of time above zero with its unit, such as 10s, 2h or 30d`, true},
	{site("dir: .", "parallell: true"), `:4: sites[0]: unknown key "parallell"; did you mean "parallel"?`, true},
	{site("dir: .", "headers: {X Token: '${TOKEN}'}"), `:4: sites[0].headers: has a name or a value that a header cannot have, such as one with a line break`, false},
	{site("dir: .", "secrets: {password: }"), `:4: sites[0].secrets.password: has no value`, true},
	{site("dir: .", "cookies: {id: a}", "cookies_file: {id: b}"), `:5: sites[0].cookies_file.id: is also given in sites[0].cookies`, false},
	{site("dir: .", "origin_trial: {public_key: abc}"), `:4: sites[0].origin_trial.public_key: want an Ed25519 public key of 32 bytes, in base64`, false},
	{site("dir: .", "version: {jq: .commit}"), `:4: sites[0].version: needs a url`, true},
	{site("dir: .", "version: {url: 'https://a.example.org/v', jq: '.['}"), `:4: sites[0].version.jq: is not a jq expression: unexpected EOF`, false},
	{site("dir: .", "reset: {}"), `:4: sites[0].reset: give either command or url`, true},
	{site("dir: .", "notify: {channel: shop}"), `:4: sites[0].notify.channel: needs a bot token in notify.slack, because a webhook has one channel; or give this site its own slack.webhook_url`, false},
	{site("mcp: {command: node server.mjs}"), `:3: sites[0].mcp.command: want a list such as [node, server.mjs], because a command runs with no shell`, true},
	{site("mcp: {command: []}"), `:3: sites[0].mcp.command: names no program`, true},
	{site("mcp: {command: [a], url: 'https://a.example.org/'}"), `:3: sites[0].mcp: give either command or url`, true},
	{site("mcp: {command: [a], headers: {A: b}}"), `:3: sites[0].mcp: headers go with a url, not with a command`, false},
	{site("mcp: {url: 'https://a.example.org/', env: {A: b}}"), `:3: sites[0].mcp: env goes with a command, not with a url`, false},
	{site("dir: .", "upgrade: {npm: ['@mcp-b/global'], dist: .}"), `:4: sites[0].upgrade.npm[0]: @mcp-b/global is a polyfill, and the one that watcher adds would be tested in its place; give the site polyfill: site`, false},
	{site("mcp: {command: [a], upgrade: {npm: sdk, command: [npm, update]}}"), `:3: sites[0].mcp.upgrade.command: must have {{version}} where the new version goes`, false},
	{site("mcp: {command: [a], upgrade: {command: [up, '{{version}}']}}"), `:3: sites[0].mcp.upgrade: give either github: OWNER/REPO or npm: PACKAGE`, true},
	{oneSite + "schedule: 0 0 30 2 *", `:2: schedule: "0 0 30 2 *" never fires`, false},
	{oneSite + "schedule: '@every 10ms'", `:2: schedule: "@every 10ms" fires too often: the shortest gap is 1s`, false},
	{oneSite + "concurrency: 0", `:2: concurrency: want a number from 1 to 256`, true},
	{oneSite + "history: {keep: 1y}", `:2: history.keep: want a length of time above zero with its unit, such as 10s, 2h or 30d`, true},
	{oneSite + "listen: 9470", `:2: listen: want a host and a port, such as 127.0.0.1:9470`, true},
	{oneSite + "listen: 0.0.0.0:9470", `:2: listen: other machines can reach this address, so it needs a token: listen: {address: ..., token_file: ...}`, false},
	{oneSite + "heartbeat_url: ${TOKEN}", `:2: heartbeat_url: want an address that starts with http:// or https://`, false},
	{oneSite + "github: {token: a, token_file: b}", `:2: github.token_file: give token or its _file twin, not both`, false},
	{oneSite + "browser: {native_url: 'ws://a.example.org/'}", `:2: browser: a remote browser needs both native_url, with WebMCP on, and plain_url, with it off`, false},
	{oneSite + "sources: {spec: {repo: webmcp}}", `:2: sources.spec: "webmcp" is not a GitHub repo: want owner/name`, false},
	{oneSite + "sources: {chrome: {channels: [nightly]}}", `:2: sources.chrome.channels[0]: "nightly" is not a Chrome channel: want stable, beta, dev or canary`, true},
	{oneSite + "sources: {chrome: {channels: [beta, Beta]}}", `:2: sources.chrome.channels[1]: beta is listed twice`, true},
	{oneSite + "sources: {sdks: [{github: a/b, npm: c}]}", `:2: sources.sdks[0]: give either github: OWNER/REPO or npm: PACKAGE`, true},
	{oneSite + "notify: {changes: some}", `:2: notify.changes: unknown value; the choices are all, notable and flips`, true},
	{oneSite + "notify: {slack: {}}", `:2: notify.slack: give either webhook_url, or token and channel`, true},
	{oneSite + "notify: {slack: {token: '${TOKEN}'}}", `:2: notify.slack: a token needs a channel`, true},
	{oneSite + "notify: {slack: {webhook_url: '${TOKEN}'}}", `:2: notify.slack.webhook_url: want an address that starts with http:// or https://`, false},
	{oneSite + "notify: {slack: {webhook_url: 'https://a.example.org/'}, webhook: {url: 'https://a.example.org/'}}", `:2: notify: give slack or webhook, not both`, true},
}

func TestBadFiles(t *testing.T) {
	for _, bad := range badFiles {
		_, err := Parse(LocalFile, []byte(bad.text), environment())
		if !errors.As(err, new(*yamlfile.Error)) || err.Error() != LocalFile+bad.want {
			t.Errorf("%s\n got %v\nwant %s", bad.text, err, LocalFile+bad.want)
		} else if strings.Contains(err.Error(), token) {
			t.Errorf("a secret is in %v", err)
		}
	}
}
