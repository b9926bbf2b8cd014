package lab

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/internal/secret"
)

// Try has a job run on the bench: in its environment, and on its build of the app if it has one.
func (b Bench) Try(ctx context.Context, job runner.Job, run func(context.Context, runner.Job) runner.Result) runner.Result {
	job.Environment = b.Environment
	if b.app == nil {
		return run(ctx, job)
	}
	err := b.app.err
	if err == nil {
		job.Site, err = b.app.standIn(job.Site)
	}
	if err != nil {
		return unbuilt(job, err)
	}
	return run(ctx, job)
}

// standIn returns the site with the build in place of its pages.
func (a *builtApp) standIn(site runner.Site) (_ runner.Site, err error) {
	// A token is for the real origin alone.
	site.TrialKey = nil
	site.BuiltOn = map[string]string{}
	for _, pkg := range a.packages {
		site.BuiltOn[pkg.Name] = pkg.Version
	}
	if a.Dist == "" {
		if site.Serve == nil {
			return site, errors.New("the build can be tested only with upgrade.dist, or the site's serve")
		}
		site.Serve = &runner.Serve{Command: a.box.command(site.Serve.Command), Dir: a.box.move(site.Serve.Dir), Env: a.box.env(site.Serve.Env)}
		return site, nil
	}
	if page, err := url.Parse(localserver.WithAnyPort(site.URL)); err == nil && site.URL != "" {
		site.Reset = resetAt(page, site)
		if site.Serve == nil {
			site.StandsInFor = page
		}
		// The real server is not there to say which routes it answers.
		site.Start, site.SPA = (&url.URL{Path: page.Path, RawQuery: page.RawQuery, Fragment: page.Fragment}).String(), true
	}
	site.URL, site.Serve = "", nil
	site.Files, err = fs.Sub(a.root.FS(), filepath.ToSlash(filepath.Clean(a.Dist)))
	return site, err
}

// resetAt keeps a reset on the site's own origin going there, with the site's headers.
func resetAt(page *url.URL, site runner.Site) *runner.Reset {
	if site.Reset == nil || site.Reset.URL == "" {
		return site.Reset
	}
	target, err := page.Parse(site.Reset.URL)
	if err != nil || target.Scheme != page.Scheme || target.Host != page.Host {
		return site.Reset
	}
	reset := runner.Reset{URL: target.String(), Headers: map[string]secret.String{}}
	maps.Copy(reset.Headers, site.Headers)
	maps.Copy(reset.Headers, site.Reset.Headers)
	return &reset
}

// unbuilt gives each check of an app that was not built its verdict: a failure where a release is to blame.
func unbuilt(job runner.Job, err error) (result runner.Result) {
	v := battery.Verdict{Status: battery.Error, Detail: err.Error()}
	broken, byRelease := errors.AsType[*buildError](err)
	if byRelease {
		v.Status, v.Fault = battery.Fail, battery.FaultBuild
	}
	for _, v.Mode = range job.Modes {
		for _, v.ID = range job.Battery.Checks(v.Mode) {
			if len(job.Cases) > 0 && !slices.Contains(job.Cases, v.ID) {
				continue
			}
			if result.Verdicts = append(result.Verdicts, v); job.OnVerdict != nil {
				job.OnVerdict(v)
			}
		}
	}
	if byRelease && len(job.Modes) > 0 {
		result.Evidence = []runner.Evidence{{Mode: job.Modes[0], Console: broken.output}}
	}
	return result
}
