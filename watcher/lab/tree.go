package lab

import (
	"context"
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
func copyTree(ctx context.Context, from, to string, private []string) error {
	c := copier{root: from}
	for _, path := range private {
		if info, err := os.Stat(path); err == nil {
			c.private = append(c.private, info)
		}
	}
	return c.copy(ctx, from, to)
}

type copier struct {
	root         string
	private      []fs.FileInfo
	bytes, files int64
}

func (c *copier) copy(ctx context.Context, from, to string) error {
	if c.files++; c.files > maxTreeFiles || c.bytes > maxTreeBytes {
		return fmt.Errorf("%s holds more than %d files or %d GB", c.root, maxTreeFiles, maxTreeBytes>>30)
	}
	if target, err := os.Readlink(from); err == nil && from != c.root && !filepath.IsAbs(target) {
		if inside, err := filepath.Rel(c.root, filepath.Join(filepath.Dir(from), target)); err == nil && filepath.IsLocal(inside) {
			return os.Symlink(target, to)
		}
	}
	info, err := os.Stat(from)
	switch {
	case errors.Is(err, fs.ErrNotExist) && from != c.root:
		return nil // a dangling link
	case err != nil:
		return err
	case filepath.Base(from) == ".git", slices.ContainsFunc(c.private, func(p fs.FileInfo) bool { return os.SameFile(p, info) }):
		return nil
	case info.Mode().IsRegular():
		c.bytes += info.Size()
		return copyFile(from, to, info.Mode().Perm())
	case !info.IsDir():
		return nil
	}
	entries, err := os.ReadDir(from)
	if err := errors.Join(err, ctx.Err(), os.Mkdir(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := c.copy(ctx, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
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
