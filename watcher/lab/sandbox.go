package lab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/confine"
	"webmcp-watcher/internal/secret"
)

const commandTimeout = 10 * time.Minute

// Whoever can publish a release chooses its version, so it must not be able to pass for a flag, a path or a URL.
var safeVersion = regexp.MustCompile(`^v?[0-9][0-9A-Za-z.+-]{0,63}$`)

func checkVersion(version string) error {
	if !safeVersion.MatchString(version) {
		return fmt.Errorf("%q is not a version that may be put into a command", version)
	}
	return nil
}

// sandbox is the place for a copy of someone's folder, in which newly published code runs confined.
type sandbox struct {
	lab           *Lab
	original, dir string
	// writable holds dir. The commands have their home in its first folder.
	writable []string
}

// checkConfinement takes the config's key that allows running without it, and that key's value.
func checkConfinement(key string, unconfined bool) error {
	if err := confine.Available(); err != nil && !unconfined {
		return fmt.Errorf("a new release cannot be confined here (%w); set %s to run it anyway", err, key)
	}
	return nil
}

// move points paths at the copy. One into the original would run the old release, and pass for a test of the new.
func (s sandbox) move(text string) string {
	original := regexp.MustCompile(regexp.QuoteMeta(filepath.Clean(s.original)) + `([/:,;"'\s]|$)`)
	return original.ReplaceAllString(text, strings.ReplaceAll(s.dir, "$", "$$")+"$1")
}

func (s sandbox) env(env map[string]secret.String) map[string]secret.String {
	moved := map[string]secret.String{}
	for name, value := range env {
		moved[name] = secret.String(s.move(value.Reveal()))
	}
	return moved
}

// command is confined wherever that can be done.
func (s sandbox) command(command []string) []string {
	argv := make([]string, len(command))
	for i, arg := range command {
		argv[i] = s.move(arg)
	}
	if confine.Available() != nil {
		return argv
	}
	return confine.Wrap(s.lab.Self, confine.Policy{ReadWrite: s.writable, Deny: s.lab.Private}, argv)
}

// run returns the end of what the command printed, without secrets. pkg chooses the registry that it is told of.
func (s sandbox) run(ctx context.Context, command []string, pkg string, settings map[string]secret.String) (output []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	env := map[string]secret.String{}
	// Confined, a package manager cannot read the file in which this machine names its registry.
	if registry, err := s.lab.NPM.URL(ctx, pkg); err == nil {
		env["npm_config_registry"], env["YARN_NPM_REGISTRY_SERVER"] = secret.String(registry), secret.String(registry)
	}
	maps.Copy(env, s.env(settings))
	redactor := secret.Redactor(append(secret.Settings(env), secret.InURL(command...)...)...)
	// A cached list of versions may be older than the release.
	env["npm_config_prefer_online"], env["NO_COLOR"] = "true", "1"

	var tail child.Tail
	cmd := child.Command(ctx, s.command(command), env)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &tail, &tail
	if err = child.Run(cmd); err != nil {
		err = errors.Join(ctx.Err(), err)
	}
	for _, line := range tail.Lines() {
		output = append(output, strings.ReplaceAll(redactor.Replace(line), s.dir+"/", ""))
	}
	return output, err
}

// install runs a command that must succeed before anything can be said about a release.
func (s sandbox) install(ctx context.Context, command []string, pkg string, env map[string]secret.String) error {
	output, err := s.run(ctx, command, pkg, env)
	if err != nil {
		return fmt.Errorf("the upgrade command failed (%w): %s", err, gist(output))
	}
	return nil
}

var (
	errorLine = regexp.MustCompile(`(?i)error\b|\bERR`)
	// noiseLine is a stack frame, a code frame's border, or a script's name as npm echoes it.
	noiseLine  = regexp.MustCompile(`^\s+at |^[^\pL\pN]*$|^> `)
	colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// gist is a few lines of a command's output in one: those from its first error on, or else its last.
func gist(output []string) string {
	const mostLines = 4
	var lines []string
	first := -1
	for _, line := range output {
		if line = colourCode.ReplaceAllString(line, ""); noiseLine.MatchString(line) {
			continue
		}
		if first < 0 && errorLine.MatchString(line) {
			first = len(lines)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	if first < 0 {
		first = max(0, len(lines)-mostLines)
	}
	return fmt.Sprintf("%.600s", strings.Join(lines[first:min(len(lines), first+mostLines)], " · "))
}

// filled replaces a placeholder in each of a command's arguments.
func filled(command []string, placeholder, value string) []string {
	argv := make([]string, len(command))
	for i, arg := range command {
		argv[i] = strings.ReplaceAll(arg, placeholder, value)
	}
	return argv
}
