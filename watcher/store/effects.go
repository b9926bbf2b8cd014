package store

import (
	"context"
	"database/sql"
	"time"

	"webmcp-watcher/watcher/record"
)

// AddEffectRun writes a line in the ledger of effects. Start the run only if that succeeds.
func (s *Store) AddEffectRun(ctx context.Context, site string, run record.EffectRun) error {
	return s.transact(ctx, false, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO effects VALUES (?, ?, ?)", site, run.At.UnixMilli(), run.Occasion)
		return err
	})
}

// EffectRuns returns, by site, the ledger's lines from a time on.
func (s *Store) EffectRuns(ctx context.Context, since time.Time) (map[string][]record.EffectRun, error) {
	ledger := map[string][]record.EffectRun{}
	err := eachRow(ctx, s.db, func(rows *sql.Rows) error {
		var site, occasion string
		var at int64
		err := rows.Scan(&site, &at, &occasion)
		ledger[site] = append(ledger[site], record.EffectRun{At: time.UnixMilli(at).UTC(), Occasion: occasion})
		return err
	}, "SELECT site, at, occasion FROM effects WHERE at >= ? ORDER BY rowid", since.UnixMilli())
	return ledger, err
}
