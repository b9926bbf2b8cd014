package watcher_test

import (
	"strings"
	"testing"
	"time"

	"webmcp-watcher/notify"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

func TestHealthFollowsTheOutboxAndNotThisProcess(t *testing.T) {
	for name, c := range map[string]struct {
		age     time.Duration
		attempt store.Attempt
		ill     bool
	}{
		"a fresh failure":              {time.Minute, store.Attempt{Failures: 1, Error: "refused"}, false},
		"stuck since before a restart": {3 * time.Hour, store.Attempt{Failures: 9, Error: "refused"}, true},
		"one that needs the operator":  {time.Minute, store.Attempt{Failures: 1, Error: "refused", Operator: true}, true},
		"failing, after a step back":   {-24 * time.Hour, store.Attempt{Failures: 9, Error: "refused"}, true},
		"not tried, after a step back": {-24 * time.Hour, store.Attempt{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			db, err := store.Open(t.Context(), t.TempDir())
			must(t, err)
			defer db.Close()
			message := notify.Message{ID: "m", Created: time.Now().Add(-c.age)}
			must(t, db.Commit(t.Context(), record.State{}, record.Cycle{}, []store.Outgoing{{Message: message}}))
			must(t, db.Attempted(t.Context(), message.ID, c.attempt))

			restarted := watcher.New(watcher.Options{Store: db})
			if err := restarted.Health(); (err != nil) != c.ill || c.ill && !strings.Contains(err.Error(), "refused") {
				t.Errorf("Health is %v", err)
			}
			// As `check-now` does, in a process of its own.
			must(t, db.Delivered(t.Context(), message.ID, notify.Progress{}, time.Now()))
			must(t, restarted.Health())
		})
	}
}
