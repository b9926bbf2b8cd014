package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/reactapp"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
)

func TestInitFindsEveryToolOfTheReactAppBehindItsLogin(t *testing.T) {
	r := newAppRig(t, builtApp)
	frozen, err := battery.Read(r.Path("battery"))
	testrig.Must(t, err)
	testrig.Must(t, os.RemoveAll(r.Path("battery")))
	testrig.Must(t, os.Remove(r.Path("config.yaml")))
	r.app.Build()
	r.Write("fallback.yaml", "- click: text=Hire Canoe\n- click: text=Confirm booking\n")

	first := r.command(binary, "init", "app/dist", "--fallback", "fallback.yaml", "--browser", testenv.HeadlessShell(t), "--timeout", "60s", "--format", "json")
	said, _ := first.CombinedOutput()
	help := regexp.MustCompile(`fields +Email \(email\), Password \(password\)\n +screenshot +(\S+)\n(?s:.*)\n  export APP_EMAIL=... APP_PASSWORD=...\n  (watcher init .*)\n`).FindSubmatch(said)
	if first.ProcessState.ExitCode() != 1 || help == nil {
		t.Fatalf("exit %d:\n%s", first.ProcessState.ExitCode(), said)
	}
	if png, err := os.ReadFile(r.Path(string(help[1]))); err != nil || !strings.HasPrefix(string(png), "\x89PNG") {
		t.Errorf("no screenshot: %v", err)
	}

	// The command that it printed, as a shell reads it.
	second := r.command("sh", "-c", string(help[2]))
	second.Env = append(second.Env, "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "APP_EMAIL=rower@example.org", "APP_PASSWORD="+reactapp.Password)
	var progress strings.Builder
	second.Stderr = &progress
	output, err := second.Output()
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, &progress, output)
	}
	var result struct {
		Tools, Routes   map[string][]string
		Cases           []string
		SPA             bool
		Ready, Polyfill string
	}
	testrig.Must(t, json.Unmarshal(output, &result))
	equal(t, "the start page's tools", frozen.Contract.ToolNames(battery.PageSurface, ""), result.Tools["webmcp"])
	equal(t, "the routes", map[string][]string{"bookings": frozen.Contract.ToolNames(battery.PageSurface, "bookings")}, result.Routes)
	equal(t, "the cases", []string{"list_bookings", "find_boats"}, result.Cases)
	equal(t, "spa, ready and polyfill", "true, main h1, site", fmt.Sprintf("%v, %s, %s", result.SPA, result.Ready, result.Polyfill))

	drafted, err := battery.Load(r.Path("battery"))
	testrig.Must(t, err)
	equal(t, "the login", `[fill label="Email" fill label="Password" click role=button[name="Sign in"] see text=Signed in as Noor]`, fmt.Sprint(drafted.Driver.Login))
	equal(t, "the fallback", `[click text=Hire Canoe click text=Confirm booking see text=/Bookings: 1(?![.,]?\d)/]`, fmt.Sprint(drafted.Driver.Fallback))
}
