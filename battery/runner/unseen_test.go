package runner_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"webmcp-watcher/battery"
)

var onlyNone = []battery.Mode{none}

func TestACrashThatThePageMutes(t *testing.T) {
	with := func(script string, want ...string) scenario {
		return scenario{fixture: fixture{page: "<script>" + script + "</script>", tools: "a"}, modes: onlyNone, want: want}
	}
	const (
		cancel   = `addEventListener("unhandledrejection", (event) => event.preventDefault());`
		boundary = `try { document.modelContext.getTools() } catch (error) { console.error("in App", error) }`
	)
	play(t, map[string]scenario{
		"onerror returns true":     with(`onerror = () => true; document.modelContext.getTools()`, "errors fail/script: uncaught TypeError*(page):1:"),
		"a rejection is cancelled": with(cancel+`(async () => document.modelContext.getTools())()`, "errors fail/script: unhandled rejection: TypeError"),
		"the console is silenced":  with(`console.error = () => {};`+boundary, "errors fail/script: console.error: TypeError"),
		"a wrapped console tells it once": with(
			`const log = console.error; console.error = (...args) => log(...args);`+boundary,
			"errors fail/script: console.error: in App TypeError: Cannot read properties of undefined (reading 'getTools') · ",
		),
		"a logger passes on what is ignored": {modes: onlyNone, fixture: fixture{
			page:  `<script>const log = console.error; console.error = (where, error) => log(where, error.message);` + boundary + `</script>`,
			tools: "a", driver: `ignore: ["in App"]`,
		}},
		"a logger is installed twice": with(`let next; const log = (text) => text && next(text);
			for (const _ of [1, 2, 3]) if (console.error !== log) { next = console.error; console.error = log }
			console.error("told")`, "errors fail/script: console.error: told"),
		"a request failed": with(cancel + `Promise.reject(new TypeError("Failed to fetch (stats.example.org)"))`),
		"no crash": with(cancel + `console.error = () => {}; console.error(new Error("noise")); Promise.reject(new Error("NEXT_REDIRECT"));
			const late = Promise.reject(new TypeError("handled late")); setTimeout(() => late.catch(() => {}), 100)`),
	})
}

func TestAStepWaitsForANewPageToStart(t *testing.T) {
	const (
		crashes  = `<a id="go" href="done.html">Go</a><script>setTimeout(() => document.modelContext.getTools(), 500)</script>`
		hydrates = `<button id="go">Go</button><script>setTimeout(() => go.onclick = () => { go.id = "done"; tool("a") }, 500)</script>`
		steps    = `{click: "#go"}, {see: "#done"}]`
		failure  = "errors fail/script: uncaught TypeError"
	)
	with := func(start, second, driver string, want ...string) scenario {
		files := map[string]string{"second.html": prelude + second, "done.html": `<p id="done">Done`}
		return scenario{fixture: fixture{page: start, files: files, tools: "a", driver: driver}, modes: onlyNone, want: want}
	}
	play(t, map[string]scenario{
		"the start page crashes": with(crashes, "", "fallback: ["+steps, failure),
		"a later page crashes":   with("", crashes, "fallback: [{goto: second.html}, "+steps, failure),
		"a later page hydrates":  with("", hydrates, "fallback: [{goto: second.html}, "+steps),
		"the login hydrates":     with(hydrates, "", "login: ["+steps),
	})
}

func TestAPageThatLeadsAstray(t *testing.T) {
	const form = `<form toolname="a" tooldescription="a" toolautosubmit method="post" action="/%s"><button>Send</button></form>`
	reloads := func(times int) string {
		return fmt.Sprintf(`<script>if (sessionStorage.length < %d) { sessionStorage[sessionStorage.length] = 1; location.reload() } else tool("a")</script>`, times)
	}
	gone := httptest.NewServer(nil)
	gone.Close()
	t.Parallel()
	for name, test := range map[string]struct {
		page, driver string
		expect       string
		want         []string
	}{
		"a tool to a missing page":   {page: `<script>tool("a", () => location = "/404")</script>`, want: []string{"errors fail/script: the page led to /404, which answered HTTP 404"}},
		"a form to a broken one":     {page: fmt.Sprintf(form, "500"), want: []string{"errors fail/script: the page led to /500, which answered HTTP 500"}},
		"a form that is refused":     {page: fmt.Sprintf(form, "419"), want: []string{"c1 fail*the call led to /419, which answered HTTP 419"}},
		"a refusal with no body":     {page: fmt.Sprintf(form, "403?empty"), want: []string{"c1 fail*the call led to /403, which answered HTTP 403"}},
		"a refusal that is wanted":   {page: fmt.Sprintf(form, "403"), expect: `error: "HTTP 403"`},
		"a refusal that is read":     {page: fmt.Sprintf(form, "422"), driver: `observe: {text: {js: document.body.innerText.trim()}}`, expect: "text: Sorry"},
		"a broken page with no body": {page: fmt.Sprintf(form, "500?empty"), want: []string{"errors fail/script: the page led to /500, which answered HTTP 500"}},
		"redirects with no end":      {page: `<script>tool("a", () => location = "/loop")</script>`, want: []string{"errors fail/script: the page led to /loop, which cannot be reached"}},
		"a host that is gone":        {page: `<script>tool("a", () => location = "` + gone.URL + `/pay")</script>`, want: []string{"errors fail/script: the page led to 127.0.0.1/pay, which cannot be reached"}},
		"the site hangs up":          {page: fmt.Sprintf(form, "drop"), want: []string{"c1 error: the call led to /drop, which cannot be reached"}},
		"a form in an outage":        {page: fmt.Sprintf(form, "503"), want: []string{"c1 error: the call led to /503, which answered HTTP 503"}},
		"on purpose":                 {page: fmt.Sprintf(form, "404"), driver: `ignore: ["led to /404"]`},
		"in a circle":                {page: reloads(5), want: []string{"errors fail/script: the page keeps loading / again"}},
		"one reload":                 {page: reloads(1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := fixture{page: test.page, tools: "a", cases: `[{id: c1, tool: a, expect: {` + cmp.Or(test.expect, "error: false") + `}}]`, driver: test.driver}.job(t, native)
			if name == "in a circle" {
				job.Site.Settle = 20 * time.Second // the longest that a page of a loop may stay
			}
			mux := host(t, &job)
			mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
			mux.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
			for _, status := range []int{403, 404, 419, 422, 500, 503} {
				mux.HandleFunc(fmt.Sprint("/", status), func(w http.ResponseWriter, r *http.Request) {
					if w.WriteHeader(status); !r.URL.Query().Has("empty") {
						fmt.Fprint(w, "Sorry")
					}
				})
			}
			want(t, run(t, shared, job), test.want...)
		})
	}
}

func TestACaughtImportOfTheWrongTypeFailsErrors(t *testing.T) {
	play(t, map[string]scenario{"text": {
		fixture: fixture{page: `<script>import("./chunk.txt").catch(() => {})</script>`, files: map[string]string{"chunk.txt": "1"}, tools: "a"},
		modes:   onlyNone, want: []string{"errors fail/script: script chunk.txt did not load"},
	}})
}

func TestAReturnThatNoSavedLoginCarries(t *testing.T) {
	t.Parallel()
	const database = `(await indexedDB.databases())[0]?.name`
	for name, test := range map[string]struct {
		page string
		want []string
	}{
		"session storage": {page: clubPage(`sessionStorage.session = session`, `sessionStorage.session`)},
		"session storage, and a crash": {
			clubPage(`sessionStorage.session = session`, `sessionStorage.session && settings.api`), []string{"errors fail/script: uncaught ReferenceError"},
		},
		"a crash that leaves the form": {
			`<script>sessionStorage.session && settings.api</script>` + clubPage(`sessionStorage.session = session`, `""`),
			[]string{"errors fail/script: uncaught ReferenceError"},
		},
		"a cookie, and tools only in the tab that logged in": {
			`<script>offer = () => (sessionStorage.token ||= window.justLoggedIn ?? "") && tool("a")</script>` + byCookie,
			[]string{"errors fail/script: signed in, in a new tab: 0 registered"},
		},
		"a cookie, and a crash in any other tab": {
			`<script>let profile = sessionStorage.profile; onpagehide = () => profile && (sessionStorage.profile = profile);
			offer = () => { if (window.justLoggedIn) sessionStorage.profile = profile = "Noor"; tool("a"); setTimeout(() => profile.trim()) }</script>` + byCookie,
			[]string{"errors fail/script: uncaught TypeError"},
		},
		"session storage, and a 401 that nothing catches in a new tab": {
			page: `<script>if (localStorage.met && !sessionStorage.session) Promise.reject(new Error("401"))</script>` +
				clubPage(`localStorage.met = sessionStorage.session = session`, `sessionStorage.session`),
		},
		"a cookie, and session storage that nothing needs": {page: `<script>sessionStorage.seen = 1</script>` + byCookie},
		"IndexedDB, and no tools": {
			`<script>offer = () => window.justLoggedIn && tool("a")</script>` + clubPage(`await new Promise((r) => indexedDB.open(session).onsuccess = r)`, database),
			[]string{"errors fail/script: signed in, after a reload: 0 registered"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job, _ := joinClub(t, test.page, signInDriver)
			job.Modes = job.Modes[2:]
			want(t, run(t, shared, job), test.want...)
		})
	}
}

func TestAReturnThatStallsWithoutTheAPI(t *testing.T) {
	const (
		content = `<p id=boats>Your boats for this week, and those that are free on each of its days</p>`
		login   = `<button id="in" onclick="document.cookie = 'in=1'; this.outerHTML = '<p id=me>Welcome</p>` + content + `'">In</button>`
		failure = "errors fail/script: signed in, after a reload: "
	)
	with := func(onReturn, driver string, want ...string) scenario {
		page := login + `<script>if (document.cookie) document.getElementById("in").outerHTML = "` + onReturn + `"</script>`
		return scenario{fixture: fixture{page: page, tools: "a", driver: anyoneSignsIn + driver}, modes: onlyNone, timeout: brief, want: want}
	}
	play(t, map[string]scenario{
		"still loading":     with("Loading", "", failure+"the page shows next to nothing"),
		"a passing message": with(content, ""),
		"never ready":       with("<p id=me>Noor</p>", "\nready: '#boats'", failure+"nothing matches #boats"),
	})
}

func TestTheSitesAddressWhenSignedIn(t *testing.T) {
	t.Parallel()
	const failure = "errors fail/script: signed in, at the site's address: "
	for target, lines := range map[string][]string{
		"/home":   nil,
		"/guests": nil,
		"/old":    {failure + "/ answered HTTP 404"},
		"/":       {failure + "the site cannot be reached"},
		"/crash":  {"errors fail/script: uncaught ReferenceError"},
	} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			job := fixture{tools: "a", driver: anyoneSignsIn}.job(t, none)
			job.Site.Files, job.Site.URL = nil, serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch path := r.URL.Path; {
				case len(r.Cookies()) == 0:
					fmt.Fprint(w, prelude+`<button id="in" onclick="document.cookie = 'in=1'; location = '/home'">In</button>`)
				case path == "/":
					http.Redirect(w, r, target, http.StatusFound)
				case path == "/home":
					fmt.Fprint(w, prelude+`<p id="me">Noor`)
				case path == "/crash":
					fmt.Fprint(w, prelude+`<script>settings.api</script>`)
				case path == "/guests":
					http.Error(w, "For guests", http.StatusForbidden)
				default:
					http.NotFound(w, r)
				}
			})
			want(t, run(t, shared, job), lines...)
		})
	}
}
