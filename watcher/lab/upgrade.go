package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/nodeapp"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// These stand for the new version and its package in an upgrade command.
const (
	VersionPlaceholder = "{{version}}"
	PackagePlaceholder = "{{package}}"
)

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

// upgrade returns the site's server as it runs in a scratch copy that has the new SDK.
// The scratch folder is the caller's to remove, also after an error.
func (l *Lab) upgrade(ctx context.Context, site Site, version string) (server *runner.Server, scratch string, err error) {
	if site.Upgrade == nil || site.Server == nil || len(site.Server.Command) == 0 {
		return nil, "", errors.New("an SDK can be tested only where mcp has a command and an upgrade")
	}
	if err := cmp.Or(checkVersion(version), checkConfinement("mcp.upgrade.unconfined", site.Upgrade.Unconfined)); err != nil {
		return nil, "", err
	}
	if scratch, err = l.newScratch("sdk-"); err != nil {
		return nil, "", err
	}
	box := sandbox{lab: l, original: site.Server.Dir, dir: filepath.Join(scratch, "server"), writable: []string{scratch}}
	if err := copyTree(ctx, tree{root: box.original, private: l.Private}, box.dir); err != nil {
		return nil, scratch, fmt.Errorf("copy the server's folder: %w", err)
	}
	if err := box.install(ctx, filled(site.Upgrade.Command, VersionPlaceholder, version), site.Upgrade.SDK.Name, site.Upgrade.Env); err != nil {
		return nil, scratch, err
	}
	upgraded := *site.Server
	upgraded.Command, upgraded.Dir, upgraded.Env = box.command(filled(site.Server.Command, VersionPlaceholder, version)), box.dir, box.env(site.Server.Env)
	return &upgraded, scratch, nil
}

// lockedSDK names the site's SDK with the version that its server has today, which is known only for one from npm.
func lockedSDK(site Site) (sdk record.Package) {
	if site.Upgrade == nil || site.Server == nil {
		return sdk
	}
	sdk.Name = site.Upgrade.SDK.Name
	if project, err := nodeapp.Open(os.DirFS(site.Server.Dir)); err == nil {
		sdk.Locked = project.Installed(sdk.Name)
	}
	return sdk
}

func (l *Lab) newScratch(prefix string) (string, error) {
	if err := os.MkdirAll(l.scratchDir(), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(l.scratchDir(), prefix)
}

func (l *Lab) scratchDir() string { return filepath.Join(l.Dir, "scratch") }
