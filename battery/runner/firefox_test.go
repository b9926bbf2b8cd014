package runner_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/example"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/internal/testenv"
)

func TestExampleInFirefox(t *testing.T) {
	t.Parallel()
	job := exampleJob(t, none, polyfill)
	if *wholeFirefox {
		job.Battery = readBattery(t, example.FullBattery())
	}
	result := firefox(t).run(t, job)
	if want(t, result); result.Used.BrowserProduct != "Firefox" || result.Used.Browser == "" {
		t.Errorf("used %+v", result.Used)
	}
	for _, use := range result.Usage {
		if !strings.HasPrefix(use.At, "app.js:") {
			t.Errorf("not the site's use of the API: %+v", use)
		}
	}
	job.Modes = []battery.Mode{native}
	want(t, firefox(t).run(t, job), "* skip: Firefox has no WebMCP of its own")
}

func TestAPolyfillThatNeedsAHeaderInFirefoxAlone(t *testing.T) {
	t.Parallel()
	bundle := script(t, testenv.Polyfills(t)["@mcp-b/webmcp-polyfill@5.1.0"])
	ways := map[string]runner.Polyfill{"shipped by the page": {Own: true}}
	if *wholeFirefox {
		ways["injected"] = runner.Polyfill{Script: bundle}
	}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			f := fixture{page: `<script>tool("a").catch(() => {})</script>`, tools: "a", cases: callA}
			if way.Own {
				f.page, f.files = `<script src="polyfill.js"></script>`+f.page, map[string]string{"polyfill.js": string(bundle)}
			}
			job := f.job(t, polyfill)
			job.Environment.Polyfill = way
			site := host(t, &job)
			want(t, run(t, shared, job))
			want(t, firefox(t).run(t, job), "contract fail/missing-tool: 0 registered*serve it with the header Origin-Agent-Cluster: ?1", "c1 fail/missing-tool")

			job.Site.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Origin-Agent-Cluster", "?1")
				site.ServeHTTP(w, r)
			})
			want(t, firefox(t).run(t, job))
		})
	}
}

func TestTheHeaderIsNamedWhereALibraryKeepsTheRefusalToItself(t *testing.T) {
	t.Parallel()
	bundle := script(t, testenv.Polyfills(t)["@mcp-b/webmcp-polyfill@5.1.0"])
	page := `<script src="polyfill.js"></script><script>document.modelContext.registerTool = async () => {}; tool("a")</script>`
	job := fixture{page: page, files: map[string]string{"polyfill.js": string(bundle)}, tools: "a", cases: callA}.job(t, polyfill)
	job.Environment.Polyfill = runner.Polyfill{Own: true}
	want(t, firefox(t).run(t, job), "contract fail/missing-tool: *Origin-Agent-Cluster: ?1", "c1 fail/missing-tool")
}

func TestAPolyfillThatReadsThePagesAddressIsNoErrorInFirefox(t *testing.T) {
	t.Parallel()
	job := fixture{page: `<script>tool("a")</script>`, tools: "a", cases: callA}.job(t, polyfill)
	reads := `if (location.origin !== "null") new URL(location.origin + location.pathname);`
	job.Environment.Polyfill.Script = append([]byte(reads), job.Environment.Polyfill.Script...)
	want(t, firefox(t).run(t, job))
}

func TestAFirefoxThatDiesBlamesNoSiteAndLeavesNothing(t *testing.T) {
	t.Parallel()
	path, profiles := filepath.Join(t.TempDir(), "firefox"), t.TempDir()
	wrapper := fmt.Sprintf("#!/bin/sh\necho $$ > \"$0.pid\"\nexec %s \"$@\"\n", shell.Join(testenv.Firefox(t)))
	if err := os.WriteFile(path, []byte(wrapper), 0o700); err != nil {
		t.Fatal(err)
	}
	job := fixture{page: `<script>tool("a", () => fetch("/last").then(() => new Promise(() => {})))</script>`, tools: "a", cases: `[{id: c1, tool: a}]`}.job(t, polyfill)
	job.Environment.Browser = runner.Browser{Path: path, Firefox: true}
	host(t, &job).HandleFunc("/last", func(http.ResponseWriter, *http.Request) {
		noted, _ := os.ReadFile(path + ".pid")
		if pid, err := strconv.Atoi(strings.TrimSpace(string(noted))); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	r := ownRunner(t, runner.Options{TempDir: profiles})
	want(t, run(t, r, job), "contract pass", "* error: the browser")
	r.Close()
	if left, _ := os.ReadDir(profiles); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
