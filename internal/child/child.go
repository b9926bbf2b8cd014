// Package child runs other programs so that they learn no secret by accident and outlive nobody.
package child

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"webmcp-watcher/internal/network"
	"webmcp-watcher/internal/secret"
)

// pipeGrace bounds the wait for output pipes that a descendant still holds after the child's exit.
const pipeGrace = 2 * time.Second

// environ is a minimal environment, then the network's variables, then extra. Of a repeated name the last counts.
func environ(extra map[string]secret.String) ([]string, error) {
	inherited := []string{
		"PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE",
		"XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
	}
	env := []string{} // not nil, which exec reads as "inherit everything"
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	shared, err := network.Current().Variables()
	for name, value := range shared {
		// A program may prefer http_proxy to the HTTP_PROXY that its own settings give it.
		if _, replaced := extra[strings.ToUpper(name)]; !replaced {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		env = append(env, name+"="+extra[name].Reveal())
	}
	return env, err
}

// Command prepares argv, which must not be empty, to run with environ(env) in a process group of
// its own, all of which is killed when ctx ends. Start it with Start or Run from this package.
func Command(ctx context.Context, argv []string, env map[string]secret.String) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	var err error
	cmd.Env, err = environ(env)
	cmd.Err = cmp.Or(cmd.Err, err)
	cmd.SysProcAttr = attributes()
	cmd.Cancel = func() error { return signalGroup(cmd, syscall.SIGKILL) }
	cmd.WaitDelay = pipeGrace
	return cmd
}

// Process is a started command.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// Start starts a command made by Command and waits for it in the background, so the caller must
// not call cmd.Wait, and should use os.Pipe rather than cmd.StdoutPipe. What is left of the group
// is killed when the command exits, and when this program does, however it ends.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		defer close(p.done)
		// Linux sends the parent-death signal when the starting thread ends, not the program.
		// Holding the thread keeps another goroutine from locking it and taking it down.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		release, err := startGuarded(cmd)
		started <- err
		if err != nil {
			return
		}
		defer release()
		if p.err = cmd.Wait(); errors.Is(p.err, exec.ErrWaitDelay) {
			p.err = nil // it succeeded, and left a descendant holding its output
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Run starts a command made by Command and waits for it.
func Run(cmd *exec.Cmd) error {
	p, err := Start(cmd)
	if err != nil {
		return err
	}
	return p.Wait()
}

// Done is closed once the command has exited and its group has been killed.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns what exec.Cmd.Wait did. It may be called many times.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill ends the whole group at once, and waits for the command.
func (p *Process) Kill() {
	p.signal(syscall.SIGKILL)
	<-p.done
}

// Stop asks the group to end, and kills it after grace.
func (p *Process) Stop(grace time.Duration) {
	p.signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(grace):
		p.Kill()
	}
}

func (p *Process) signal(sig syscall.Signal) {
	select {
	case <-p.done: // the group's id may be someone else's by now
	default:
		_ = signalGroup(p.cmd, sig)
	}
}

func signalGroup(cmd *exec.Cmd, sig syscall.Signal) error {
	err := syscall.Kill(-cmd.Process.Pid, sig)
	if errors.Is(err, syscall.ESRCH) {
		return os.ErrProcessDone
	}
	return err
}
