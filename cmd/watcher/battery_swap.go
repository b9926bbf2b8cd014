package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

// swap is what the command line puts in place of what is installed.
type swap struct{ browser, polyfill, env string }

// candidate is a swap, resolved.
type candidate struct {
	env    string
	recipe lab.Recipe
	// modes are those to run where none is asked for; nil means all.
	modes []battery.Mode
	// state is read only for the environments that a cycle has to find first.
	state record.State
}

func resolveSwap(ctx context.Context, c *config.Config, s swap) (candidate, error) {
	result := candidate{env: record.Installed}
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
	result.env, result.modes = s.env, []battery.Mode{battery.Native}
	if s.env == record.SDKLatest {
		result.modes = []battery.Mode{battery.MCP}
	}
	db, err := store.OpenExisting(ctx, c.StateDir)
	if err != nil {
		return result, err
	}
	defer db.Close()
	result.state, err = db.State(ctx)
	return result, err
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
func (c candidate) recipeFor(site watcher.Site) (lab.Recipe, error) {
	recipe := c.recipe
	switch c.env {
	case record.SDKLatest:
		if site.Upgrade == nil {
			return recipe, usagef("--env %s: %s has no mcp.upgrade in the config", c.env, site.Name)
		}
		if i := slices.IndexFunc(c.state.Sources, func(s record.Source) bool { return s.ID == site.Upgrade.SDK }); i >= 0 {
			recipe.SDK = c.state.Sources[i].Reading.Version
		}
		if recipe.SDK == "" {
			return recipe, fmt.Errorf("the latest version of %s has not been read yet\nTry: watcher check-now", site.Upgrade.SDK.Name)
		}
	case record.SpecDraft:
		if i := slices.IndexFunc(c.state.Sites, func(s record.Site) bool { return s.Name == site.Name }); i >= 0 {
			for _, change := range c.state.Sites[i].Rehearsal {
				recipe.Reshape = append(recipe.Reshape, change.Reshape())
			}
		}
		if len(recipe.Reshape) == 0 {
			return recipe, fmt.Errorf("no change to the spec is waiting to be rehearsed on %s", site.Name)
		}
	}
	return recipe, nil
}
