package runner_test

import (
	"bytes"
	"flag"
	"fmt"
	"image/png"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
)

var wholeFirefox = flag.Bool("firefox", false, "run the whole contract of the engines, not only its core")

// engine runs jobs in one kind of browser.
type engine struct{ runner.Browser }

func firefox(t *testing.T) engine {
	return engine{runner.Browser{Path: testenv.Firefox(t), Firefox: true}}
}

func (e engine) run(t *testing.T, job runner.Job) runner.Result {
	t.Helper()
	job.Environment.Browser = e.Browser
	return run(t, shared, job)
}

// promise is something that holds in every browser.
type promise func(t *testing.T, in engine)

func verdicts(mode battery.Mode, f fixture, lines ...string) promise {
	return func(t *testing.T, in engine) { want(t, in.run(t, f.job(t, mode)), lines...) }
}

func scriptFails(page, detail string) promise {
	return verdicts(none, fixture{page: page, tools: "a"}, "errors fail/script: "+detail)
}

// throwsAfter is for a kind of step in testdata/startup.js.
func throwsAfter(kind string) promise {
	return func(t *testing.T, in engine) {
		inner := chain{Steps: []step{{Kind: "timer", Ms: 150}}, Ending: "nothing"}
		s := startup{Chains: []chain{{Steps: []step{{kind, 200, &inner}}, Ending: "throw", Name: "late"}}}
		want(t, in.run(t, s.job(t, none)), "errors fail/script: uncaught Error: late")
	}
}

func hangs(execute string, lines ...string) promise {
	return func(t *testing.T, in engine) {
		job := fixture{page: `<script>tool("a"); tool("bad", ` + execute + `)</script>`, tools: "a bad", cases: `[{id: c1, tool: bad, timeout: 3s}, {id: c2, tool: a}]`}.job(t, polyfill)
		want(t, in.run(t, job), lines...)
	}
}

func answered(status int, line string) promise {
	return func(t *testing.T, in engine) {
		job := fixture{tools: "a"}.job(t, none)
		job.Site.Files, job.Site.URL = nil, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Basic realm="staging"`)
			w.WriteHeader(status)
		})
		want(t, in.run(t, job), line)
	}
}

// A window of Firefox costs about ten of the headless shell's, so by default only these are run.
var corePromises = map[string]promise{
	"input is a person's": verdicts(none, fixture{
		page: `<form onsubmit="event.preventDefault(); if (confirm('Send?')) out.textContent = JSON.stringify([...new FormData(this).values(), real])">
			<input id="who" name="who" value="old"><textarea id="why" name="why"></textarea><input id="box" name="box" type="checkbox"><button>Send</button></form>
			<p id="out"></p><a href="next.html">Next</a><script>let real = true;
			for (const type of ["click", "input", "keydown"]) addEventListener(type, (e) => real &&= e.isTrusted && document.hasFocus() && navigator.userActivation.hasBeenActive)</script>`,
		files: map[string]string{"next.html": prelude + `<h1>Next</h1>`},
		tools: "a", driver: `
fallback:
  - check: {selector: "#box", checked: true}
  - fill: {selector: "#who", text: "Año 東京"}
  - fill: {selector: "#why", text: "one\ntwo"}
  - press: {selector: "#who", key: Enter}
  - dialog: accept
  - see: {selector: "#out", text: '["Año 東京","one\ntwo","on",true]'}
  - click: a
  - see: {selector: h1, text: Next}
  - back: true
  - see: {selector: form}`,
	}),
	"errors are told apart, placed and kept": func(t *testing.T, in engine) {
		result := in.run(t, fixture{tools: "a", page: `<img src="gone.png"><script>console.log("step", 1); console.warn("old"); fetch("/gone");
const late = Promise.reject(new Error("handled late")); setTimeout(() => late.catch(() => {}), 100);
onerror = (message) => message.includes("dealt with"); setTimeout(() => { throw new Error("dealt with") });
Promise.reject(new RangeError("no quota")); setTimeout(() => { console.error("at", {line: 5}.line);
boom() }, 300)</script>`}.job(t, none))
		want(t, result, "errors fail/script: unhandled rejection: RangeError: no quota; console.error: at 5; uncaught ReferenceError: boom is not defined · *(page):5:1 threw")
		if len(result.Evidence) != 1 || !slices.Contains(result.Evidence[0].Console, "log: step 1") {
			t.Fatalf("evidence: %+v", result.Evidence)
		}
		if size, err := png.DecodeConfig(bytes.NewReader(result.Evidence[0].Screenshot)); err != nil || size.Width != 1280 {
			t.Errorf("the screenshot: %+v, %v", size, err)
		}
	},
	"headers and cookies go to the site alone": func(t *testing.T, in engine) {
		var visits atomic.Int32
		other := strings.Replace(serve(t, func(w http.ResponseWriter, r *http.Request) {
			if visits.Add(1); r.Header.Get("X-Key") != "" || r.Header.Get("Cookie") != "" {
				t.Errorf("another origin got %v at %s", r.Header, r.URL)
			}
			w.Header().Set("Content-Type", "text/javascript")
			w.Header().Set("Access-Control-Allow-Origin", "*")
		}), "127.0.0.1", "localhost", 1)
		job := fixture{
			page:  `<script src="` + other + `"></script><script src="/away"></script><iframe src="/away"></iframe><script>tool("a", () => fetch("/away").then(() => "ok"))</script>`,
			tools: "a", driver: `observe: {own: {url: /own}}`, cases: `[{id: c1, tool: a, expect: {result: ok, own: welcome}}]`,
		}.job(t, polyfill)
		mux := host(t, &job)
		mux.Handle("/away", http.RedirectHandler(other+"/again", http.StatusFound))
		mux.HandleFunc("/own", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "welcome") })
		job.Site.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Key") != "staging-key" || r.Header.Get("Cookie") != "session=cookie-value" {
				t.Errorf("%s got %v", r.URL, r.Header)
			}
			mux.ServeHTTP(w, r)
		})
		job.Site.Headers, job.Site.Cookies = map[string]secret.String{"X-Key": "staging-key"}, map[string]secret.String{"session": "cookie-value"}
		if want(t, in.run(t, job)); visits.Load() != 4 {
			t.Errorf("the other origin had %d visits", visits.Load())
		}
	},
	"an error after a frame has loaded": throwsAfter("frame"),
	"a tool that navigates runs once": verdicts(polyfill, fixture{
		page:  `<script>tool("a", () => (sessionStorage.calls = (sessionStorage.calls ?? "") + "x", location = "next.html", new Promise(() => {})))</script>`,
		files: map[string]string{"next.html": prelude + `<script>tool("b")</script>`},
		tools: "a", driver: `observe: {calls: {js: sessionStorage.calls}}`, cases: `[{id: c1, tool: a, expect: {result: null, tools: [b], calls: x}}]`,
	}),
}

var otherPromises = map[string]promise{
	"a tool that never answers": hangs("() => new Promise(() => {})", "c1 fail/hang: no answer in time"),
	"a busy loop":               hangs("() => { for (;;); }", "c1 fail/hang: *busy loop", "c2 fail/hang: not run", "errors fail/hang"),

	"a page that is gone": answered(http.StatusNotFound, "errors fail/fallback: / answered HTTP 404"),
	"an outage":           answered(http.StatusServiceUnavailable, "errors error: the site answered HTTP 503"),
	"a password prompt":   answered(http.StatusUnauthorized, "errors error: the site "),
	"a site that hangs up": func(t *testing.T, in engine) {
		job := fixture{tools: "a"}.job(t, none)
		job.Site.Files, job.Site.URL = nil, serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		want(t, in.run(t, job), "errors error: the site cannot be reached")
	},

	"a script's 404":   scriptFails(`<script src="/js/app.js?v=1"></script>`, "script js/app.js did not load: HTTP 404"),
	"a syntax error":   scriptFails(`<script>let let</script>`, "uncaught SyntaxError"),
	"a thrown text":    scriptFails(`<script>throw "no quota"</script>`, "uncaught no quota"),
	"a logged error":   scriptFails(`<script>console.error(new Error("no config"))</script>`, "console.error: Error: no config"),
	"a frame's error":  scriptFails(`<iframe srcdoc="<script>setTimeout(() => boom(), 300)</script>"></iframe>`, "uncaught ReferenceError"),
	"a worker's error": scriptFails(`<script>new Worker(URL.createObjectURL(new Blob(["setTimeout(() => boom(), 50)"])))</script>`, "uncaught ReferenceError"),
	"an error in another origin's script counts, and in its frame does not": func(t *testing.T, in engine) {
		other := fixture{tools: "a", page: `<script>console.error("the widget's"); widget()</script>`, files: map[string]string{"lib.js": "boom()"}}.job(t)
		host(t, &other)
		address := strings.Replace(other.Site.URL, "127.0.0.1", "localhost", 1)
		result := in.run(t, fixture{tools: "a", page: `<iframe src="` + address + `"></iframe><script src="` + address + `/lib.js"></script>`}.job(t, none))
		if want(t, result, "errors fail/script: uncaught ReferenceError: boom"); strings.Contains(summary(result), "widget") {
			t.Error(summary(result))
		}
	},
	"another visit does not take the focus": func(t *testing.T, in engine) {
		f := fixture{tools: "a", page: `<input id="first" onfocus="fetch('/meanwhile').then(() => second.hidden = false)"><input id="second" hidden><p id="out">[</p>
			<script>onblur = () => out.textContent += "lost "; second.onfocus = () => out.textContent += "focus "; second.oninput = () => out.textContent += second.value</script>`,
			driver: `fallback: [{click: "#first"}, {fill: {selector: "#second", text: x}}, {see: {selector: body, text: "[focus x"}}]`,
		}
		visit, other := f.job(t, none), fixture{tools: "a", page: "<button>Go</button>", driver: "fallback: [{click: button}]"}.job(t, none)
		other.Environment.Browser = in.Browser
		done := make(chan struct{})
		begin := sync.OnceFunc(func() {
			go func() { shared.Run(t.Context(), other); close(done) }()
		})
		host(t, &visit).HandleFunc("/meanwhile", func(http.ResponseWriter, *http.Request) {
			begin()
			// The other may rightly have to wait for this one.
			select {
			case <-done:
			case <-time.After(20 * time.Second):
			}
		})
		want(t, in.run(t, visit))
		begin()
		<-done
	},

	"a tool's throw is placed": verdicts(polyfill, fixture{
		page: `<script src="app.js"></script>`, files: map[string]string{"app.js": "tool('a', () => {\nboom() })"}, tools: "a", cases: callA,
	}, "c1 fail/effect: *app.js:2:1 threw ReferenceError: boom is not defined"),
	"dialogs": verdicts(polyfill, fixture{
		page:  `<script>alert("Welcome"); tool("a", () => ({agreed: confirm("Sure?")}))</script>`,
		tools: "a", driver: `person: {confirm: [{dialog: accept}], decline: [{dialog: dismiss}]}`,
		cases: `[{id: c1, tool: a, person: confirm, expect: {result: {agreed: true}}}, {id: c2, tool: a, person: decline, expect: {result: {agreed: false}}}]`,
	}),
	"a strict policy keeps none of our scripts out": verdicts(polyfill, fixture{
		page:  `<script>tool("a")</script><script>document.head.append(Object.assign(document.createElement("meta"), {httpEquiv: "Content-Security-Policy", content: "script-src 'none'; require-trusted-types-for 'script'"}))</script>`,
		tools: "a", driver: `observe: {sum: {js: "const one = 1; one + 1"}}`, cases: `[{id: c1, tool: a, expect: {result: ok, sum: 2}}]`,
	}),
	"routes within one document": verdicts(polyfill, fixture{
		page: `<button onclick="history.pushState(0, '', '/b'); tool('b', () => 1, {signal: (left = new AbortController()).signal})">Go</button>
			<script>let left; onpopstate = () => left.abort(); const site = new AbortController(); onpagehide = () => site.abort(); tool("a", undefined, {signal: site.signal})</script>`,
		contract: `{"webmcp": {"a": {}}, "routes": {"b": {"steps": [{"click": "button"}], "tools": {"b": {}}}}, "teardown": {}}`,
	}),
	"routes by fragment": verdicts(polyfill, fixture{page: router, contract: routerContract}),
	"a login is carried by a cookie, or by local storage": func(t *testing.T, in engine) {
		for _, page := range []string{byCookie, byLocalStorage} {
			job, club := joinClub(t, page, signInDriver)
			job.Modes = job.Modes[:2]
			want(t, in.run(t, job))
			club.wantLogins(t, 1)
		}
	},
}

func TestEveryEngineKeepsTheContract(t *testing.T) {
	t.Parallel()
	keep := func(in engine, promises map[string]promise) func(*testing.T) {
		return func(t *testing.T) {
			t.Parallel()
			for name, promise := range promises {
				t.Run(name, func(t *testing.T) { promise(t, in) })
			}
		}
	}
	chromium := engine{runner.Browser{Path: testenv.HeadlessShell(t)}}
	t.Run("chromium", keep(chromium, corePromises))
	t.Run("firefox", keep(firefox(t), corePromises))
	if *wholeFirefox {
		more := maps.Clone(otherPromises)
		for _, kind := range slices.Concat(documentSteps, []string{"worker", "moduleWorker"}) {
			more["an error after "+kind] = throwsAfter(kind)
		}
		t.Run("chromium-more", keep(chromium, more))
		t.Run("firefox-more", keep(firefox(t), more))
	}
}
