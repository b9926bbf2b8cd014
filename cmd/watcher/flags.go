package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/yamlfile"
	"webmcp-watcher/watcher"
)

// The values of --format.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatJUnit    = "junit"
	formatHTML     = "html"
	formatMarkdown = "markdown"
	formatKit      = "kit"
)

// formatFlag adds --format, which takes text, json and any others given.
func formatFlag(cmd *cobra.Command, others ...string) *string {
	format := formatText
	choiceFlag(cmd, &format, "format", "how to print the result", append([]string{formatText, formatJSON}, others...)...)
	return &format
}

// choiceFlag adds a flag that takes one of a few words, in any letter case.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	cmd.Flags().Var(choice{value, choices}, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

type choice struct {
	value   *string
	choices []string
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return strings.Join(c.choices, "|") }

func (c choice) Set(text string) error {
	if text = strings.ToLower(text); !slices.Contains(c.choices, text) {
		return fmt.Errorf("unknown value%s", yamlfile.Suggest(text, c.choices))
	}
	*c.value = text
	return nil
}

// date is a flag that takes a day, or nothing.
type date string

func (d *date) String() string { return string(*d) }

func (d *date) Type() string { return "date" }

func (d *date) Set(text string) error {
	if _, err := time.Parse(time.DateOnly, text); text != "" && err != nil {
		return errors.New("want a date such as 2026-10-16")
	}
	*d = date(text)
	return nil
}

// siteFlag adds --site, completed from the config.
func (a *app) siteFlag(cmd *cobra.Command, usage string) *string {
	name := cmd.Flags().String("site", "", usage)
	_ = cmd.RegisterFlagCompletionFunc("site", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		c, err := a.loadConfig()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return siteNames(c.Watcher.Sites), cobra.ShellCompDirectiveNoFileComp
	})
	return name
}

// chooseSites returns the site that --site names, or all of them if it names none.
func chooseSites(c *config.Config, name string) ([]watcher.Site, error) {
	sites := c.Watcher.Sites
	if name == "" {
		return sites, nil
	}
	if i := slices.IndexFunc(sites, func(site watcher.Site) bool { return strings.EqualFold(site.Name, name) }); i >= 0 {
		return sites[i : i+1], nil
	}
	return nil, usagef("--site: the config has no site %q%s", name, yamlfile.Suggest(name, siteNames(sites)))
}

func siteNames(sites []watcher.Site) []string {
	var names []string
	for _, site := range sites {
		names = append(names, site.Name)
	}
	return names
}
