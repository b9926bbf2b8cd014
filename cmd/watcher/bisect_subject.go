package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"webmcp-watcher/battery"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/sources/npm"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// subject is the thing whose versions are bisected.
type subject struct {
	name string
	// versions run from the good end to the bad one.
	versions []string
	modes    []battery.Mode
	recipe   func(version string) lab.Recipe
	changes  func(from, to string) string
	// with names the packages that move in step with it.
	with []string
}

func modesOf(env string) []battery.Mode {
	kind, _ := candidate.Of(env)
	return kind.Modes
}

func findSubject(ctx context.Context, c *config.Config, l *lab.Lab, site watcher.Site, r bisectRequest) (s subject, err error) {
	if strings.EqualFold(r.name, record.ChromeName) {
		return chromeSubject(ctx, l, r)
	}
	id, err := sourceNamed(site, r.name)
	if err != nil {
		return s, err
	}
	watched := c.Watcher.Upstream
	source, listed := watched[slices.IndexFunc(watched, func(s sources.Source) bool { return s.ID() == id })].(sources.Released)
	if !listed {
		return s, fmt.Errorf("the releases of %s cannot be listed", r.name)
	}
	all, err := source.Versions(ctx)
	if err != nil {
		return s, fmt.Errorf("list the releases of %s: %w", r.name, err)
	}
	s = subject{name: r.name, changes: func(from, to string) string { return source.ChangesURL(ctx, from, to) }}
	s.versions, err = between(all, r, func(asked string) int {
		return slices.IndexFunc(all, func(v string) bool { return strings.TrimPrefix(v, "v") == strings.TrimPrefix(asked, "v") })
	})
	switch {
	case err != nil:
	case id.Kind == sources.KindDependency:
		err = s.bundled(ctx, l, site)
	case id.Kind == sources.KindPolyfill:
		s.modes, s.recipe = modesOf(record.PolyfillLatest), func(version string) lab.Recipe { return lab.Recipe{Polyfill: r.name + "@" + version} }
	default:
		s.modes, s.recipe = modesOf(record.SDKLatest), func(version string) lab.Recipe { return lab.Recipe{SDK: version} }
	}
	return s, err
}

// sourceNamed looks among the things that the site's config says how to swap.
func sourceNamed(site watcher.Site, name string) (sources.ID, error) {
	var ids []sources.ID
	if site.App != nil {
		for _, pkg := range site.App.Packages {
			ids = append(ids, sources.ID{Kind: sources.KindDependency, Name: pkg})
		}
	}
	if polyfill, err := npm.ParseSpec(site.Polyfill); err == nil {
		ids = append(ids, sources.ID{Kind: sources.KindPolyfill, Name: polyfill.Name})
	}
	if site.Upgrade != nil {
		ids = append(ids, site.Upgrade.SDK)
	}
	names := []string{record.ChromeName}
	for _, id := range ids {
		// What follows a repo's name is the prefix of its tags.
		short, _, _ := strings.Cut(id.Name, " ")
		if names = append(names, short); short == name {
			return id, nil
		}
	}
	return sources.ID{}, usagef("%s has no %q to swap, only %s\nTry: list a bundled package in upgrade.npm, or give an SDK an mcp.upgrade",
		site.Name, name, strings.Join(names, ", "))
}

// between returns both ends and the releases between them. find gives an end's place in all, or -1.
func between(all []string, r bisectRequest, find func(asked string) int) ([]string, error) {
	good, bad := find(r.good), find(r.bad)
	switch {
	case good < 0:
		return nil, usagef("--good: %s has no version %q", r.name, r.good)
	case bad < 0:
		return nil, usagef("--bad: %s has no version %q", r.name, r.bad)
	case good == bad:
		return nil, usagef("--good and --bad are both %s", all[good])
	}
	versions := slices.DeleteFunc(slices.Clone(all[min(good, bad):max(good, bad)+1]), func(v string) bool {
		return sources.IsPrerelease(v) && v != all[good] && v != all[bad]
	})
	if bad < good {
		slices.Reverse(versions)
	}
	return versions, nil
}

func chromeSubject(ctx context.Context, l *lab.Lab, r bisectRequest) (subject, error) {
	s := subject{name: record.ChromeName, modes: modesOf(record.ChromeStable)}
	if !l.Download {
		return s, usagef("its builds would have to be downloaded, and sources.chrome.download is off")
	}
	all, err := l.Builds.Versions(ctx)
	if err != nil {
		return s, err
	}
	s.recipe = func(version string) lab.Recipe { return lab.Recipe{Browser: lab.Browser{Version: version}} }
	s.changes = func(from, to string) string {
		if chrome.Compare(from, to) > 0 {
			from, to = to, from
		}
		return chrome.ChangesURL(from, to)
	}
	s.versions, err = between(all, r, func(asked string) int { return nearestBuild(all, asked) })
	return s, err
}

// nearestBuild finds a version, or else the newest build of its branch or its milestone, as most of Stable's have none.
func nearestBuild(all []string, asked string) int {
	numbers := strings.Split(asked, ".")
	for _, n := range []int{len(numbers), 3, 1} {
		prefix := strings.Join(numbers[:min(n, len(numbers))], ".") + "."
		for i, version := range slices.Backward(all) {
			if strings.HasPrefix(version+".", prefix) {
				return i
			}
		}
	}
	return -1
}

// bundled moves along the listed packages that are released in step with the subject: those that are
// locked at its version, and have both ends among their own.
func (s *subject) bundled(ctx context.Context, l *lab.Lab, site watcher.Site) error {
	source := l.ReadApp(ctx, site.Site)
	inStep, errs := map[string][]string{}, []error{source.Err}
	for _, name := range site.App.Packages {
		if name == s.name || source.Locked[name] != source.Locked[s.name] {
			continue
		}
		versions, err := l.NPM.Versions(ctx, name)
		if errs = append(errs, err); slices.Contains(versions, s.versions[0]) && slices.Contains(versions, s.versions[len(s.versions)-1]) {
			inStep[name], s.with = versions, append(s.with, name)
		}
	}
	s.modes, s.recipe = modesOf(record.DepsLatest), func(version string) lab.Recipe {
		packages := record.Packages{{Name: s.name, Locked: source.Locked[s.name], Version: version}}
		for _, name := range s.with {
			packages = append(packages, record.Package{Name: name, Locked: source.Locked[name], Version: newestUpTo(inStep[name], version)})
		}
		return lab.Recipe{Packages: packages}
	}
	return errors.Join(errs...)
}

// newestUpTo is for a package that sat a release out.
func newestUpTo(versions []string, limit string) (newest string) {
	for _, version := range versions {
		if version == limit || !sources.IsPrerelease(version) && semver.MustParse(version).LessThan(semver.MustParse(limit)) {
			newest = version
		}
	}
	return newest
}
