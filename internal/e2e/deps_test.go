package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"webmcp-watcher/internal/confine"
	"webmcp-watcher/internal/reactapp"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
	"webmcp-watcher/watcher/record"
)

type bisected struct {
	LastGood string `json:"last_good"`
	FirstBad string `json:"first_bad"`
	Untested []string
	URL      string
}

func (r *rig) bisect(args ...string) (result bisected) {
	r.t.Helper()
	output := r.watcher(0, append([]string{"bisect", "--format", "json"}, args...)...)
	r.t.Log(string(output))
	testrig.Must(r.t, json.Unmarshal(output, &result))
	return result
}

func unconfinedIfNeedBe() string { return fmt.Sprint("unconfined: ", confine.Available() != nil) }

// The React app is installed and built as its owner would, from the registry that this machine's npm uses.
// Only what "latest" names is the test's to say.
func TestARealReleaseOfTheReactAppsHookLibraryIsCaughtBeforeTheUpgrade(t *testing.T) {
	if !*whole {
		t.Skip("it installs and builds the app several times: give -whole")
	}
	registry, err := exec.CommandContext(t.Context(), "npm", "config", "get", "registry").Output()
	testrig.Must(t, err)
	r := newAppRig(t, fmt.Sprintf(`%s
    upgrade:
      dir: app
      npm: ["@mcp-b/global", %q]
      build: [npm, run, build]
      dist: dist
      env: {npm_config_registry: %q, npm_config_audit: "false"}
      %s`, builtApp, reactapp.HookLibrary, strings.TrimSpace(string(registry)), unconfinedIfNeedBe()))
	publish := func(name, version string) {
		r.Upstream.NPM.PublishFS(name, version, fstest.MapFS{"package.json": {Data: []byte(`{"repository": "WebMCP-org/npm-packages"}`)}})
	}
	publish("@mcp-b/global", "4.0.0")
	publish(reactapp.HookLibrary, "4.0.0")
	r.app.Build()
	publish(reactapp.HookLibrary, reactapp.BreakingRelease)
	publish("@mcp-b/global", reactapp.BreakingRelease)

	c := r.checkNow(0).says("@mcp-b/react-webmcp@5.1.0 breaks boathouse", "visitors are not affected until you upgrade", "4.0.0 → 5.1.0", "What changed in the release")
	// That release of @mcp-b/global is rightly named too, for a check of its own.
	f := c.Flips[0]
	equal(t, "the first flip", [3]string{record.DepsLatest, "dependency", reactapp.HookLibrary}, [3]string{f.Env, string(f.Cause), f.Package})

	got := r.bisect(reactapp.HookLibrary, "--good", "4.0.0", "--bad", reactapp.BreakingRelease, "--case", "find")
	equal(t, "the edge", [2]string{"4.0.0", reactapp.BreakingRelease}, [2]string{got.LastGood, got.FirstBad})
}

// publishKit publishes a package that the example's build puts in front of its own code.
func (r *rig) publishKit(version, code string) {
	r.Upstream.NPM.PublishFS("webmcp-kit", version, fstest.MapFS{
		"package.json": {Data: []byte(`{"repository": "example/webmcp-kit"}`)}, "kit.js": {Data: []byte(code + "\n")},
	})
}

func TestReleasesOfABundledPackageAreToldAndBisected(t *testing.T) {
	r := newRig(t)
	testrig.Must(t, os.Rename(r.Path("site"), r.Path("app")))
	r.Write("app/package.json", `{"dependencies": {"webmcp-kit": "1.0.0"}}`)
	r.Write("app/build.sh", "node --check node_modules/webmcp-kit/kit.js && cat node_modules/webmcp-kit/kit.js app.js > bundle && mv bundle app.js\n")
	r.configure("dir: site", "dir: app\n    upgrade: {dir: app, npm: [webmcp-kit], build: [sh, build.sh], dist: ., "+unconfinedIfNeedBe()+"}")
	r.publishKit("1.0.0", "")
	r.checkNow(0).says("first run")

	r.publishKit("1.1.0", "// harmless")
	line := r.checkNow(0).says("workshops: safe to upgrade to webmcp-kit@1.1.0: 18/18 pass").posted[0].Text
	equal(t, "what else the message says", false, strings.Contains(line, "What changed"))

	r.publishKit("1.2.0", "not a script")
	c := r.checkNow(0).says("webmcp-kit@1.2.0 breaks workshops: the app does not build", "SyntaxError", "What changed in the release")
	equal(t, "the link", "https://github.com/example/webmcp-kit/releases?q=1.2.0", c.Guidance[0].URL)

	const breaking = `if (document.modelContext) document.modelContext.registerTool = () => {};`
	r.publishKit("1.3.0", breaking)
	r.publishKit("2.0.0", breaking)
	equal(t, "the edge", bisected{"1.1.0", "1.3.0", []string{"1.2.0"}, "https://github.com/example/webmcp-kit/releases?q=1.3.0"},
		r.bisect("webmcp-kit", "--good", "1.1.0", "--bad", "2.0.0", "--case", "c1"))
}

func TestBisectFindsTheFirstBadPolyfillAndChrome(t *testing.T) {
	r := newRig(t)
	const polyfill = "@w3c/webmcp-polyfill"
	script, err := os.ReadFile(testenv.Polyfill(t))
	testrig.Must(t, err)
	for version, tail := range map[string]string{"0.3.0": "", "0.4.0": "\n;throw new Error('broken')"} {
		r.Upstream.NPM.PublishFS(polyfill, version, fstest.MapFS{"dist/polyfill.js": {Data: append([]byte(string(script)), tail...)}})
	}
	got := r.bisect(polyfill, "--good", "0.2.1", "--bad", "0.4.0")
	equal(t, "the polyfill's edge", bisected{LastGood: "0.3.0", FirstBad: "0.4.0"}, got)

	// The old name is in Chromium 150, and gone from the newer one.
	r.deployOldName()
	r.configure("download: false", "download: true")
	r.Upstream.Builds.Publish("150.0.1.5", testenv.OldHeadlessShell(t))
	r.Upstream.Builds.Publish("151.0.2.0", "/bin/false")
	r.Upstream.Builds.Publish("152.0.3.0", testenv.HeadlessShell(t))
	equal(t, "Chrome's edge", bisected{"150.0.1.5", "152.0.3.0", []string{"151.0.2.0"}, "https://chromium.googlesource.com/chromium/src/+log/150.0.1.5..152.0.3.0"},
		r.bisect("chrome", "--good", "150.0.1.9", "--bad", "152", "--case", "c1"))
}

func TestBisectFindsAFailureThatOnlyFirefoxHas(t *testing.T) {
	if !*whole {
		t.Skip("it runs Firefox three times: give -whole")
	}
	r := newRig(t)
	const polyfill = "@w3c/webmcp-polyfill"
	script, err := os.ReadFile(testenv.Polyfill(t))
	testrig.Must(t, err)
	tail := "\n;if (navigator.userAgent.includes('Firefox')) throw new Error('broken')"
	r.Upstream.NPM.PublishFS(polyfill, "0.3.0", fstest.MapFS{"dist/polyfill.js": {Data: append(script, tail...)}})
	got := r.bisect(polyfill, "--good", "0.2.1", "--bad", "0.3.0", "--browser", testenv.Firefox(t))
	equal(t, "the edge", bisected{LastGood: "0.2.1", FirstBad: "0.3.0"}, got)
}
