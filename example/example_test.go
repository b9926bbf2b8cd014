package example_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/example"
	"webmcp-watcher/example/server"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
)

// patient is the timeout of runs in which nothing should time out.
const patient = time.Minute

// The test binary doubles as the example's server on stdio, which spares a build.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_SERVER") != "" {
		_ = server.Serve(context.Background())
		return
	}
	m.Run()
}

func copyOf(t *testing.T, files fs.FS) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

// load also proves that the embedded battery's seal holds.
func load(t *testing.T, files fs.FS) *battery.Battery {
	t.Helper()
	b, err := battery.Load(copyOf(t, files))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func polyfill(t *testing.T, path string) runner.Polyfill {
	t.Helper()
	script, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return runner.Polyfill{Label: "polyfill", Script: script}
}

func environment(t *testing.T) runner.Environment {
	return runner.Environment{
		Browser:  runner.Browser{Path: testenv.HeadlessShell(t)},
		Polyfill: polyfill(t, testenv.Polyfill(t)),
		Server:   &runner.Server{Command: os.Args[:1], Env: map[string]secret.String{"BE_THE_SERVER": "1"}},
	}
}

func exampleJob(t *testing.T, b *battery.Battery, modes ...battery.Mode) runner.Job {
	return runner.Job{
		Site:        runner.Site{Files: example.Site(), Effects: true, Timeout: patient},
		Battery:     b,
		Environment: environment(t),
		Modes:       modes,
	}
}

func newRunner(t *testing.T, options runner.Options) *runner.Runner {
	r := runner.New(options)
	t.Cleanup(r.Close)
	return r
}

func summary(result runner.Result) string {
	var text strings.Builder
	for _, v := range result.Verdicts {
		fmt.Fprintf(&text, "\n%s [%s] %s: %s", v.Status, v.Mode, v.ID, v.Detail)
	}
	return text.String()
}

func verdict(t *testing.T, result runner.Result, mode battery.Mode, id string) battery.Verdict {
	t.Helper()
	for _, v := range result.Verdicts {
		if v.Mode == mode && v.ID == id {
			return v
		}
	}
	t.Fatalf("no verdict for [%s] %s in:%s", mode, id, summary(result))
	return battery.Verdict{}
}

func passes(result runner.Result) (n int) {
	for _, v := range result.Verdicts {
		if v.Status == battery.Pass {
			n++
		}
	}
	return n
}

func wantGreen(t *testing.T, result runner.Result, checks int) {
	t.Helper()
	if passes(result) != checks || len(result.Verdicts) != checks {
		t.Errorf("want %d/%d, got %d/%d:%s", checks, checks, passes(result), len(result.Verdicts), summary(result))
	}
}

func TestSealsHold(t *testing.T) {
	if b := load(t, example.Battery()); len(b.Cases) != 6 {
		t.Errorf("the first battery has %d cases", len(b.Cases))
	}
	if uncovered := load(t, example.FullBattery()).Uncovered(); len(uncovered) > 0 {
		t.Errorf("the full battery never calls %v", uncovered)
	}
}

func TestEditWantsExactlyOnePlace(t *testing.T) {
	for _, from := range []string{"no such text", "const "} {
		if _, err := example.Edit(example.Site(), "app.js", from, ""); err == nil {
			t.Errorf("%q was replaced", from)
		}
	}
}
