package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/internal/shell"
	"webmcp-watcher/internal/testrig"
)

// build returns the binary, built as `make package` builds it.
func build(b *testing.B) string { return buildBy(b, `../../packaging/compile.sh "$0" bench`) }

// buildBy runs a script that writes a binary to $0.
func buildBy(b *testing.B, script string, args ...string) string {
	binary := filepath.Join(b.TempDir(), "watcher")
	if output, err := exec.CommandContext(b.Context(), "sh", append([]string{"-c", script, binary}, args...)...).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// rig runs a binary on the example.
type rig struct {
	testrig.Example
	b      *testing.B
	binary string
}

func newRig(b *testing.B, binary string) *rig {
	return &rig{Example: testrig.NewExample(b), b: b, binary: binary}
}

// setup is what differs between configs. Every default source is on.
type setup struct {
	browser string
	sites   int
	// These are YAML, or empty.
	channels, listen, siteKeys string
}

func (r *rig) configure(s setup) {
	config := fmt.Sprintf(`schedule: "@every 2s"
state_dir: state
cache_dir: cache
listen: %s
github: {api_url: %q}
npm: {registry: %q}
browser: {path: %q}
notify: {slack: {webhook_url: %q}}
sources:
  chrome:
    channels: %s
    download: false
    history_url: %q
    builds_url: %q
    schedule_url: %q
    status_url: %q
sites:
`, s.listen, r.Upstream.GitHub.URL, r.Upstream.NPM.URL, s.browser, r.Slack.WebhookURL(),
		s.channels, r.Upstream.History.URL, r.Upstream.Builds.URL, r.Upstream.Schedule.URL, r.Upstream.Status.URL)
	for i := range max(s.sites, 1) {
		config += fmt.Sprintf(`  - {name: site-%d, dir: site, battery: battery, polyfill: "@w3c/webmcp-polyfill@0.2.1", parallel: true,
     mcp: {command: ["${WATCHER_BIN}", example-server]}, %s}
`, i, s.siteKeys)
	}
	r.Write("config.yaml", config)
}

// noting returns a program that starts a browser, and first adds a line with its arguments to the file "starts".
func (r *rig) noting(name, browser string) string {
	r.WriteProgram(name, fmt.Sprintf("#!/bin/sh\necho \"$*\" >>%s\nexec %s \"$@\"\n", shell.Join(r.Path("starts")), shell.Join(browser)))
	return r.Path(name)
}

func (r *rig) starts() []string { return slices.Collect(strings.Lines(r.Read("starts"))) }

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.b.Context(), r.binary, args...)
	cmd.Dir, cmd.Env = r.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.Dir}
	return cmd
}

// watcher runs a command that must end with this exit code and print this, since a wrong answer may well be a quick one.
func (r *rig) watcher(exit int, prints string, args ...string) {
	cmd := r.command(args...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit || !strings.Contains(string(output), prints) {
		r.b.Fatalf("watcher %s: want exit %d and %q, got %v\n%s", args, exit, prints, err, output)
	}
}

func milliseconds(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds() * 1000
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
