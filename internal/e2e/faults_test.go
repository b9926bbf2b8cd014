package e2e

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testrig"
	"webmcp-watcher/watcher/store"
)

var (
	whole = flag.Bool("whole", false, "run the fault suite, the soak and the React app's tests at their full size")
	seed  = flag.Uint64("seed", 1, "the seed of the fault suite")
)

func size(quick, full int) int {
	if *whole {
		return full
	}
	return quick
}

// ordeal releases an SDK again and again, and breaks and repairs the site, while faults strike.
type ordeal struct {
	*rig
	random *rand.Rand
	bot    bool
	// released is the minor version of the last tag.
	released int
	broken   bool
	setSite  func(broken bool)
	// took is how long the last undisturbed cycle with a run did.
	took time.Duration
}

// eachReceiver runs an ordeal with a bot and with a webhook, on a battery that needs no browser.
func eachReceiver(t *testing.T, test func(*ordeal)) {
	t.Parallel()
	for _, receiver := range []string{"bot", "webhook"} {
		t.Run(receiver, func(t *testing.T) {
			o := newOrdeal(t, receiver == "bot")
			o.useServerOnly()
			o.WriteProgram("server", "#!/bin/sh\ntest -e "+o.Path("broken")+" && exit 1\nexec "+binary+" example-server\n")
			o.configure(`"${WATCHER_BIN}", example-server`, o.Path("server"))
			o.setSite = func(broken bool) {
				if o.Write("broken", ""); !broken {
					testrig.Must(t, os.Remove(o.Path("broken")))
				}
			}
			o.settle()
			test(o)
			o.settle()
		})
	}
}

func newOrdeal(t *testing.T, bot bool) *ordeal {
	o := &ordeal{rig: newRig(t), random: rand.New(rand.NewPCG(*seed, 0)), bot: bot, released: 8}
	o.configure("site: true", "site: false")
	o.Upstream.GitHub.SetPause(time.Second)
	if bot {
		o.useBot()
	}
	return o
}

// change makes a release, and one time in three turns the site from working to broken or back.
func (o *ordeal) change() {
	if o.random.IntN(3) == 0 {
		o.broken = !o.broken
		o.setSite(o.broken)
	}
	o.release()
}

func (o *ordeal) release() {
	o.released++
	o.Upstream.GitHub.Tag(fakeupstream.GoSDK, fmt.Sprintf("v1.%d.0", o.released))
}

// attempt runs a cycle that may be inconclusive, and returns its exit code.
func (o *ordeal) attempt(wrapper ...string) int {
	argv := append(wrapper, binary, "check-now") //nolint:gocritic // the wrapper is not used again
	cmd := o.command(argv[0], argv[1:]...)
	output, _ := cmd.CombinedOutput()
	exit := cmd.ProcessState.ExitCode()
	if exit != 0 && exit != 1 && exit != 3 || strings.Contains(string(output), fakeslack.Token) || strings.Contains(string(output), fakeslack.WebhookSecret) {
		o.t.Errorf("exit %d:\n%s", exit, output)
	}
	return exit
}

func (o *ordeal) alterState(statement string, args ...any) {
	db, err := sql.Open("sqlite", o.Path("state/"+store.File))
	testrig.Must(o.t, err)
	defer db.Close()
	_, err = db.ExecContext(o.t.Context(), statement, args...)
	testrig.Must(o.t, err)
}

var announced = regexp.MustCompile(`go-sdk: v1\.(\d+)\.0 → v1\.(\d+)\.0`)

// settle runs cycles until Slack has heard all, and checks that it heard each thing once and in order.
func (o *ordeal) settle() {
	o.t.Helper()
	o.await("Slack to hear of every release", func() bool {
		start := time.Now()
		exit := o.attempt()
		o.took = max(o.took/2, time.Since(start))
		released, _ := o.told()
		return exit != 3 && released == o.released
	})
	_, broken := o.told()
	equal(o.t, "Slack's last word on whether the site is broken", o.broken, broken)
}

// told reads the channel from its start.
func (o *ordeal) told() (released int, broken bool) {
	o.t.Helper()
	released, o.heard = 8, 0
	var last string
	for _, m := range o.news() {
		// A webhook cannot be asked what arrived, so the one message in flight may come again.
		if m.ID == last && !o.bot {
			continue
		}
		last = m.ID
		if step := announced.FindStringSubmatch(m.Text); step != nil {
			equal(o.t, "where the next change starts", strconv.Itoa(released), step[1])
			released, _ = strconv.Atoi(step[2])
		}
		headline, _, _ := strings.Cut(m.Text, "\n")
		for words, now := range map[string]bool{" broke workshops": true, "workshops is broken": true, "workshops recovered": false} {
			if strings.Contains(headline, words) {
				equal(o.t, "whether the site was broken before\n"+m.Text, !now, broken)
				broken = now
			}
		}
	}
	return released, broken
}

// kill ends a cycle with SIGKILL at a random time. Since the sending is over in a moment,
// one kill in four waits for it, and strikes just before or after Slack has taken the message.
func (o *ordeal) kill() (landed bool) {
	cmd := o.command(binary, "check-now")
	strike := make(chan struct{})
	if o.random.IntN(4) == 0 {
		o.Slack.Inject(fakeslack.Fault{Times: 1, Effect: o.random.IntN(2) == 0, Hang: true, Reached: func() { close(strike) }})
		defer o.Slack.Heal()
	} else {
		defer time.AfterFunc(time.Duration(o.random.Float64()*float64(o.took)), func() { close(strike) }).Stop()
	}
	testrig.Must(o.t, cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	select {
	case <-ended:
	case <-strike:
		_ = cmd.Process.Kill()
		<-ended
	}
	o.awaitNoProcess()
	return !cmd.ProcessState.Exited()
}

func (o *ordeal) surviveKills(n int) {
	for kills := 0; kills < n; {
		if o.change(); o.kill() {
			kills++
		}
		if o.random.IntN(2) == 0 {
			o.settle()
		}
	}
}

func TestFaultKills(t *testing.T) {
	eachReceiver(t, func(o *ordeal) { o.surviveKills(size(12, 200)) })
}

func TestFaultKillsWithABrowser(t *testing.T) {
	o := newOrdeal(t, true)
	o.setSite = func(broken bool) { map[bool]func(){true: o.deployOldName, false: o.deployNewName}[broken]() }
	o.settle()
	o.surviveKills(size(2, 40))
	o.release()
	o.settle()
	left, err := os.ReadDir(o.tempDir())
	testrig.Must(t, err)
	equal(t, "profiles left behind", nil, left)
}

func TestFaultSlack(t *testing.T) {
	faults := []fakeslack.Fault{fakeslack.Down(), fakeslack.RateLimited(1), fakeslack.DropReply(), fakeslack.HTML()}
	if *whole {
		faults = append(faults, fakeslack.Slow().Once())
	}
	eachReceiver(t, func(o *ordeal) {
		for _, fault := range faults {
			o.Slack.Inject(fault)
			for range 2 {
				o.change()
				o.attempt()
			}
			o.Slack.Heal()
			o.settle()
		}
	})
}

func TestFaultGitHub(t *testing.T) {
	faults := []fakeupstream.Fault{fakeupstream.RateLimited, fakeupstream.ServerError, fakeupstream.HTML, fakeupstream.Empty}
	if *whole {
		faults = append(fakeupstream.Faults(), fakeupstream.Hang)
	}
	eachReceiver(t, func(o *ordeal) {
		for _, fault := range faults {
			o.release()
			o.Upstream.GitHub.Fail(fault)
			equal(o.t, "the exit code after "+string(fault), 3, o.attempt())
			o.Upstream.GitHub.Fail(fakeupstream.Healthy)
			// A refusal that names no time is waited out for minutes.
			if fault == fakeupstream.SecondaryLimit || fault == fakeupstream.TooManyBare || fault == fakeupstream.Forbidden {
				o.alterState("UPDATE state SET json = json_remove(json, '$.retry_at') WHERE kind = 'source'")
			}
			o.settle()
		}
		if o.Upstream.GitHub.NotModified() == 0 {
			o.t.Error("no request was answered with 304")
		}
	})
}

// onAFullDisk runs its arguments with the state on a file system that has $0 bytes to spare.
const onAFullDisk = `set -e
mv state before; mkdir state; mount -t tmpfs -o size=16m none state; cp -a before/. state
cat /dev/zero >state/filler || truncate -s -$0 state/filler
code=0; "$@" || code=$?
rm -r state/filler before; cp -a state after; umount state; rmdir state; mv after state
exit $code`

func TestFaultFullDisk(t *testing.T) {
	eachReceiver(t, func(o *ordeal) {
		var refused int
		for i := range size(4, 40) {
			o.change()
			if o.attempt("unshare", "--map-root-user", "--mount", "sh", "-c", onAFullDisk, strconv.Itoa(o.random.IntN(1+min(i, 4)*32<<10))) == 3 {
				refused++
			}
			o.settle()
		}
		if refused == 0 {
			o.t.Error("the disk was never full")
		}
	})
}

// Moving every stored time is, to the program, the same as moving the clock.
func TestFaultClockJump(t *testing.T) {
	eachReceiver(t, func(o *ordeal) {
		for _, year := range []string{"2099", "2001"} {
			o.change()
			o.Slack.Inject(fakeslack.RateLimited(3000))
			o.attempt()
			o.Slack.Heal()
			o.change()
			o.Upstream.GitHub.SetPause(50 * time.Minute)
			o.Upstream.GitHub.Fail(fakeupstream.RateLimited)
			o.attempt()
			o.Upstream.GitHub.Fail(fakeupstream.Healthy)

			now, then := `"`+strconv.Itoa(time.Now().UTC().Year())+"-", `"`+year+"-"
			o.alterState("UPDATE state SET json = replace(json, ?1, ?2); UPDATE outbox SET attempt = replace(attempt, ?1, ?2)", now, then)
			o.settle()
		}
	})
}

func TestFaultSeveralProcesses(t *testing.T) {
	eachReceiver(t, func(o *ordeal) {
		defer o.startDaemon().stop()
		for range size(4, 50) {
			o.change()
			var processes sync.WaitGroup
			for range 3 {
				processes.Go(func() { o.attempt() })
			}
			processes.Wait()
		}
		o.bot = true // nothing was in flight, so not even a webhook may repeat itself
	})
}
