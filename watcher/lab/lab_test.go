package lab

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/sources/npm"
	"webmcp-watcher/watcher/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func newLab(t *testing.T) (*Lab, *fakeupstream.Upstream) {
	up := fakeupstream.New(t)
	self, err := os.Executable()
	must(t, err)
	return New(Options{
		Dir: t.TempDir(), Self: self, Download: true, NPM: npm.New(npm.Options{URL: up.NPM.URL}),
		Builds: chrome.Builds{Dir: t.TempDir(), BuildsURL: up.Builds.URL, HistoryURL: up.History.URL},
	}), up
}

func TestStableIsFetchedWhereNoBrowserIsInstalled(t *testing.T) {
	l, up := newLab(t)
	up.Builds.Publish(fakeupstream.Stable, testenv.HeadlessShell(t))
	t.Setenv("PATH", t.TempDir())
	native := []battery.Mode{battery.Native}

	l.Download = false
	offline := l.Build(t.Context(), Site{}, Recipe{}, native)
	if must(t, offline.Close()); offline.Browser.Err == nil {
		t.Error("with downloads off there is a browser")
	}
	l.Download = true
	if must(t, l.Build(t.Context(), Site{}, Recipe{}, []battery.Mode{battery.MCP}).Close()); up.Requests() > 0 {
		t.Error("mcp mode fetched a browser")
	}
	bench := l.Build(t.Context(), Site{}, Recipe{}, native)
	must(t, bench.Browser.Err)
	requests := up.Requests()
	if must(t, l.Build(t.Context(), Site{}, Recipe{}, native).Close()); !strings.Contains(bench.Browser.Path, fakeupstream.Stable) || up.Requests() != requests {
		t.Errorf("got %s, and a second site made %d requests", bench.Browser.Path, up.Requests()-requests)
	}

	must(t, bench.Close())
	for _, keep := range [][]record.Conditions{{{Browser: bench.Binary}}, nil} {
		must(t, l.Prune(keep))
		if builds := l.Builds.List(); len(builds) != len(keep) {
			t.Errorf("keeping %v left %v", keep, builds)
		}
	}
}

func TestABrowserThatWasReplacedIsNotTakenForTheOldOne(t *testing.T) {
	l, _ := newLab(t)
	path := write(t, filepath.Join(t.TempDir(), "chromium"), "150")
	l.Browser.Path = path
	old, identity := Browser{Path: path, Stamp: Stamp(path)}, l.Identify(Site{})
	must(t, l.browser(t.Context(), old).Err)

	write(t, path, "156.0")
	if l.browser(t.Context(), old).Err == nil || l.Identify(Site{}) == identity {
		t.Error("the upgrade went unnoticed")
	}
}

func TestAPolyfillFileCanBeHeldBackAfterItIsOverwritten(t *testing.T) {
	l, _ := newLab(t)
	path := write(t, filepath.Join(t.TempDir(), "polyfill.js"), "old")
	old := l.polyfill(t.Context(), path, "")
	write(t, path, "new")
	now := l.polyfill(t.Context(), path, "")
	if held := l.polyfill(t.Context(), path, old.Label); string(held.Script) != "old" || string(now.Script) != "new" || now.Label == old.Label {
		t.Errorf("held back %+v, now %+v", held, now)
	}

	must(t, l.Prune([]record.Conditions{{Polyfill: now.Label}}))
	if l.polyfill(t.Context(), path, old.Label).Err == nil || l.polyfill(t.Context(), path, now.Label).Err != nil {
		t.Error("the wrong copy was pruned")
	}

	must(t, os.Truncate(path, maxPolyfillSize+1))
	if err := l.polyfill(t.Context(), path, "").Err; err == nil || !strings.Contains(err.Error(), "larger than 8 MB") {
		t.Errorf("an oversized file gives %v", err)
	}
}

func TestRunsOnOneSiteTakeTurns(t *testing.T) {
	l, _ := newLab(t)
	another := New(Options{Dir: l.Dir})
	for _, site := range []string{"shop", "../other"} {
		unlock, err := l.Lock(t.Context(), site)
		must(t, err)
		defer unlock()
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := another.Lock(ctx, "shop"); err == nil || err.Error() != "another run is still using shop" {
		t.Errorf("got %v", err)
	}
}
