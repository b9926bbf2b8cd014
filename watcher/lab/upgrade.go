package lab

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources"
)

// VersionPlaceholder stands for the new version in an upgrade command.
const VersionPlaceholder = "{{version}}"

// Upgrade says how to move a site's MCP server to a new release of its SDK.
type Upgrade struct {
	// SDK is the source whose releases are tried.
	SDK sources.ID
	// Command runs, with no shell, in a scratch copy of the server's folder.
	Command []string
	// Env is all that the command gets beyond a minimal environment.
	Env map[string]secret.String
	// Unconfined allows it to run on a machine that cannot confine it.
	Unconfined bool
}

func (l *Lab) upgrade(context.Context, Site, string) (*runner.Server, string, error) {
	return nil, "", errors.ErrUnsupported
}

func (l *Lab) scratchDir() string { return filepath.Join(l.Dir, "scratch") }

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
