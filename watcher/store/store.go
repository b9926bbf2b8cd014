// Package store keeps readings, verdicts, history and outgoing messages in one SQLite database.
// Any number of processes may read it while one writes.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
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
	// file is the one that was opened, which its name may cease to stand for.
	file fs.FileInfo
	key  string
}

// Open opens the database in dir, creating or migrating it as needed.
// One that is damaged, or newer than this program, is refused and left as it is.
func Open(ctx context.Context, dir string) (*Store, error) {
	s, err := openFolder(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := s.usable(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openFolder(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, explain(dir, fmt.Errorf("create the state folder: %w", err))
	}
	// Two processes that create a database at once would trip over each other.
	unlock, err := lock(ctx, filepath.Join(dir, "open.lock"))
	if err != nil {
		return nil, explain(dir, err)
	}
	defer unlock()
	path := filepath.Join(dir, File)
	s, err := openFile(ctx, path)
	if err != nil {
		return nil, explain(dir, fmt.Errorf("%s: %w", path, err))
	}
	return s, nil
}

// OpenExisting is Open for callers that must create nothing. Where dir has no database,
// it returns an empty one that lives in memory.
func OpenExisting(ctx context.Context, dir string) (*Store, error) {
	if _, err := os.Stat(filepath.Join(dir, File)); errors.Is(err, os.ErrNotExist) {
		return open(ctx, "file::memory:", "")
	}
	return openFolder(ctx, dir)
}

func openFile(ctx context.Context, path string) (*Store, error) {
	file, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = create(ctx, path); err == nil {
			file, err = os.Stat(path)
		}
	}
	if err != nil {
		return nil, err
	}
	// SQLite takes an empty file for a new database, which would forget every open failure without a word.
	if file.Size() == 0 {
		return nil, fmt.Errorf("%w (the file is empty, as after a full disk or a copy that failed)", ErrDamaged)
	}
	s, err := open(ctx, fileURL(path), filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	s.file = file
	if s.key, err = loadKey(s.dir); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// create makes the database under another name first, so that a kill never leaves an empty one.
func create(ctx context.Context, path string) error {
	draft := path + ".new"
	// The journals of a database that was moved away must not be applied to this one.
	for _, stale := range []string{draft, draft + "-journal", draft + "-wal", draft + "-shm", path + "-wal", path + "-shm"} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	s, err := open(ctx, fileURL(draft), filepath.Dir(path))
	if err != nil {
		return err
	}
	// Close would do this too, but says nothing if it fails.
	_, err = s.db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	if err := errors.Join(err, s.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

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
// It fails if what that work finds could not be kept.
func (s *Store) Lock(ctx context.Context) (unlock func(), err error) {
	if s.dir == "" {
		return func() {}, nil
	}
	if err := s.usable(); err != nil {
		return nil, err
	}
	unlock, err = lock(ctx, filepath.Join(s.dir, "cycle.lock"))
	return unlock, explain(s.dir, err)
}

func lock(ctx context.Context, path string) (unlock func(), err error) {
	l := flock.New(path)
	if _, err := l.TryLockContext(ctx, 25*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = l.Close() }, nil
}

func (s *Store) transact(ctx context.Context, readOnly bool, do func(*sql.Tx) error) (err error) {
	defer func() { err = explain(s.dir, err) }()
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
