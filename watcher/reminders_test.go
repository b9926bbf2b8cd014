package watcher_test

import (
	"crypto/ed25519"
	"errors"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/watcher"
)

func TestALastingFailureIsRecalledDailyUntilSnoozed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.spoil(wrongEffect(battery.Native, "c3"), nil)
		alert := w.cycle().says("c3")
		w.after(23 * time.Hour).silent()
		reminder := w.after(time.Hour).says("shop is still failing", "c3", "watcher ack --site shop")
		reminder.equal("thread", alert.posted[0].ID, reminder.posted[0].ReplyTo)
		w.cycle().silent()

		must(t, w.Store.Snooze(w.t.Context(), "shop", time.Now().Add(3*day)))
		w.after(day).silent()
		w.lab.spoil(wrongEffect(battery.MCP, "c3"), nil)
		w.after(day).says("Fails c3 in mcp", "watcher battery --site shop native mcp")
		w.after(day).says("still failing")
	})
}

func TestATokenIsWarnedOfThreeTimes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Target.TrialKey = make(ed25519.PublicKey, ed25519.PublicKeySize)
		expiry := time.Now().Add(40 * day)
		w.lab.amend = func(_ runner.Job, r *runner.Result) { r.TokenExpiry = expiry }
		w.start()
		var warned []int
		var last outcome
		for left := 39; left > 0; left-- {
			if last = w.after(day); len(last.posted) > 0 {
				last.says("the origin-trial token expires on 10 February")
				warned = append(warned, left)
			}
		}
		last.equal("days ahead", []int{30, 7, 1}, warned)

		// No feed moves when a token lapses, so the lapse itself owes a run.
		w.after(23 * time.Hour).ran()
		w.after(50 * time.Minute).ran("installed")
	})
}

func TestWhichChangesArePosted(t *testing.T) {
	for posting, want := range map[watcher.Posting][2]int{
		watcher.AllChanges: {1, 1}, watcher.NotableChanges: {1, 0}, watcher.FlipsOnly: {0, 0},
	} {
		t.Run(string(posting), func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.Changes = posting
				w.start()
				w.beta.release("152.0.1.1")
				milestone := w.cycle().ran("installed")
				w.beta.patch("152.0.1.2")
				patch := w.cycle().ran("installed")
				patch.equal("messages", want, [2]int{len(milestone.posted), len(patch.posted)})

				if posting != watcher.AllChanges {
					w.after(7*day).says("Weekly digest: 24/24 pass", "1 Jan · Chrome Beta: 152.0.1.1 → 152.0.1.2")
				}
				w.after(7 * day).silent()
			})
		})
	}
}

func TestATokenIsWatchedWhileTheBatteryIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site().Target.TrialKey = make([]byte, 32)
		expiry := time.Now().Add(32 * day)
		w.lab.amend = func(_ runner.Job, r *runner.Result) { r.TokenExpiry = expiry }
		w.start()
		w.editBattery("cases.yaml", "id: c1", "id: c9")
		w.cycle().says("refused")
		w.after(3 * day).says("within 30 days")
	})
}

func TestOneBlindModeDoesNotHideAnother(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.spoil(couldNotRun(battery.MCP, "c1"), nil)
		w.start()
		w.after(3*time.Hour).says("cannot be tested", "mcp could not run")

		w.lab.broken = errors.New("it does not start")
		w.after(day).says("still cannot be tested")
		w.after(3*time.Hour).says("cannot be tested", "none, polyfill, native, mcp could not run on installed: it does not start")
		w.after(time.Hour).silent()

		w.lab.mend()
		w.lab.broken = nil
		w.after(day).says("runs again")
	})
}
