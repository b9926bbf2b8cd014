package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"webmcp-watcher/internal/testrig"
)

// tempDir is the rig's own, and short enough for the sockets that Chromium puts there.
func (r *rig) tempDir() string {
	dir := filepath.Join(filepath.Dir(binary), fmt.Sprintf("%.4x", sha256.Sum256([]byte(r.Dir))))
	testrig.Must(r.t, os.MkdirAll(dir, 0o700))
	return dir
}

// processes lists the command lines of all that the rig has started, however indirectly.
func (r *rig) processes() (found []string) {
	dirs, err := filepath.Glob("/proc/[0-9]*")
	testrig.Must(r.t, err)
	mark := []byte(r.tempDir())
	for _, dir := range dirs {
		// Chromium overwrites its environment with its title, which names the profile.
		environment, _ := os.ReadFile(dir + "/environ")
		title, _ := os.ReadFile(dir + "/cmdline")
		if bytes.Contains(environment, mark) || bytes.Contains(title, mark) {
			found = append(found, strings.ReplaceAll(string(title), "\x00", " "))
		}
	}
	return found
}

func (r *rig) awaitNoProcess() {
	r.t.Helper()
	r.await("every process to end", func() bool { return len(r.processes()) == 0 })
}

// await polls, since the other side is another process. Its deadline is only there to end a broken test.
func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s\nprocesses: %q\n%s", what, r.processes(), r.ReadIfThere("daemon.log"))
		}
	}
}

type daemon struct {
	*exec.Cmd
	r *rig
}

func (r *rig) startDaemon() daemon {
	log, err := os.Create(r.Path("daemon.log"))
	testrig.Must(r.t, err)
	defer log.Close()
	cmd := r.command(binary, "run")
	cmd.Stdout, cmd.Stderr = log, log
	testrig.Must(r.t, cmd.Start())
	return daemon{cmd, r}
}

func (d daemon) stop() {
	d.r.t.Helper()
	testrig.Must(d.r.t, d.Process.Signal(syscall.SIGTERM))
	testrig.Must(d.r.t, d.Wait())
	d.r.awaitNoProcess()
}

// awaitCycles waits until n further cycles have begun and ended. Each asks Chrome Status once.
func (r *rig) awaitCycles(n int) {
	r.t.Helper()
	for range n + 1 {
		before := r.Upstream.Status.Requests()
		r.await("the next cycle", func() bool { return r.Upstream.Status.Requests() > before })
	}
}
