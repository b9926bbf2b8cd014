// Package nodeapp reads what a JavaScript project says about itself: its package.json, and the
// lockfile of npm, pnpm or Yarn. It runs nothing.
package nodeapp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
)

// Release stands for one release in the command that installs it.
const Release = "{{package}}@{{version}}"

// Project is a folder with a package.json.
type Project struct {
	files    fs.FS
	manifest manifest
}

type manifest struct {
	Scripts         map[string]string
	Dependencies    map[string]string
	DevDependencies map[string]string
}

// Open reads a project's package.json.
func Open(files fs.FS) (Project, error) {
	p := Project{files: files}
	return p, readJSON(files, "package.json", &p.manifest)
}

func readJSON(files fs.FS, name string, into any) error {
	text, err := read(files, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func read(files fs.FS, name string) ([]byte, error) {
	text, err := fs.ReadFile(files, name)
	return bytes.TrimPrefix(text, []byte("\uFEFF")), err
}

// wanted has the range that the project asks for, by package.
func (p Project) wanted() map[string]string {
	all := map[string]string{}
	maps.Copy(all, p.manifest.DevDependencies)
	maps.Copy(all, p.manifest.Dependencies)
	return all
}

var webMCPName = regexp.MustCompile(`(?i)web-?mcp|^@mcp-b/`)

// WebMCPPackages lists the dependencies whose names say that they are for WebMCP.
func (p Project) WebMCPPackages() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.wanted())), func(name string) bool { return !webMCPName.MatchString(name) })
}

var polyfillName = regexp.MustCompile(`(?i)web-?mcp.*polyfill|^@mcp-b/global$`)

// IsPolyfill reports whether a package's name says that it gives a page the WebMCP API.
func IsPolyfill(name string) bool { return polyfillName.MatchString(name) }

// InstallCommand installs a Release, and the rest as locked, without running the packages' scripts.
func InstallCommand(files fs.FS) []string {
	switch manager := packageManager(files); {
	case manager == "npm":
		return []string{manager, "install", "--ignore-scripts", Release}
	case manager == "yarn" && isModernYarn(files):
		return []string{manager, "add", "--mode=skip-build", Release}
	default:
		return []string{manager, "add", "--ignore-scripts", Release}
	}
}

// BuildCommand is nil for a project with no build script.
func (p Project) BuildCommand() []string { return p.Script("build") }

// Script is the command that runs one of the project's scripts, or nil if it has none of that name.
func (p Project) Script(name string) []string {
	if p.manifest.Scripts[name] == "" {
		return nil
	}
	return []string{packageManager(p.files), "run", name}
}

func packageManager(files fs.FS) string {
	lock, _ := lockfileOf(files)
	return lock.manager
}

func isModernYarn(files fs.FS) bool {
	text, _ := read(files, "yarn.lock") // one that cannot be read fails the install, whichever command that is
	return bytes.Contains(text, []byte("\n__metadata:"))
}
