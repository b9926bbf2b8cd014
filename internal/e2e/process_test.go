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
)

// tempDir is the rig's own, and short enough for the sockets that Chromium puts there.
func (r *rig) tempDir() string {
	dir := filepath.Join(filepath.Dir(binary), fmt.Sprintf("%.4x", sha256.Sum256([]byte(r.dir))))
	must(r.t, os.MkdirAll(dir, 0o700))
	return dir
}

// processes lists the command lines of all that the rig has started, however indirectly.
func (r *rig) processes() (found []string) {
	dirs, err := filepath.Glob("/proc/[0-9]*")
	must(r.t, err)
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
			log, _ := os.ReadFile(r.path("daemon.log"))
			r.t.Fatalf("waited in vain for %s\nprocesses: %q\n%s", what, r.processes(), log)
		}
	}
}

type daemon struct {
	*exec.Cmd
	r *rig
}

func (r *rig) startDaemon() daemon {
	log, err := os.Create(r.path("daemon.log"))
	must(r.t, err)
	defer log.Close()
	cmd := r.command(binary, "run")
	cmd.Stdout, cmd.Stderr = log, log
	must(r.t, cmd.Start())
	return daemon{cmd, r}
}

func (d daemon) stop() {
	d.r.t.Helper()
	must(d.r.t, d.Process.Signal(syscall.SIGTERM))
	must(d.r.t, d.Wait())
	d.r.awaitNoProcess()
}

// awaitCycles waits until n further cycles have begun and ended. Each asks Chrome Status once.
func (r *rig) awaitCycles(n int) {
	r.t.Helper()
	for range n + 1 {
		before := r.up.Status.Requests()
		r.await("the next cycle", func() bool { return r.up.Status.Requests() > before })
	}
}
