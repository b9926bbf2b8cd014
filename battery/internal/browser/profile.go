package browser

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	profilePrefix = "watcher-profile-"
	lockName      = "watcher.lock"
)

// profile is a browser's folder. Its lock is held for as long as this process lives, so a free lock marks an orphan.
type profile struct {
	dir  string
	lock *flock.Flock
}

func newProfile(tempDir string) (*profile, error) {
	// It gets the name that Sweep looks for only once it is locked.
	const draftPrefix = "watcher-new-"
	draft, err := os.MkdirTemp(tempDir, draftPrefix)
	if err != nil {
		return nil, err
	}
	p := &profile{dir: draft, lock: flock.New(filepath.Join(draft, lockName))}
	dir, err := filepath.Abs(filepath.Join(filepath.Dir(draft), profilePrefix+strings.TrimPrefix(filepath.Base(draft), draftPrefix)))
	if err == nil {
		err = p.lock.Lock()
	}
	if err == nil {
		err = os.Rename(draft, dir)
	}
	if err != nil {
		p.remove()
		return nil, err
	}
	p.dir = dir
	return p, nil
}

func (p *profile) remove() {
	// A process that was just killed may still finish a write, and so refill a folder.
	for range 10 {
		if os.RemoveAll(p.dir) == nil {
			break
		}
	}
	p.lock.Close()
}

// Sweep removes the profiles in tempDir whose owner is gone.
func Sweep(tempDir string) {
	if tempDir == "" {
		tempDir = os.TempDir()
	}
	entries, _ := os.ReadDir(tempDir)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), profilePrefix) {
			continue
		}
		dir := filepath.Join(tempDir, entry.Name())
		orphan := profile{dir: dir, lock: flock.New(filepath.Join(dir, lockName))}
		if free, _ := orphan.lock.TryLock(); free {
			orphan.remove()
		}
	}
}
