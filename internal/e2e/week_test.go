package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"webmcp-watcher/internal/fakeforge"
	"webmcp-watcher/internal/reactapp"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
)

// team develops the React app in a clone and deploys it. The daemon sees only the remote and the live site.
type team struct {
	appRig
	forge *fakeforge.Forge
	// live is the commit that is deployed, and builds has a folder for each.
	live   atomic.Value
	builds string
}

func newTeam(t *testing.T) *team {
	r := newRig(t)
	w := &team{appRig: appRig{r, reactapp.Copy(t, r.Path("clone"))}, forge: fakeforge.New(t), builds: t.TempDir()}
	site := httptest.NewServer(http.HandlerFunc(w.serve))
	t.Cleanup(site.Close)

	reactapp.CopyBattery(t, r.Path("clone/battery"))
	r.Write("clone/.gitignore", "dist\nnode_modules\n")
	r.Write("clone/config.yaml", fmt.Sprintf(`browser: {path: %q}
sites: [{name: boathouse, dir: dist, spa: true, polyfill: site, secrets: {password: %s}, timeout: 30s}]
`, testenv.OldHeadlessShell(t), reactapp.Password))
	w.git("init", "-b", "main")
	w.git("remote", "add", "origin", w.forge.Dir)

	// An upgrade replaces the browser in place, so the old one has to be downloaded to be compared with.
	w.installBrowser(testenv.OldHeadlessShell(t))
	r.useBrowser(r.Path("browser"))
	r.Upstream.Builds.Publish("150.0.7000.1", testenv.OldHeadlessShell(t))
	r.configure("channels: [beta]\n    download: false", "channels: []\n    download: true")
	// GitHub is the forge here, which has no other repository.
	r.configure(fmt.Sprintf("%q", r.Upstream.GitHub.URL), fmt.Sprintf("%q, token: %s", w.forge.URL, fakeforge.Token))
	r.configure("site: true", "site: true\n  spec: false\n  sdks: false\n  mcp_protocol: false")
	r.watchApp(fmt.Sprintf(`url: %[1]s/
    version: {url: %[1]s/version}
    battery: {git: %q, ref: deployed, pull_requests: %s}`, site.URL, w.forge.GitURL, fakeforge.Repo))
	return w
}

func (w *team) serve(reply http.ResponseWriter, request *http.Request) {
	commit := w.live.Load().(string)
	switch path := request.URL.Path; {
	case path == "/version":
		_, _ = io.WriteString(reply, commit)
	case strings.HasPrefix(path, "/assets/"):
		http.ServeFile(reply, request, filepath.Join(w.builds, commit, path))
	default:
		// A rollback serves an older file, which a date would leave in the browser's cache.
		request.Header.Del("If-Modified-Since")
		http.ServeFile(reply, request, filepath.Join(w.builds, commit, "index.html"))
	}
}

func (w *team) git(args ...string) string { return fakeforge.Git(w.t, w.app.Dir, args...) }

func (w *team) installBrowser(program string) {
	w.WriteProgram("next-browser", "#!/bin/sh\nexec "+program+` "$@"`)
	testrig.Must(w.t, os.Rename(w.Path("next-browser"), w.Path("browser")))
}

// push commits what has changed, and keeps its build for a deploy.
func (w *team) push(message string) (commit string) {
	w.git("add", ".")
	w.git("commit", "--allow-empty", "-m", message)
	w.git("push", "origin", "main")
	commit = w.git("rev-parse", "HEAD")
	w.app.Build()
	testrig.Must(w.t, os.CopyFS(filepath.Join(w.builds, commit), os.DirFS(w.app.Dist())))
	return commit
}

// hears waits for the daemon's next message, and for one more cycle in which it might say too much.
func (w *team) hears(phrases ...string) cycle {
	w.t.Helper()
	w.await("a message", func() bool { return len(w.Slack.Messages()) > w.heard })
	w.awaitCycles(1)
	return cycle{t: w.t, posted: w.news()}.says(phrases...)
}

func (w *team) hearsNothing() {
	w.t.Helper()
	w.awaitCycles(2)
	cycle{t: w.t, posted: w.news()}.silent()
}

func (w *team) pullRequests() (states []string) {
	for _, pull := range w.forge.Pulls() {
		states = append(states, pull.State)
	}
	return states
}

// alarms lists the headlines of all that Slack got, but for good news and information.
func (w *team) alarms() (headlines []string) {
	for _, m := range w.Slack.Messages() {
		if !strings.HasPrefix(m.Text, ":white_check_mark:") && !strings.HasPrefix(m.Text, ":information_source:") {
			headlines = append(headlines, firstLine(m.Text))
		}
	}
	return headlines
}

func TestAWeekWithTheReactAppAlarmsOnlyForARegressionAndAnUpgrade(t *testing.T) {
	if !*whole {
		t.Skip("it builds the app and runs its battery a dozen times: give -whole")
	}
	w := newTeam(t)
	// Chromium 150 does not list this hint, so the contract lacks it. 156 does.
	w.app.Edit("src/Fleet.jsx", "    handler:", "    annotations: { consequentialHint: true },\n    handler:")
	first := w.push("Open the boathouse")
	w.live.Store(first)
	daemon := w.startDaemon()
	w.hears("first run: 25/25 pass")

	t.Log("a planned change of a tool is merged, and then deployed")
	w.app.Edit("src/Fleet.jsx", "Books a boat by the hour", "Hires a boat by the hour")
	w.app.Build()
	w.watcher(0, "freeze", "--config", "clone/config.yaml", "--capture", "--reason", "Say hire, as the page does")
	planned := w.push("Say hire")
	w.hearsNothing()
	w.live.Store(planned)
	w.hears("Say hire, as the page does")

	t.Log("it is rolled back, and out again")
	w.live.Store(first)
	w.hears("boathouse")
	w.live.Store(planned)
	w.hears("Say hire, as the page does")

	t.Log("a regression is deployed, and its fix while the daemon is checking on it")
	place := w.app.Edit("src/fleet.js", "fleet.filter(", "fleet.where(")
	w.live.Store(w.push("Tidy the search"))
	regression := w.hears("A deploy broke boathouse", place, "Fix it")
	equal(t, "pull requests", nil, w.pullRequests())
	w.app.Edit("src/fleet.js", "fleet.where(", "fleet.filter(")
	w.live.Store(w.push("Mend the search"))
	w.hears("boathouse recovered: 25/25 pass")

	t.Log("the browser is upgraded")
	w.installBrowser(testenv.HeadlessShell(t))
	upgrade := w.hears("book_boat: consequentialHint is now true", "Cause: Chrome 150", "Review the pull request")
	equal(t, "commands to freeze", 0, strings.Count(upgrade.posted[0].Text, "watcher freeze"))
	daemon.stop()
	daemon = w.startDaemon()
	w.hearsNothing()
	equal(t, "pull requests", []string{"open"}, w.pullRequests())
	pull := w.forge.Pulls()[0]
	equal(t, "links", []string{pull.URL}, upgrade.posted[0].Links)
	w.git("fetch")
	equal(t, "the remote's main", w.git("rev-parse", "main"), w.git("rev-parse", "origin/main"))
	equal(t, "changed files", []string{"battery/FROZEN", "battery/contract.json", "battery/freezes.json"},
		strings.Fields(w.git("diff", "--name-only", "main", pull.Head.SHA)))

	t.Log("its pull request is merged, and then deployed")
	w.git("merge", "--squash", pull.Head.SHA)
	merged := w.push(pull.Title)
	w.forge.Close(pull.Number)
	w.hearsNothing()
	w.live.Store(merged)
	w.hears("25/25 pass", "follows Chrome 150")
	w.hearsNothing()
	daemon.stop()

	w.checkNow(0).ran(false).silent()
	equal(t, "pull requests", []string{"closed"}, w.pullRequests())
	equal(t, "branches", "* main", fakeforge.Git(t, w.forge.Dir, "branch"))
	equal(t, "alarms", []string{regression.headline(), upgrade.headline()}, w.alarms())
}

func (c cycle) headline() string { return firstLine(c.posted[0].Text) }

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
