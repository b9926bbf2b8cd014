package watcher

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/robfig/cron/v3"

	"webmcp-watcher/watcher/store"
)

// Serve runs a cycle at once, which makes up for any that was missed, and then on the schedule.
// Between cycles it resends what is waiting. It returns when ctx ends, which abandons the cycle
// in hand, or when stop is closed, which lets it finish. Only a bug is an error.
func (w *Watcher) Serve(ctx context.Context, schedule cron.Schedule, stop <-chan struct{}) error {
	// Cron only signals: firings during a cycle collapse into one, and cycles never overlap.
	due := make(chan struct{}, 1)
	due <- struct{}{}
	clock := cron.New(cron.WithLocation(time.UTC))
	clock.Schedule(schedule, cron.FuncJob(func() {
		select {
		case due <- struct{}{}:
		default:
		}
	}))
	clock.Start()
	defer clock.Stop()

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
			waiting, err = w.scheduledCycle(ctx)
			cycleErr = err
		case <-resend:
			waiting, err = w.resend(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, ErrBug):
			return err
		case err != nil:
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
	for _, queue := range groupBy(waiting, func(out store.Outgoing) string { return out.Channel }) {
		wait = min(wait, resendIn(queue[0].Attempt, true, time.Now()))
	}
	return time.After(max(wait, time.Second))
}
