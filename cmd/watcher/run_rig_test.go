package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/testrig"
)

// rig is a folder with a config, and stands where systemd would. Its site is the example's MCP
// server alone, so that a cycle needs no browser.
type rig struct {
	*testing.T
	testrig.Folder
	slack   *fakeslack.Server
	systemd net.PacketConn
	daemon  *exec.Cmd
}

const (
	rigSite   = `sites: [{name: workshops, mcp: {command: ["${WATCHER_BIN}", example-server]}}]`
	rigNotify = "notify: {slack: {webhook_url_file: secrets/slack}}"
	patience  = 2 * time.Minute
)

func newRig(t *testing.T) *rig {
	// t.TempDir is closed to other users, and its name may be too long for a socket.
	dir, err := os.MkdirTemp("", "rig")
	r := &rig{T: t, Folder: testrig.FolderAt(t, dir), slack: fakeslack.New(t)}
	r.must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	r.must(os.Chmod(dir, 0o755))

	r.Write("battery/contract.json", `{"mcp": {"book_seat": {}, "search_workshops": {}}}`)
	_, err = battery.Freeze(r.Path("battery"), battery.FreezeOptions{Reason: "first"})
	r.must(err)
	r.Write("secrets/slack", r.slack.WebhookURL())
	r.must(os.Chmod(r.Path("secrets"), 0o700))
	r.configure(rigSite, rigNotify)

	r.systemd, err = new(net.ListenConfig).ListenPacket(t.Context(), "unixgram", r.Path("notify"))
	r.must(err)
	t.Cleanup(func() { r.systemd.Close() })
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	testrig.Must(r.T, err)
}

func (r *rig) configure(lines ...string) {
	r.Write("config.yaml", "sources: {spec: false, chrome: false, sdks: [], mcp_protocol: false, site: false}\n"+strings.Join(lines, "\n"))
}

func (r *rig) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), program, append(args, "--config", r.Path("config.yaml"))...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "STATE_DIRECTORY=" + r.Path("state"), "CACHE_DIRECTORY=" + r.Path("cache")}
	return cmd
}

// start starts the daemon with a file for its journal.
func (r *rig) start(env ...string) {
	journal, err := os.Create(r.Path("journal"))
	r.must(err)
	defer journal.Close()
	var stat syscall.Stat_t
	r.must(syscall.Stat(journal.Name(), &stat))

	r.daemon = r.command("watcher", "run")
	r.daemon.Env = append(r.daemon.Env, "NOTIFY_SOCKET="+r.Path("notify"), fmt.Sprintf("JOURNAL_STREAM=%d:%d", stat.Dev, stat.Ino))
	r.daemon.Env = append(r.daemon.Env, env...)
	r.daemon.Stdout, r.daemon.Stderr = journal, journal
	r.must(r.daemon.Start())
}

func (r *rig) stop() {
	r.Helper()
	r.must(r.daemon.Process.Signal(syscall.SIGTERM))
	r.told("STOPPING=1")
	r.exits(r.daemon.Wait(), exitOK)
}

func (r *rig) exits(err error, want int) {
	r.Helper()
	if exit, ok := errors.AsType[*exec.ExitError](err); (err != nil || want != 0) && (!ok || exit.ExitCode() != want) {
		r.Fatalf("ended with %v, want exit %d\n%s", err, want, r.ReadIfThere("journal"))
	}
}

// reload returns the status that the daemon gives afterwards.
func (r *rig) reload(lines ...string) string {
	r.Helper()
	r.configure(lines...)
	r.must(r.daemon.Process.Signal(syscall.SIGHUP))
	r.told("RELOADING=1\nMONOTONIC_USEC=")
	return r.told("READY=1\nSTATUS=")
}

// told waits for a notification that starts so, and returns the rest.
func (r *rig) told(start string) string {
	r.Helper()
	r.must(r.systemd.SetReadDeadline(time.Now().Add(patience)))
	for packet := make([]byte, 4096); ; {
		n, _, err := r.systemd.ReadFrom(packet)
		if err != nil {
			r.Fatalf("systemd was never told %q: %v\n%s", start, err, r.ReadIfThere("journal"))
		}
		if rest, ok := strings.CutPrefix(string(packet[:n]), start); ok {
			return rest
		}
	}
}

func (r *rig) await(what string, happened func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s\n%s", what, r.ReadIfThere("journal"))
		}
	}
}

// logged waits for a line of the journal, and returns the pattern's last group.
func (r *rig) logged(pattern string) string {
	r.Helper()
	var groups []string
	r.await(pattern, func() bool {
		groups = regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(r.ReadIfThere("journal"))
		return groups != nil
	})
	return groups[len(groups)-1]
}

func (r *rig) awaitMessages(slack *fakeslack.Server, n int) {
	r.Helper()
	r.await(fmt.Sprint(n, " messages"), func() bool { return len(slack.Messages()) == n })
}

// get returns zero if nothing answers.
func (r *rig) get(url string) int {
	request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, url, nil)
	r.must(err)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer reply.Body.Close()
	_, _ = io.Copy(io.Discard, reply.Body)
	return reply.StatusCode
}
