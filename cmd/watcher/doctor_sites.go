package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
)

func (d *doctor) checkSites(ctx context.Context) {
	sites := d.config.Watcher.Sites
	batteries := make([]*battery.Battery, len(sites))
	for i, site := range sites {
		batteries[i] = d.checkSeal(ctx, site)
	}
	browserWorks := slices.ContainsFunc(sites, hasPage) && d.checkBrowser(ctx)

	tried := map[string]bool{}
	for i, site := range sites {
		if hasPage(site) && !tried[site.Polyfill] {
			tried[site.Polyfill] = true
			d.found(d.polyfill(ctx, site))
		}
		page, server, b := part{"site", site.Name}, part{"mcp", site.Name}, batteries[i]
		if err := d.config.Lacks[site.Name]; err != nil {
			d.found(page.fail(exitUsage, err.Error(), "provide that, or correct the config; until then this site cannot be tested"))
			continue
		}
		switch {
		case b == nil:
			d.found(page.warn("not opened, for want of a sealed battery", ""))
		case b.Contract.Page == nil:
		case !hasPage(site):
			d.found(page.fail(exitUsage, "the contract has webmcp tools, but the config names no page", "give the site a url or a dir"))
		case !browserWorks:
			d.found(page.warn("not opened, for want of a browser", ""))
		default:
			d.found(d.page(ctx, site, b))
		}
		switch {
		case site.Server != nil:
			d.found(d.server(ctx, site, b))
		case b != nil && b.Contract.Server != nil:
			d.found(server.fail(exitUsage, "the contract has mcp tools, but the config names no server", "give the site mcp: {command: [...]} or mcp: {url: ...}"))
		}
	}
}

func hasPage(site watcher.Site) bool { return site.Target.URL != "" || site.Target.Files != nil }

// offer writes a command about one site.
func (d *doctor) offer(command string, site watcher.Site) string {
	if len(d.config.Watcher.Sites) > 1 {
		command += " " + shell.Join("--site", site.Name)
	}
	return d.program + " " + command
}

// checkSeal returns the site's battery, or nil if it would not be run.
func (d *doctor) checkSeal(ctx context.Context, site watcher.Site) *battery.Battery {
	if err := site.FetchBattery(ctx); err != nil {
		d.found(part{"source", "battery:" + site.Name}.fail(exitInconclusive, err.Error(), "check that git is installed, and the git, ref, token and ssh_key_file of the site's battery"))
		return nil
	}
	seal := part{"seal", site.Name}
	b, err := battery.Load(site.Battery)
	freeze := d.offer("freeze", site) + ` --reason "..."`
	if site.Repo != nil {
		freeze = "re-freeze in a clone of " + site.Repo.Git.URL + ", and push"
	}
	switch {
	case errors.As(err, new(*battery.SealError)):
		d.found(seal.fail(exitRefused, site.RefusalOf(err, site.Battery).Text, "restore the files, or if they are as you want them: "+freeze))
	case err != nil:
		d.found(seal.fail(exitCode(err), site.RefusalOf(err, site.Battery).Text, "mend that, then: "+freeze))
	case len(b.Cases) == 0:
		d.found(seal.warn("holds, but with no cases the battery checks the contract alone", "write cases.yaml, then: "+freeze))
	default:
		d.found(seal.ok("holds over %s", words.Count(len(b.Cases), "case")))
	}
	return b
}

func (d *doctor) polyfill(ctx context.Context, site watcher.Site) finding {
	bench := d.lab.Build(ctx, site.Site, lab.Recipe{}, []battery.Mode{battery.Polyfill})
	defer bench.Close()
	got := bench.Polyfill
	p := part{"polyfill", got.Label}
	switch {
	case got.Own:
		return p.ok("none to fetch: the page ships its own")
	case got.Err == nil:
		return p.ok("at hand, %s", words.Count(len(got.Script), "byte"))
	case filepath.IsAbs(site.Polyfill):
		return p.fail(exitInconclusive, got.Err.Error(), "correct the site's polyfill, which is relative to the config")
	}
	return p.fail(exitInconclusive, got.Err.Error(), "check the version and npm.registry, or give the site a polyfill file")
}

// page signs in and lists the tools. It walks no route, since a step may have effects.
func (d *doctor) page(ctx context.Context, site watcher.Site, b *battery.Battery) finding {
	p := part{"site", site.Name}
	for _, step := range slices.Concat(b.Driver.Login, b.Driver.Fallback) {
		if step.Fill != nil && step.Fill.Secret != "" && site.Target.Secrets[step.Fill.Secret] == "" {
			return p.fail(exitUsage, fmt.Sprintf("the driver types the secret %q, which the config does not give", step.Fill.Secret), "add it under the site's secrets")
		}
	}
	modes := []battery.Mode{battery.Native}
	bench := d.lab.Build(ctx, site.Site, lab.Recipe{}, modes)
	defer bench.Close()
	start := &battery.Battery{Driver: b.Driver, Contract: battery.Contract{Page: b.Contract.Page}}
	offer, err := d.lab.Runner().Inspect(ctx, runner.Job{Site: site.Target, Battery: start, Environment: runner.Environment{Browser: bench.Browser}, Modes: modes})
	// A site may have all its tools on routes.
	switch noTools := errors.As(err, new(*runner.NoToolsError)); {
	case noTools && len(b.Contract.Page) > 0:
		return p.fail(exitFailed, err.Error(), "mend that; "+d.offer("battery native", site)+" shows more")
	case err != nil && !noTools && site.Target.Serve != nil:
		return p.fail(exitInconclusive, err.Error(), "run serve.command by hand in "+site.Target.Serve.Dir+", and check the login; of your variables it gets only those in serve.env")
	case err != nil && !noTools:
		return p.fail(exitInconclusive, err.Error(), "check the site's address, headers, cookies and login; "+d.offer("battery native", site)+" shows more")
	}
	return d.listing(p, site, b, battery.Listing{Surface: battery.PageSurface, Tools: offer.Page, Uncarried: offer.Uncarried})
}

func (d *doctor) server(ctx context.Context, site watcher.Site, b *battery.Battery) finding {
	p := part{"mcp", site.Name}
	var tools []battery.Tool
	// The site's own serve command may be what answers at the server's address.
	err := runner.Job{Site: site.Target, Environment: runner.Environment{Server: site.Server}}.Served(ctx, func(job runner.Job) (err error) {
		tools, err = runner.ServerTools(ctx, *job.Environment.Server, site.Target.Timeout)
		return err
	})
	switch {
	case err != nil && site.Server.URL != "":
		return p.fail(exitInconclusive, err.Error(), "check mcp.url and mcp.headers")
	case err != nil:
		return p.fail(exitInconclusive, err.Error(), "run mcp.command by hand in "+site.Server.Dir+"; of your variables it gets only those in mcp.env")
	case b == nil:
		return p.ok("offers %s", words.Count(len(tools), "tool"))
	case b.Contract.Server == nil:
		return p.warn("answers, but is not tested, since the contract has no mcp tools", d.offer("freeze", site)+` --capture --reason "..."`)
	}
	return d.listing(p, site, b, battery.Listing{Surface: battery.ServerSurface, Tools: tools, Protocol: b.Contract.MCPProtocol})
}

// listing leaves a difference from the contract for the battery to judge, since it may be a known one.
func (d *doctor) listing(p part, site watcher.Site, b *battery.Battery, l battery.Listing) finding {
	differences := b.Contract.Compare(l)
	switch {
	case len(differences) == 0:
		return p.ok("offers %s, as frozen", words.Count(len(l.Tools), "tool"))
	case len(l.Tools) == 0:
		return p.fail(exitFailed, "answers, but offers no tools", d.offer("battery", site))
	}
	return p.warn("answers, but not as frozen: "+battery.Summarize(differences), d.offer("battery", site))
}
