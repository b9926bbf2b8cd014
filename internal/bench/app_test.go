package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod"
	"golang.org/x/sync/errgroup"

	"webmcp-watcher/internal/reactapp"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
)

// BenchmarkApp times `watcher battery` on the React app, behind its login, and counts the logins.
func BenchmarkApp(b *testing.B) {
	r, browser := newRig(b, build(b)), testenv.Chromium(b)
	testrig.Must(b, os.RemoveAll(r.Path("battery")))
	reactapp.CopyBattery(b, r.Path("battery"))
	app := reactapp.Copy(b, r.Path("app"))
	app.Edit("src/session.js", "  return true;", `  await fetch("/signed-in"); return true;`)
	app.Build()
	var logins atomic.Int64
	site := httptest.NewServer(serveApp(app.Dist(), &logins))
	defer site.Close()

	configure := func(browser string) {
		r.Write("config.yaml", fmt.Sprintf(`{state_dir: state, cache_dir: cache, browser: {path: %q},
  sites: [{name: app, url: %q, battery: battery, polyfill: site, effects: allow, secrets: {password: %s}}]}
`, browser, site.URL, reactapp.Password))
	}
	var loginsOfRuns []int64
	run := func() {
		logins.Store(0)
		r.watcher(0, "", "battery")
		loginsOfRuns = append(loginsOfRuns, logins.Load())
	}
	configure(r.noting("browser", browser))
	run()
	configure(browser)

	least := floor{r, browser, r.starts()}
	took := inTurns(b, timed(func() { least.runApp(site.URL) }), timed(run))
	addRow("The React app, behind its login", "one login; 1.5 times its floor",
		"logins: %d; %.2f times its floor (%.0f ms against %.0f)", slices.Max(loginsOfRuns), took[1].over(took[0]), median(took[1]), median(took[0]))
}

// serveApp answers each route with the app's one page.
func serveApp(dist string, logins *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/signed-in":
			logins.Add(1)
		case path.Ext(r.URL.Path) == "":
			http.ServeFile(w, r, filepath.Join(dist, "index.html"))
		default:
			http.FileServer(http.Dir(dist)).ServeHTTP(w, r)
		}
	}
}

// runApp is the least that three modes behind a login have to do: start two browsers, log in once, and
// load the app twice more with that session.
func (f floor) runApp(url string) {
	var session string
	loggedIn := make(chan struct{})
	group, ctx := errgroup.WithContext(f.b.Context())
	first := func(page *rod.Page) error {
		defer close(loggedIn)
		return rod.Try(func() {
			page.MustNavigate(url + "/login").MustWaitLoad()
			session = page.MustEval(logIn, reactapp.Password).Str()
			page.MustEval(awaitMember)
		})
	}
	later := func(page *rod.Page) error {
		select {
		case <-loggedIn:
		case <-ctx.Done():
			return ctx.Err()
		}
		return rod.Try(func() {
			page.MustEvalOnNewDocument(fmt.Sprintf("localStorage.session = %q", session))
			page.MustNavigate(url).MustWaitLoad().MustEval(awaitMember)
		})
	}
	for _, start := range f.starts {
		visits := []visit{later, later}
		if isNative(start) {
			visits = []visit{first}
		}
		group.Go(func() error { return f.browse(ctx, strings.Fields(start), visits) })
	}
	testrig.Must(f.b, group.Wait())
}

const logIn = `async (password) => {
	while (!document.forms[0]) await new Promise((next) => setTimeout(next));
	const [form] = document.forms;
	form.email.value = "rower@example.org";
	form.password.value = password;
	form.requestSubmit();
	while (!localStorage.session) await new Promise((next) => setTimeout(next));
	return localStorage.session;
}`

const awaitMember = `async () => {
	while (!document.body.textContent.includes("Signed in as")) await new Promise((next) => setTimeout(next));
}`
