// Package lab assembles environments: it finds or fetches a browser, a polyfill and a server,
// and runs batteries on them.
package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/sources/npm"
	"webmcp-watcher/watcher/record"
)

// Options says what a Lab has to work with.
type Options struct {
	// Browser is the installed one. If zero, it is the first on PATH that works, and with none there Stable is fetched.
	Browser runner.Browser
	// Download allows fetching from Builds.
	Download bool
	Builds   chrome.Builds
	NPM      *npm.Registry
	// Dir holds site locks, scratch copies, builds of apps and past polyfill files.
	Dir string
	// Private lists the files and folders that newly published code must not read.
	Private []string
	// Self is this program, which runs again to confine that code.
	Self string
	// Tabs bounds the pages open at once; zero means the runner's default.
	Tabs int
	Log  *slog.Logger
}

// Site is what the config says about testing one site.
type Site struct {
	Name   string
	Target runner.Site
	// Polyfill is OwnPolyfill, "name@version" on npm, or the absolute path of a file.
	Polyfill string
	Server   *runner.Server
	Upgrade  *Upgrade
	App      *App
}

// Recipe says how an environment differs from installed. The zero value is installed.
type Recipe struct {
	Browser Browser
	// Polyfill is written as Site.Polyfill is, or is the label of one that an earlier run used.
	Polyfill string
	// SDK is the version to upgrade the server to.
	SDK     string
	Reshape []runner.Reshape
	// Packages, if any, are installed in a copy of the site's App, whose build then stands in for its pages.
	Packages record.Packages
}

// Bench is an environment ready to run on. A part that could not be had carries its error,
// so that the modes that need it get verdicts that say so.
type Bench struct {
	runner.Environment
	// Binary identifies the browser; its version is known only once it has run.
	Binary record.Browser
	// Source, ImportedAt and LockedSDK are as in record.Conditions.
	Source     string
	ImportedAt map[string]string
	LockedSDK  record.Package
	app        *builtApp
	// scratch is a folder that lives as long as the bench.
	scratch string
	// inUse keeps another process from pruning what the bench is made of.
	inUse *flock.Flock
}

// Close removes what was made for the bench.
func (b Bench) Close() error {
	if b.inUse != nil {
		defer b.inUse.Close()
	}
	if b.app != nil && b.app.root != nil {
		defer b.app.root.Close()
	}
	return removeTree(b.scratch)
}

// Lab builds benches and runs on them. It is safe for concurrent use.
type Lab struct {
	Options

	chosen choice
	// throwaway, if set, holds the builds of apps in place of the cache.
	throwaway string

	mu     sync.Mutex
	runner *runner.Runner
	// fetched lets a hundred sites share one look at each download.
	fetched map[Browser]func() (chrome.Build, error)
	// histories holds a *runner.ServerHistory by the name of its site. It outlasts Rest.
	histories sync.Map
}

// New makes a Lab. It starts nothing.
func New(o Options) *Lab {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	return &Lab{Options: o}
}

// Build assembles what the modes need.
func (l *Lab) Build(ctx context.Context, site Site, recipe Recipe, modes []battery.Mode) Bench {
	bench := Bench{Environment: runner.Environment{Server: l.withHistory(site), Reshape: recipe.Reshape}, inUse: l.lockFile(benchesLock)}
	if _, err := bench.inUse.TryRLockContext(ctx, lockRetry); err != nil {
		l.Log.Debug("cannot mark the cache as in use", "error", err)
	}
	if slices.ContainsFunc(modes, func(m battery.Mode) bool { return m != battery.MCP }) {
		bench.Browser = l.browser(ctx, recipe.Browser)
		bench.Binary = record.Browser{Path: bench.Browser.Path, Stamp: Stamp(bench.Browser.Path)}
	}
	if slices.Contains(modes, battery.Polyfill) {
		bench.Polyfill = l.polyfill(ctx, site.Polyfill, recipe.Polyfill)
	}
	if recipe.SDK != "" {
		server, scratch, err := l.upgrade(ctx, site, recipe.SDK)
		if err != nil {
			server = &runner.Server{Err: err}
		}
		bench.Server, bench.scratch, bench.LockedSDK = server, scratch, lockedSDK(site)
	}
	if len(recipe.Packages) > 0 {
		bench.app = l.app(ctx, site, recipe.Packages)
		bench.Source, bench.ImportedAt = bench.app.source, bench.app.importedAt
	}
	return bench
}

// withHistory returns the installed server, with what earlier runs met there.
func (l *Lab) withHistory(site Site) *runner.Server {
	if site.Server == nil || site.Server.URL == "" {
		return site.Server
	}
	server := *site.Server
	history, _ := l.histories.LoadOrStore(site.Name, runner.NewServerHistory(filepath.Join(l.Dir, "strikes", digest([]byte(site.Name))+".json")))
	server.History = history.(*runner.ServerHistory)
	return &server
}

// Identify returns text that changes when the installed browser or the site's polyfill file does.
// It starts no process.
func (l *Lab) Identify(site Site) string {
	return fmt.Sprint(l.identifyInstalled(), " ", site.Polyfill, " ", Stamp(site.Polyfill))
}

// Runner returns the runner, whose browsers last until Rest.
func (l *Lab) Runner() *runner.Runner {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.runner == nil {
		l.runner = runner.New(runner.Options{Tabs: l.Tabs, Log: l.Log})
	}
	return l.runner
}

// Run runs a job.
func (l *Lab) Run(ctx context.Context, job runner.Job) runner.Result { return l.Runner().Run(ctx, job) }

// Lock waits until no other run, in this process or another, is using the site.
func (l *Lab) Lock(ctx context.Context, site string) (unlock func(), err error) {
	lock := l.lockFile(digest([]byte(site)))
	if _, err := lock.TryLockContext(ctx, lockRetry); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another run is still using %s", site)
	} else if err != nil {
		return nil, fmt.Errorf("wait for another run on %s: %w", site, err)
	}
	return func() { _ = lock.Close() }, nil
}

const (
	lockRetry   = 25 * time.Millisecond
	benchesLock = "benches"
)

func (l *Lab) lockFile(name string) *flock.Flock {
	dir := filepath.Join(l.Dir, "locks")
	_ = os.MkdirAll(dir, 0o700) // if it fails, so does the locking
	return flock.New(filepath.Join(dir, name))
}

// Rest ends every browser, and forgets which builds are the newest.
func (l *Lab) Rest() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.runner != nil {
		l.runner.Close()
	}
	l.runner, l.fetched = nil, nil
}

// Prune removes the downloaded browsers, past polyfill files and builds of apps that none of the conditions name,
// and what a killed process left. While any process has a bench, that is left to a later call.
func (l *Lab) Prune(keep []record.Conditions) error {
	runner.SweepProfiles("")
	lock := l.lockFile(benchesLock)
	if free, err := lock.TryLock(); !free {
		return err
	}
	defer lock.Close()
	if err := removeTree(l.scratchDir()); err != nil {
		return err
	}
	if err := errors.Join(l.prunePolyfills(keep), l.pruneApps(keep)); err != nil {
		return err
	}
	return l.pruneBuilds(keep)
}

func digest(content []byte) string { return fmt.Sprintf("%.6x", sha256.Sum256(content)) }
