package config

import (
	"cmp"
	"context"
	"io/fs"
	"net/url"
	"strings"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/internal/storagestate"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/lab"
)

// serveSection is a command that serves a site's url.
type serveSection struct {
	Command command             `yaml:"command"`
	Dir     string              `yaml:"dir"`
	Env     map[string]deferred `yaml:"env"`
	EnvFile map[string]deferred `yaml:"env_file"`
}

func choosesPort(text string) bool { return strings.Contains(text, localserver.PortPlaceholder) }

func (l *loader) serve(path string, site siteSection) *runner.Serve {
	section := site.Serve
	if section == nil {
		l.refusePorts(path, site)
		return nil
	}
	serve := &runner.Serve{
		Command: section.Command, Dir: l.folder(path+".serve.dir", cmp.Or(section.Dir, ".")),
		Env: l.secrets(path+".serve.env", section.Env, section.EnvFile),
	}
	toldPort := isToldPort(serve.Command, serve.Env)
	switch {
	case len(serve.Command) == 0:
		l.fail(path+".serve", "needs a command")
	case !IsLoopback(site.URL):
		l.fail(path+".serve", "needs a url on this machine, such as http://127.0.0.1:%s/", localserver.PortPlaceholder)
	case choosesPort(site.URL) && !toldPort:
		l.fail(path+".serve.command", "cannot know the url's port: put %s in an argument, or in env", localserver.PortPlaceholder)
	case toldPort && !choosesPort(site.URL):
		l.fail(path+".url", "must have %s, since the serve command has", localserver.PortPlaceholder)
	}
	return serve
}

// refusePorts is for a site with no command that could listen on one.
func (l *loader) refusePorts(path string, site siteSection) {
	const needsServe = "has %s, which goes with the site's serve"
	switch {
	case choosesPort(site.URL):
		l.fail(path+".url", needsServe, localserver.PortPlaceholder)
	case site.Reset != nil && choosesPort(site.Reset.URL):
		l.fail(path+".reset.url", needsServe, localserver.PortPlaceholder)
	case site.MCP != nil && len(site.MCP.Endpoint.Command) == 0 && choosesPort(site.MCP.Endpoint.URL):
		l.fail(path+".mcp.url", "has %s, so it needs a command that serves it", localserver.PortPlaceholder)
	case site.Version != nil && choosesPort(site.Version.URL):
		l.fail(path+".version.url", needsServe, localserver.PortPlaceholder)
	}
}

// singlePageApp checks a site's spa.
func (l *loader) singlePageApp(path string, site siteSection, files fs.FS) bool {
	switch {
	case !site.SPA:
	case files == nil:
		l.fail(path, "goes with dir; a url's own server answers its routes")
	default:
		if _, err := fs.Stat(files, "index.html"); err != nil {
			l.neededToTest(l.doc.Errorf(path, "%s has no index.html", l.path(site.Dir)))
		}
	}
	return site.SPA
}

// storageState returns the file's path. Its content is only checked here, since each run reads it anew.
func (l *loader) storageState(path, name string) string {
	if name == "" {
		return ""
	}
	file := l.secretPath(name)
	if _, err := storagestate.Read(file); err != nil {
		l.neededToTest(l.doc.Errorf(path, "%v", err))
	}
	return file
}

// pageFile is where the start page of a folder is read from, to see deploys.
func pageFile(target runner.Site) string {
	if start, err := url.Parse(target.Start); err == nil && target.IsAppRoute(start.Path) {
		return ""
	}
	return target.Start
}

// servedDeploys starts a site's serve command for each look at it, since nothing answers between runs.
type servedDeploys struct {
	site    lab.Site
	version *versionSection
}

func (s servedDeploys) ID() sources.ID { return sources.ID{Kind: sources.KindSite, Name: s.site.Name} }

func (s servedDeploys) Read(ctx context.Context, last sources.Reading) (now sources.Reading, change *sources.Change, err error) {
	job := runner.Job{Site: s.site.Target, Environment: runner.Environment{Server: s.site.Server}}
	err = job.Served(ctx, func(job runner.Job) error {
		site := s.site
		site.Target, site.Server = job.Site, job.Environment.Server
		options := deployOptions(site, s.version)
		if address, err := url.Parse(job.Site.URL); err == nil {
			options.VersionURL = strings.ReplaceAll(options.VersionURL, localserver.PortPlaceholder, address.Port())
		}
		source, err := sources.NewSite(options)
		if err == nil {
			now, change, err = source.Read(ctx, last)
		}
		return err
	})
	return now, change, err
}
