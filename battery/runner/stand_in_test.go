package runner_test

import (
	"net/http"
	"net/url"
	"testing"

	"webmcp-watcher/battery/runner"
)

func standingIn(t *testing.T, f fixture, deployed string) runner.Job {
	f.tools, f.cases = "a", callA
	job := f.job(t, native)
	var err error
	if job.Site.StandsInFor, err = url.Parse(deployed); err != nil {
		t.Fatal(err)
	}
	return job
}

func TestABuildIsNotPassedForWhatTheDeployedCodeDoes(t *testing.T) {
	t.Parallel()
	const app = `tool("a")`
	old := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			_, _ = w.Write([]byte(prelude + "<script>" + app + "</script>"))
			return
		}
		w.Header().Set("Content-Type", "text/javascript")
		if r.URL.Path != "/widget/app.js" {
			_, _ = w.Write([]byte(app))
		}
	}
	deployed, cdn := serve(t, old), serve(t, old)
	for name, test := range map[string]struct {
		page string
		want []string
	}{
		"a redirect":        {page: `<script>location.replace("` + deployed + `")</script>`, want: []string{"* error: the page left the build"}},
		"a base on a CDN":   {page: `<script src="` + cdn + `/v1/app.js"></script>`, want: []string{"* error: the page takes /v1/app.js from"}},
		"a deployed script": {page: `<script src="` + deployed + `/old.js"></script>`, want: []string{"* error: the page takes /old.js from"}},
		"another's script":  {page: `<script src="app.js"></script><script src="` + cdn + `/widget/app.js"></script>`},
	} {
		t.Run(name, func(t *testing.T) {
			want(t, run(t, shared, standingIn(t, fixture{page: test.page, files: map[string]string{"app.js": app}}, deployed)), test.want...)
		})
	}
	t.Run("a step", func(t *testing.T) {
		f := fixture{page: "<script>" + app + "</script>", tools: "a", cases: `[{id: c1, tool: a, before: [{goto: "` + deployed + `"}]}]`}
		job := f.job(t, native)
		job.Site.StandsInFor = standingIn(t, f, deployed).Site.StandsInFor
		want(t, run(t, shared, job), "errors error: the page left the build")
	})
}

func TestABuildOfAFolderIsNotPassedForWhatACDNServes(t *testing.T) {
	t.Parallel()
	cdn := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = w.Write([]byte(`tool("a")`))
	})
	for path, verdicts := range map[string][]string{
		"/npm/@ui/hooks@1.0.0/index.js": {"* error: the page takes @ui/hooks@1.0.0 from"},
		"/npm/@ui/hooks@2.0.0/hooks.js": nil,
		"/v1/app.js":                    {"* error: the page takes /v1/app.js from"},
	} {
		job := fixture{page: `<script src="` + cdn + path + `"></script>`, files: map[string]string{"app.js": "// unused"}, tools: "a", cases: callA}.job(t, native)
		job.Site.BuiltOn = map[string]string{"@ui/hooks": "2.0.0"}
		want(t, run(t, shared, job), verdicts...)
	}
}

func TestABuildIsServedWithWhatTheDeployedHeadersForbid(t *testing.T) {
	t.Parallel()
	page := fixture{page: `<script>tool("a"); eval("1")</script>`}
	for _, test := range []struct {
		header, value string
		want          []string
	}{
		{"Content-Security-Policy", "default-src 'none'; script-src 'nonce-abc' 'unsafe-eval'", nil},
		{"Content-Security-Policy", "img-src *, default-src 'self'", []string{"errors fail/script: *EvalError"}},
		{"Origin-Agent-Cluster", "?0", []string{"contract fail/missing-tool: *not origin-keyed", "c1 fail", "errors fail"}},
	} {
		deployed := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set(test.header, test.value) })
		want(t, run(t, shared, standingIn(t, page, deployed)), test.want...)
	}
	down := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	want(t, run(t, shared, standingIn(t, page, down)), "* error: cannot read the deployed page's headers: HTTP 502")
}
