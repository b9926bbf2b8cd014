package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"webmcp-watcher/example"
	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testnet"
	"webmcp-watcher/sources"
)

// TestCompanyNetwork serves the example at $SHOP_URL, which only $PROXY reaches and only ca.pem vouches for.
func TestCompanyNetwork(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/network",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": scriptExits, "replace": scriptReplace, "jq": scriptJQ, "slack": scriptSlack},
		Setup: func(env *testscript.Env) error {
			err := setUpScript(t, env)
			ca, site := testnet.NewCA(t), http.FileServerFS(example.Site())
			closed := httptest.NewServer(nil)
			closed.Close()
			env.Setenv("SHOP_URL", "https://shop.test:"+ca.Serve(site, time.Hour)+"/")
			env.Setenv("PROXY", testnet.Proxy(t, true))
			env.Setenv("DEAD_PROXY", closed.URL)
			env.Setenv("LOGIN", testnet.User+":"+testnet.Password)
			env.Setenv("PASSWORD", testnet.Password)
			env.Setenv("HEADLESS_SHELL", env.Getenv("BROWSER"))
			env.Setenv("BROWSER", testenv.Chromium(t))
			for _, service := range []string{"GITHUB_URL", "NPM_URL", "WEBHOOK"} {
				env.Setenv(service, strings.Replace(env.Getenv(service), "127.0.0.1", "service.test", 1))
			}
			return errors.Join(err, os.Rename(ca.File, filepath.Join(env.WorkDir, "ca.pem")),
				os.WriteFile(filepath.Join(env.WorkDir, "registry"), []byte(env.Getenv("NPM_URL")+"\r\n"), 0o600))
		},
	})
}

func TestDoctorOnARefusalFromGitHub(t *testing.T) {
	t.Parallel()
	const reason = "The organization forbids access via a token whose lifetime is greater than 366 days."
	forbids := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_ = json.NewEncoder(w).Encode(map[string]string{"message": reason})
	}))
	defer forbids.Close()
	firewall := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<h1>Blocked</h1>", http.StatusForbidden)
	}))
	defer firewall.Close()
	limited := fakeupstream.New(t).GitHub
	limited.Fail(fakeupstream.RateLimited)

	for name, tt := range map[string]struct {
		url          string
		token        secret.String
		detail, mend string
	}{
		"the token is the cause": {forbids.URL, "ghp_long_lived", reason, "or leave it out"},
		"no token":               {forbids.URL, "", reason, "waiting will not help"},
		"a firewall":             {firewall.URL, "ghp_long_lived", "403 Forbidden", "a proxy or firewall"},
		"a limit":                {limited.URL, "", "github.token raises it", "wait until"},
	} {
		client, err := sources.NewGitHub(sources.GitHubOptions{APIURL: tt.url, Token: tt.token})
		if err != nil {
			t.Fatal(err)
		}
		tags, err := sources.NewTags(client, sources.TagsOptions{Repo: fakeupstream.GoSDK})
		if err != nil {
			t.Fatal(err)
		}
		f := sourceFinding(sources.Poll(t.Context(), []sources.Source{tags}, nil)[0])
		if !strings.Contains(f.Detail, tt.detail) || !strings.Contains(f.Mend, tt.mend) {
			t.Errorf("%s: %+v", name, f)
		}
	}
}
