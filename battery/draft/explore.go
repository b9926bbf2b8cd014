package draft

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/internal/yamlfile"
)

// NoToolsError says that no page had a tool. It wraps what the start page did instead.
type NoToolsError struct {
	*runner.NoToolsError
	Map runner.SiteMap
}

func (e *NoToolsError) Unwrap() error { return e.NoToolsError }

// UnknownToolError says that Options.Safe names a tool that the site does not offer.
type UnknownToolError struct {
	Name    string
	Offered []string
}

func (e *UnknownToolError) Error() string {
	return fmt.Sprintf("no tool %q was found%s", e.Name, yamlfile.Suggest(e.Name, e.Offered))
}

// mayBeSPA reports whether a site is a folder that may turn out to need its index.html for each route.
// One whose start page is missing is left to say so.
func mayBeSPA(site runner.Site) bool {
	if site.Files == nil || site.SPA {
		return false
	}
	site.SPA = true
	_, err := fs.Stat(site.Files, "index.html")
	return err == nil && !isAppRoute(site, site.Start)
}

func isAppRoute(site runner.Site, address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host == "" && site.IsAppRoute(parsed.Path)
}

// needsSPA reports whether the app or its battery has an address for which the folder has no file.
func needsSPA(site runner.Site, siteMap runner.SiteMap, o Options) bool {
	addresses := slices.Concat(layoutOf(siteMap).addresses(), loadedBy(o.Login.List()), loadedBy(o.Fallback.List()))
	return siteMap.Routed || slices.ContainsFunc(addresses, func(address string) bool { return isAppRoute(site, address) })
}

// explore reads the start page and the server, then follows the page's links.
func explore(ctx context.Context, r *runner.Runner, look runner.Job, o Options) (battery.Offer, runner.SiteMap, error) {
	offer, err := r.Inspect(ctx, look)
	noTools, startHasNone := errors.AsType[*runner.NoToolsError](err)
	// A page that crashed before its login has not even an empty list.
	if o.NoPage || err != nil && (!startHasNone || offer.Page == nil) {
		return offer, runner.SiteMap{}, err
	}
	siteMap, err := r.Explore(ctx, look, runner.ExploreOptions{
		Pages: o.Pages, GuessedSPA: look.Site.SPA && !o.Site.SPA, Progress: func(line string) { o.Progress(oneLine(line)) },
	})
	if err != nil {
		return offer, siteMap, fmt.Errorf("follow the site's links: %w", err)
	}
	if startHasNone && !slices.ContainsFunc(siteMap.Routes, func(view runner.View) bool { return len(view.Tools) > 0 }) {
		if siteMap.Opened > 1 {
			noTools.Seen = append(noTools.Seen, "it links to "+words.Count(siteMap.Opened-1, "page")+" that showed no tool either")
		}
		return offer, siteMap, &NoToolsError{noTools, siteMap}
	}
	layoutOf(siteMap).addTo(&offer)
	return offer, siteMap, nil
}

// finish takes steps in a browser, and returns them as they worked.
func (s Steps) finish(ctx context.Context, job runner.Job, rehearse func(context.Context, runner.Job, runner.Rehearsal) ([]battery.Step, error)) (Steps, error) {
	taken, err := rehearse(ctx, job, s.given)
	if err != nil {
		return Steps{}, fmt.Errorf("the steps of %s: %w", s.file, err)
	}
	return stepsOf(taken), nil
}

// checkSafe refuses a name that would otherwise be passed over without a word.
func (p planner) checkSafe() error {
	var offered []string
	for _, route := range append(slices.Clone(p.site.names), "") {
		for _, tool := range slices.Concat(p.site.toolsOn(p.offer, route), p.offer.Server) {
			offered = append(offered, tool.Name)
		}
	}
	slices.Sort(offered)
	for _, name := range p.safe {
		if !slices.Contains(offered, name) {
			return &UnknownToolError{Name: name, Offered: slices.Compact(offered)}
		}
	}
	return nil
}
