package store

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/notify"
	"webmcp-watcher/watcher/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openIn(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func sites(names ...string) record.State {
	var state record.State
	for _, name := range names {
		state.Sites = append(state.Sites, record.Site{Name: name})
	}
	return state
}

func message(id string) Outgoing { return Outgoing{Message: notify.Message{ID: id, Headline: "news"}} }

func TestACommitIsAllOrNothing(t *testing.T) {
	for name, spoil := range map[string]func(*Store) Outgoing{
		"a message that cannot be queued": func(*Store) Outgoing { return message("first") },
		"a full disk": func(s *Store) Outgoing {
			_, err := s.db.ExecContext(t.Context(), "PRAGMA max_page_count = 40")
			must(t, err)
			return Outgoing{Message: notify.Message{ID: "second", Headline: strings.Repeat("x", 1<<20)}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := openIn(t, t.TempDir())
			must(t, s.Commit(t.Context(), sites("a", "b"), record.Cycle{ID: 1}, []Outgoing{message("first")}))
			out, before := spoil(s), contentsOf(t, s)
			if err := s.Commit(t.Context(), sites("c"), record.Cycle{ID: 2}, []Outgoing{out}); err == nil {
				t.Fatal("the commit succeeded")
			}
			if diff := cmp.Diff(before, contentsOf(t, s)); diff != "" {
				t.Error(diff)
			}

			must(t, s.Commit(t.Context(), sites("c"), record.Cycle{ID: 2}, nil))
			if got := contentsOf(t, s); len(got.State.Sites) != 1 || len(got.Cycles) != 2 {
				t.Errorf("the next commit left %+v", got)
			}
		})
	}
}

func TestADeliveredMessageLeavesOnlyItsThread(t *testing.T) {
	s := openIn(t, t.TempDir())
	must(t, s.Commit(t.Context(), record.State{}, record.Cycle{}, []Outgoing{message("z"), message("a"), message("m")}))
	must(t, s.Delivered(t.Context(), "a", notify.Progress{Posted: true, Thread: "17.1"}, time.Now()))
	must(t, s.Attempted(t.Context(), "z", Attempt{Failures: 2}))

	waiting, err := s.Waiting(t.Context())
	must(t, err)
	failed := message("z")
	failed.Attempt.Failures = 2
	if diff := cmp.Diff([]Outgoing{failed, message("m")}, waiting); diff != "" {
		t.Error(diff)
	}
	for channel, want := range map[string]string{"": "17.1", "other": ""} {
		if got, err := s.Thread(t.Context(), channel, "a"); got != want || err != nil {
			t.Errorf("the thread in %q is %q, %v", channel, got, err)
		}
	}
}

func TestPrune(t *testing.T) {
	const day = 24 * time.Hour
	s, now := openIn(t, t.TempDir()), time.Now()
	for id := range int64(60) {
		cycle := record.Cycle{ID: id + 1, StartedAt: now.Add(time.Duration(id-59) * day), Runs: []record.Run{{Site: "a"}}}
		must(t, s.Commit(t.Context(), record.State{}, cycle, nil))
	}
	must(t, s.Commit(t.Context(), record.State{}, record.Cycle{}, []Outgoing{message("never sent")}))
	prune := func(now time.Time, cycles, runs int) {
		t.Helper()
		must(t, s.Prune(t.Context(), now, Retention{History: 49 * day, Runs: 29 * day}))
		got, gotRuns := contentsOf(t, s), 0
		for _, cycle := range got.Cycles {
			gotRuns += len(cycle.Runs)
		}
		if len(got.Cycles) != cycles || gotRuns != runs || len(got.Waiting) != 1 {
			t.Errorf("%d cycles, %d runs and %d messages are left", len(got.Cycles), gotRuns, len(got.Waiting))
		}
	}
	prune(now, 50, 30)
	prune(now.AddDate(10, 0, 0), 20, 20)
	if _, err := s.Cycle(t.Context(), 1); !errors.Is(err, ErrNotFound) {
		t.Errorf("a pruned cycle gives %v", err)
	}
	if id, _ := s.NextCycleID(t.Context()); id != 61 {
		t.Errorf("the next cycle is %d", id)
	}
}

func TestABadDatabaseIsRefusedAndLeftAlone(t *testing.T) {
	execute := func(statement string) func(*Store, string) error {
		return func(s *Store, _ string) error {
			_, err := s.db.ExecContext(t.Context(), statement)
			return errors.Join(err, s.Close())
		}
	}
	rewrite := func(change func([]byte) []byte) func(*Store, string) error {
		return func(s *Store, path string) error {
			must(t, s.Close())
			content, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, change(content), 0o600))
		}
	}
	for name, test := range map[string]struct {
		spoil func(*Store, string) error
		want  error
	}{
		"newer":             {execute("PRAGMA user_version = 99"), ErrNewer},
		"another program's": {execute("PRAGMA user_version = 0"), ErrDamaged},
		"not a database":    {rewrite(func([]byte) []byte { return bytes.Repeat([]byte("text\n"), 500) }), ErrDamaged},
		"of zero bytes":     {rewrite(func([]byte) []byte { return nil }), ErrDamaged},
		"cut off":           {rewrite(func(b []byte) []byte { return b[:len(b)/2] }), ErrDamaged},
		"a page zeroed":     {rewrite(func(b []byte) []byte { clear(b[len(b)-4096:]); return b }), ErrDamaged},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, File)
			must(t, test.spoil(openIn(t, dir), path))
			before, _ := os.ReadFile(path)
			if _, err := Open(t.Context(), dir); !errors.Is(err, test.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v", err)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestOpenExistingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	s, err := OpenExisting(t.Context(), dir)
	must(t, err)
	defer s.Close()
	contentsOf(t, s)
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder was created")
	}
}

func TestSeveralMayOpenAndReadButOneWorks(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a ?#% folder")
	stores := make([]*Store, 4)
	var opening sync.WaitGroup
	for i := range stores {
		opening.Go(func() { stores[i] = openIn(t, dir) })
	}
	opening.Wait()

	unlock, err := stores[0].Lock(t.Context())
	must(t, err)
	must(t, stores[0].Commit(t.Context(), sites("a"), record.Cycle{}, nil))
	if got := contentsOf(t, stores[1]); len(got.State.Sites) != 1 {
		t.Errorf("a reader sees %+v", got.State)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := stores[1].Lock(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a second lock gave %v", err)
	}
	unlock()
	unlock, err = stores[1].Lock(t.Context())
	must(t, err)
	unlock()
}

// contents is all that a store holds.
type contents struct {
	State   record.State         `json:"state"`
	Cycles  []record.Cycle       `json:"cycles"`
	Waiting []Outgoing           `json:"waiting"`
	Snoozes map[string]time.Time `json:"snoozes"`
}

func contentsOf(t *testing.T, s *Store) (c contents) {
	t.Helper()
	var errs [4]error
	c.State, errs[0] = s.State(t.Context())
	c.Cycles, errs[1] = s.History(t.Context(), Page{Limit: 1000})
	c.Waiting, errs[2] = s.Waiting(t.Context())
	c.Snoozes, errs[3] = s.Snoozes(t.Context())
	must(t, errors.Join(errs[:]...))
	for i, cycle := range c.Cycles {
		c.Cycles[i], errs[0] = s.Cycle(t.Context(), cycle.ID)
		must(t, errs[0])
	}
	return c
}
