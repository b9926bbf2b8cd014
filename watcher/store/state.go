package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"webmcp-watcher/watcher/record"
)

// State returns what is known now.
func (s *Store) State(ctx context.Context) (record.State, error) {
	var state record.State
	err := s.transact(ctx, true, func(tx *sql.Tx) error {
		const query = "SELECT json FROM state WHERE kind = ? ORDER BY position"
		var cycledAt []time.Time
		err := errors.Join(
			selectJSON(ctx, tx, &cycledAt, query, "cycled_at"),
			selectJSON(ctx, tx, &state.Sources, query, "source"),
			selectJSON(ctx, tx, &state.Sites, query, "site"),
			selectJSON(ctx, tx, &state.Digests, query, "digest"),
		)
		if len(cycledAt) > 0 {
			state.CycledAt = cycledAt[0]
		}
		return err
	})
	if err != nil {
		return record.State{}, fmt.Errorf("read the state: %w", err)
	}
	return state, nil
}

// Commit stores what a cycle read, what it found and what it has to say, all or nothing.
// The cycle joins history if it has an ID.
func (s *Store) Commit(ctx context.Context, state record.State, cycle record.Cycle, messages []Outgoing) error {
	err := s.transact(ctx, false, func(tx *sql.Tx) error {
		steps := []func() error{
			func() error { return putState(ctx, tx, "cycled_at", []time.Time{state.CycledAt}) },
			func() error { return putState(ctx, tx, "source", state.Sources) },
			func() error { return putState(ctx, tx, "site", state.Sites) },
			func() error { return putState(ctx, tx, "digest", state.Digests) },
			func() error { return addCycle(ctx, tx, cycle) },
			func() error { return enqueue(ctx, tx, messages) },
		}
		// SQLite rolls back by itself on a full disk, so a step after a failed one would stand alone.
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("store the cycle: %w", err)
	}
	return nil
}

func putState[T any](ctx context.Context, tx *sql.Tx, kind string, values []T) error {
	for i, value := range values {
		err := execJSON(ctx, tx, `INSERT INTO state (json, kind, position) VALUES (?, ?, ?)
			ON CONFLICT DO UPDATE SET json = excluded.json WHERE json != excluded.json`, value, kind, i)
		if err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, "DELETE FROM state WHERE kind = ? AND position >= ?", kind, len(values))
	return err
}

// Snooze silences a site's reminders until the given time.
func (s *Store) Snooze(ctx context.Context, site string, until time.Time) error {
	_, err := s.db.ExecContext(ctx, "INSERT OR REPLACE INTO snoozes VALUES (?, ?)", site, until.UnixMilli())
	return err
}

// Snoozes returns, by site, the time until which its reminders are silenced.
func (s *Store) Snoozes(ctx context.Context) (map[string]time.Time, error) {
	snoozes := map[string]time.Time{}
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var site string
		var until int64
		err := rows.Scan(&site, &until)
		snoozes[site] = time.UnixMilli(until).UTC()
		return err
	}, "SELECT site, until FROM snoozes")
	return snoozes, err
}
