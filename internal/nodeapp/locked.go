package nodeapp

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/goccy/go-yaml"
)

// lockfile is one package manager's.
type lockfile struct {
	name, manager string
	// versions gives the version of each of the project's own dependencies, and may give others.
	versions func(p Project, name string) (map[string]string, error)
}

// lockfiles has npm's last, since a stray one is often left beside the others.
var lockfiles = []lockfile{
	{"pnpm-lock.yaml", "pnpm", pnpmVersions},
	{"yarn.lock", "yarn", yarnVersions},
	{"npm-shrinkwrap.json", "npm", npmVersions},
	{"package-lock.json", "npm", npmVersions},
}

func lockfileOf(files fs.FS) (lock lockfile, found bool) {
	for _, lock = range lockfiles {
		if _, err := fs.Stat(files, lock.name); err == nil {
			return lock, true
		}
	}
	return lock, false
}

// Locked returns each package's version by the lockfile; failing that, as installed, or as package.json pins it.
func (p Project) Locked(names ...string) (map[string]string, error) {
	var inLockfile map[string]string
	if lock, found := lockfileOf(p.files); found {
		var err error
		if inLockfile, err = lock.versions(p, lock.name); err != nil {
			return nil, err
		}
	}
	locked := map[string]string{}
	for _, name := range names {
		// A lockfile also has what others bring in. They would keep their own copy of it beside a new release.
		wanted, direct := p.wanted()[name]
		if !direct {
			return nil, fmt.Errorf("package.json does not depend on %s; list the package that brings it in", name)
		}
		locked[name] = cmp.Or(inLockfile[name], p.inNodeModules(name), wanted)
		if _, err := semver.StrictNewVersion(locked[name]); err != nil {
			return nil, fmt.Errorf("%s is at %.60q, and no lockfile makes one release of that", name, locked[name])
		}
	}
	return locked, nil
}

// Installed is the version that a build would use, or empty. Yarn may keep no node_modules.
func (p Project) Installed(name string) string {
	if version := p.inNodeModules(name); version != "" {
		return version
	}
	locked, _ := p.Locked(name)
	return locked[name]
}

// WorkspaceOffVersion returns the folder of a workspace that depends on a package and has another version
// of it installed, or empty.
func (p Project) WorkspaceOffVersion(name, version string) (folder string) {
	_ = fs.WalkDir(p.files, ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == "." {
			return nil //nolint:nilerr // a folder that cannot be read holds nothing that a build could use
		}
		if entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		files, _ := fs.Sub(p.files, dir) // the walk's paths are valid
		if workspace, err := Open(files); err == nil && workspace.wanted()[name] != "" {
			if own := workspace.inNodeModules(name); own != "" && own != version {
				folder = dir
				return fs.SkipAll
			}
		}
		return nil
	})
	return folder
}

func (p Project) inNodeModules(name string) string {
	var installed struct{ Version string }
	_ = readJSON(p.files, path.Join("node_modules", name, "package.json"), &installed) // it need not be there
	return installed.Version
}

func npmVersions(p Project, name string) (map[string]string, error) {
	var lock struct {
		// The first format has only Dependencies, and the third only Packages.
		Dependencies, Packages map[string]struct{ Version string }
	}
	err := readJSON(p.files, name, &lock)
	versions := map[string]string{}
	for name, entry := range lock.Dependencies {
		versions[name] = entry.Version
	}
	for folder, entry := range lock.Packages {
		if name, installed := strings.CutPrefix(folder, "node_modules/"); installed {
			versions[name] = entry.Version
		}
	}
	return versions, err
}

func pnpmVersions(p Project, name string) (map[string]string, error) {
	type importer struct {
		Dependencies    map[string]struct{ Version string } `yaml:"dependencies"`
		DevDependencies map[string]struct{ Version string } `yaml:"devDependencies"`
	}
	var lock struct {
		// Before format 9, a project that is no workspace has its dependencies at the top.
		Top       importer            `yaml:",inline"`
		Importers map[string]importer `yaml:"importers"`
	}
	text, err := read(p.files, name)
	if err != nil {
		return nil, err
	}
	// pnpm may lock its own version in a document before the project's.
	documents := strings.Split(string(text), "\n---")
	if err := yaml.Unmarshal([]byte(documents[len(documents)-1]), &lock); err != nil {
		return nil, fmt.Errorf("%s: %s", name, yaml.FormatError(err, false, false))
	}
	versions, root := map[string]string{}, lock.Importers["."]
	for _, section := range []map[string]struct{ Version string }{lock.Top.DevDependencies, lock.Top.Dependencies, root.DevDependencies, root.Dependencies} {
		for name, entry := range section {
			versions[name], _, _ = strings.Cut(entry.Version, "(") // its peers follow
		}
	}
	return versions, nil
}

// yarnVersions reads lines, since Yarn 1 writes no YAML. An entry starts with the ranges that it satisfies.
func yarnVersions(p Project, name string) (map[string]string, error) {
	text, err := read(p.files, name)
	versions, wanted := map[string]string{}, p.wanted()
	var ranges []string
	for line := range strings.Lines(strings.ReplaceAll(string(text), `"`, "")) {
		if !strings.HasPrefix(line, " ") {
			ranges = strings.Split(strings.TrimRight(line, ":\r\n"), ", ")
			continue
		}
		version, isVersion := strings.CutPrefix(line, "  version")
		if !isVersion {
			continue
		}
		for name, want := range wanted {
			if slices.Contains(ranges, name+"@"+want) || slices.Contains(ranges, name+"@npm:"+want) {
				versions[name] = strings.Trim(version, ": \r\n")
			}
		}
	}
	return versions, err
}
