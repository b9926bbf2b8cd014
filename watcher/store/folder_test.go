package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/watcher/record"
)

func wantAdvice(t *testing.T, err error, what string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), what) || !strings.Contains(err.Error(), "\nTry: ") {
		t.Errorf("got %v, want %q and what to try", err, what)
	}
}

func TestFolderThatIsDeletedWhileOpen(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	s := openIn(t, dir)
	must(t, os.RemoveAll(dir))
	_, err := s.Lock(t.Context())
	wantAdvice(t, err, "was deleted or replaced")

	openIn(t, dir)
	_, err = s.Lock(t.Context())
	wantAdvice(t, err, "was deleted or replaced")
}

func TestDatabaseThatCannotBeWritten(t *testing.T) {
	// Root may write to any file, so it is SQLite that is told to refuse.
	for pragma, what := range map[string]string{"query_only = 1": "cannot be written by user", "max_page_count = 1": "is full"} {
		s := openIn(t, t.TempDir())
		_, err := s.db.ExecContext(t.Context(), "PRAGMA "+pragma)
		must(t, err)
		state := record.State{Sites: []record.Site{{Name: strings.Repeat("long", 1<<14)}}}
		wantAdvice(t, s.Commit(t.Context(), state, record.Cycle{}, nil), what)
	}
}

func TestStartingAfreshIgnoresWhatAKillLeft(t *testing.T) {
	dir := t.TempDir()
	must(t, openIn(t, dir).Snooze(t.Context(), "shop", time.Now()))
	must(t, os.Remove(filepath.Join(dir, File)))
	must(t, os.WriteFile(filepath.Join(dir, File+".new"), []byte("half"), 0o600))
	if snoozes, err := openIn(t, dir).Snoozes(t.Context()); err != nil || len(snoozes) > 0 {
		t.Errorf("got %v, %v", snoozes, err)
	}
}

func TestDigestKeyLastsAndIsNotInTheDatabase(t *testing.T) {
	dir := t.TempDir()
	key := openIn(t, dir).DigestKey()
	if !bytes.Equal(key, openIn(t, dir).DigestKey()) || bytes.Equal(key, openIn(t, t.TempDir()).DigestKey()) {
		t.Error("want one key for each folder")
	}
	if stored, err := os.ReadFile(filepath.Join(dir, File)); err != nil || bytes.Contains(stored, key) {
		t.Errorf("the key is in the database (%v)", err)
	}
}
