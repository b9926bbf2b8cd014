// Package store keeps readings, verdicts, history and outgoing messages in one SQLite database.
// Any number of processes may read it while one writes.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // registers the driver
)

// File is the database's name within the state folder.
const File = "watcher.db"

// ErrNotFound is returned for a cycle or screenshot that history does not have.
var ErrNotFound = errors.New("not in history")

// Store is an open database.
type Store struct {
	db *sql.DB
	// dir is empty for a database in memory.
	dir string
}

// Open opens the database in dir, creating or migrating it as needed.
// One that is damaged, or newer than this program, is refused and left as it is.
func Open(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the state folder: %w", err)
	}
	path := filepath.Join(dir, File)
	// Two processes that create a database at once would trip over each other's change of journal mode.
	unlock, err := lock(ctx, filepath.Join(dir, "open.lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	s, err := open(ctx, (&url.URL{Scheme: "file", Path: path}).String(), dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// OpenExisting is Open for callers that must create nothing. Where dir has no database,
// it returns an empty one that lives in memory.
func OpenExisting(ctx context.Context, dir string) (*Store, error) {
	if _, err := os.Stat(filepath.Join(dir, File)); errors.Is(err, os.ErrNotExist) {
		return open(ctx, "file::memory:", "")
	}
	return Open(ctx, dir)
}

func open(ctx context.Context, name, dir string) (*Store, error) {
	// synchronous=FULL: in WAL mode anything less may lose the last commit in a power cut, and with it an alert.
	db, err := sql.Open("sqlite", name+"?_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	// One connection keeps a database in memory alive, and the idle daemon small.
	db.SetMaxOpenConns(1)
	s := &Store{db: db, dir: dir}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Lock waits until no other cycle or delivery, in this process or another, works on the store.
func (s *Store) Lock(ctx context.Context) (unlock func(), err error) {
	if s.dir == "" {
		return func() {}, nil
	}
	return lock(ctx, filepath.Join(s.dir, "cycle.lock"))
}

func lock(ctx context.Context, path string) (unlock func(), err error) {
	l := flock.New(path)
	if _, err := l.TryLockContext(ctx, 25*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = l.Close() }, nil
}

func (s *Store) transact(ctx context.Context, readOnly bool, do func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: readOnly})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has nothing to undo after a commit
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}
