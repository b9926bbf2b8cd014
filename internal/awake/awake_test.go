package awake_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"webmcp-watcher/internal/awake"
)

func TestATimeOutIsToldFromACancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		late, cancel := awake.WithTimeout(t.Context(), 1234*time.Millisecond)
		defer cancel()
		if <-late.Done(); !awake.TimedOut(late) || time.Since(start) != 1234*time.Millisecond {
			t.Errorf("ended by %v after %v", context.Cause(late), time.Since(start))
		}
		cancelled, cancel := awake.WithTimeout(t.Context(), 0)
		time.Sleep(time.Hour)
		if cancel(); awake.TimedOut(cancelled) {
			t.Error("with no time-out, it timed out")
		}
	})
}

// The child is stopped for longer than its time-out, and says whether that had run out when it went on.
func TestAPauseDoesNotCount(t *testing.T) {
	const timeout = 2 * time.Second
	if os.Getenv("BE_PAUSED") != "" {
		ctx, cancel := awake.WithTimeout(t.Context(), timeout)
		defer cancel()
		fmt.Println("ready")
		_, _ = io.ReadAll(os.Stdin)
		_ = awake.Sleep(ctx, 100*time.Millisecond)
		fmt.Println("timed out:", awake.TimedOut(ctx))
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestAPauseDoesNotCount")
	cmd.Env = append(os.Environ(), "BE_PAUSED=1")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	stopped := cmd.Process.Signal(syscall.SIGSTOP)
	time.Sleep(timeout + time.Second)
	if err := errors.Join(stopped, cmd.Process.Signal(syscall.SIGCONT), stdin.Close()); err != nil {
		t.Fatal(err)
	}
	if lines.Scan(); lines.Text() != "timed out: false" {
		t.Errorf("got %q", lines.Text())
	}
	_ = cmd.Wait()
}
