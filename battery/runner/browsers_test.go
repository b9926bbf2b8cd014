package runner_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/origintrial/trialtest"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/fakegrid"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/internal/testenv"
)

// traced returns a browser that notes each start, and a function that gives the process groups so far.
func traced(t *testing.T) (path string, groups func() []int) {
	path = filepath.Join(t.TempDir(), "browser")
	text := fmt.Sprintf("#!/bin/sh\necho $$ >> \"$0.pids\"\nexec %s \"$@\"\n", shell.Join(testenv.HeadlessShell(t)))
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path, func() (ids []int) {
		noted, _ := os.ReadFile(path + ".pids")
		for field := range strings.FieldsSeq(string(noted)) {
			id, _ := strconv.Atoi(field)
			ids = append(ids, id)
		}
		return ids
	}
}

func TestBrowsersAreSharedAndLeaveNothing(t *testing.T) {
	t.Parallel()
	profiles := t.TempDir()
	r := ownRunner(t, runner.Options{TempDir: profiles})
	job := fixture{page: `<script>tool("a")</script>`, tools: "a"}.job(t)
	path, groups := traced(t)
	job.Environment.Browser.Path = path
	server := exampleJob(t, mcp)
	server.Environment.Browser.Path = path
	if want(t, run(t, r, server)); len(groups()) > 0 {
		t.Error("mode mcp started a browser")
	}

	want(t, run(t, r, job))
	runner.SweepProfiles(profiles)
	if live, _ := os.ReadDir(profiles); len(live) != 2 {
		t.Errorf("the sweep left %v", live)
	}
	want(t, run(t, r, job))
	if len(groups()) != 2 {
		t.Errorf("two runs started %d browsers", len(groups()))
	}

	r.Close()
	for _, leader := range groups() {
		if syscall.Kill(leader, 0) == nil {
			t.Errorf("process %d outlived Close", leader)
		}
	}
	if err := os.Mkdir(filepath.Join(profiles, "watcher-profile-orphan"), 0o700); err != nil {
		t.Fatal(err)
	}
	runner.SweepProfiles(profiles)
	if left, _ := os.ReadDir(profiles); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	job.Modes = []battery.Mode{native}
	want(t, run(t, r, job))
}

func TestBrowserThatStopsIsNoBrokenSite(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			r := ownRunner(t, runner.Options{})
			job := fixture{
				page:  `<script>tool("a"); tool("last", () => fetch("/last").then(() => new Promise(() => {})))</script>`,
				tools: "a last", cases: `[{id: c1, tool: last}, {id: c2, tool: a}]`,
			}.job(t, native)
			path, groups := traced(t)
			job.Environment.Browser.Path, job.Site.Timeout = path, brief
			host(t, &job).HandleFunc("/last", func(http.ResponseWriter, *http.Request) { _ = syscall.Kill(-groups()[0], signal) })
			want(t, run(t, r, job), "contract pass", "* error: the browser")

			job.Cases, job.Site.Timeout = []string{"c2"}, patient
			want(t, run(t, r, job))
		})
	}
}

func TestRemoteBrowsers(t *testing.T) {
	t.Parallel()
	onPort, socket := fakegrid.Browser(t, testenv.Chromium(t), "--enable-features=WebMCP")
	offPort, _ := fakegrid.Browser(t, testenv.HeadlessShell(t), "--origin-trial-public-key="+base64.StdEncoding.EncodeToString(trialtest.Key()))
	on, off := secret.String("ws://127.0.0.1:"+onPort+socket), secret.String("http://127.0.0.1:"+offPort)
	r, job := ownRunner(t, runner.Options{}), exampleJob(t, none, polyfill, native)
	job.Environment.Browser = runner.Browser{NativeURL: on, PlainURL: off}
	want(t, run(t, r, job))

	// Leaving the flag out is not enough where the site has a token.
	job.Modes, job.Site.Files = []battery.Mode{none}, nil
	job.Site.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Origin-Trial", trialtest.Sign(trialtest.Token{Origin: "http://" + r.Host, Expiry: time.Now().Add(time.Hour)}))
		fmt.Fprint(w, prelude)
	})
	want(t, run(t, r, job), "* error: this browser has WebMCP on")

	job.Environment.Browser = runner.Browser{NativeURL: off, PlainURL: on}
	want(t, run(t, r, job), "* error: this browser has WebMCP on")
	job.Modes = []battery.Mode{native}
	want(t, run(t, r, job), "* error: this browser has no WebMCP")

	job.Environment.Browser.NativeURL = secret.String(serve(t, http.NotFound) + "?token=grid-token")
	result := run(t, r, job)
	if want(t, result, "* error: the remote browser cannot be reached"); strings.Contains(summary(result), "grid-token") {
		t.Error(summary(result))
	}
}

func TestCheckBrowser(t *testing.T) {
	t.Parallel()
	version, sandboxed, err := shared.CheckBrowser(t.Context(), runner.Browser{Path: testenv.HeadlessShell(t)})
	if err != nil || strings.Count(version, ".") != 3 || sandboxed != (os.Geteuid() != 0) {
		t.Errorf("got %q, %v, %v", version, sandboxed, err)
	}
	if _, _, err := shared.CheckBrowser(t.Context(), runner.Browser{Path: filepath.Join(t.TempDir(), "gone")}); err == nil {
		t.Error("a browser that is not there was proven")
	}
}

func TestFindBrowser(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if path, err := runner.FindBrowser(); err == nil {
		t.Errorf("found %s", path)
	}
	for _, name := range []string{"chromium-headless-shell", "google-chrome"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
		if path, err := runner.FindBrowser(); err != nil || filepath.Base(path) != name {
			t.Errorf("want %s, got %s, %v", name, path, err)
		}
	}
}
