package runner_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"webmcp-watcher/battery/origintrial/trialtest"
	"webmcp-watcher/internal/secret"
)

func TestSiteThatCannotBeTested(t *testing.T) {
	t.Parallel()
	job := fixture{tools: "a", cases: callA}.job(t, native)
	job.Site.Files = nil
	for status, line := range map[int]string{
		401: "* error: the site answered HTTP 401", 403: "* error: the site answered HTTP 403",
		503: "* error: the site answered HTTP 503", 404: "* fail/missing-tool: / answered HTTP 404",
	} {
		job.Site.URL = serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", status) })
		want(t, run(t, shared, job), line)
	}
	job.Site.URL = serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	want(t, run(t, shared, job), "* error: the site cannot be reached")

	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	job.Site.URL = untrusted.URL
	want(t, run(t, shared, job), "* error: the site cannot be reached: net::ERR_CERT")

	job.Site.URL = "example.org/no-scheme"
	want(t, run(t, shared, job), "* error: the site needs a folder, or an http or https URL")
}

func TestSiteThatNeverAnswers(t *testing.T) {
	t.Parallel()
	job := fixture{tools: "a"}.job(t, native)
	job.Site.Files, job.Site.Timeout = nil, time.Second
	job.Site.URL = serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	want(t, run(t, shared, job), "* error: the site did not")
}

func TestRefusedRegistrationIsNamed(t *testing.T) {
	t.Parallel()
	job := fixture{tools: "a"}.job(t, native)
	job.Site.Files = nil
	job.Site.URL = serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Permissions-Policy", "tools=()")
		fmt.Fprint(w, prelude+`<script>tool("a").catch(() => {})</script>`)
	})
	want(t, run(t, shared, job), "contract fail/missing-tool: 0 registered*could not register a: NotAllowedError")
}

func TestHeadersGoToTheSiteAlone(t *testing.T) {
	t.Parallel()
	var visits atomic.Int32
	other := strings.Replace(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if visits.Add(1); r.Header.Get("X-Key") != "" || r.Header.Get("Cookie") != "" {
			t.Errorf("another origin got %v", r.Header)
		}
		w.Header().Set("Content-Type", "text/javascript")
	}), "127.0.0.1", "localhost", 1)
	job := fixture{
		page:  `<script src="` + other + `"></script><script src="/away"></script><script>tool("a")</script>`,
		tools: "a", driver: `observe: {own: {url: /own}, other: {url: "` + other + `"}, away: {url: /away}}`,
		cases: `[{id: c1, tool: a, expect: {own: welcome, other: ""}}, {id: c2, tool: a, expect: {away: ""}}]`,
	}.job(t, native)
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
	want(t, run(t, shared, job), "c2 error: away: /away answered HTTP 302")
	if visits.Load() != 3 {
		t.Errorf("the other origin had %d visits", visits.Load())
	}
}

func TestLoginAndItsSecrets(t *testing.T) {
	t.Parallel()
	const password, token = `hunter"2 & more`, "token-0123456789"
	job := fixture{
		page: `<input id="password" type="password"><button onclick="signIn()">In</button><h1 hidden></h1><script>
function signIn() {
  console.log("trying", password.value, encodeURIComponent(password.value));
  if (!password.value.startsWith("hunter")) return;
  document.querySelector("h1").hidden = false;
  document.querySelector("h1").textContent = "Hello " + password.value;
  const execute = () => ({said: password.value + " ` + token + `"});
  document.modelContext.registerTool({name: "a", description: "x".repeat(150) + password.value, execute});
}</script>`,
		contract: `{"webmcp": {"a": {"description": {"$pattern": "^Hello"}}}}`,
		driver:   `login: [{fill: {selector: "#password", secret: password}}, {click: button}, {see: {selector: h1}}]`,
		cases:    `[{id: whole, tool: a, expect: {result: 1}}]`,
	}.job(t, native)
	job.Site.Secrets = map[string]secret.String{"password": password}
	job.Site.Headers = map[string]secret.String{"Authorization": "Bearer " + token, "X-Debug": "1"}
	result := run(t, shared, job)
	want(t, result, `whole fail/effect: result: want 1, got {"said":"[redacted] [redacted]"}`, "contract fail/contract: *x[redacted], not")
	if all, _ := json.Marshal(result); strings.Contains(string(all), "hunter") || strings.Contains(string(all), token) || result.Evidence[0].Screenshot != nil {
		t.Errorf("a secret is in %s", all)
	}

	job.Site.Secrets["password"], job.Site.Timeout = "expired", brief
	want(t, run(t, shared, job), "* error: the login failed: see h1: it is hidden")
}

func TestOriginTrial(t *testing.T) {
	t.Parallel()
	soon, past := time.Now().Add(72*time.Hour).Truncate(time.Second), time.Now().Add(-time.Hour).Truncate(time.Second)
	const inject = `const meta = document.createElement("meta"); meta.httpEquiv = "origin-trial"; meta.content = %q; document.head.append(meta)`
	for name, test := range map[string]struct {
		place  string
		expiry time.Time
		want   string
	}{
		"in a header":        {"header", soon, "pass"},
		"in a meta tag":      {"meta", soon, "pass"},
		"from a third party": {"script", soon, "pass"},
		"expired":            {"meta", past, "fail/token: *expired"},
		"missing":            {"", time.Time{}, "fail/token"},
	} {
		t.Run(name, func(t *testing.T) {
			job := fixture{tools: "a"}.job(t, native)
			job.Site.Files, job.Site.TrialKey = nil, trialtest.Key()
			widget := serve(t, func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprintf(w, inject, trialtest.Sign(trialtest.Token{Origin: "http://" + r.Host, Expiry: test.expiry, ThirdParty: true}))
			})
			job.Site.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
				token := trialtest.Sign(trialtest.Token{Origin: "http://" + r.Host, Expiry: test.expiry})
				if test.place == "header" {
					w.Header().Set("Origin-Trial", token)
				}
				fmt.Fprint(w, prelude, map[string]string{
					"meta": `<meta http-equiv="origin-trial" content="` + token + `">`, "script": `<script src="` + widget + `/w.js"></script>`,
				}[test.place], `<script>tool("a")</script>`)
			})
			result := run(t, shared, job)
			want(t, result, "origin_trial "+test.want)
			if !result.TokenExpiry.Equal(test.expiry) {
				t.Errorf("the expiry is %v", result.TokenExpiry)
			}
		})
	}
}
