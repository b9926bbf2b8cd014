package runner_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
)

const signInDriver = `login: [{fill: {selector: "#password", secret: password}}, {click: "#in"}, {see: "#me"}]`

// club is a site whose server counts logins, and gives each a session.
type club struct {
	mu       sync.Mutex
	logins   int
	sessions map[string]bool
}

// clubPage keeps its session where keep says, and takes it from kept.
func clubPage(keep, kept string) string {
	return `<main></main><script type="module">
const main = document.querySelector("main");
const enter = () => { main.innerHTML = '<p id="me">Noor</p>'; window.offer ? offer() : tool("a"); };
if ((await fetch("/me?session=" + (` + kept + `))).ok) enter();
else {
  main.innerHTML = '<input id="password" type="password"><button id="in">In</button>';
  document.getElementById("in").onclick = async () => {
    const reply = await fetch("/login", {method: "POST", body: password.value});
    if (!reply.ok) throw new Error("refused");
    const session = await reply.text();
    window.justLoggedIn = true; ` + keep + `; enter();
  };
}</script>`
}

var (
	byCookie       = clubPage(`await fetch("/cookie?session=" + session)`, `""`)
	byLocalStorage = clubPage(`localStorage.session = session`, `localStorage.session`)
	byMemory       = clubPage(``, `""`)
)

// joinClub hosts a job's site, on a battery that makes several visits in each mode.
func joinClub(t *testing.T, page, driver string) (runner.Job, *club) {
	job := fixture{
		page: page, driver: driver, cases: callA,
		contract: `{"webmcp": {"a": {}}, "routes": {"again": {"steps": [{"click": "#me"}]}}}`,
	}.job(t, none, polyfill, native)
	job.Site.Secrets = map[string]secret.String{"password": "open-sesame"}
	c, mux := &club{sessions: map[string]bool{"session-from-a-file": true}}, host(t, &job)
	mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		var password string
		if _, _ = fmt.Fscan(r.Body, &password); password != "open-sesame" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		c.logins++
		session := fmt.Sprint("session-", c.logins)
		c.sessions[session] = true
		fmt.Fprint(w, session)
	})
	mux.HandleFunc("/cookie", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: r.FormValue("session"), HttpOnly: true, SameSite: http.SameSiteStrictMode})
	})
	mux.HandleFunc("/me", func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if cookie, err := r.Cookie("session"); !c.sessions[r.FormValue("session")] && (err != nil || !c.sessions[cookie.Value]) {
			http.Error(w, "no", http.StatusUnauthorized)
		}
	})
	baskets := map[string]int{}
	mux.HandleFunc("POST /basket", func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		baskets[r.Header.Get("Cookie")]++
		fmt.Fprint(w, baskets[r.Header.Get("Cookie")])
	})
	mux.HandleFunc("POST /reset", func(http.ResponseWriter, *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		clear(c.sessions)
	})
	return job, c
}

func (c *club) wantLogins(t *testing.T, want int) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.logins != want {
		t.Errorf("%d logins, want %d", c.logins, want)
	}
}

func TestLoginsInARun(t *testing.T) {
	t.Parallel()
	// With a route there are two visits in each mode with tools, and one in mode none.
	const visits = 5
	for name, test := range map[string]struct {
		page   string
		change func(*runner.Job)
		logins int
	}{
		"a cookie carries it":      {page: byCookie, logins: 1},
		"local storage carries it": {page: byLocalStorage, logins: 1},
		"nothing carries it":       {page: `<script>document.cookie = "theme=dark"</script>` + byMemory, logins: visits},
		"each reset ends it":       {byCookie, func(job *runner.Job) { job.Site.Reset = &runner.Reset{URL: "/reset"} }, 3},
		"modes run at once":        {byCookie, func(job *runner.Job) { job.Site.Parallel = true }, 3},
		"reuse is off":             {byCookie, func(job *runner.Job) { job.Site.FreshLogins, job.Modes = true, job.Modes[2:] }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job, club := joinClub(t, test.page, signInDriver)
			if test.change != nil {
				test.change(&job)
			}
			want(t, run(t, shared, job))
			club.wantLogins(t, test.logins)
		})
	}
}

func TestAToolIsCalledInANewTab(t *testing.T) {
	t.Parallel()
	const page = `<script>offer = () => { if (window.justLoggedIn) sessionStorage.csrf = "ok"; tool("a", () => sessionStorage.csrf.trim()) }</script>`
	for name, change := range map[string]func(*runner.Job){
		"alone":   func(job *runner.Job) { job.Modes = []battery.Mode{polyfill} },
		"at once": func(job *runner.Job) { job.Site.Parallel = true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job, _ := joinClub(t, page+byCookie, signInDriver)
			job.Battery = fixture{tools: "a", driver: signInDriver, cases: callA}.job(t).Battery
			change(&job)
			if got := summary(run(t, shared, job)); !strings.Contains(got, "[polyfill] c1 fail") || strings.Contains(got, "[native] c1 fail") {
				t.Error(got)
			}
		})
	}
}

func TestAFailedResetHidesNoFailedLogin(t *testing.T) {
	t.Parallel()
	job, _ := joinClub(t, byCookie, signInDriver)
	job.Modes, job.Site.Reset, job.Site.Timeout = job.Modes[2:], &runner.Reset{Command: []string{"false"}}, brief
	job.Site.Secrets = map[string]secret.String{"password": "no longer the one"}
	want(t, run(t, shared, job), "* error: the login failed*; the reset failed")
}

func TestASharedLoginHidesNoFault(t *testing.T) {
	t.Parallel()
	t.Run("the tools come only after a reload", func(t *testing.T) {
		t.Parallel()
		job, _ := joinClub(t, `<script>offer = () => window.justLoggedIn || tool("a")</script>`+byCookie, signInDriver)
		if got := summary(run(t, shared, job)); !strings.Contains(got, "[native] contract fail/missing-tool") {
			t.Error(got)
		}
	})
	t.Run("the login page throws without the API", func(t *testing.T) {
		t.Parallel()
		job, _ := joinClub(t, `<script>localStorage.session || document.modelContext.getTools()</script>`+byLocalStorage, signInDriver)
		job.Modes = append(job.Modes[:1], native)
		if got := summary(run(t, shared, job)); !strings.Contains(got, "[none] errors fail/script: uncaught TypeError") {
			t.Error(got)
		}
	})
}

func TestEachModeMeetsTheLoginsOwnUseOfTheAPI(t *testing.T) {
	t.Parallel()
	job, _ := joinClub(t, clubPage(`localStorage.session = session; document.modelContext.getTools()`, `localStorage.session`), signInDriver)
	job.Modes, job.Site.Timeout = []battery.Mode{none, native}, 2*brief
	if got := summary(run(t, shared, job)); !strings.Contains(got, "[none] errors fail/script: unhandled rejection: TypeError") {
		t.Error(got)
	}
}

func TestNoModeInheritsAnothersBasket(t *testing.T) {
	t.Parallel()
	const offer = `<script>offer = () => tool("a", async () => (await fetch("/basket", {method: "POST"})).json())</script>`
	job, club := joinClub(t, offer+byCookie, signInDriver)
	job.Modes = bothEngines
	job.Battery.Cases = fixture{tools: "a", cases: `[{id: c1, tool: a, expect: {result: 1}}]`}.job(t).Battery.Cases
	want(t, run(t, shared, job))
	club.wantLogins(t, 2)
}

func TestComingBackSignedIn(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		script string
		mode   battery.Mode
		want   string
	}{
		"the app throws":     {`if (localStorage.session) document.modelContext.getTools()`, none, "errors fail/script: uncaught TypeError"},
		"the page is blank":  {`if (localStorage.session) fetch = () => settings.api`, none, "errors fail/script: uncaught ReferenceError"},
		"the tools are gone": {`offer = () => window.justLoggedIn && tool("a")`, native, "errors fail/script: signed in, after a reload: 0 registered, want 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job, _ := joinClub(t, "<script>"+test.script+"</script>"+byLocalStorage, signInDriver)
			job.Modes, job.Site.URL = []battery.Mode{test.mode}, job.Site.URL+"/#home"
			want(t, run(t, shared, job), test.want)
		})
	}
}

func TestAReturnThatBreaksWithoutThrowing(t *testing.T) {
	t.Parallel()
	const failure = "errors fail/script: signed in, after a reload: "
	answer := func(status int, page string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, prelude+page)
		}
	}
	for name, test := range map[string]struct {
		home http.Handler
		want string
	}{
		"not found":       {answer(http.StatusNotFound, "Not found"), "/home answered HTTP 404"},
		"a server error":  {answer(http.StatusInternalServerError, "Sorry"), "the site answered HTTP 500"},
		"a redirect loop": {http.RedirectHandler("/home", http.StatusFound), "the site cannot be reached"},
		"stuck loading":   {answer(http.StatusOK, "Loading"), "0 registered"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := fixture{page: clubPage(`document.cookie = "in=1"; history.pushState(0, "", "/home")`, `""`), tools: "a", driver: anyoneSignsIn}.job(t, native)
			mux := host(t, &job)
			mux.Handle("/home", test.home)
			mux.Handle("/login", answer(http.StatusOK, ""))
			mux.HandleFunc("/me", func(w http.ResponseWriter, r *http.Request) {
				if len(r.Cookies()) == 0 {
					w.WriteHeader(http.StatusUnauthorized)
				}
			})
			if name == "stuck loading" {
				job.Site.Timeout = brief
			}
			want(t, run(t, shared, job), failure+test.want)
		})
	}
}

const anyoneSignsIn = `login: [{click: "#in"}, {see: "#me"}]`

func TestALoginThatEndsOnAPassingMessage(t *testing.T) {
	t.Parallel()
	const page = `<button id="in" onclick="document.cookie = 'in=1'; this.outerHTML = '<p id=me>Welcome back</p>'; tool('a')">In</button>
<script>if (document.cookie) { document.getElementById("in").remove(); tool("a") }</script>`
	job := fixture{page: page, tools: "a", driver: anyoneSignsIn}.job(t, native)
	job.Site.Timeout = brief
	want(t, run(t, shared, job))
}

func TestAForgottenLoginWhoseFormIsElsewhere(t *testing.T) {
	t.Parallel()
	const form = `<button id="in" onclick="history.pushState(0, '', '/'); this.outerHTML = '<p id=me>Noor</p>'; tool('a')">In</button>`
	job := fixture{
		page: `<script>document.cookie = "theme=dark"</script>Welcome`, files: map[string]string{"login.html": prelude + form},
		tools: "a", driver: `login: [{goto: /login.html}, {click: "#in"}, {see: "#me"}]`,
	}.job(t, native)
	want(t, run(t, shared, job))
}

func TestALoginThatFails(t *testing.T) {
	t.Parallel()
	const notTried = "* error: the login failed"
	for name, test := range map[string]struct {
		page, password string
		want           []string
	}{
		"the app throws at start": {
			page: `<script>navigator.modelContext.clearContext()</script>`,
			want: []string{"errors fail/script: uncaught TypeError: *clearContext", notTried},
		},
		"an error boundary logs that": {
			page: `<script>console.error(new Error("no config"))</script>`,
			want: []string{"errors fail/script: console.error: Error: no config", notTried},
		},
		"the app throws once the password is taken": {
			page: clubPage(`session.user.name`, `""`),
			want: []string{"errors fail/script: unhandled rejection: TypeError", notTried},
		},
		"the app throws, having been refused a session at its start": {
			page: `<script type="module">await fetch("/login", {method: "POST"});
				document.body.innerHTML = '<input id="password" type="password"><button id="in" onclick="settings.api">In</button>'</script>`,
			want: []string{"errors fail/script: uncaught ReferenceError", notTried},
		},
		"the password is refused, and the app throws at that": {page: byCookie, password: "expired", want: []string{notTried}},
		"the app then reports that throw": {
			page:     `<script>onunhandledrejection = () => void fetch("/basket", {method: "POST"})</script>` + byCookie,
			password: "expired", want: []string{notTried},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job, _ := joinClub(t, test.page, signInDriver)
			job.Modes, job.Site.Timeout = job.Modes[2:], brief
			if test.password != "" {
				job.Site.Secrets["password"] = secret.String(test.password)
			}
			result := run(t, shared, job)
			want(t, result, test.want...)
			crashed := len(test.want) > 1
			if hasEvidence := len(result.Evidence) > 0 && result.Evidence[0].Screenshot != nil && result.Evidence[0].Console != nil; hasEvidence != crashed {
				t.Errorf("a screenshot and the console: got %v, want %v", hasEvidence, crashed)
			}
		})
	}
}

func stateFile(t *testing.T, cookies, origin, items string) string {
	file := filepath.Join(t.TempDir(), "auth.json")
	text := fmt.Sprintf(`{"cookies": [%s], "origins": [{"origin": %q, "localStorage": [%s]}]}`, cookies, origin, items)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func sessionCookie(value string) string {
	return `{"name": "session", "value": "` + value + `", "domain": "127.0.0.1", "path": "/", "expires": -1, "httpOnly": true, "secure": false, "sameSite": "Lax"}`
}

func TestStorageState(t *testing.T) {
	t.Parallel()
	t.Run("stands for the login", func(t *testing.T) {
		t.Parallel()
		job, club := joinClub(t, byCookie, "")
		job.Modes, job.Site.StorageState = job.Modes[2:], stateFile(t, sessionCookie("session-from-a-file"), job.Site.URL, "")
		want(t, run(t, shared, job))
		club.wantLogins(t, 0)
	})
	t.Run("that ran out blames no site", func(t *testing.T) {
		t.Parallel()
		job, _ := joinClub(t, byCookie, "")
		job.Site.StorageState = stateFile(t, sessionCookie("session-that-ended"), job.Site.URL, "")
		want(t, run(t, shared, job), "* error: storage_state no longer signs in")
	})
	t.Run("is not blamed for a crash that leaves the form", func(t *testing.T) {
		t.Parallel()
		job, _ := joinClub(t, `<input type="password"><script>settings.api</script>`, "")
		job.Modes, job.Site.StorageState = job.Modes[:1], stateFile(t, sessionCookie("session-from-a-file"), job.Site.URL, "")
		want(t, run(t, shared, job), "errors fail/script: uncaught ReferenceError")
	})
	t.Run("that ran out gives way to the login steps", func(t *testing.T) {
		t.Parallel()
		job, club := joinClub(t, byCookie, signInDriver)
		job.Modes, job.Site.StorageState = job.Modes[2:], stateFile(t, sessionCookie("session-that-ended"), job.Site.URL, "")
		want(t, run(t, shared, job))
		club.wantLogins(t, 1)
	})
	t.Run("follows a folder to its port, and is never shown", func(t *testing.T) {
		t.Parallel()
		const token = "eyJhbGciOi.in-local-storage"
		job := fixture{
			page:  `<script>const [jwt] = JSON.parse(localStorage.auth); console.error(jwt); document.write(jwt); tool("a", () => document.cookie)</script>`,
			tools: "a", cases: `[{id: c1, tool: a, expect: {result: 1}}]`,
		}.job(t, native)
		job.Site.StorageState = stateFile(t, `{"name": "sid", "value": "in-a-cookie", "domain": "localhost", "path": "/"}`,
			"http://localhost:5173", `{"name": "auth", "value": "[\"`+token+`\"]"}`)
		result := run(t, shared, job)
		want(t, result, `c1 fail/effect: result: want 1, got "sid=[redacted]"`, "errors fail/script: console.error: [redacted]")
		if all, _ := json.Marshal(result); strings.Contains(string(all), token) || result.Evidence[0].Screenshot != nil {
			t.Errorf("a secret is in %s", all)
		}
	})
	t.Run("leaves the site its own agent cluster", func(t *testing.T) {
		t.Parallel()
		job := fixture{tools: "a"}.job(t, native)
		job.Site.Files = nil
		job.Site.URL = serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Origin-Agent-Cluster", "?0")
			fmt.Fprint(w, prelude+`<script>if (localStorage.session) tool("a").catch(() => {})</script>`)
		})
		job.Site.StorageState = stateFile(t, "", job.Site.URL, `{"name": "session", "value": "1"}`)
		want(t, run(t, shared, job), "contract fail/missing-tool: 0 registered*could not register a: SecurityError")
	})
}
