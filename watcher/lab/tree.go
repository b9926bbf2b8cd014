package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	maxTreeBytes = 2 << 30
	maxTreeFiles = 200_000
)

// copyTree copies a folder without its git history and without the private paths, which
// often lie beside a server. A link that leaves the folder is replaced by what it points
// to, so that nothing done in the copy can reach the original.
func copyTree(ctx context.Context, t tree, to string) error {
	return t.walk(ctx, func(name string, info fs.FileInfo, link string) error {
		switch target := filepath.Join(to, name); {
		case link != "":
			return os.Symlink(link, target)
		case info.IsDir():
			return os.Mkdir(target, 0o700)
		default:
			return copyFile(filepath.Join(t.root, name), target, info.Mode().Perm())
		}
	})
}

// stampTree returns text that changes when a file that copyTree would copy does. It reads none of them.
func stampTree(ctx context.Context, t tree) (string, error) {
	hash := sha256.New()
	err := t.walk(ctx, func(name string, info fs.FileInfo, link string) error {
		switch {
		case link != "":
			fmt.Fprintf(hash, "%q %q\n", name, link)
		case !info.IsDir():
			fmt.Fprintf(hash, "%q %d %d\n", name, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	return fmt.Sprintf("%.6x", hash.Sum(nil)), err
}

// tree is a folder, less its git history, the private paths, and whatever has a name in without.
type tree struct {
	root             string
	private, without []string
}

// visitor gets a file or a folder, or else the target of a link that stays inside the tree.
type visitor func(name string, info fs.FileInfo, link string) error

func (t tree) walk(ctx context.Context, visit visitor) error {
	w := walker{root: t.root, without: append([]string{".git"}, t.without...), visit: visit}
	for _, path := range t.private {
		if info, err := os.Stat(path); err == nil {
			w.private = append(w.private, info)
		}
	}
	return w.walk(ctx, ".")
}

type walker struct {
	root         string
	private      []fs.FileInfo
	without      []string
	visit        visitor
	bytes, files int64
}

func (w *walker) walk(ctx context.Context, name string) error {
	if w.files++; w.files > maxTreeFiles || w.bytes > maxTreeBytes {
		return fmt.Errorf("%s holds more than %d files or %d GB", w.root, maxTreeFiles, maxTreeBytes>>30)
	}
	if slices.Contains(w.without, filepath.Base(name)) {
		return nil
	}
	path, isRoot := filepath.Join(w.root, name), name == "."
	if target, err := os.Readlink(path); err == nil && !isRoot && !filepath.IsAbs(target) {
		if filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) {
			return w.visit(name, nil, target)
		}
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !isRoot:
		return nil // a dangling link
	case err != nil:
		return err
	case slices.ContainsFunc(w.private, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
		return nil
	case info.Mode().IsRegular():
		w.bytes += info.Size()
		return w.visit(name, info, "")
	case !info.IsDir():
		return nil
	}
	entries, err := os.ReadDir(path)
	if err := errors.Join(err, ctx.Err(), w.visit(name, info, "")); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := w.walk(ctx, filepath.Join(name, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(from, to string, perm fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// removeTree also removes read-only folders, such as Go's module cache.
func removeTree(dir string) error {
	if dir == "" || os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
	return os.RemoveAll(dir)
}
