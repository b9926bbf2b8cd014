package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"webmcp-watcher/example/server"
	"webmcp-watcher/internal/testenv"
)

// accountPage needs a header, a cookie and a password. Its tools repeat the password,
// two of them write, and one leads to where another is gone.
const accountPage = `<!doctype html><input id="pw"><button id="in">Sign in</button><main hidden>Hello</main><script>
document.querySelector("#in").onclick = async () => {
  const password = document.querySelector("#pw").value;
  if (!(await fetch("/login", {method: "POST", body: password})).ok) return;
  document.querySelector("main").hidden = false;
  const offer = (name, annotations, execute, signal) =>
    document.modelContext?.registerTool({name, description: "Acts with " + password, annotations, execute}, {signal});
  let away;
  onpopstate = () => {
    away = new AbortController();
    offer("orders", {readOnlyHint: true}, async () => ({ok: true, id: crypto.randomUUID(), at: Date.now(), password}), away.signal);
  };
  onpopstate();
  offer("invoice", {readOnlyHint: true}, async () => { throw new Error("no invoice for " + password); });
  offer("open_help", {readOnlyHint: true}, async () => { history.pushState(null, "", "/help"); away.abort(); return "opened"; });
  offer("refund", {consequentialHint: true}, async () => (await fetch("/write")).status);
  offer("close_account", {}, async () => (await fetch("/write")).status);
};
</script>`

func TestInitBehindALoginWritesNoSecretAndChangesNothing(t *testing.T) {
	t.Parallel()
	secrets := map[string]string{"TOKEN": "header-s3cret", "SESSION": "cookie-s3cret", "PASSWORD": "password-s3cret"}
	var writes atomic.Int32
	mcp := server.Handler()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		session, _ := r.Cookie("session")
		switch {
		case r.Header.Get("Authorization") != "Bearer "+secrets["TOKEN"]:
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/mcp":
			mcp.ServeHTTP(w, r)
		case session == nil || session.Value != secrets["SESSION"]:
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/write":
			writes.Add(1)
		case r.URL.Path == "/login" && r.ContentLength != int64(len(secrets["PASSWORD"])):
			w.WriteHeader(http.StatusForbidden)
		default:
			fmt.Fprint(w, accountPage)
		}
	}))
	defer site.Close()

	dir, given := t.TempDir(), t.TempDir()
	login, evals := filepath.Join(given, "login.yaml"), filepath.Join(given, "evals.json")
	if err := errors.Join(
		os.WriteFile(login, []byte(`[{fill: {selector: "#pw", secret: password}}, {click: "#in"}, {see: main}]`), 0o600),
		os.WriteFile(evals, []byte(`[{"expectedCall": [{"functionName": "refund"}, {"functionName": "close_account"}]}]`), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "watcher", "init", site.URL, "--login", login, "--evals", evals, "--effects", "deny",
		"--header", "Authorization: Bearer ${TOKEN}", "--cookie", "session=${SESSION}", "--secret", "password=${PASSWORD}",
		"--mcp-url", site.URL+"/mcp", "--mcp-header", "Authorization=Bearer ${TOKEN}",
		"--browser", testenv.HeadlessShell(t), "--polyfill", testenv.Polyfill(t), "--timeout", "60s")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + given}
	for name, value := range secrets {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	all := string(output)
	files, _ := filepath.Glob(filepath.Join(dir, "battery", "*"))
	for _, file := range append(files, filepath.Join(dir, "config.yaml")) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		all += string(text)
	}
	for _, want := range []string{
		"cases     open_help, orders, search_workshops\n", "invoice was called, and failed in polyfill", "no invoice for [redacted]",
		"refund does not say", `Authorization: "Bearer ${TOKEN}"`, "\nlogin:\n", "before: [back]", `id: {$pattern: "\\S"}, ok: true`,
	} {
		if !strings.Contains(all, want) {
			t.Errorf("nowhere is there %q", want)
		}
	}
	if strings.Contains(all, "s3cret") || writes.Load() > 0 || t.Failed() {
		t.Errorf("%d writes, and it wrote:\n%s", writes.Load(), all)
	}
}

func TestInstallReplacesNothingThatAppearedMeanwhile(t *testing.T) {
	t.Parallel()
	for _, appeared := range []string{"battery", "config.yaml"} {
		dir, staged := t.TempDir(), t.TempDir()
		if err := os.Mkdir(filepath.Join(dir, appeared), 0o700); err != nil {
			t.Fatal(err)
		}
		err := install(staged, filepath.Join(dir, "battery"), filepath.Join(dir, "config.yaml"), "sites: []")
		if left, _ := os.ReadDir(dir); exitCode(err) != exitUsage || len(left) != 1 {
			t.Errorf("with %s: %v, leaving %v", appeared, err, left)
		}
	}
}

func TestInitsConfigMeansWhatWasTyped(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), `#a: "${b}" ☃`, "dist")
	if err := os.MkdirAll(filepath.Join(dir, "marker"), 0o700); err != nil {
		t.Fatal(err)
	}
	words := []string{"node", "a b, c", "]\n- x", "007", "true"}
	_, c, err := newSite{file: filepath.Join(dir, "config.yaml"), target: dir, polyfill: "lib/p.js", mcpCommand: words}.config()
	if err != nil {
		t.Fatal(err)
	}
	site := c.Watcher.Sites[0]
	here, _ := os.Getwd()
	marker, err := site.Target.Files.Open("marker")
	if err != nil {
		t.Fatal(err)
	}
	defer marker.Close()
	if site.Name != "a b" || site.Polyfill != filepath.Join(here, "lib/p.js") || site.Server.Dir != here || !slices.Equal(site.Server.Command, words) {
		t.Errorf("site %+v, server %+v", site.Site, site.Server)
	}
}
