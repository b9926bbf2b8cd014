package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// State returns what is known now.
func (s *Store) State(ctx context.Context) (record.State, error) {
	var state record.State
	err := s.transact(ctx, true, func(tx *sql.Tx) error {
		const query = "SELECT json FROM state WHERE kind = ? ORDER BY position"
		var cycledAt []time.Time
		var untold []record.Notice
		var unwatched []record.Unwatched
		err := errors.Join(
			selectJSON(ctx, tx, &cycledAt, query, "cycled_at"),
			selectJSON(ctx, tx, &state.Sources, query, "source"),
			selectJSON(ctx, tx, &state.Sites, query, "site"),
			selectJSON(ctx, tx, &state.Digests, query, "digest"),
			selectJSON(ctx, tx, &untold, query, "untold"),
			selectJSON(ctx, tx, &unwatched, query, "unwatched"),
		)
		state.Untold, state.Unwatched = append(state.Untold, untold...), append(state.Unwatched, unwatched...)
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
// The cycle joins history if it has an ID. It may be committed again as it gains runs.
func (s *Store) Commit(ctx context.Context, state record.State, cycle record.Cycle, messages []Outgoing) error {
	return s.commit(ctx,
		func(tx *sql.Tx) error { return putState(ctx, tx, "cycled_at", []time.Time{state.CycledAt}) },
		func(tx *sql.Tx) error { return putState(ctx, tx, "source", state.Sources) },
		func(tx *sql.Tx) error { return putState(ctx, tx, "site", state.Sites) },
		func(tx *sql.Tx) error { return putState(ctx, tx, "digest", state.Digests) },
		func(tx *sql.Tx) error { return putState(ctx, tx, "untold", state.Untold) },
		func(tx *sql.Tx) error { return putState(ctx, tx, "unwatched", state.Unwatched) },
		func(tx *sql.Tx) error { return putCycle(ctx, tx, cycle) },
		func(tx *sql.Tx) error { return enqueue(ctx, tx, messages) },
	)
}

// CommitSite is Commit for a state that differs from the stored one only in the site at that position, and in its source.
func (s *Store) CommitSite(ctx context.Context, state record.State, position int, cycle record.Cycle) error {
	site := state.Sites[position]
	return s.commit(ctx,
		func(tx *sql.Tx) error { return putRow(ctx, tx, "site", position, site) },
		func(tx *sql.Tx) error {
			for i, source := range state.Sources {
				if source.ID == (sources.ID{Kind: sources.KindSite, Name: site.Name}) {
					return putRow(ctx, tx, "source", i, source)
				}
			}
			return nil
		},
		func(tx *sql.Tx) error { return putCycle(ctx, tx, cycle) },
	)
}

func (s *Store) commit(ctx context.Context, steps ...func(*sql.Tx) error) error {
	err := s.transact(ctx, false, func(tx *sql.Tx) error {
		// SQLite rolls back by itself on a full disk, so a step after a failed one would stand alone.
		for _, step := range steps {
			if err := step(tx); err != nil {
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
		if err := putRow(ctx, tx, kind, i, value); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, "DELETE FROM state WHERE kind = ? AND position >= ?", kind, len(values))
	return err
}

func putRow(ctx context.Context, tx *sql.Tx, kind string, position int, value any) error {
	return execJSON(ctx, tx, `INSERT INTO state (json, kind, position) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET json = excluded.json WHERE json != excluded.json`, value, kind, position)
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
