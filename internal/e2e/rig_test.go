package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
	"webmcp-watcher/watcher/record"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "watcher-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "watcher")
	build := exec.Command("go", "build", "-o", binary, "webmcp-watcher/cmd/watcher") //nolint:noctx // nothing could cancel it
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

// rig is a folder with the example and a config that watches it.
type rig struct {
	testrig.Example
	t *testing.T
	// heard is how many of Slack's messages the test has seen.
	heard int
}

const configTemplate = `schedule: "@every 1s"
state_dir: state
cache_dir: cache
github: {api_url: %q}
npm: {registry: %q}
browser: {path: %q}
sources:
  site: true
  chrome:
    channels: [beta]
    download: false
    history_url: %q
    builds_url: %q
    schedule_url: %q
    status_url: %q
notify:
  slack: {webhook_url: %q}
sites:
  - name: workshops
    dir: site
    battery: battery
    polyfill: "@w3c/webmcp-polyfill@0.2.1"
    mcp: {command: ["${WATCHER_BIN}", example-server]}
    parallel: true
    timeout: 30s
`

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{Example: testrig.NewExample(t), t: t}
	r.Write("config.yaml", fmt.Sprintf(configTemplate, r.Upstream.GitHub.URL, r.Upstream.NPM.URL, testenv.HeadlessShell(t),
		r.Upstream.History.URL, r.Upstream.Builds.URL, r.Upstream.Schedule.URL, r.Upstream.Status.URL, r.Slack.WebhookURL()))
	return r
}

func (r *rig) configure(from, to string) {
	r.t.Helper()
	r.Edit("config.yaml", from, to)
}

func (r *rig) useBrowser(path string) { r.configure(testenv.HeadlessShell(r.t), path) }

func (r *rig) useBot() {
	r.configure(fmt.Sprintf("webhook_url: %q", r.Slack.WebhookURL()),
		fmt.Sprintf("token: %q, channel: %q, api_url: %q", r.Slack.Token, r.Slack.Channel, r.Slack.APIURL()))
}

// useServerOnly freezes a battery that needs no browser.
func (r *rig) useServerOnly() {
	testrig.Must(r.t, os.RemoveAll(r.Path("battery")))
	testrig.Must(r.t, os.Mkdir(r.Path("battery"), 0o700))
	r.Write("battery/contract.json", `{"mcp": {"search_workshops": {}, "book_seat": {}}}`)
	r.Write("battery/cases.yaml", "- {id: c1, tool: search_workshops, input: {topic: boats}, expect: {result: {workshops: [{id: w-201}]}}}\n")
	r.watcher(0, "freeze", "--reason", "the server alone")
}

func (r *rig) deployOldName() {
	r.Edit("site/app.js", "document.modelContext", "navigator.modelContext")
}
func (r *rig) deployNewName() {
	r.Edit("site/app.js", "navigator.modelContext", "document.modelContext")
}

// command prepares a program to run in the rig. Its children can be told by their TMPDIR.
func (r *rig) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), program, args...)
	cmd.Dir, cmd.Env = r.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.Dir, "TMPDIR=" + r.tempDir()}
	return cmd
}

// watcher runs a command that must end with this exit code, and returns its standard output.
func (r *rig) watcher(exit int, args ...string) []byte {
	r.t.Helper()
	var stderr bytes.Buffer
	cmd := r.command(binary, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != exit {
		r.t.Fatalf("watcher %s: want exit %d, got %v\n%s\n%s", args, exit, err, stdout, &stderr)
	}
	return stdout
}

// cycle is what check-now printed, and what Slack got meanwhile. Its methods are assertions.
type cycle struct {
	record.Cycle
	record.Tally
	Ran    bool           `json:"ran"`
	Checks []record.Check `json:"checks"`

	t      *testing.T
	posted []fakeslack.Posted
}

func (r *rig) checkNow(exit int, flags ...string) cycle {
	r.t.Helper()
	c := cycle{t: r.t}
	testrig.Must(r.t, json.Unmarshal(r.watcher(exit, append([]string{"check-now", "--format", "json"}, flags...)...), &c))
	c.posted = r.news()
	return c
}

// news returns the messages that the channel has got since the last call. Details in a thread are left out.
func (r *rig) news() (posted []fakeslack.Posted) {
	all := r.Slack.Messages()
	for _, m := range all[r.heard:] {
		if m.Thread == "" || m.Broadcast {
			posted = append(posted, m)
		}
	}
	r.heard = len(all)
	return posted
}

// says wants exactly one message, with these phrases in this order.
func (c cycle) says(phrases ...string) cycle {
	c.t.Helper()
	if len(c.posted) != 1 {
		c.t.Fatalf("want one message, got %+v", c.posted)
	}
	rest := c.posted[0].Text
	c.t.Log("\n" + rest)
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			c.t.Fatalf("the message lacks %q, or has it too early", phrase)
		}
	}
	return c
}

func (c cycle) silent() {
	c.t.Helper()
	equal(c.t, "messages", nil, c.posted)
}

func (c cycle) ran(want bool) cycle {
	c.t.Helper()
	equal(c.t, "ran", want, c.Ran)
	return c
}

// flipped wants these counts of flips, by "env mode kind cause".
func (c cycle) flipped(want map[string]int) cycle {
	c.t.Helper()
	got := map[string]int{}
	for _, f := range c.Flips {
		got[fmt.Sprintf("%s %s %s %s", f.Env, f.Mode, f.Kind, f.Cause)]++
	}
	equal(c.t, "flips", want, got)
	return c
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
