package draft

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/battery/runner"
)

// callFunc calls a tool once.
type callFunc func(*draftCase, surface.Call) (surface.Reply, error)

// sample calls each case that is not held, to learn what it should expect. It goes to the page and
// the server itself, because a run gives verdicts and keeps the answers to itself.
func sample(ctx context.Context, job runner.Job, login Login, offer battery.Offer, cases []draftCase) error {
	var onPage, onServer []*draftCase
	for i, c := range cases {
		switch {
		case c.held != "":
		case c.surfaces[0] == battery.PageSurface:
			onPage = append(onPage, &cases[i])
		default:
			onServer = append(onServer, &cases[i])
		}
	}
	err := cmp.Or(samplePage(ctx, job, login, offer.Page, onPage), sampleServer(ctx, job, onServer))
	if err != nil && ctx.Err() == nil {
		return errors.New("the site stopped answering: " + secretsOf(job).ReplaceAllString(err.Error(), "…"))
	}
	return ctx.Err()
}

// learnAll leaves a case that gets no answer as it is, for the run to say what is wrong with it.
func learnAll(ctx context.Context, cases []*draftCase, call callFunc) {
	for _, c := range cases {
		reply, err := call(c, surface.Call{Tool: c.tool, Input: c.input})
		switch {
		case errors.Is(err, surface.ErrHung):
			c.held = "was called, and gave no answer in time"
		case err == nil && !reply.Threw:
			c.learn(ctx, match.Decode(reply.Result))
		}
	}
}

func samplePage(ctx context.Context, job runner.Job, login Login, tools []battery.Tool, cases []*draftCase) error {
	if len(cases) == 0 {
		return nil
	}
	site := job.Site
	if site.Files != nil {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		server := &http.Server{Handler: withoutDotFiles(site.Files), ReadHeaderTimeout: time.Minute}
		defer server.Close()
		go func() { _ = server.Serve(listener) }()
		site.URL = "http://" + listener.Addr().String() + "/" + strings.TrimPrefix(site.Start, "/")
	}
	start, err := url.Parse(site.URL)
	if err != nil {
		return err
	}
	starting, cancel := context.WithTimeout(ctx, browser.StartTimeout)
	defer cancel()
	chromium, err := browser.Launch(starting, job.Environment.Browser.Path, true, "")
	if err != nil {
		return err
	}
	defer chromium.Close()
	tab, err := chromium.Open(ctx, browser.Options{
		Site: start, Headers: site.Headers, Cookies: site.Cookies, Secrets: site.Secrets,
		WatchAPI: true, Timeout: site.Timeout, Settle: cmp.Or(site.Settle, time.Second),
	})
	if err != nil {
		return err
	}
	defer tab.Close()

	if err := tab.LoadControl(ctx); err != nil {
		return err
	}
	abilities, err := tab.Calibrate(ctx)
	if err == nil {
		err = tab.Load(ctx, site.URL)
	}
	if err == nil {
		err = tab.Do(ctx, login.steps)
	}
	if err != nil {
		return err
	}
	home := tab.Place().URL
	learnAll(ctx, cases, func(c *draftCase, call surface.Call) (surface.Reply, error) {
		// An earlier tool may have led to a page that lacks this one.
		if !offers(ctx, tab, c.tool) && tab.Place().URL != home {
			c.goesBack = tab.Do(ctx, []battery.Step{{Back: true}}) == nil && offers(ctx, tab, c.tool)
		}
		tool, _ := findTool(tools, c.tool)
		return tab.Call(ctx, browser.Call{Call: call, Form: tool.AutoSubmit != nil, Abilities: abilities})
	})
	return nil
}

func offers(ctx context.Context, tab *browser.Tab, tool string) bool {
	has := func(l browser.Listing) bool { return slices.Contains(l.Names(), tool) }
	listing, err := tab.AwaitTools(ctx, 0, has)
	return err == nil && has(listing)
}

// withoutDotFiles leaves out the likes of .env, as a run does: any local user can reach the port.
func withoutDotFiles(files fs.FS) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(strings.TrimPrefix(r.URL.Path, "/.well-known"), "/.") {
			http.NotFound(w, r)
			return
		}
		http.FileServerFS(files).ServeHTTP(w, r)
	}
}

func sampleServer(ctx context.Context, job runner.Job, cases []*draftCase) error {
	if len(cases) == 0 {
		return nil
	}
	server := job.Environment.Server
	starting, cancel := context.WithTimeout(ctx, job.Site.Timeout)
	defer cancel()
	client, err := mcpclient.Connect(starting, mcpclient.Options{Command: server.Command, Dir: server.Dir, Env: server.Env, URL: server.URL, Headers: server.Headers})
	if err != nil {
		return err
	}
	defer client.Close()
	learnAll(ctx, cases, func(_ *draftCase, call surface.Call) (surface.Reply, error) {
		calling, cancel := context.WithTimeout(ctx, job.Site.Timeout)
		defer cancel()
		return client.Call(calling, call)
	})
	return nil
}
