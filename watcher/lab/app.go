package lab

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"webmcp-watcher/internal/nodeapp"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/watcher/record"
)

// App says how to build a site from its source, on other releases of the packages that it bundles.
type App struct {
	// Dir has package.json. It is copied, and never written to.
	Dir      string
	Packages []string
	// Install and Build run, with no shell, in the copy. An empty Build stands for the project's build script, if it has one.
	Install, Build []string
	// Dist is the folder of the copy that is then served. If empty, the site's Serve command runs in the copy.
	Dist string
	// Env is all that Install and Build get beyond a minimal environment.
	Env map[string]secret.String
	// Unconfined allows them to run on a machine that cannot confine them.
	Unconfined bool
}

// AppSource is an App's folder as it is now.
type AppSource struct {
	// Stamp changes when a file does.
	Stamp string
	// Locked has the version of each of the App's packages.
	Locked map[string]string
	// Err says why they cannot be read.
	Err error
}

// ReadApp looks at a site's source. It starts no process.
func (l *Lab) ReadApp(ctx context.Context, site Site) (source AppSource) {
	if site.App == nil {
		return AppSource{Err: errors.New("packages can be tested only where the site has an upgrade")}
	}
	project, err := nodeapp.Open(os.DirFS(site.App.Dir))
	if err == nil {
		source.Locked, err = project.Locked(site.App.Packages...)
	}
	if err == nil {
		source.Stamp, err = stampTree(ctx, l.sourceTree(site.App))
	}
	if err != nil {
		return AppSource{Err: fmt.Errorf("read the app in %s: %w", site.App.Dir, err)}
	}
	// Only its own site's lock keeps a build from being made twice at once, so sites share none.
	source.Stamp = digest([]byte(site.Name + source.Stamp))
	return source
}

// sourceTree leaves out what is installed, which the lockfile says better.
func (l *Lab) sourceTree(app *App) tree {
	return tree{root: app.Dir, private: l.Private, without: []string{"node_modules"}}
}

// buildError is a build command that ran to its end, and failed.
type buildError struct{ output []string }

func (e *buildError) Error() string { return "the build fails: " + gist(e.output) }

// builtApp is what a bench has in place of the site's own pages.
type builtApp struct {
	App
	box sandbox
	// source is the Stamp of what it was built from.
	source     string
	packages   record.Packages
	importedAt map[string]string
	// root keeps a link that the build made from serving a file outside the copy.
	root *os.Root
	// err is a *buildError only where that is the new releases' doing.
	err error
}

func (l *Lab) app(ctx context.Context, site Site, packages record.Packages) *builtApp {
	source := l.ReadApp(ctx, site)
	if source.Err != nil {
		return &builtApp{err: source.Err}
	}
	built := &builtApp{App: *site.App, source: source.Stamp, packages: packages, importedAt: l.importsOf(ctx, site.App, packages)}
	built.box, built.err = l.buildApp(ctx, site.App, source.Stamp, packages)
	if built.err == nil {
		built.root, built.err = os.OpenRoot(built.box.dir)
	}
	if !errors.As(built.err, new(*buildError)) {
		return built
	}
	onLocked := built.err
	if locked := packages.HoldingBack(packages); !slices.Equal(locked, packages) {
		_, onLocked = l.buildApp(ctx, site.App, source.Stamp, locked)
	}
	if onLocked != nil {
		built.err = errors.New("on the locked versions, " + onLocked.Error())
	}
	return built
}

// The builds of one state of a source share a folder, and in it a home for the package manager's downloads.
const (
	homeFolder = "home"
	// doneFile lies beside the copy, where the build cannot write. It holds a digest of how that was made.
	doneFile = "done"
)

func buildFolder(packages record.Packages) string { return digest([]byte(packages.Releases())) }

func (l *Lab) appsDir() string { return cmp.Or(l.throwaway, filepath.Join(l.Dir, "apps")) }

// buildApp reuses an earlier build, unless that failed.
func (l *Lab) buildApp(ctx context.Context, app *App, source string, packages record.Packages) (sandbox, error) {
	home, folder := filepath.Join(l.appsDir(), source, homeFolder), filepath.Join(l.appsDir(), source, buildFolder(packages))
	dir, done := filepath.Join(folder, "app"), filepath.Join(folder, doneFile)
	box := sandbox{lab: l, original: app.Dir, dir: dir, writable: []string{home, dir}}
	if err := checkConfinement("upgrade.unconfined", app.Unconfined); err != nil {
		return box, err
	}
	if made, _ := os.ReadFile(done); string(made) == app.settings() {
		return box, nil
	}
	l.Log.Info("building the app", "dir", app.Dir, "with", packages.Releases())
	if err := errors.Join(removeTree(folder), os.MkdirAll(folder, 0o700), os.MkdirAll(home, 0o700)); err != nil {
		return box, err
	}
	if err := copyTree(ctx, l.sourceTree(app), dir); err != nil {
		return box, fmt.Errorf("copy the app's folder: %w", err)
	}
	if err := app.install(ctx, box, packages); err != nil {
		return box, err
	}
	if err := app.build(ctx, box, packages[0].Name); err != nil {
		return box, err
	}
	return box, os.WriteFile(done, []byte(app.settings()), 0o600)
}

func (a *App) settings() string {
	text := fmt.Appendf(nil, "%q %q %q", a.Install, a.Build, a.Dist)
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		text = fmt.Appendf(text, " %q %q", name, a.Env[name].Reveal())
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func (a *App) install(ctx context.Context, box sandbox, packages record.Packages) error {
	for _, pkg := range packages {
		if err := checkVersion(pkg.Version); err != nil {
			return err
		}
	}
	for _, command := range a.installCommands(packages) {
		if err := box.install(ctx, command, packages[0].Name, a.Env); err != nil {
			return err
		}
	}
	// An override, or a command that does nothing, would let the old release pass for the new.
	project, err := nodeapp.Open(os.DirFS(box.dir))
	if err != nil {
		return err
	}
	for _, pkg := range packages {
		if installed := project.Installed(pkg.Name); installed != pkg.Version {
			return fmt.Errorf("the upgrade command left %s at %.40q, not at %s", pkg.Name, installed, pkg.Version)
		}
		if folder := project.WorkspaceOffVersion(pkg.Name, pkg.Version); folder != "" {
			return fmt.Errorf("the workspace %s kept its own version of %s; give an upgrade.command that installs in the workspaces too", folder, pkg.Name)
		}
	}
	return nil
}

// installCommands is one command where it can be, since a package manager refuses to move one peer without the other.
func (a *App) installCommands(packages record.Packages) (commands [][]string) {
	var releases []string
	for _, pkg := range packages {
		releases = append(releases, pkg.Name+"@"+pkg.Version)
		commands = append(commands, filled(filled(a.Install, PackagePlaceholder, pkg.Name), VersionPlaceholder, pkg.Version))
	}
	if at := slices.Index(a.Install, nodeapp.Release); at >= 0 {
		return [][]string{slices.Replace(commands[0], at, at+1, releases...)}
	}
	return commands
}

func (a *App) build(ctx context.Context, box sandbox, pkg string) error {
	project, err := nodeapp.Open(os.DirFS(box.dir))
	if err != nil {
		return err
	}
	// The install left these out. They may copy a package's files into the source, which has the old release's.
	if err := a.step(ctx, box, project.Script("postinstall"), pkg); err != nil {
		return err
	}
	// This one often sets up git's hooks, and then fails in a copy that has no .git.
	if err := a.step(ctx, box, project.Script("prepare"), pkg); err != nil && !errors.As(err, new(*buildError)) {
		return err
	}
	command := a.Build
	if len(command) == 0 {
		// Unbuilt, the copy would serve what an earlier build left in the source.
		if command = project.BuildCommand(); command == nil {
			return nil
		}
	}
	dist := tree{root: filepath.Join(box.dir, a.Dist), without: []string{"node_modules"}}
	before, _ := stampTree(ctx, dist) // it need not be there yet
	if err := a.step(ctx, box, command, pkg); err != nil {
		return err
	}
	// What an earlier build left in the source has the old release in it.
	if after, err := stampTree(ctx, dist); err != nil || after == before {
		return fmt.Errorf("the build wrote nothing to %s", cmp.Or(a.Dist, "the app's folder"))
	}
	return nil
}

// step runs one command of a build, if there is one.
func (a *App) step(ctx context.Context, box sandbox, command []string, pkg string) error {
	if command == nil {
		return nil
	}
	output, err := box.run(ctx, command, pkg, a.Env)
	// One that was killed, as for want of memory or time, says nothing about the release.
	if exit, ended := errors.AsType[*exec.ExitError](err); ended && exit.Exited() && exit.ExitCode() < firstSignalStatus {
		return &buildError{output}
	} else if err != nil {
		return fmt.Errorf("the build did not finish (%w): %s", err, gist(output))
	}
	return nil
}

// firstSignalStatus is the least exit status by which a shell says that a signal ended its command.
const firstSignalStatus = 129

// pruneApps keeps the builds that the conditions name, each with its build on the locked versions.
func (l *Lab) pruneApps(keep []record.Conditions) error {
	kept := map[string]bool{}
	for _, on := range keep {
		for _, folder := range []string{"", homeFolder, buildFolder(on.Packages), buildFolder(on.Packages.HoldingBack(on.Packages))} {
			kept[filepath.Join(on.Source, folder)] = true
		}
	}
	apps := os.DirFS(l.appsDir())
	sources, _ := fs.Glob(apps, "*") // the patterns are well formed
	builds, _ := fs.Glob(apps, "*/*")
	var err error
	for _, name := range slices.Concat(sources, builds) {
		if !kept[name] {
			err = errors.Join(err, removeTree(filepath.Join(l.appsDir(), name)))
		}
	}
	return err
}
