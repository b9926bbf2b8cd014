package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// folderError is trouble with the state folder, in words that say what to do.
type folderError struct {
	what, try string
	cause     error
}

func (e *folderError) Error() string { return e.what + "\nTry: " + e.try }

func (e *folderError) Unwrap() error { return e.cause }

// usable is needed because SQLite goes on writing to a file that was deleted, and all of that is lost.
func (s *Store) usable() error {
	path := filepath.Join(s.dir, File)
	file, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(file, s.file) {
		return &folderError{
			what: path + " was deleted or replaced while watcher had it open, so nothing can be stored",
			try:  "restart watcher; with no backup put there first, it starts afresh",
		}
	}
	return explain(s.dir, errors.Join(err, unix.Access(s.dir, unix.W_OK), unix.Access(path, unix.W_OK)))
}

// explain puts what happened in place of the system's or SQLite's words for it, where it can tell.
func explain(dir string, err error) error {
	if err == nil || errors.As(err, new(*folderError)) {
		return err
	}
	code := 0
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code = failure.Code() & 0xff
	}
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), code == sqlite3.SQLITE_FULL:
		return &folderError{"the disk of the state folder " + dir + " is full", "free some space; nothing that was stored is lost", err}
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), code == sqlite3.SQLITE_READONLY, code == sqlite3.SQLITE_CANTOPEN:
		return &folderError{
			fmt.Sprintf("the state folder %s, or a file in it, cannot be written by user %d", dir, os.Geteuid()),
			"run as its owner, make it writable, or set state_dir to another folder", err,
		}
	}
	return err
}
