package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/itchyny/gojq"
	"github.com/rogpeppe/go-internal/testscript"

	"webmcp-watcher/battery/origintrial/trialtest"
	"webmcp-watcher/example"
	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
)

// TestScripts runs each script in a folder that holds the example's site and battery, and
// testdata/config.yaml unless the script brings its own.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/scripts",
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { return setUpScript(t, env) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": scriptExits, "replace": scriptReplace, "jq": scriptJQ, "await": scriptAwait,
			"upstream": scriptUpstream, "slack": scriptSlack, "preview": scriptPreview,
		},
	})
}

func setUpScript(t *testing.T, env *testscript.Env) error {
	upstream, slack := fakeupstream.New(t), fakeslack.New(t)
	upstream.NPM.Publish("@w3c/webmcp-polyfill", "0.2.1", testenv.NodeModule(t, "@w3c/webmcp-polyfill"))
	env.Values["upstream"], env.Values["slack"] = upstream, slack
	for name, value := range map[string]string{
		"HOME": filepath.Join(env.WorkDir, "home"), "ROOT": testenv.Root(),
		"BROWSER": testenv.HeadlessShell(t), "OLD_BROWSER": testenv.OldHeadlessShell(t), "POLYFILL": testenv.Polyfill(t),
		"GITHUB_URL": upstream.GitHub.URL, "NPM_URL": upstream.NPM.URL, "HISTORY_URL": upstream.History.URL,
		"BUILDS_URL": upstream.Builds.URL, "SCHEDULE_URL": upstream.Schedule.URL, "STATUS_URL": upstream.Status.URL,
		"TEST_TOKEN":        trialtest.Sign(trialtest.Token{Origin: "https://example.org:443", Expiry: time.Now().Add(time.Hour)}),
		"OTHER_TRIAL_TOKEN": trialtest.Sign(trialtest.Token{Origin: "https://example.org:443", Expiry: time.Now().Add(time.Hour), Feature: "Other"}),
		// Or the race detector has each command sleep for a second as it exits.
		"GORACE":  "atexit_sleep_ms=0",
		"WEBHOOK": slack.WebhookURL(), "WEBHOOK_SECRET": fakeslack.WebhookSecret,
	} {
		env.Setenv(name, value)
	}
	err := errors.Join(
		os.CopyFS(filepath.Join(env.WorkDir, "site"), example.Site()),
		os.CopyFS(filepath.Join(env.WorkDir, "battery"), example.Battery()),
	)
	file := filepath.Join(env.WorkDir, "config.yaml")
	if _, missing := os.Stat(file); missing == nil {
		return err
	}
	text, readErr := os.ReadFile("testdata/config.yaml")
	return errors.Join(err, readErr, os.WriteFile(file, text, 0o600))
}

// exits CODE PROGRAM ARG...
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
}

// replace FILE FROM TO, where \n is a line break
func scriptReplace(ts *testscript.TestScript, _ bool, args []string) {
	text, from, to := ts.ReadFile(args[0]), strings.ReplaceAll(args[1], `\n`, "\n"), strings.ReplaceAll(args[2], `\n`, "\n")
	if n := strings.Count(text, from); n != 1 {
		ts.Fatalf("%s has %q %d times", args[0], from, n)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, from, to, 1)), 0o600))
}

// jq QUERY... holds if each query gives true for the last standard output.
func scriptJQ(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for _, arg := range args {
		query, err := gojq.Parse(arg)
		ts.Check(err)
		if got, _ := query.Run(value).Next(); got != true {
			ts.Fatalf("%s gives %v", arg, got)
		}
	}
}

// await FILE TEXT waits for a process in the background to write that.
func scriptAwait(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if text, _ := os.ReadFile(ts.MkAbs(args[0])); strings.Contains(string(text), args[1]) {
			return
		}
	}
	ts.Fatalf("%s never had %q", args[0], args[1])
}

// upstream commit TITLE FROM TO | tag REPO TAG | channel NAME VERSION | build VERSION BROWSER | down | untouched
func scriptUpstream(ts *testscript.TestScript, _ bool, args []string) {
	upstream := ts.Value("upstream").(*fakeupstream.Upstream)
	switch args[0] {
	case "commit":
		title, err := strconv.Unquote(`"` + args[1] + `"`)
		ts.Check(err)
		ts.Setenv("COMMIT", upstream.GitHub.Commit(title, strings.Replace(fakeupstream.Spec, args[2], args[3], 1)))
	case "tag":
		upstream.GitHub.Tag(args[1], args[2])
	case "channel":
		upstream.SetChannel(args[1], args[2])
	case "build":
		upstream.Builds.Publish(args[1], args[2])
	case "down":
		upstream.Fail(fakeupstream.Drop)
	case "untouched":
		if n := upstream.Requests(); n > 0 {
			ts.Fatalf("upstream had %d requests", n)
		}
	default:
		ts.Fatalf("unknown event %s", args[0])
	}
}

// slack N checks the number of messages, and prints the last.
func scriptSlack(ts *testscript.TestScript, _ bool, args []string) {
	messages := ts.Value("slack").(*fakeslack.Server).Messages()
	var last string
	for _, message := range messages {
		last = message.Text
	}
	if fmt.Fprintln(ts.Stdout(), last); strconv.Itoa(len(messages)) != args[0] {
		ts.Fatalf("Slack has %d messages, want %s; the last:\n%s", len(messages), args[0], last)
	}
}

// preview DIR TOKEN serves a folder at $PREVIEW_URL to those who have the token.
func scriptPreview(ts *testscript.TestScript, _ bool, args []string) {
	files := http.FileServer(http.Dir(ts.MkAbs(args[0])))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+args[1] {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	}))
	ts.Defer(server.Close)
	ts.Setenv("PREVIEW_URL", server.URL)
}
