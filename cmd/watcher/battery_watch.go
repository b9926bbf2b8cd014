package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"webmcp-watcher/cmd/watcher/internal/changes"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/report"
)

// watchBattery runs until it is interrupted, so it has no exit code that CI could take for a pass.
func (a *app) watchBattery(ctx context.Context, r batteryRequest) error {
	if r.format != formatText {
		return usagef("--watch is for a person, and writes only text; leave out --format")
	}
	c, err := a.loadConfig()
	if err != nil {
		return err
	}
	for {
		if err := a.watchUnder(ctx, c, r); err != nil {
			return err
		}
		if c, err = a.awaitSoundConfig(ctx, c.File); err != nil {
			return err
		}
	}
}

// watchUnder keeps one lab, and so its browsers, until the config changes.
func (a *app) watchUnder(ctx context.Context, c *config.Config, r batteryRequest) error {
	sites, err := chooseSites(c, r.site)
	if err != nil {
		return err
	}
	l, out := a.newLab(c), a.text()
	defer l.Rest()
	if slices.ContainsFunc(sites, watcher.Site.PlacesOrders) && !r.safe {
		r.safe = true
		out.Printf("Only the safe cases run, since each change would place real orders on a remote site with no reset.")
	}
	if slices.ContainsFunc(sites, hasHostedPage) {
		out.Printf("A url shows changes only in its version, or else its start page's scripts. After any other, save a battery file.")
	}
	tracker := changes.NewTracker(watchedPlaces(c, sites))
	// All output belongs to the run, since it may go to a file in a folder that is watched.
	run := func() {
		if err := a.watchedRun(ctx, c, l, r, out); ctx.Err() != nil {
			return
		} else if err != nil {
			a.complain(err)
		}
		out.Printf("Waiting for a change. Ctrl-C ends this.")
		l.Runner().Prepare()
	}
	for {
		for _, own := range tracker.Around(ctx, run) {
			out.Printf("%s changes during each run, so that is taken for the run's own doing.", near(own))
		}
		changed, err := tracker.Await(ctx)
		if err != nil {
			return err
		}
		out.Blank()
		out.Heading("%s  %s", time.Now().Format(time.TimeOnly), describeChanges(changed))
		if slices.Contains(changed, c.File) {
			return out.Err()
		}
	}
}

func (a *app) watchedRun(ctx context.Context, c *config.Config, l *lab.Lab, r batteryRequest, out *report.Text) error {
	trials, err := a.planTrials(ctx, c, r)
	if err != nil {
		return err
	}
	runs, err := a.runTrials(ctx, c, l, trials, out)
	if err != nil {
		return err
	}
	out.Outcome(report.Summarize(runs))
	for _, t := range trials {
		if t.unsealed {
			out.Printf("NOT SEALED  CI and the daemon will refuse the battery of %s. Try: %s freeze --reason TEXT", t.Site, a.program(a.configFile))
		}
	}
	return out.Err()
}

// awaitSoundConfig outlasts a config that is saved half written.
func (a *app) awaitSoundConfig(ctx context.Context, file string) (*config.Config, error) {
	tracker := changes.NewTracker([]changes.Place{changes.File(file)})
	for {
		var c *config.Config
		var err error
		if tracker.Around(ctx, func() { c, err = a.loadConfig() }); err == nil {
			return c, nil
		}
		a.complain(err)
		if _, err := tracker.Await(ctx); err != nil {
			return nil, err
		}
	}
}

// watchedPlaces lists all that a run's verdicts come from.
func watchedPlaces(c *config.Config, sites []watcher.Site) []changes.Place {
	places := []changes.Place{changes.File(c.File)}
	add := func(folder changes.Folder) {
		folder.Skip = []string{c.StateDir, c.CacheDir}
		places = append(places, folder.Look)
	}
	addWorkDir := func(dir string) { add(changes.Folder{Name: dir, Files: os.DirFS(dir), RunMayChange: true}) }
	for _, site := range sites {
		places = append(places, changes.File(site.Polyfill))
		add(changes.Folder{Name: site.Battery, Files: os.DirFS(site.Battery)})
		page, server := site.Target, site.Server
		if page.Files != nil {
			add(changes.Folder{Name: site.Name, Files: page.Files})
		}
		if page.Serve != nil {
			addWorkDir(page.Serve.Dir)
		}
		if server != nil && len(server.Command) > 0 {
			addWorkDir(server.Dir)
		}
		hostedServer := server != nil && len(server.Command) == 0
		if site.Deploys != nil && (hasHostedPage(site) || hostedServer) {
			places = append(places, changes.Deploys(site.Deploys, site.Local))
		}
	}
	return places
}

func hasHostedPage(site watcher.Site) bool { return site.Target.URL != "" && site.Target.Serve == nil }

func describeChanges(changed []string) string {
	if others := len(changed) - 1; others > 0 {
		return fmt.Sprintf("%s and %s changed", near(changed[0]), words.Count(others, "other"))
	}
	return near(changed[0]) + " changed"
}
