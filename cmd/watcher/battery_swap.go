package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

// swap is what the command line puts in place of what is installed.
type swap struct{ browser, polyfill, env string }

// resolvedSwap is a swap that has been looked up.
type resolvedSwap struct {
	env    string
	recipe lab.Recipe
	// modes are those to run where none is asked for; nil means all.
	modes []battery.Mode
	// kind and state are set only for the environments that a cycle has to find first.
	kind  *candidate.Kind
	state record.State
}

func resolveSwap(ctx context.Context, c *config.Config, s swap) (resolvedSwap, error) {
	result := resolvedSwap{env: record.Installed}
	here, err := os.Getwd()
	if err != nil {
		return result, err
	}
	if s.polyfill != "" {
		if result.recipe.Polyfill, err = config.Polyfill(here, s.polyfill); err != nil {
			return result, usagef("--polyfill: %w", err)
		}
	}
	switch channel := strings.ToLower(s.browser); {
	case s.browser == "":
	case channel == record.Firefox:
		result.useFirefox(cmp.Or(c.Watcher.Firefox, config.DefaultFirefox()))
	case strings.HasPrefix(filepath.Base(channel), record.Firefox):
		result.useFirefox(config.Program(here, s.browser))
	case chrome.CheckChannel(channel) == nil:
		result.env, result.recipe.Browser = record.ChromeEnv(channel), channelBrowser(c, channel)
	default:
		result.recipe.Browser.Path = config.Program(here, s.browser)
		if !strings.Contains(s.browser, "/") && lab.Stamp(result.recipe.Browser.Path) == "" {
			return result, usagef("--browser: %q is not a program on PATH, nor one of the channels stable, beta, dev and canary", s.browser)
		}
	}
	if s.env == "" {
		return result, nil
	}
	kind, _ := candidate.Of(s.env) // the flag takes no other
	result.env, result.modes, result.kind = s.env, result.able(kind.Modes), &kind
	db, err := store.OpenExisting(ctx, c.StateDir)
	if err != nil {
		return result, err
	}
	defer db.Close()
	result.state, err = db.State(ctx)
	return result, err
}

func (s *resolvedSwap) useFirefox(path string) {
	kind, _ := candidate.Of(record.Firefox)
	s.env, s.modes, s.recipe.Browser = kind.Name, kind.Modes, lab.Browser{Path: path, Firefox: true}
}

// able keeps the modes that the swap's browser has.
func (s resolvedSwap) able(modes []battery.Mode) []battery.Mode {
	if s.modes == nil {
		return modes
	}
	able := slices.DeleteFunc(slices.Clone(modes), func(mode battery.Mode) bool { return !slices.Contains(s.modes, mode) })
	if len(able) == 0 {
		return modes // the browser makes no difference to them, or says why it skips them
	}
	return able
}

// channelBrowser prefers the binary that the config gives for a channel to a download.
func channelBrowser(c *config.Config, name string) lab.Browser {
	for _, channel := range c.Watcher.Channels {
		if channel.Name == name && channel.Path != "" {
			return lab.Browser{Path: channel.Path}
		}
	}
	return lab.Browser{Channel: name}
}

// recipeFor fails for a site that has no such candidate: what is installed must not pass for it.
func (s resolvedSwap) recipeFor(ctx context.Context, l *lab.Lab, site watcher.Site) (lab.Recipe, error) {
	if s.kind == nil {
		return s.recipe, nil
	}
	if s.kind.Lacks != nil {
		if key := s.kind.Lacks(site.Site); key != "" {
			return lab.Recipe{}, usagef("--env %s: %s has no %s in the config", s.env, site.Name, key)
		}
	}
	facts := candidate.Facts{Site: site.Site, App: l.ReadApp(ctx, site.Site), Readings: map[sources.ID]sources.Reading{}}
	for _, source := range s.state.Sources {
		facts.Readings[source.ID] = source.Reading
	}
	if i := slices.IndexFunc(s.state.Sites, func(held record.Site) bool { return held.Name == site.Name }); i >= 0 {
		facts.Rehearsal = s.state.Sites[i].Rehearsal
	}
	plan := s.kind.Plan(facts)
	switch {
	case len(plan) == 0:
		return lab.Recipe{}, fmt.Errorf("%s has no %s: %s", site.Name, s.env, cmp.Or(s.kind.Absent, "no cycle has found one"))
	case plan[0].Untested != "":
		return lab.Recipe{}, fmt.Errorf("%s of %s cannot be run: %s\nTry: watcher check-now", s.env, site.Name, plan[0].Untested)
	}
	recipe := plan[0].Recipe
	recipe.Browser, recipe.Polyfill = cmp.Or(s.recipe.Browser, recipe.Browser), cmp.Or(s.recipe.Polyfill, recipe.Polyfill)
	return recipe, nil
}
