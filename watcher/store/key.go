package store

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const keyFile = "digest.key"

// DigestKey is for digests of secrets. It has a file of its own, so that no guess at a secret can
// be checked against a copy of the database, a report or a page.
func (s *Store) DigestKey() []byte { return []byte(s.key) }

// loadKey makes a key where there is none. Hold the lock on opening.
func loadKey(dir string) (string, error) {
	path := filepath.Join(dir, keyFile)
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(key) == 0 {
		key = []byte(rand.Text())
		err = os.WriteFile(path, key, 0o600)
	}
	return string(key), err
}
