package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/internal/secret"
)

// Serve is a command that serves a site's URL. Both may hold {{port}}, as may Env.
type Serve struct {
	Command []string
	Dir     string
	// Env is all that the command gets beyond a minimal environment.
	Env map[string]secret.String
}

// Served runs use while the site's Serve command listens, if it has one. The job that use gets has
// the command's port in each of its addresses, and no command left to start.
func (j Job) Served(ctx context.Context, use func(Job) error) error {
	if j.Site.Serve == nil {
		return use(j)
	}
	server, err := j.startServeCommand(ctx)
	if err != nil {
		return errors.New(j.redactor().Replace(err.Error()))
	}
	defer server.Stop()
	j.Site.Serve = nil
	return use(j)
}

// startServeCommand also puts the command's port into the job's addresses.
func (j *Job) startServeCommand(ctx context.Context) (*localserver.Server, error) {
	serve := j.Site.Serve
	server, err := localserver.Start(ctx, localserver.Command{Args: serve.Command, Dir: serve.Dir, Env: serve.Env, URL: j.Site.URL, Wait: j.Site.Timeout})
	if err != nil {
		return nil, untestable("serve", err)
	}
	j.Site.URL = server.URL
	if j.Site.Reset != nil {
		reset := *j.Site.Reset
		reset.URL, reset.Command = server.Fill(reset.URL), nil
		for _, arg := range j.Site.Reset.Command {
			reset.Command = append(reset.Command, server.Fill(arg))
		}
		j.Site.Reset = &reset
	}
	// An MCP server with a command of its own has a port of its own.
	if mcp := j.Environment.Server; mcp != nil && len(mcp.Command) == 0 {
		j.Environment.Server = new(*mcp)
		j.Environment.Server.URL = server.Fill(mcp.URL)
	}
	return server, nil
}

// openSite finds the start page, and serves it where that is the run's to do, until closeSite is called.
func (r *run) openSite(ctx context.Context) (err error) {
	r.closeSite = func() {}
	r.portChanges = r.Site.Files != nil || strings.Contains(r.Site.URL, localserver.PortPlaceholder)
	switch {
	case r.Site.Files != nil:
		return r.serveFolder(ctx)
	case r.Site.Serve != nil:
		if r.served, err = r.startServeCommand(ctx); err != nil {
			return err
		}
		r.closeSite = r.served.Stop
	}
	start, err := url.Parse(r.Site.URL)
	if err != nil || httprule.Origin(start) == "" || start.Host == "" {
		return errors.New("the site needs a folder, or an http or https URL")
	}
	r.start = start
	return nil
}

// serveFailure says why the site's Serve command is not there to answer. It is nil while it is, or if there is none.
func (r *run) serveFailure() error {
	if r.served == nil {
		if r.Site.Serve != nil {
			return r.noStart
		}
		return nil
	}
	if err := r.served.Err(); err != nil {
		return untestable("serve", err)
	}
	return nil
}

func (r *run) serveFolder(ctx context.Context) error {
	headers, err := r.deployedHeaders(ctx)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("serve the site's folder: %w", err)
	}
	server := &http.Server{Handler: r.Site.fileServer(headers), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	r.closeSite = func() { server.Close() }
	r.start, err = (&url.URL{Scheme: "http", Host: listener.Addr().String(), Path: "/"}).Parse(r.Site.Start)
	return err
}

// fileServer leaves out the likes of .env and .git, since any local user can reach the port.
func (s Site) fileServer(headers http.Header) http.Handler {
	server := http.FileServerFS(s.Files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		maps.Copy(w.Header(), headers)
		// A script or a data file that is missing must stay a 404.
		wantsPage := strings.Contains(r.Header.Get("Accept"), "text/html")
		switch {
		case strings.Contains(strings.TrimPrefix(r.URL.Path, "/.well-known"), "/."):
			http.NotFound(w, r)
		case wantsPage && s.IsAppRoute(r.URL.Path):
			http.ServeFileFS(w, r, s.Files, "index.html")
		default:
			server.ServeHTTP(w, r)
		}
	})
}

// IsAppRoute reports whether the site is a single-page app that answers a path with its index.html,
// for want of a file there.
func (s Site) IsAppRoute(urlPath string) bool {
	if !s.SPA {
		return false
	}
	name := path.Join(".", path.Clean("/"+urlPath))
	info, err := fs.Stat(s.Files, name)
	if err == nil && info.IsDir() {
		_, err = fs.Stat(s.Files, path.Join(name, "index.html"))
	}
	return err != nil
}
