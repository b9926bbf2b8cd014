package bench

import (
	"bufio"
	"fmt"
	"strings"
	"syscall"
	"time"

	"webmcp-watcher/internal/testrig"
)

// watch starts `watcher battery --watch`. The function that it returns saves a file of the site, and gives
// the milliseconds of the run that follows, from the line that announces it.
func (r *rig) watch() func() float64 {
	cmd := r.command("battery", "--watch")
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stdout, err := cmd.StdoutPipe()
	testrig.Must(r.b, err)
	cmd.Stderr = cmd.Stdout
	testrig.Must(r.b, cmd.Start())
	r.b.Cleanup(func() { _ = cmd.Wait() }) // it has no exit code that means success

	lines := bufio.NewScanner(stdout)
	readUpTo := func(text string) (read string) {
		defer time.AfterFunc(2*time.Minute, func() { _ = cmd.Cancel() }).Stop()
		for !strings.Contains(read, text) {
			if !lines.Scan() {
				r.b.Fatalf("--watch ended before %q:\n%s", text, read)
			}
			read += lines.Text() + "\n"
		}
		return read
	}
	awaitGreen := func() {
		if report := readUpTo("Waiting for a change"); !strings.Contains(report, "24/24") {
			r.b.Fatalf("--watch did not pass:\n%s", report)
		}
	}
	awaitGreen()
	return func() float64 {
		r.Write("site/app.js", fmt.Sprintf("%s// saved at %s\n", r.Read("site/app.js"), time.Now()))
		readUpTo(" changed")
		return milliseconds(awaitGreen)
	}
}
