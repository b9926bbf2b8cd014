package watcher_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/store"
)

var errDown = &notify.Failure{Err: errors.New("503")}

func TestMessagesWaitInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		w.slack.fail(errDown)
		w.cycle().silent()
		w.sdk.release("1.9.0")
		o := w.cycle().silent()
		o.equal("waiting", 2, len(o.Waiting)).equal("attempts, all at the first message", 2, w.slack.attempts)

		w.slack.fail(nil)
		o = w.request(watcher.Request{})
		if len(o.posted) != 2 || !strings.Contains(o.posted[0].Headline, "first run") {
			t.Fatalf("got:\n%s", o.text())
		}
		w.cycle().silent()
	})
}

func TestAPauseBindsCheckNowToo(t *testing.T) {
	inWorld(t, func(w *world) {
		w.slack.fail(&notify.Failure{Err: errors.New("429"), RetryAfter: time.Minute})
		w.cycle()
		w.slack.fail(nil)
		w.request(watcher.Request{}).silent()
		time.Sleep(time.Minute)
		w.request(watcher.Request{}).says("first run")
	})
}

func TestOneChannelsOutageHoldsBackNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Channel, w.Senders["team"] = "team", &inbox{failure: errDown}
		w.Sites = append(w.Sites, w.newSite("other"))
		w.cycle().says("other: first run")

		w.site().Channel = ""
		delete(w.Senders, "team")
		w.cycle().says("shop: first run")
	})
}

func TestAWaitingAlertFollowsItsSiteToANewReceiver(t *testing.T) {
	for name, old := range map[string]string{"from the default one": "", "from its own": "old"} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.start()
				w.site().Channel, w.Senders[old] = old, &inbox{failure: errDown}
				w.lab.spoil(wrongEffect(battery.MCP, "c3"), nil)
				w.after(day).silent()

				team := &inbox{}
				w.site().Channel, w.Senders = "team", map[string]notify.Sender{"": w.slack, "team": team}
				w.request(watcher.Request{DryRun: true}).silent()
				w.cycle().silent()
				outcome{t: t, posted: team.take()}.says("shop is broken")
			})
		})
	}
}

func TestASiteThatLeavesIsToldOfToTheReceiverThatWasNamedAfterIt(t *testing.T) {
	inWorld(t, func(w *world) {
		team := &inbox{}
		w.Sites = append(w.Sites, w.newSite("other"))
		w.Sites[0].Channel, w.Sites[1].Channel, w.Senders["site:other"] = "site:other", "site:other", team
		w.lab.spoil(wrongEffect(battery.MCP, "c3"), onSite("other"))
		w.cycle().silent()
		team.take()

		w.Sites = w.Sites[:1]
		w.site().Channel, w.Senders = "site:shop", map[string]notify.Sender{"": w.slack, "site:shop": team}
		w.cycle().silent()
		outcome{t: t, posted: team.take()}.says("other: it left the config")
	})
}

// serve runs the daemon until the returned function is called.
func (w *world) serve(schedule string) (stop func()) {
	parsed, err := watcher.ParseSchedule(schedule)
	must(w.t, err)
	ctx, cancel := context.WithCancel(w.t.Context())
	done := make(chan error)
	go func() { done <- w.Serve(ctx, parsed, nil) }()
	synctest.Wait()
	return func() {
		cancel()
		must(w.t, <-done)
	}
}

func TestTheDaemonRunsAtOnceAndThenOnSchedule(t *testing.T) {
	inWorld(t, func(w *world) {
		var ranAt []string
		w.lab.amend = func(runner.Job, *runner.Result) { ranAt = append(ranAt, time.Now().UTC().Format("2 15:04")) }
		stop := w.serve("0 3 * * *")
		time.Sleep(3 * day)
		stop()
		outcome{t: t}.equal("runs", []string{"1 00:00", "2 03:00", "3 03:00"}, ranAt)
	})
}

func TestABugMakesTheDaemonUnhealthyAndDoesNotEndIt(t *testing.T) {
	inWorld(t, func(w *world) {
		var mended atomic.Bool
		w.lab.amend = func(runner.Job, *runner.Result) {
			if !mended.Load() {
				panic("oops")
			}
		}
		defer w.serve("@hourly")()
		if err := w.Health(); !errors.Is(err, watcher.ErrBug) {
			t.Errorf("Health is %v", err)
		}
		mended.Store(true)
		time.Sleep(61 * time.Minute)
		must(t, w.Health())
	})
}

func TestTheDaemonResendsBetweenCycles(t *testing.T) {
	inWorld(t, func(w *world) {
		w.slack.fail(errDown)
		defer w.serve("@daily")()
		time.Sleep(time.Hour)
		must(t, w.Health())
		time.Sleep(2 * time.Hour)
		if err := w.Health(); err == nil || !strings.Contains(err.Error(), "503") {
			t.Errorf("after three hours, Health is %v", err)
		}
		w.slack.fail(nil)
		time.Sleep(11 * time.Minute)
		outcome{t: t, posted: w.slack.take()}.says("first run")
		must(t, w.Health())
	})
}

func TestAFailureThatNeedsTheOperatorIsIllHealthAtOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.slack.fail(&notify.Failure{Err: errors.New("invalid_auth"), Operator: true})
		defer w.serve("@daily")()
		if w.Health() == nil {
			t.Error("healthy")
		}
	})
}

func TestACycleThatMakesNoProgressIsStuck(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.amend = func(runner.Job, *runner.Result) { time.Sleep(time.Hour) }
		defer w.serve("@daily")()
		var stuck []bool
		for range 3 {
			time.Sleep(25 * time.Minute)
			stuck = append(stuck, w.Stuck())
		}
		outcome{t: t}.equal("stuck", []bool{false, true, false}, stuck)
	})
}

func TestACycleThatNeverGetsItsTurnIsStuck(t *testing.T) {
	inWorld(t, func(w *world) {
		unlock, err := w.Store.Lock(w.t.Context())
		must(t, err)
		defer unlock()
		defer w.serve("@daily")()
		time.Sleep(31 * time.Minute)
		if w.Health() == nil {
			t.Error("healthy")
		}
	})
}

func TestTheHeartbeatStopsWhileAMessageWaits(t *testing.T) {
	var beats atomic.Int32
	deadMansSwitch := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { beats.Add(1) }))
	defer deadMansSwitch.Close()
	db, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	defer db.Close()
	w := &world{t: t, slack: &inbox{failure: errDown}}
	w.Watcher = watcher.New(watcher.Options{
		Sites: []watcher.Site{w.newSite("shop")}, Lab: &scriptedLab{}, Store: db,
		Senders: map[string]notify.Sender{"": w.slack}, Heartbeat: secret.String(deadMansSwitch.URL),
	})
	w.request(watcher.Request{}).equal("beats", int32(0), beats.Load())
	w.slack.fail(nil)
	w.request(watcher.Request{}).equal("beats", int32(1), beats.Load())
}

func TestParseSchedule(t *testing.T) {
	for text, refusal := range map[string]string{
		"*/15 * * * *":                   "",
		" @every  30s ":                  "",
		"CRON_TZ=Asia/Tokyo 0 9 * * 1-5": "",
		"":                               "not a schedule",
		"* * * * * *":                    "not a schedule",
		"TZ=UTC":                         "must follow the time zone",
		"CRON_TZ=Nowhere/Land * * * * *": "not a schedule",
		"0 0 30 2 *":                     "never fires",
		"@every 10ms":                    "too often",
		"@every -1h":                     "too often",
	} {
		_, err := watcher.ParseSchedule(text)
		if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
			t.Errorf("%q: want %q, got %v", text, refusal, err)
		}
	}
}
