package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/confine"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources"
)

// VersionPlaceholder stands for the new version in an upgrade command.
const VersionPlaceholder = "{{version}}"

const upgradeTimeout = 10 * time.Minute

// Whoever can publish a release chooses its version, so it must not be able to pass for a flag, a path or a URL.
var safeVersion = regexp.MustCompile(`^v?[0-9][0-9A-Za-z.+-]{0,63}$`)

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
	if !safeVersion.MatchString(version) {
		return nil, "", fmt.Errorf("%q is not a version that may be put into a command", version)
	}
	unconfinable := confine.Available()
	if unconfinable != nil && !site.Upgrade.Unconfined {
		return nil, "", fmt.Errorf("the new SDK cannot be confined here (%w); set mcp.upgrade.unconfined to run it anyway", unconfinable)
	}
	if err := os.MkdirAll(l.scratchDir(), 0o700); err != nil {
		return nil, "", err
	}
	if scratch, err = os.MkdirTemp(l.scratchDir(), "sdk-"); err != nil {
		return nil, "", err
	}
	dir := filepath.Join(scratch, "server")
	if err := copyTree(ctx, site.Server.Dir, dir, l.Private); err != nil {
		return nil, scratch, fmt.Errorf("copy the server's folder: %w", err)
	}
	// A path into the original would run the old SDK, and pass for a test of the new one.
	original := regexp.MustCompile(regexp.QuoteMeta(filepath.Clean(site.Server.Dir)) + `([/:,;"'\s]|$)`)
	move := func(text string) string {
		return original.ReplaceAllString(text, strings.ReplaceAll(dir, "$", "$$")+"$1")
	}
	moveEnv := func(env map[string]secret.String) map[string]secret.String {
		moved := map[string]secret.String{}
		for name, value := range env {
			moved[name] = secret.String(move(value.Reveal()))
		}
		return moved
	}
	prepare := func(command []string) []string {
		argv := make([]string, len(command))
		for i, arg := range command {
			argv[i] = strings.ReplaceAll(move(arg), VersionPlaceholder, version)
		}
		if unconfinable != nil {
			return argv
		}
		return confine.Wrap(l.Self, confine.Policy{ReadWrite: []string{scratch}, Deny: l.Private}, argv)
	}

	upgrade := Upgrade{SDK: site.Upgrade.SDK, Command: prepare(site.Upgrade.Command), Env: moveEnv(site.Upgrade.Env)}
	if err := l.runUpgrade(ctx, upgrade, dir); err != nil {
		return nil, scratch, err
	}
	upgraded := *site.Server
	upgraded.Command, upgraded.Dir, upgraded.Env = prepare(site.Server.Command), dir, moveEnv(site.Server.Env)
	return &upgraded, scratch, nil
}

func (l *Lab) runUpgrade(ctx context.Context, upgrade Upgrade, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, upgradeTimeout)
	defer cancel()
	env := map[string]secret.String{}
	// Confined, npm cannot read the file in which this machine names its registry.
	if registry, err := l.NPM.URL(ctx, upgrade.SDK.Name); err == nil {
		env["npm_config_registry"] = secret.String(registry)
	}
	maps.Copy(env, upgrade.Env)

	var output child.Tail
	cmd := child.Command(ctx, upgrade.Command, env)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
	err := child.Run(cmd)
	if err == nil {
		return nil
	}
	lines := output.Lines()
	redactor := secret.Redactor(append(secret.Settings(env), secret.InURL(upgrade.Command...)...)...)
	said := redactor.Replace(strings.Join(lines[max(0, len(lines)-4):], " · "))
	return fmt.Errorf("the upgrade command failed (%w): %.600s", errors.Join(ctx.Err(), err), said)
}

func (l *Lab) scratchDir() string { return filepath.Join(l.Dir, "scratch") }
