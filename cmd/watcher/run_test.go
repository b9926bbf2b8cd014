package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/testenv"
)

func TestDaemonTellsSystemdAndTheJournal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// As under the unit, the secret is within reach only as a credential.
	r.Write("credentials/secrets_slack", r.slack.WebhookURL())
	r.must(os.RemoveAll(r.Path("secrets")))
	r.start("CREDENTIALS_DIRECTORY="+r.Path("credentials"), "WATCHDOG_USEC=1000000")

	if status := r.told("READY=1\nSTATUS="); status != "Watching 1 site" {
		t.Errorf("status %q", status)
	}
	r.told("WATCHDOG=1")
	r.told("WATCHDOG=1")
	r.logged(`^<6>msg="cycle done" run=1 outcome=pass`)
	r.awaitMessages(r.slack, 1)
	r.stop()
	if journal := r.ReadIfThere("journal"); strings.Contains(journal, "time=") || strings.Contains(journal, fakeslack.WebhookSecret) {
		t.Errorf("the journal has a time of ours, or the secret:\n%s", journal)
	}
}

func TestDaemonDoesNotStartWithoutItsSecrets(t *testing.T) {
	t.Parallel()
	for key, line := range map[string]string{
		"webhook_url_file":   "notify: {slack: {webhook_url_file: secrets/absent}}",
		"ABSENT":             `notify: {slack: {webhook_url: "${ABSENT}"}}`,
		"heartbeat_url_file": "heartbeat_url_file: secrets/absent",
		"listen.token":       `listen: {address: "127.0.0.1:0", token: "${EMPTY}"}`,
	} {
		r := newRig(t)
		r.configure(rigSite, line)
		r.start("EMPTY=", "CREDENTIALS_DIRECTORY="+r.Path("credentials"))
		r.exits(r.daemon.Wait(), exitUsage)
		r.logged(`config\.yaml:3.*` + key + `.*\nTry: .*restart`)
	}
}

func TestARefusedReloadChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	taken := httptest.NewServer(http.NotFoundHandler())
	defer taken.Close()
	r.configure(rigSite, rigNotify, "listen: 127.0.0.1:0", `schedule: "@every 1s"`)
	r.start()
	pages := "http://" + r.logged(`"serving pages" address=(.*)$`)
	r.awaitMessages(r.slack, 1)

	for reason, line := range map[string]string{
		"never fires":            `schedule: "0 0 30 2 *"`,
		"webhook_url_file":       "notify: {slack: {webhook_url_file: secrets/absent}}",
		"needs a restart":        "state_dir: elsewhere",
		"change in network":      "network: {proxy: 127.0.0.1:1}",
		"address already in use": "listen: " + taken.Listener.Addr().String(),
	} {
		if status := r.reload(rigSite, line); !strings.Contains(status, "old config") {
			t.Errorf("%s: status %q", line, status)
		}
		r.logged(`^<3>msg="the new config is refused.*` + reason)
	}

	if status := r.get(pages + "/healthz"); status != http.StatusOK {
		t.Errorf("/healthz gives %d", status)
	}
	// Only the old config has this schedule and this channel.
	r.Write("battery/contract.json", `{"mcp": {"book_seat": {}}}`)
	r.awaitMessages(r.slack, 2)
	r.stop()
}

func TestReloadMovesTheQueueAndThePages(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.slack.Inject(fakeslack.Refuse("channel_is_archived"))
	r.configure(rigSite, rigNotify, "listen: 127.0.0.1:0")
	r.start()
	pages := "http://" + r.logged(`"serving pages" address=(.*)$`)
	r.await("ill health", func() bool { return r.get(pages+"/healthz") == http.StatusServiceUnavailable })

	other := fakeslack.New(t)
	r.Write("secrets/slack", other.WebhookURL())
	r.reload(rigSite, rigNotify, "listen: {address: '127.0.0.1:0', token: a-token-for-the-pages}")
	r.awaitMessages(other, 1)
	r.await("health", func() bool { return r.get(pages+"/healthz") == http.StatusOK })
	if status := r.get(pages); status != http.StatusUnauthorized {
		t.Errorf("without the new token, / gives %d", status)
	}

	r.reload(rigSite, rigNotify)
	if status := r.get(pages + "/healthz"); status != 0 {
		t.Errorf("with no listen, /healthz gives %d", status)
	}
	r.stop()
}

func TestInMidRunAReloadIsAnsweredAndAStopLeavesNoBrowser(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	visited := make(chan struct{}, 1)
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if strings.Contains(request.UserAgent(), "Chrome") {
			select {
			case visited <- struct{}{}:
			default:
			}
			<-request.Context().Done()
		}
	}))
	t.Cleanup(site.Close)
	r.must(os.RemoveAll(r.Path("battery")))
	r.Write("battery/contract.json", `{"webmcp": {"search": {}}}`)
	r.must(r.command("watcher", "freeze", "--reason", "first").Run())
	lines := []string{
		rigNotify, fmt.Sprintf("browser: {path: %q}", testenv.HeadlessShell(t)),
		fmt.Sprintf("sites: [{name: slow, url: %q, polyfill: %q, timeout: 5m}]", site.URL, testenv.Polyfill(t)),
	}
	r.configure(lines...)
	// A browser's arguments name its profile, which is in TMPDIR.
	tmp := t.TempDir()
	browserRuns := func() bool { return exec.CommandContext(t.Context(), "pgrep", "-f", tmp).Run() == nil }

	r.start("TMPDIR=" + tmp)
	r.await("a visit", func() bool { return len(visited) > 0 })
	r.reload(lines...)
	if !browserRuns() {
		t.Fatal("the reload ended the run")
	}
	r.stop()
	r.await("the browser's end", func() bool { return !browserRuns() })
	if messages := r.slack.Messages(); len(messages) > 0 {
		t.Errorf("an abandoned run was announced: %s", messages[0].Text)
	}
}

func TestWatchdogIsNotFedWhileStuck(t *testing.T) {
	r := newRig(t)
	t.Setenv("NOTIFY_SOCKET", r.Path("notify"))
	t.Setenv("WATCHDOG_USEC", "120000000")
	t.Setenv("WATCHDOG_PID", "")
	a := newApp(nil, io.Discard, io.Discard)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		began := time.Now()
		a.feedWatchdog(ctx, func() bool { return time.Since(began) > 150*time.Second })
	})
	a.tellSystemd("END")

	var got []string
	for last := ""; last != "END"; got = append(got, last) {
		last = r.told("")
	}
	if want := strings.Repeat("WATCHDOG=1 ", 3) + "END"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want a ping at 0, 60 and 120 seconds", got)
	}
}
