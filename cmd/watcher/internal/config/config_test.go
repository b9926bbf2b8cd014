package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery/origintrial"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/store"
)

const (
	token   = "open-sesame"
	oneSite = "sites: [{name: a, url: 'https://a.example.org/'}]\n"
)

// environment has HOME, TOKEN, and the names and values given.
func environment(pairs ...string) LookupEnv {
	env := map[string]string{"HOME": "/home/rita", "TOKEN": token}
	for i := 0; i < len(pairs); i += 2 {
		env[pairs[i]] = pairs[i+1]
	}
	return func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}
}

func parse(t *testing.T, dir, text string, env ...string) *Config {
	t.Helper()
	c, err := Parse(filepath.Join(dir, LocalFile), []byte(text), environment(env...))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func watched(c *Config) (names []string) {
	for _, source := range c.Watcher.Upstream {
		names = append(names, fmt.Sprint(source.ID().Kind, " ", source.ID().Name))
	}
	return names
}

func TestEveryKeyReachesItsOption(t *testing.T) {
	dir := t.TempDir()
	c := parse(t, dir, read(t, "testdata/full.yaml"))
	w, start := c.Watcher, time.Unix(0, 0)
	equal(t, c.Schedule.Next(start).Sub(start), 30*time.Minute)
	equal(t, []string{c.StateDir, c.CacheDir, c.Lab.Browser.Path}, []string{dir + "/state", dir + "/cache", dir + "/bin/chrome"})
	equal(t, c.Listen, Listen{"0.0.0.0:9470", token, "https://watcher.example.org"})
	equal(t, []any{w.Concurrency, c.Lab.Tabs, w.Changes, w.BlindAfter, w.Download, c.Lab.Download, w.PublicURL},
		[]any{2, 3, watcher.FlipsOnly, 6 * time.Hour, false, false, c.Listen.PublicURL})
	equal(t, w.Keep, store.Retention{History: 90 * 24 * time.Hour, Runs: 36 * time.Hour})
	equal(t, w.Heartbeat, "https://beat.example.org/"+token)
	equal(t, w.Channels, []watcher.ChromeChannel{{Name: "stable"}, {Name: "canary", Path: dir + "/bin/canary"}})
	equal(t, watched(c), []string{
		"spec fork/webmcp", "chrome stable", "chrome canary", "sdk modelcontextprotocol/typescript-sdk @modelcontextprotocol/server@",
		"polyfill @mcp-b/webmcp-polyfill", "sdk @modelcontextprotocol/server",
	})

	type secrets = map[string]secret.String
	shop, local := w.Sites[0], w.Sites[1]
	equal(t, shop.Target, runner.Site{
		URL: "https://shop.example.org/", Effects: true, Reset: &runner.Reset{URL: "https://shop.example.org/reset"},
		Headers: secrets{"X-Bypass": token}, Cookies: secrets{"session": token}, Secrets: secrets{"password": token},
		Timeout: 30 * time.Second, Settle: 2 * time.Second, TrialKey: origintrial.ChromeKey(),
	})
	equal(t, shop.Server, &runner.Server{URL: "https://shop.example.org/mcp", Headers: secrets{"Authorization": "Bearer " + token}})
	equal(t, []any{shop.Battery, shop.Local, *shop.PolyfillLatest, *shop.Screenshots}, []any{dir + "/batteries/shop", false, true, false})
	equal(t, local.Target, runner.Site{
		Files: os.DirFS(dir), Start: "/shop/?q=1", Effects: true, Parallel: true, Timeout: 10 * time.Second,
		Reset: &runner.Reset{Command: []string{"./reset-db"}, Dir: dir},
	})
	equal(t, local.Server, &runner.Server{Command: []string{"node", "server.mjs"}, Dir: dir, Env: secrets{"PORT": "3000"}})
	equal(t, []any{local.Polyfill, local.Battery, local.Upgrade.SDK.Name}, []any{dir + "/vendor/polyfill.js", dir + "/battery", "@modelcontextprotocol/server"})

	equal(t, fmt.Sprintf("%T %T %T", c.Receivers[""].Sender, c.Receivers[shop.Channel].Sender, c.Receivers[local.Channel].Sender),
		"*notify.SlackBot *notify.SlackBot *notify.JSONWebhook")
	equal(t, len(c.Receivers), 3)
}

func TestTheRepositorysConfigSpellsOutTheDefaults(t *testing.T) {
	spelt, err := Load("../../../../config.yaml", environment())
	if err != nil || spelt.CannotTest != nil || spelt.CannotServe != nil {
		t.Fatal(err, spelt)
	}
	defaults := parse(t, t.TempDir(), oneSite)
	equal(t, watched(spelt), watched(defaults))
	equal(t, len(watched(defaults)), 11)
	self, _ := os.Executable()
	equal(t, spelt.Watcher.Sites[0].Server.Command, []string{self, "example-server"})
	equal(t, spelt.Receivers[""].Sender, nil)
}

func TestSourcesCanBeTurnedOff(t *testing.T) {
	c := parse(t, t.TempDir(), "sources: {spec: false, chrome: false, sdks: [], mcp_protocol: false, site: false}\nsites: [{name: a, dir: ., polyfill: Site}]")
	equal(t, watched(c), nil)
	equal(t, c.Watcher.Sites[0].Deploys, nil)
	equal(t, c.Lab.Download, false)
}

func TestEffectsAreAllowedUnaskedOnlyOnThisMachine(t *testing.T) {
	for site, want := range map[string]bool{
		"dir: .":                                                  true,
		"url: 'http://localhost:3000/'":                           true,
		"url: 'http://[::1]/'":                                    true,
		"mcp: {command: [server]}":                                true,
		"dir: ., effects: Deny":                                   false,
		"url: 'https://a.example.org/'":                           false,
		"url: 'http://127.0.0.1.example'":                         false,
		"dir: ., mcp: {url: 'https://a.example.org/mcp'}":         false,
		"url: 'https://a.example.org/', mcp: {command: [server]}": false,
		"url: 'https://a.example.org/', effects: allow":           true,
	} {
		if got := parse(t, t.TempDir(), "sites: [{name: a, "+site+"}]").Watcher.Sites[0].Target.Effects; got != want {
			t.Errorf("%s: effects %v", site, got)
		}
	}
}

func TestFolders(t *testing.T) {
	folders := func(dir, text string, env ...string) string {
		c := parse(t, dir, text+oneSite, env...)
		return c.StateDir + " " + c.CacheDir
	}
	service := []string{"STATE_DIRECTORY", "/state:/other", "CACHE_DIRECTORY", "/cache"}
	equal(t, folders("/a", "", service...), "/state /cache")
	equal(t, folders("/a", "state_dir: ~/kept\n", service...), "/home/rita/kept /home/rita/kept/cache")
	if a, b := folders("/a", ""), folders("/b", ""); a == b || !strings.HasPrefix(a, "/home/rita/.local/state/webmcp-watcher/") {
		t.Errorf("two projects have %s and %s", a, b)
	}
}

func TestASecretComesFromAFileOrFromSystemd(t *testing.T) {
	dir, credentials := t.TempDir(), t.TempDir()
	for file, text := range map[string]string{dir + "/password": "\ufeffbeside\r\n", credentials + "/password": "loaded\n"} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	password := func(file string, env ...string) (secret.String, []string) {
		c := parse(t, dir, "sites: [{name: a, dir: ., secrets_file: {password: '"+file+"'}}]", env...)
		return c.Watcher.Sites[0].Target.Secrets["password"], c.Lab.Private[3:]
	}
	got, private := password("password")
	equal(t, got, "beside")
	equal(t, private, []string{dir + "/password"})
	for _, file := range []string{"password", "${CREDENTIALS_DIRECTORY}/password"} {
		got, private = password(file, "CREDENTIALS_DIRECTORY", credentials)
		equal(t, got, "loaded")
		equal(t, private, []string{credentials + "/password", credentials})
	}
}

func TestAMissingSecretStopsOnlyWhatNeedsIt(t *testing.T) {
	for _, receiver := range []string{"webhook_url: '${ABSENT}'", "webhook_url: '${EMPTY}'", "webhook_url_file: absent", "token_file: '${CREDENTIALS_DIRECTORY}/slack', channel: a"} {
		c := parse(t, t.TempDir(), oneSite+"notify: {slack: {"+receiver+"}}", "EMPTY", "")
		if c.CannotTest != nil || len(c.CannotServe) != 1 || c.Receivers[""].Err == nil {
			t.Errorf("%s: cannot test: %v; cannot serve: %v; receiver: %v", receiver, c.CannotTest, c.CannotServe, c.Receivers[""])
		}
	}
	c := parse(t, t.TempDir(), "github: {token: '${ABSENT}'}\nsites: [{name: a, dir: ., cookies: {id: '${ABSENT}'}}, {name: b, dir: .}, {name: c, dir: unbuilt}]")
	if c.CannotTest == nil || c.Lacks["a"] == nil || c.Lacks["b"] != nil || c.Lacks["c"] == nil {
		t.Errorf("cannot test: %v; lacks: %v", c.CannotTest, c.Lacks)
	}
}

func TestAChannelKeepsItsKeyWithoutItsSecret(t *testing.T) {
	const text = `
sites:
  - {name: b, dir: ., notify: {slack: {webhook_url: "${OWN}"}}}
  - {name: a, dir: ., notify: {slack: {webhook_url: "${OWN}"}}}
  - {name: c, dir: ., notify: {slack: {webhook_url: "${ALL}"}}}
notify: {slack: {webhook_url: "${ALL}"}}`
	keys := func(c *Config) (keys []string) {
		for _, site := range c.Watcher.Sites {
			keys = append(keys, site.Channel)
		}
		return keys
	}
	daemon := parse(t, t.TempDir(), text, "OWN", "https://hooks.example.org/own", "ALL", "https://hooks.example.org/all")
	equal(t, keys(daemon), []string{"site:a", "site:a", ""})
	equal(t, keys(parse(t, t.TempDir(), text)), keys(daemon))
	if _, ok := daemon.Receivers["site:a"].Sender.(*notify.SlackWebhook); !ok {
		t.Errorf("got %v", daemon.Receivers)
	}
}

func TestAFileAsWindowsSavesItMeansTheSame(t *testing.T) {
	dir, clean := t.TempDir(), read(t, "testdata/full.yaml")
	want := parse(t, dir, clean)
	got := parse(t, dir, "\ufeff"+strings.NewReplacer("\n", "\r\n", "allow", "Allow", "stable", "STABLE").Replace(clean))
	equal(t, watched(got), watched(want))
	for i, site := range want.Watcher.Sites {
		equal(t, got.Watcher.Sites[i].Site, site.Site)
	}
}
