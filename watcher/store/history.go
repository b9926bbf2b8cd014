package store

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"time"

	"webmcp-watcher/watcher/record"
)

// NextCycleID returns the ID for the next cycle to join history. Hold the lock.
func (s *Store) NextCycleID(ctx context.Context) (int64, error) {
	var id int64
	err := s.db.QueryRowContext(ctx, "SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'cycles'").Scan(&id)
	return id, err
}

// putCycle adds a cycle, or brings it up to date. Its runs only ever gain more at the end.
func putCycle(ctx context.Context, tx *sql.Tx, cycle record.Cycle) error {
	if cycle.ID == 0 {
		return nil
	}
	runs := cycle.Runs
	cycle.Runs = nil
	eventful := len(cycle.Changes) > 0 || len(cycle.Flips) > 0 ||
		slices.ContainsFunc(cycle.Notices, func(n record.Notice) bool { return n.Kind != record.Remark })
	err := execJSON(ctx, tx, `INSERT INTO cycles (json, id, started_at, eventful) VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET json = excluded.json, eventful = excluded.eventful`,
		cycle, cycle.ID, cycle.StartedAt.UnixMilli(), eventful)
	if err != nil {
		return err
	}
	var stored int
	if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM runs WHERE cycle = ?", cycle.ID).Scan(&stored); err != nil {
		return err
	}
	for i := stored; i < len(runs); i++ {
		if err := execJSON(ctx, tx, "INSERT INTO runs (json, cycle, position) VALUES (?, ?, ?)", runs[i], cycle.ID, i); err != nil {
			return err
		}
	}
	return nil
}

// Page selects a stretch of history.
type Page struct {
	// Before, if set, starts below that cycle.
	Before int64
	Limit  int
	// Eventful leaves out the cycles that ran the battery and had nothing to tell.
	Eventful bool
}

// History returns cycles, newest first, without their runs.
func (s *Store) History(ctx context.Context, page Page) ([]record.Cycle, error) {
	if page.Before == 0 {
		page.Before = math.MaxInt64
	}
	query := "SELECT json FROM cycles WHERE id < ? ORDER BY id DESC LIMIT ?"
	if page.Eventful {
		query = "SELECT json FROM cycles WHERE eventful AND id < ? ORDER BY id DESC LIMIT ?"
	}
	var cycles []record.Cycle
	err := selectJSON(ctx, s.db, &cycles, query, page.Before, page.Limit)
	return cycles, err
}

// Cycle returns one cycle whole, with the runs that have not been pruned.
func (s *Store) Cycle(ctx context.Context, id int64) (record.Cycle, error) {
	var cycles []record.Cycle
	if err := selectJSON(ctx, s.db, &cycles, "SELECT json FROM cycles WHERE id = ?", id); err != nil {
		return record.Cycle{}, err
	}
	if len(cycles) == 0 {
		return record.Cycle{}, fmt.Errorf("run %d is %w", id, ErrNotFound)
	}
	err := selectJSON(ctx, s.db, &cycles[0].Runs, "SELECT json FROM runs WHERE cycle = ? ORDER BY position", id)
	return cycles[0], err
}

// Retention says how much of the past is kept.
type Retention struct {
	// History covers cycles and delivered messages. Runs covers their verdicts and evidence.
	History, Runs time.Duration
}

// Prune deletes what is older than the retention. The latest cycles stay whatever the time,
// so that a clock that jumps ahead cannot empty history.
func (s *Store) Prune(ctx context.Context, now time.Time, keep Retention) error {
	const old = "SELECT id FROM cycles WHERE started_at < ? AND id <= (SELECT max(id) FROM cycles) - 20"
	history, runs := now.Add(-keep.History).UnixMilli(), now.Add(-keep.Runs).UnixMilli()
	return s.transact(ctx, false, func(tx *sql.Tx) error {
		for statement, before := range map[string]int64{
			"DELETE FROM cycles WHERE id IN (" + old + ")":  history,
			"DELETE FROM runs WHERE cycle IN (" + old + ")": runs,
			"DELETE FROM outbox WHERE delivered_at < ?":     history,
			"DELETE FROM effects WHERE at < ?":              history,
		} {
			if _, err := tx.ExecContext(ctx, statement, before); err != nil {
				return fmt.Errorf("prune history: %w", err)
			}
		}
		return nil
	})
}
