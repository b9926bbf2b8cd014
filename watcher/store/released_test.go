package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"webmcp-watcher/watcher/record"
)

// The fixtures were written by the binary of their format, and are never changed or written again.
func TestEachFormatHasAFixture(t *testing.T) {
	formats, err := fs.Glob(migrations, "migrations/*.sql")
	must(t, err)
	for i := range formats {
		_, err := os.Stat(fmt.Sprintf("testdata/format%d/%s", i+1, File))
		must(t, err)
	}
}

func TestFormat1OpensWhole(t *testing.T) { opensWhole(t, "testdata/format1") }

func TestFormat2OpensWhole(t *testing.T) {
	s := opensWhole(t, "testdata/format2")
	state := contentsOf(t, s).State
	ledger, err := s.EffectRuns(t.Context(), time.Time{})
	must(t, err)
	got := fmt.Sprint(len(ledger["shop"]), " orders, ", state.Unwatched[0].Site.Name, " is unwatched, ",
		len(state.Sites[0].Untold.Flips), " flip is untold, ", len(state.Sites[1].Changes), " change is untested")
	if want := "2 orders, left is unwatched, 1 flip is untold, 1 change is untested"; got != want {
		t.Errorf("want %s, got %s", want, got)
	}
}

func opensWhole(t *testing.T, fixture string) *Store {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(fixture)))
	stored := readRows(t, filepath.Join(dir, File))

	s := openIn(t, dir)
	got := contentsOf(t, s)
	var runs []record.Run
	for _, cycle := range got.Cycles {
		runs = append(runs, cycle.Runs...)
	}
	for name, loaded := range map[string]any{
		"cycled_at": []time.Time{got.State.CycledAt}, "sources": got.State.Sources, "sites": got.State.Sites, "digests": got.State.Digests,
		"cycles": got.Cycles, "runs": runs, "waiting": got.Waiting, "snoozes": []any{got.Snoozes},
	} {
		if len(stored[name]) == 0 {
			t.Errorf("the fixture has no %s", name)
		}
		wantKept(t, name, asJSON(t, stored[name]), asJSON(t, loaded))
	}

	id, err := s.NextCycleID(t.Context())
	must(t, err)
	must(t, s.Commit(t.Context(), got.State, record.Cycle{ID: id}, []Outgoing{message("new")}))
	if after := contentsOf(t, s); len(after.Cycles) != len(got.Cycles)+1 || len(after.Waiting) != len(got.Waiting)+1 {
		t.Errorf("a further cycle left %d cycles and %d messages", len(after.Cycles), len(after.Waiting))
	}
	return s
}

// readRows reads the rows with none of the store's code.
func readRows(t *testing.T, path string) map[string][]json.RawMessage {
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	stored := map[string][]json.RawMessage{}
	for name, query := range map[string]string{
		"cycled_at": "SELECT json FROM state WHERE kind = 'cycled_at'",
		"sources":   "SELECT json FROM state WHERE kind = 'source' ORDER BY position",
		"sites":     "SELECT json FROM state WHERE kind = 'site' ORDER BY position",
		"digests":   "SELECT json FROM state WHERE kind = 'digest' ORDER BY position",
		"cycles":    "SELECT json FROM cycles ORDER BY id DESC",
		"runs":      "SELECT json FROM runs ORDER BY cycle DESC, position",
		"snoozes":   "SELECT json_object(site, strftime('%Y-%m-%dT%H:%M:%SZ', until / 1000, 'unixepoch')) FROM snoozes",
		"waiting": `SELECT json_object('Channel', channel, 'Follows', follows, 'Message', json(message), 'Attempt', json(attempt))
			FROM outbox WHERE delivered_at IS NULL ORDER BY position`,
	} {
		must(t, eachRow(t.Context(), db, func(rows *sql.Rows) error {
			var row []byte
			err := rows.Scan(&row)
			stored[name] = append(stored[name], row)
			return err
		}, query))
	}
	return stored
}

func asJSON(t *testing.T, value any) (decoded any) {
	text, err := json.Marshal(value)
	must(t, err)
	must(t, json.Unmarshal(text, &decoded))
	return decoded
}

// wantKept allows a later release to add keys, and nothing else.
func wantKept(t *testing.T, at string, stored, loaded any) {
	t.Helper()
	switch stored := stored.(type) {
	case nil:
	case map[string]any:
		object, _ := loaded.(map[string]any)
		for key, value := range stored {
			wantKept(t, at+"."+key, value, object[key])
		}
	case []any:
		list, _ := loaded.([]any)
		if len(list) != len(stored) {
			t.Fatalf("%s: %d stored, %d loaded", at, len(stored), len(list))
		}
		for i, value := range stored {
			wantKept(t, fmt.Sprintf("%s[%d]", at, i), value, list[i])
		}
	default:
		if stored != loaded {
			t.Errorf("%s: stored %v, loaded %v", at, stored, loaded)
		}
	}
}
