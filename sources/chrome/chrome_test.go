package chrome_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	fake "webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/sources/chrome"
)

const version = "156.0.8100.12"

// setUp nests the cache, so that a path that escaped it would still land in the test's folder.
func setUp(t *testing.T) (*fake.Upstream, chrome.Builds) {
	up := fake.New(t)
	up.Builds.Publish(version, testenv.HeadlessShell(t))
	return up, chrome.Builds{Dir: filepath.Join(t.TempDir(), "cache", "chrome"), BuildsURL: up.Builds.URL, HistoryURL: up.History.URL}
}

func fetch(t *testing.T, b chrome.Builds, milestone int) chrome.Build {
	t.Helper()
	build, err := b.Fetch(t.Context(), milestone)
	if err != nil {
		t.Fatal(err)
	}
	return build
}

func wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s holds %q (%v), want %q", dir, got, err, want)
	}
}

func wantRefusal(t *testing.T, b chrome.Builds, text string) {
	t.Helper()
	if _, err := b.Fetch(t.Context(), 156); err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("want an error with %q, got %v", text, err)
	}
	wantNames(t, b.Dir)
	wantNames(t, filepath.Dir(b.Dir), "chrome")
}

func TestStableIsTheBuildOfItsMilestone(t *testing.T) {
	up, builds := setUp(t)
	up.Builds.Publish("157.0.8150.20", "/bin/false")
	up.Builds.SetChannel("stable", "157.0.8150.20")
	var bar bytes.Buffer
	builds.Progress = &bar
	build, err := builds.Channel(t.Context(), "stable")
	if err != nil || build.Version != version {
		t.Fatalf("got %+v, %v", build, err)
	}
	if out, err := exec.CommandContext(t.Context(), build.Path, "--version").Output(); !bytes.Contains(out, []byte("Chrom")) {
		t.Errorf("the build does not run: %q, %v", out, err)
	}
	if !strings.Contains(bar.String(), "100%") {
		t.Errorf("the progress bar is %q", bar.String())
	}

	requests := up.Requests()
	if cached, ok := builds.Cached(version); !ok || cached != build || up.Requests() != requests {
		t.Errorf("Cached gives %+v after %d requests", cached, up.Requests()-requests)
	}
	if _, ok := builds.Cached("../chrome/" + version); ok {
		t.Error("a path passed for a version")
	}
}

func TestOneDownloadServesEveryone(t *testing.T) {
	up, builds := setUp(t)
	var fetchers sync.WaitGroup
	for range 6 {
		fetchers.Go(func() {
			if _, err := builds.Fetch(t.Context(), 156); err != nil {
				t.Error(err)
			}
		})
	}
	fetchers.Wait()
	build := fetch(t, builds, 156)
	if n := up.Builds.Downloads(); n != 1 {
		t.Errorf("%d downloads", n)
	}
	if err := os.Remove(build.Path); err != nil {
		t.Fatal(err)
	}
	fetch(t, builds, 156)
	if n := up.Builds.Downloads(); n != 2 {
		t.Errorf("%d downloads after the program was lost", n)
	}
}

func TestDamagedDownloadLeavesTheCacheClean(t *testing.T) {
	up, builds := setUp(t)
	for damage, text := range map[fake.Damage]string{
		fake.CutOff: "unexpected EOF", fake.Corrupt: "damaged", fake.NotZip: "not a valid zip",
		fake.Oversized: "limit of 512 MB", fake.Bomb: "limit of 2048 MB",
		fake.Escaping: "outside the archive's folder", fake.EscapingLink: "escapes", fake.Missing: "not published",
	} {
		up.Builds.Damage(version, damage)
		wantRefusal(t, builds, text)
	}
	up.Builds.Damage(version, fake.Intact)
	fetch(t, builds, 156)
}

func link(name, target string) fake.Entry {
	return fake.Entry{Name: name, Content: target, Mode: fs.ModeSymlink | 0o777}
}

func TestUnsafeArchives(t *testing.T) {
	up, builds := setUp(t)
	outside := t.TempDir()
	many := make([]fake.Entry, 10_000)
	for i := range many {
		many[i].Name = fmt.Sprint(i, "/")
	}
	for _, c := range []struct {
		text    string
		entries []fake.Entry
	}{
		{"outside the archive's folder", []fake.Entry{{Name: filepath.Join(outside, "file")}}},
		{"does not lead to a file inside", []fake.Entry{link("absolute", outside)}},
		{"does not lead to a file inside", []fake.Entry{link("SHA256", "../digest")}},
		{"does not lead to a file inside", []fake.Entry{link("a/up", ".."), link("chain", "a/up/..")}},
		{"file exists", []fake.Entry{{Name: "twice"}, {Name: "twice"}}},
		{"not a file, folder or link", []fake.Entry{{Name: "pipe", Mode: fs.ModeNamedPipe}}},
		{"limit of 10000 files", many},
	} {
		up.Builds.PublishEntries(version, append(fake.Wrapper("/bin/false"), c.entries...))
		wantRefusal(t, builds, c.text)
	}
	up.Builds.PublishEntries(version, []fake.Entry{{Name: "README"}})
	wantRefusal(t, builds, "has no program")
	wantNames(t, outside)
}

func TestLinksAndExecBitsSurviveButSetuidDoesNot(t *testing.T) {
	up, builds := setUp(t)
	up.Builds.PublishEntries(version, append(fake.Wrapper("/bin/false"),
		link("Current", "Versions/sandbox"), fake.Entry{Name: "Versions/sandbox", Mode: fs.ModeSetuid | 0o777}))
	fetch(t, builds, 156)
	info, err := os.Stat(filepath.Join(builds.Dir, version, "Current"))
	if err != nil || info.Mode()&(fs.ModeSetuid|0o122) != 0o100 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestNotPublishedIsNotTheSameAsUnreadable(t *testing.T) {
	up, builds := setUp(t)
	if _, err := builds.Fetch(t.Context(), 170); !errors.Is(err, chrome.ErrNotPublished) {
		t.Errorf("got %v", err)
	}
	for _, fault := range fake.Faults() {
		up.Builds.Fail(fault)
		if _, err := builds.Fetch(t.Context(), 156); err == nil || errors.Is(err, chrome.ErrNotPublished) {
			t.Errorf("%s: got %v", fault, err)
		}
	}
	up.Builds.Fail(fake.Healthy)
	up.Builds.Publish("156.0.1.1/../../x", "/bin/false")
	if _, err := builds.Fetch(t.Context(), 156); !strings.Contains(fmt.Sprint(err), "gives it the version") {
		t.Errorf("got %v", err)
	}
}

func TestPrune(t *testing.T) {
	up, builds := setUp(t)
	if err := builds.Prune(nil); err != nil {
		t.Errorf("with no cache yet: %v", err)
	}
	up.Builds.Publish("99.0.1.1", "/bin/false")
	old, newer := fetch(t, builds, 99), fetch(t, builds, 156)
	if got := builds.List(); !slices.Equal(got, []chrome.Build{newer, old}) {
		t.Errorf("List gives %v", got)
	}
	for _, name := range []string{".partial-1", "notes"} {
		if err := os.Mkdir(filepath.Join(builds.Dir, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}

	// Another process is downloading.
	lock := flock.New(builds.Dir, flock.SetFlag(os.O_RDONLY))
	if err := errors.Join(lock.Lock(), builds.Prune(nil)); err != nil {
		t.Fatal(err)
	}
	up.Builds.Publish("157.0.1.1", "/bin/false")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := builds.Fetch(ctx, 157); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	wantNames(t, builds.Dir, ".partial-1", version, "99.0.1.1", "notes")

	if err := errors.Join(lock.Close(), builds.Prune([]string{version})); err != nil {
		t.Fatal(err)
	}
	wantNames(t, builds.Dir, version, "notes")
}

func TestStableDate(t *testing.T) {
	up := fake.New(t)
	schedule := chrome.Schedule{URL: up.Schedule.URL}
	if date, err := schedule.StableDate(t.Context(), 158); err != nil || !date.Equal(time.Date(2026, 11, 17, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("got %v, %v", date, err)
	}
	up.Schedule.Set(160, time.Time{})
	for _, milestone := range []int{160, 999} {
		if _, err := schedule.StableDate(t.Context(), milestone); !errors.Is(err, chrome.ErrNotScheduled) {
			t.Errorf("%d: got %v", milestone, err)
		}
	}
}

func TestMilestone(t *testing.T) {
	for text, want := range map[string]int{"156.0.8100.12": 156, "99": 99, "": 0, "beta": 0, "-1.0": 0} {
		if got := chrome.Milestone(text); got != want {
			t.Errorf("Milestone(%q) = %d", text, got)
		}
	}
}

func TestRecordedReplies(t *testing.T) {
	serve := func(name string) chrome.Channels {
		path := testenv.Recorded(t, "services/"+name)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) }))
		t.Cleanup(server.Close)
		return chrome.Channels{HistoryURL: server.URL, BuildsURL: server.URL}
	}
	canary, err := serve("cft-last-known-good-versions-with-downloads.json").Serving(t.Context(), "canary", chrome.Release{})
	if err != nil || chrome.Milestone(canary.Version) <= 152 {
		t.Errorf("got %+v, %v", canary, err)
	}
	if _, err := serve("versionhistory-release-ended.json").Serving(t.Context(), "stable", chrome.Release{}); !strings.Contains(fmt.Sprint(err), "no live release") {
		t.Errorf("got %v", err)
	}
}
