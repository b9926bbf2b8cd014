package changes

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"webmcp-watcher/sources"
)

func wantChanges(t *testing.T, tracker *Tracker, want ...string) {
	t.Helper()
	// It ends between two looks: a look that is cut short leaves its read running.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute+pollEvery/2)
	defer cancel()
	if got, _ := tracker.Await(ctx); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatChangesInEveryRunEndsNoLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, page := fstest.MapFS{"orders.db": {}}, fstest.MapFS{"app.js": {}}
		tracker := NewTracker([]Place{Folder{Name: "server", Files: server, RunMayChange: true}.Look, Folder{Name: "page", Files: page}.Look})
		grow := func(file *fstest.MapFile) { file.Data = append(file.Data, 'x') }
		both := func() { grow(server["orders.db"]); grow(page["app.js"]) }
		for range runsToBeOwn - 1 {
			tracker.Around(t.Context(), both)
			wantChanges(t, tracker, "page/app.js", "server/orders.db")
		}
		if own := tracker.Around(t.Context(), both); !slices.Equal(own, []string{"server/orders.db"}) {
			t.Errorf("taken for the run's own: %q", own)
		}
		wantChanges(t, tracker, "page/app.js")

		tracker.Around(t.Context(), func() { grow(server["orders.db"]) })
		wantChanges(t, tracker)
		grow(server["orders.db"])
		delete(page, "app.js")
		wantChanges(t, tracker, "page/app.js", "server/orders.db")
	})
}

func TestAFolderLeavesOutWhatIsNotTheSites(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{"src/a.js": {}, "src/.a.js.swp": {}, ".git/HEAD": {}, "node_modules/b.js": {}, "state/watcher.db": {}}); err != nil {
		t.Fatal(err)
	}
	stamps := Folder{Files: os.DirFS(dir), Skip: []string{filepath.Join(dir, "state")}}.Look(t.Context())
	if _, has := stamps["src/a.js"]; !has || len(stamps) != 1 {
		t.Errorf("got %v", stamps)
	}
}

func TestADeployAndAnOutageAreChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tools, trouble := `[]`, error(nil)
		site, err := sources.NewSite(sources.SiteOptions{Name: "shop", Tools: func(context.Context) ([]byte, error) { return []byte(tools), trouble }})
		if err != nil {
			t.Fatal(err)
		}
		tracker := NewTracker([]Place{Deploys(site, false)})
		for _, change := range []func(){func() { tools = `[{"name": "a"}]` }, func() { trouble = os.ErrClosed }, func() { trouble = nil }} {
			tracker.Around(t.Context(), func() {})
			wantChanges(t, tracker)
			change()
			wantChanges(t, tracker, "shop")
		}
	})
}
