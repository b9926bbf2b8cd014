package chrome

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"webmcp-watcher/sources/internal/web"
)

const (
	maxUnpacked   = 2048 * web.MB
	maxEntries    = 10_000
	maxLinkTarget = 4096
)

// unpack extracts a zip into the new folder dir. Nothing is written, and no link leads, outside it.
func unpack(ctx context.Context, archive, dir string) error {
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := checkEntries(reader.File); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, entry := range reader.File {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := extract(root, entry); err != nil {
			return fmt.Errorf("%q: %w", entry.Name, err)
		}
	}
	// Links are judged last, and by following them, because a chain can leave where no one link does.
	for _, entry := range reader.File {
		if entry.Mode()&fs.ModeSymlink != 0 {
			if _, err := root.Stat(entry.Name); err != nil {
				return fmt.Errorf("the link %q does not lead to a file inside the archive", entry.Name)
			}
		}
	}
	return nil
}

// checkEntries can trust the declared sizes: archive/zip fails an entry that outgrows its own.
func checkEntries(entries []*zip.File) error {
	if len(entries) > maxEntries {
		return fmt.Errorf("more than the limit of %d files", maxEntries)
	}
	room := uint64(maxUnpacked)
	for _, entry := range entries {
		if !filepath.IsLocal(entry.Name) || strings.Contains(entry.Name, `\`) {
			return fmt.Errorf("the path %q is outside the archive's folder", entry.Name)
		}
		if entry.UncompressedSize64 > room {
			return fmt.Errorf("the files are larger than the limit of %d MB", maxUnpacked/web.MB)
		}
		room -= entry.UncompressedSize64
	}
	return nil
}

func extract(root *os.Root, entry *zip.File) error {
	name, mode := path.Clean(entry.Name), entry.Mode()
	if mode.IsDir() {
		return root.MkdirAll(name, 0o755)
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	switch mode.Type() {
	case fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(content, maxLinkTarget))
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	case 0:
		// Only the exec bit is the archive's to set: never setuid, never writable by others.
		perm := fs.FileMode(0o644)
		if mode&0o111 != 0 {
			perm = 0o755
		}
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	default:
		return errors.New("not a file, folder or link")
	}
}
