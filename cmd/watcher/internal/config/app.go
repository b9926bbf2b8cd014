package config

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/nodeapp"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
)

// appSection is a site's upgrade.
type appSection struct {
	Dir        string              `yaml:"dir"`
	NPM        []string            `yaml:"npm"`
	Command    command             `yaml:"command"`
	Build      command             `yaml:"build"`
	Dist       string              `yaml:"dist"`
	Env        map[string]deferred `yaml:"env"`
	EnvFile    map[string]deferred `yaml:"env_file"`
	Unconfined bool                `yaml:"unconfined"`
}

// app resolves how a site is built on new releases of its packages, which are then watched without being listed.
func (l *loader) app(path string, site siteSection, serve *runner.Serve, repo *watcher.Repo) *lab.App {
	section := site.Upgrade
	if section == nil {
		return nil
	}
	dir := section.Dir
	if dir == "" && serve != nil {
		dir = serve.Dir
	}
	project := os.DirFS(l.path(cmp.Or(dir, ".")))
	if dir == "" && repo != nil {
		// The checkout may not be there yet, and the config must mean the same once it is.
		dir, project = repo.Git.Files(), embed.FS{}
	}
	// A folder that is missing costs the site this candidate, and none of its other runs.
	app := &lab.App{
		Dir: l.path(cmp.Or(dir, ".")), Packages: section.NPM, Install: section.Command, Build: section.Build, Dist: section.Dist,
		Env: l.secrets(path+".env", section.Env, section.EnvFile), Unconfined: section.Unconfined,
	}
	if len(app.Install) == 0 {
		app.Install = nodeapp.InstallCommand(project)
	}
	// Each of these would let the old release pass for the new.
	switch install := strings.Join(app.Install, " "); {
	case site.URL == "" && site.Dir == "":
		l.fail(path, "builds a page, so it goes with a url or a dir; a server's goes under mcp")
	case len(app.Packages) == 0:
		l.fail(path, "needs npm: the packages whose releases are tested")
	case !strings.Contains(install, lab.VersionPlaceholder):
		l.fail(path+".command", "must have %s where the new version goes", lab.VersionPlaceholder)
	case len(app.Packages) > 1 && !strings.Contains(install, lab.PackagePlaceholder):
		l.fail(path+".command", "must have %s where the package's name goes", lab.PackagePlaceholder)
	case app.Dist != "" && !filepath.IsLocal(app.Dist):
		l.fail(path+".dist", "want a folder within dir, such as dist")
	case app.Dist != "" && filepath.Clean(app.Dist) != "." && len(app.Build) == 0:
		l.fail(path, "needs a build, which writes %s", app.Dist)
	case app.Dist == "" && serve == nil:
		l.fail(path, "needs a dist, the folder that the build writes, since the site has no serve")
	case app.Dist == "" && !within(serve.Dir, app.Dir):
		l.fail(path+".dir", "must hold the serve command's dir, so that the command can run in the copy")
	}
	for i, name := range app.Packages {
		at := fmt.Sprintf("%s.npm[%d]", path, i)
		if slices.Index(app.Packages, name) < i {
			l.fail(at, "%s is listed twice", name)
		}
		// watcher's would be in the page first, and a polyfill leaves an API that it finds alone.
		if nodeapp.IsPolyfill(name) && !strings.EqualFold(site.Polyfill, lab.OwnPolyfill) {
			l.fail(at, "%s is a polyfill, and the one that watcher adds would be tested in its place; give the site polyfill: site", name)
		}
		source, err := sources.NewPackage(l.config.Lab.NPM, sources.PackageOptions{Kind: sources.KindDependency, Name: name})
		l.watch(at, source, err)
	}
	return app
}

func within(path, dir string) bool {
	inside, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(inside)
}
