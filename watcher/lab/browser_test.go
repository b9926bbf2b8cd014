package lab

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webmcp-watcher/internal/testenv"
)

func script(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o755))
	return path
}

func TestTheFirstBrowserThatWorksIsTaken(t *testing.T) {
	l, up := newLab(t)
	defer l.Rest()
	bin, works := t.TempDir(), "PATH='"+os.Getenv("PATH")+"' exec "+testenv.HeadlessShell(t)+` "$@"`
	t.Setenv("PATH", bin)
	chromium := script(t, filepath.Join(bin, "chromium"), "echo tried >>"+bin+"/tries; echo 'FATAL: No usable sandbox!' >&2; exit 1")
	chrome := script(t, filepath.Join(bin, "google-chrome"), "exit 1")
	want := func(when, path string) {
		t.Helper()
		if got := l.browser(t.Context(), Browser{}); got.Path != path || got.Err != nil || up.Requests() > 0 {
			t.Errorf("%s: got %+v, after %d requests", when, got, up.Requests())
		}
		l.Rest()
	}
	tries := func() int {
		text, _ := os.ReadFile(filepath.Join(bin, "tries"))
		return strings.Count(string(text), "tried")
	}

	want("with none working", chromium)
	identity := l.Identify(Site{})
	script(t, chrome, works)
	want("with the second working", chrome)
	if l.Identify(Site{}) == identity {
		t.Error("a change of the browser in use went unseen")
	}
	before := tries()
	if want("in the next cycle", chrome); tries() != before {
		t.Error("the broken browser was tried again, unchanged")
	}
	script(t, chromium, works)
	want("with the first mended", chromium)
}

func TestAnOldVersionFallsBackOnItsMilestone(t *testing.T) {
	l, up := newLab(t)
	up.Builds.Publish("150.0.7900.1", "/bin/false")
	if got := l.browser(t.Context(), Browser{Version: "150.0.7871.4"}); got.Err == nil {
		t.Errorf("a channel got a later branch, %s", got.Path)
	}
	if got := l.browser(t.Context(), Browser{Version: "150.0.7871.4", Milestone: 150}); !strings.Contains(got.Path, "150.0.7900.1") {
		t.Errorf("got %+v", got)
	}
}
