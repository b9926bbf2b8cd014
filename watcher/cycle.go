package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

// ErrBug marks an error that is this program's own fault.
var ErrBug = errors.New("a bug in watcher")

// Request says how to run one cycle.
type Request struct {
	// Force runs every battery, owed or not.
	Force bool
	// DryRun stores and sends nothing.
	DryRun bool
	// Scheduled honours back-off. Someone who asks by hand wants everything tried now.
	Scheduled bool
}

// Report is how a cycle ended.
type Report struct {
	Cycle record.Cycle
	// State is all that is known after it.
	State record.State
	// Messages are those that it composed, sent or not.
	Messages []store.Outgoing
	// Waiting are the messages, its own or older, that could not be delivered yet.
	Waiting []store.Outgoing
}

// news is what a cycle knows before it turns to the sites.
type news struct {
	Request
	polled
	now      time.Time
	cycle    int64
	snoozes  map[string]time.Time
	calendar *calendarOnce
}

// Cycle runs one cycle. Readings, verdicts and messages are stored together, after the batteries
// have run: a crash before that repeats the work, and a crash after it repeats only the sending.
func (w *Watcher) Cycle(ctx context.Context, request Request) (Report, error) {
	unlock, err := w.begin(ctx)
	if err != nil {
		return Report{}, err
	}
	defer unlock()

	report, err := w.observe(ctx, request)
	if err == nil {
		report.Messages = w.announce(&report.State, report.Cycle)
	}
	if request.DryRun {
		return report, err
	}
	if err == nil {
		err = w.Store.Commit(ctx, report.State, report.Cycle, report.Messages)
	}
	// What earlier cycles stored goes out even if this one failed.
	waiting, deliveryErr := w.deliver(ctx, request.Scheduled)
	if err = cmp.Or(err, deliveryErr); err != nil {
		return Report{Waiting: waiting}, err
	}
	report.Waiting = waiting
	w.prune(ctx, report)
	if len(report.Waiting) == 0 {
		w.beat(ctx)
	}
	return report, nil
}

// begin takes the store's lock. The clock that Health watches runs during the wait too,
// since a suspended `check-now` holds the lock for ever.
func (w *Watcher) begin(ctx context.Context) (end func(), err error) {
	w.moved()
	unlock, err := w.Store.Lock(ctx)
	if err != nil {
		w.movedAt.Store(nil)
		return nil, err
	}
	w.moved()
	return func() {
		w.movedAt.Store(nil)
		unlock()
	}, nil
}

func (w *Watcher) moved() { w.movedAt.Store(new(time.Now())) }

// observe polls the sources and tests the sites. It writes nothing.
func (w *Watcher) observe(ctx context.Context, request Request) (Report, error) {
	n := news{Request: request, now: time.Now().UTC(), calendar: &calendarOnce{calendar: w.Calendar}}
	held, err := w.Store.State(ctx)
	if err != nil {
		return Report{}, err
	}
	if n.snoozes, err = w.Store.Snoozes(ctx); err != nil {
		return Report{}, err
	}
	if n.cycle, err = w.Store.NextCycleID(ctx); err != nil {
		return Report{}, err
	}

	n.polled = w.poll(ctx, held.Sources, n.now)
	visits, err := w.visitSites(ctx, held.Sites, n)
	if err != nil {
		return Report{}, err
	}

	state := record.State{CycledAt: time.Now().UTC(), Sources: n.sources, Digests: held.Digests}
	cycle := record.Cycle{
		StartedAt: n.now, FinishedAt: state.CycledAt,
		Changes: n.changes, Unreadable: n.unreadable, Notices: n.outages,
		Flips: []record.Flip{}, Guidance: []record.Guidance{},
	}
	for _, v := range visits {
		state.Sites = append(state.Sites, v.state)
		cycle.Runs = append(cycle.Runs, v.runs...)
		cycle.Flips = append(cycle.Flips, v.flips...)
		cycle.Notices = append(cycle.Notices, v.notices...)
		cycle.Guidance = append(cycle.Guidance, v.state.Guidance...)
		if len(v.state.Guidance) == 0 && len(v.runs) > 0 {
			cycle.Guidance = append(cycle.Guidance, record.Guidance{Site: v.site.Name, Action: record.NoAction, Text: "Nothing to do."})
		}
	}
	cycle.Outcome = state.Outcome(false)
	cycle.Headline, _ = bulletin{cycle: cycle, sites: state.Sites}.headline()
	if !request.DryRun && len(n.lost)+len(cycle.Runs)+len(cycle.Changes)+len(cycle.Notices) > 0 {
		cycle.ID = n.cycle
	}
	return Report{Cycle: cycle, State: state}, nil
}

func (w *Watcher) visitSites(ctx context.Context, held []record.Site, n news) ([]*visit, error) {
	defer w.Lab.Rest()
	visits := make([]*visit, len(w.Sites))
	var group errgroup.Group
	group.SetLimit(w.Concurrency)
	for i, site := range w.Sites {
		visits[i] = &visit{w: w, site: site, news: n, state: record.Site{Name: site.Name}}
		if at := slices.IndexFunc(held, func(s record.Site) bool { return s.Name == site.Name }); at >= 0 {
			visits[i].state = held[at]
		}
		group.Go(func() (err error) {
			defer RecoverBug(&err)
			return visits[i].make(ctx)
		})
	}
	// Verdicts reached while shutting down say nothing about a site.
	return visits, errors.Join(group.Wait(), context.Cause(ctx))
}

// RecoverBug turns a panic into an ErrBug. Defer it.
func RecoverBug(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v\n%s", ErrBug, cause, debug.Stack())
	}
}

// prune has work only after a cycle that added something.
func (w *Watcher) prune(ctx context.Context, report Report) {
	if report.Cycle.ID == 0 {
		return
	}
	var inUse []record.Conditions
	for _, site := range report.State.Sites {
		for _, env := range site.Environments {
			inUse = append(inUse, env.On)
			for _, on := range env.BaselineOn {
				inUse = append(inUse, on)
			}
		}
	}
	if err := errors.Join(w.Store.Prune(ctx, report.Cycle.StartedAt, w.Keep), w.Lab.Prune(inUse)); err != nil {
		w.Log.Warn("cannot prune", "error", err)
	}
}
