package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/errgroup"

	"webmcp-watcher/example"
	"webmcp-watcher/internal/testrig"
)

// floor is the least that a run has to do, with nothing checked. It shares no code with the runner, whose costs would then be in both.
type floor struct {
	*rig
	browser string
	// starts holds the arguments with which the runner started each browser.
	starts []string
}

// visit is what a floor does in a blank page, which has a context of its own.
type visit func(*rod.Page) error

func isNative(start string) bool { return strings.Contains(start, "--enable-features=WebMCP") }

// runExample starts two browsers, loads the page three times, starts the MCP server, and ends them, all at once.
func (f floor) runExample() {
	site := httptest.NewServer(http.FileServerFS(example.Site()))
	defer site.Close()
	group, ctx := errgroup.WithContext(f.b.Context())
	group.Go(f.startServer)
	load := func(page *rod.Page) error {
		loaded := page.WaitEvent(&proto.PageLoadEventFired{})
		if err := page.Navigate(site.URL); err != nil {
			return err
		}
		loaded()
		return nil
	}
	for _, start := range f.starts {
		visits := []visit{load, load}
		if isNative(start) {
			visits = []visit{load}
		}
		group.Go(func() error { return f.browse(ctx, strings.Fields(start), visits) })
	}
	testrig.Must(f.b, group.Wait())
}

// startServer waits for the server's first answer.
func (f floor) startServer() error {
	cmd := f.command("example-server")
	stdin, errIn := cmd.StdinPipe()
	stdout, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		return err
	}
	fmt.Fprintln(stdin, `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`)
	_, err := bufio.NewReader(stdout).ReadString('\n')
	return errors.Join(err, stdin.Close(), cmd.Wait())
}

// browse ends its browser as the runner does: it kills it, waits, and removes the profile.
func (f floor) browse(ctx context.Context, args []string, visits []visit) error {
	profile, errProfile := os.MkdirTemp("", "watcher-floor-")
	commandsIn, commandsOut, errCommands := os.Pipe()
	repliesIn, repliesOut, errReplies := os.Pipe()
	if err := errors.Join(errProfile, errCommands, errReplies); err != nil {
		return err
	}
	defer os.RemoveAll(profile)
	defer commandsOut.Close()
	defer repliesIn.Close()

	args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--user-data-dir=") })] = "--user-data-dir=" + profile
	cmd := exec.CommandContext(ctx, f.browser, args...)
	cmd.Dir, cmd.Env = profile, slices.Concat(f.command().Env, []string{"TMPDIR=.", "XDG_CONFIG_HOME=" + profile})
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{commandsIn, repliesOut}, &syscall.SysProcAttr{Setpgid: true}
	// With its output read, Wait lasts until each of the browser's processes has let go of it.
	cmd.Stderr = new(strings.Builder)
	if err := errors.Join(cmd.Start(), commandsIn.Close(), repliesOut.Close()); err != nil {
		return err
	}
	defer func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	}()

	browser := rod.New().Context(ctx).NoDefaultDevice().Client(cdp.New().Start(pipe{commandsOut, bufio.NewReader(repliesIn)}))
	if err := browser.Connect(); err != nil {
		return err
	}
	var group errgroup.Group
	for _, v := range visits {
		group.Go(func() error { return v.makeIn(browser) })
	}
	return group.Wait()
}

func (v visit) makeIn(browser *rod.Browser) error {
	fresh, err := browser.Incognito()
	if err != nil {
		return err
	}
	page, err := fresh.Page(proto.TargetCreateTarget{Width: new(1280), Height: new(800), NewWindow: true})
	if err != nil {
		return err
	}
	return v(page)
}

// pipe carries DevTools messages, each ended by a NUL.
type pipe struct {
	to   *os.File
	from *bufio.Reader
}

func (p pipe) Send(message []byte) error {
	_, err := p.to.Write(append(message, 0))
	return err
}

func (p pipe) Read() ([]byte, error) {
	message, err := p.from.ReadBytes(0)
	if err != nil {
		return nil, err
	}
	return message[:len(message)-1], nil
}
