package child_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/secret"
)

// family is a shell with a child of its own. Both hold standard output until they die.
const family = "sleep 600 & echo up; wait"

// output gives cmd a pipe, and returns a function that starts reading it once cmd has started.
func output(t *testing.T, cmd *exec.Cmd) func() *bufio.Reader {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	cmd.Stdout = w
	return func() *bufio.Reader {
		w.Close()
		if err := r.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewReader(r)
		if line, err := lines.ReadString('\n'); line != "up\n" {
			t.Fatalf("first line = %q, %v", line, err)
		}
		return lines
	}
}

func wantAllGone(t *testing.T, out io.Reader) {
	t.Helper()
	if _, err := io.ReadAll(out); err != nil {
		t.Fatalf("a process still holds the pipe: %v", err)
	}
}

func TestEnvironmentIsMinimal(t *testing.T) {
	t.Setenv("SLACK_TOKEN", "xoxb-1")
	t.Setenv("HOME", "/home/daemon")
	cmd := child.Command(t.Context(), []string{"env"}, map[string]secret.String{"KEY": "k", "HOME": "/scratch"})
	var out child.Tail
	cmd.Stdout = &out
	if err := child.Run(cmd); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"KEY=k", "HOME=/scratch", "PATH=" + os.Getenv("PATH")} {
		if !slices.Contains(out.Lines(), want) {
			t.Errorf("no %s in %v", want, out.Lines())
		}
	}
	if text := out.String(); strings.Contains(text, "xoxb") || strings.Contains(text, "/home/daemon") {
		t.Errorf("leaked into the child:\n%s", text)
	}
}

func TestTheWholeGroupEnds(t *testing.T) {
	for name, tc := range map[string]struct {
		script string
		end    func(*child.Process, context.CancelFunc)
	}{
		"on cancel":             {family, func(_ *child.Process, cancel context.CancelFunc) { cancel() }},
		"on Kill":               {family, func(p *child.Process, _ context.CancelFunc) { p.Kill() }},
		"when Stop is ignored":  {"trap '' TERM; " + family, func(p *child.Process, _ context.CancelFunc) { p.Stop(time.Millisecond) }},
		"when the leader exits": {"sleep 600 & echo up", func(*child.Process, context.CancelFunc) {}},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			cmd := child.Command(ctx, []string{"sh", "-c", tc.script}, nil)
			read := output(t, cmd)
			p, err := child.Start(cmd)
			if err != nil {
				t.Fatal(err)
			}
			out := read()
			tc.end(p, cancel)
			wantAllGone(t, out)
			<-p.Done()
		})
	}
}

func TestTheWholeGroupDiesWithItsParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		cmd := child.Command(t.Context(), []string{"sh", "-c", "sleep 600 & wait"}, nil)
		cmd.Stdout = os.Stdout
		p, err := child.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println("up")
		t.Fatal(p.Wait())
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "BE_THE_PARENT=1")
	read := output(t, parent)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	out := read()
	_ = parent.Process.Kill()
	_ = parent.Wait()
	wantAllGone(t, out)
}

func TestOutlivesTheThreadThatAskedForIt(t *testing.T) {
	cmd := child.Command(t.Context(), []string{"sh", "-c", "sleep 0.2"}, nil)
	started := make(chan *child.Process)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with this goroutine
		p, err := child.Start(cmd)
		if err != nil {
			t.Error(err)
		}
		started <- p
	}()
	if err := (<-started).Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestMissingProgram(t *testing.T) {
	err := child.Run(child.Command(t.Context(), []string{"no-such-program"}, nil))
	if !errors.Is(err, exec.ErrNotFound) {
		t.Fatalf("got %v", err)
	}
}

func TestTailKeepsWholeLinesOfTheEnd(t *testing.T) {
	var tail child.Tail
	fmt.Fprintf(&tail, "first\n%s", strings.Repeat("x", child.TailSize))
	fmt.Fprint(&tail, "\nsecond\r\n\nla")
	fmt.Fprint(&tail, "st\xff")
	if got, want := tail.String(), "second\nlast\uFFFD"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}
