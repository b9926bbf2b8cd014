package watcher

import (
	"cmp"
	"context"
	"runtime/debug"
	"time"

	"github.com/robfig/cron/v3"

	"webmcp-watcher/watcher/store"
)

// Serve runs a cycle at once, which makes up for any that was missed, and then on the schedule.
// Between cycles it resends what is waiting. It returns when ctx ends, which abandons the cycle
// in hand, or when stop is closed, which lets it finish. A cycle that fails, even by a bug, makes
// the daemon unhealthy and does not end it: the other sites still need watching.
func (w *Watcher) Serve(ctx context.Context, schedule cron.Schedule, stop <-chan struct{}) error {
	// A timer counts real time, so a clock that is set back puts no cycle off.
	due := time.After(0)
	var resend <-chan time.Time
	var cycleErr error
	for {
		var waiting []store.Outgoing
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-stop:
			return nil
		case <-due:
			// Set first, so that firings during the cycle collapse into one.
			due = time.After(time.Until(schedule.Next(time.Now().UTC())))
			waiting, err = w.scheduledCycle(ctx)
			cycleErr = err
		case <-resend:
			waiting, err = w.resend(ctx)
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being told to stop is no failure
		}
		if err != nil {
			w.Log.Error("the cycle failed, and its work will be repeated", "error", err)
		}
		w.lastWork.Store(&work{err: cmp.Or(err, cycleErr)})
		resend = nextResend(waiting)
	}
}

func (w *Watcher) scheduledCycle(ctx context.Context) ([]store.Outgoing, error) {
	report, err := w.Cycle(ctx, Request{Scheduled: true})
	if err == nil && report.Cycle.ID != 0 {
		w.Log.Info("cycle done", "run", report.Cycle.ID, "outcome", report.Cycle.Outcome, "headline", report.Cycle.Headline)
		// The daemon idles nearly all the time, and need not hold what a battery took.
		debug.FreeOSMemory()
	}
	return report.Waiting, err
}

func (w *Watcher) resend(ctx context.Context) ([]store.Outgoing, error) {
	end, err := w.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	return w.deliver(ctx, true)
}

// nextResend fires when the first message of some channel may be tried again; never if none waits.
func nextResend(waiting []store.Outgoing) <-chan time.Time {
	if len(waiting) == 0 {
		return nil
	}
	wait := longestPause
	seen := map[string]bool{}
	for _, out := range waiting {
		if !seen[out.Channel] {
			wait = min(wait, resendIn(out.Attempt, true, time.Now()))
		}
		seen[out.Channel] = true
	}
	return time.After(max(wait, time.Second))
}
