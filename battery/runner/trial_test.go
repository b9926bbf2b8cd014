package runner_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/origintrial/trialtest"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/internal/testenv"
)

// trialJob serves pages in which TOKEN stands for a meta tag with a valid token.
func trialJob(t *testing.T, contract string, pages map[string]string) runner.Job {
	job := fixture{tools: "a", contract: contract}.job(t, native)
	job.Site.Files, job.Site.TrialKey, job.Cases = nil, trialtest.Key(), []string{battery.CheckOriginTrial}
	job.Site.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		token := trialtest.Sign(trialtest.Token{Origin: "http://" + r.Host, Expiry: time.Now().Add(time.Hour)})
		fmt.Fprint(w, prelude+strings.ReplaceAll(pages[r.URL.Path], "TOKEN", `<meta http-equiv="origin-trial" content="`+token+`">`))
	})
	return job
}

func TestAValidTokenMustGiveTheTools(t *testing.T) {
	t.Parallel()
	const registers, inFrame = `<script>tool("a")</script>`, `<script>onload = () => setTimeout(tool, 100, "a")</script>`
	const lacks = "fail/token: the token is valid, but in a browser with no flag, "
	const withRoute = `{"webmcp": {"a": {}}, "routes": {"cart": {"steps": [{"goto": "/next"}]}}}`
	const byRouter = `{"webmcp": {"a": {}}, "routes": {"cart": {"steps": [{"click": "button"}]}}}`
	const app = "TOKEN" + registers + `<button onclick="history.pushState(null, '', '/next')">Cart</button>`
	ownPolyfill := "<script>" + string(script(t, testenv.Polyfill(t))) + "</script>"
	for name, test := range map[string]struct{ start, next, contract, want string }{
		"after the script":          {start: registers + "TOKEN", want: lacks + "the start page lacks a"},
		"after the page's polyfill": {start: ownPolyfill + registers + "TOKEN", want: lacks + "the start page lacks a"},
		"before the polyfill":       {start: "TOKEN" + ownPolyfill + registers, want: "pass"},
		"in the frame too":          {start: `TOKEN<iframe src="/next"></iframe>`, next: "TOKEN" + inFrame, want: "pass"},
		"not in the frame":          {start: `TOKEN<iframe src="/next"></iframe>`, next: inFrame, want: lacks + "the start page lacks a"},
		"not on a route":            {start: "TOKEN" + registers, next: registers, contract: withRoute, want: lacks + "route cart lacks a"},
		"not at a route's address":  {start: app, next: registers, contract: byRouter, want: lacks + "route cart, opened by its address, lacks a"},
		"an address with no tools":  {start: app, contract: byRouter, want: "pass"},
		"a tool that is just gone":  {start: "TOKEN", want: "error: the start page lacks a even with the flag"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := trialJob(t, test.contract, map[string]string{"/": test.start, "/next": test.next})
			want(t, run(t, shared, job), "origin_trial "+test.want)
		})
	}
}

func TestATokenMustBeInTimeForASignedInVisit(t *testing.T) {
	t.Parallel()
	const onReturn = `<script>if (document.cookie) tool("a")</script>`
	const body = `<button id="in" onclick="document.cookie = 'in=1'; this.id = 'me'; tool('a')">In</button>
		<script>if (document.cookie) document.getElementById("in").id = "me"</script>`
	for page, line := range map[string]string{
		"TOKEN" + onReturn + body: "origin_trial pass",
		onReturn + "TOKEN" + body: "origin_trial fail/token: *no flag, signed in, after a reload: 0 registered",
	} {
		job := trialJob(t, "", map[string]string{"/": page})
		job.Battery = fixture{tools: "a", driver: anyoneSignsIn}.job(t, native).Battery
		want(t, run(t, shared, job), line)
	}
}

func TestABrowserThatNeedsNoTokenProvesNothing(t *testing.T) {
	t.Parallel()
	job := trialJob(t, "", map[string]string{"/": `TOKEN<script>tool("a")</script>`})
	job.Environment.Browser.Path = filepath.Join(t.TempDir(), "browser")
	wrapper := "#!/bin/sh\nexec " + shell.Join(testenv.HeadlessShell(t)) + " --enable-features=WebMCP \"$@\"\n"
	if err := os.WriteFile(job.Environment.Browser.Path, []byte(wrapper), 0o700); err != nil {
		t.Fatal(err)
	}
	want(t, run(t, ownRunner(t, runner.Options{}), job), "origin_trial error: this browser has WebMCP on a page with no token")
}
