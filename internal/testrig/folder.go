// Package testrig lays out the folders in which tests and benchmarks run the binary.
package testrig

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Folder is a test's files, named by their paths within Dir. Any error ends the test.
type Folder struct {
	Dir string

	t testing.TB
}

// NewFolder returns an empty folder that lasts as long as the test.
func NewFolder(t testing.TB) Folder { return FolderAt(t, t.TempDir()) }

// FolderAt is for a folder that the caller makes and removes.
func FolderAt(t testing.TB, dir string) Folder { return Folder{Dir: dir, t: t} }

// Path is a file's whole path.
func (f Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Write writes a file and the folders above it. Anyone may read them, since some tests change user.
func (f Folder) Write(name, text string) {
	f.t.Helper()
	Must(f.t, os.MkdirAll(filepath.Dir(f.Path(name)), 0o755))
	Must(f.t, os.WriteFile(f.Path(name), []byte(text), 0o644))
}

// WriteProgram writes a file that can be run.
func (f Folder) WriteProgram(name, text string) {
	f.t.Helper()
	f.Write(name, text)
	Must(f.t, os.Chmod(f.Path(name), 0o755))
}

// Read returns the text of a file that must be there.
func (f Folder) Read(name string) string {
	f.t.Helper()
	text, err := os.ReadFile(f.Path(name))
	Must(f.t, err)
	return string(text)
}

// ReadIfThere is for a file, such as a log, that another process may not have written yet.
func (f Folder) ReadIfThere(name string) string {
	f.t.Helper()
	if _, err := os.Stat(f.Path(name)); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return f.Read(name)
}

// Edit replaces the first occurrence of a text that the file must have.
func (f Folder) Edit(name, from, to string) {
	f.t.Helper()
	before, after, found := strings.Cut(f.Read(name), from)
	if !found {
		f.t.Fatalf("%s has no %q", name, from)
	}
	f.Write(name, before+to+after)
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
