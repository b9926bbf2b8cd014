package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// migrations holds one file for each version of the schema, in order. A released file never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// Why a database is refused.
var (
	ErrNewer   = errors.New("a newer watcher wrote this database; upgrade watcher, or restore a backup")
	ErrDamaged = errors.New("the database is damaged; restore a backup, or move it away to start afresh")
)

func (s *Store) migrate(ctx context.Context) error {
	steps, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	version, err := s.inspect(ctx)
	switch {
	case err != nil:
		return err
	case version > len(steps):
		return fmt.Errorf("%w (it has format %d, and this program reads up to %d)", ErrNewer, version, len(steps))
	case version == len(steps):
		return nil
	}
	// Neither can be set inside a transaction, and auto_vacuum only before the first table exists.
	if _, err := s.db.ExecContext(ctx, "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return s.transact(ctx, false, func(tx *sql.Tx) error {
		for _, step := range steps[version:] {
			script, err := migrations.ReadFile(step)
			if err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, string(script)); err != nil {
				return fmt.Errorf("%s: %w", step, err)
			}
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", len(steps)))
		return err
	})
}

// inspect returns the schema's version, without writing.
func (s *Store) inspect(ctx context.Context) (int, error) {
	var version, tables int
	var health string
	err := s.db.QueryRowContext(ctx, `SELECT
		(SELECT user_version FROM pragma_user_version),
		(SELECT count(*) FROM sqlite_schema),
		(SELECT quick_check FROM pragma_quick_check LIMIT 1)`).Scan(&version, &tables, &health)
	var failure *sqlite.Error
	switch {
	case errors.As(err, &failure) && (failure.Code()&0xff == sqlite3.SQLITE_CORRUPT || failure.Code() == sqlite3.SQLITE_NOTADB):
		return 0, fmt.Errorf("%w (%w)", ErrDamaged, err)
	case err != nil:
		return 0, err
	case health != "ok":
		return 0, fmt.Errorf("%w (%s)", ErrDamaged, health)
	case version < 0, version == 0 && tables > 0:
		return 0, fmt.Errorf("%w (another program made it)", ErrDamaged)
	}
	return version, nil
}
