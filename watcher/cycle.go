package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/compose"
	"webmcp-watcher/watcher/internal/lists"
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

// cycleInput is what a cycle knows before it turns to the sites. They share it, and only read it.
type cycleInput struct {
	Request
	polled
	now      time.Time
	id       int64
	snoozes  map[string]time.Time
	ledger   map[string][]record.EffectRun
	calendar *calendarOnce
	// newSetups gets the name of each site whose run on another seal, config, browser or polyfill begins.
	newSetups chan string
}

// cycle is one cycle in hand. Only the goroutine that called Cycle touches it.
type cycle struct {
	w  *Watcher
	in cycleInput
	Report
	// stored says that the store has the readings, and every site that is done.
	stored bool
	// toldChanges has, by channel, the changes that an earlier message of this cycle gave.
	toldChanges map[string][]string
	// bugs are kept apart from the store's errors, so that one does not hide the other.
	bugs error
}

// Cycle runs one cycle. Each site is stored when it is done, with its news and with the changes that
// the others have yet to be tested after. So a crash repeats only unfinished work, or the sending.
func (w *Watcher) Cycle(ctx context.Context, request Request) (Report, error) {
	c := &cycle{w: w, in: cycleInput{Request: request}, toldChanges: map[string][]string{}}
	unlock, err := w.begin(ctx)
	if err != nil {
		c.alertIfStoreFails(ctx, err)
		return Report{}, err
	}
	defer unlock()

	err = c.run(ctx)
	if request.DryRun {
		return c.Report, errors.Join(err, c.bugs)
	}
	// What has been stored goes out even if the rest failed.
	waiting, deliveryErr := w.deliver(ctx, request.Scheduled)
	err = cmp.Or(err, deliveryErr)
	c.alertIfStoreFails(ctx, err)
	if err = errors.Join(err, c.bugs); err != nil {
		return Report{Waiting: waiting}, err
	}
	c.Waiting = waiting
	w.prune(ctx, c.Report)
	if len(waiting) == 0 {
		w.beat(ctx)
	}
	return c.Report, nil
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

func (c *cycle) run(ctx context.Context) error {
	if err := c.load(ctx); err != nil {
		return err
	}
	c.readdress(ctx)
	c.matchConfig()
	c.takeReadings(c.w.poll(ctx, c.State, c.in.now))
	c.storeDeploys(ctx)
	c.testSites(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.State.CycledAt = c.w.now()
	return c.announce(ctx, everything)
}

func (c *cycle) load(ctx context.Context) (err error) {
	db := c.w.Store
	c.in.now, c.in.calendar = c.w.now(), &calendarOnce{calendar: c.w.Calendar, log: c.w.Log}
	c.in.newSetups = make(chan string, len(c.w.Sites))
	if c.State, err = db.State(ctx); err != nil {
		return err
	}
	if c.in.snoozes, err = db.Snoozes(ctx); err != nil {
		return err
	}
	if c.in.ledger, err = db.EffectRuns(ctx, c.in.now.Add(-day)); err != nil {
		return err
	}
	c.in.id, err = db.NextCycleID(ctx)
	return err
}

// takeReadings hands each change to the sites that it concerns, which keep it until they have been tested.
func (c *cycle) takeReadings(p polled) {
	c.in.polled = p
	c.State.Sources, c.State.Untold = slices.Clone(p.sources), append(c.State.Untold, p.outages...)
	for i, site := range c.w.Sites {
		for _, change := range p.changes {
			if site.concerns(change.ID()) {
				c.State.Sites[i].Changes = append(c.State.Sites[i].Changes, change)
			}
		}
	}
	c.Cycle = record.Cycle{
		StartedAt: c.in.now, Changes: p.changes, Unreadable: p.unreadable, Notices: append(slices.Clone(p.outages), c.Cycle.Notices...),
		Flips: []record.Flip{}, Guidance: []record.Guidance{},
	}
}

// storeDeploys keeps a site that has deployed from reading as green while its run lasts, or after a kill.
func (c *cycle) storeDeploys(ctx context.Context) {
	deployed := slices.ContainsFunc(c.Cycle.Changes, func(change sources.Change) bool { return change.Source == sources.KindSite })
	if !deployed || c.in.DryRun {
		return
	}
	c.sumUp()
	err := c.w.Store.Commit(ctx, c.State, c.Cycle, nil)
	if c.stored = err == nil; err != nil {
		c.w.Log.Warn("cannot store a deploy yet", "error", err)
	}
}

// storeAsOwed does the same for a site whose verdicts are from another set-up.
func (c *cycle) storeAsOwed(ctx context.Context, position int) {
	site := &c.State.Sites[position]
	// The site's own part is reading the ones that were stored.
	site.Environments = slices.Clone(site.Environments)
	installed := site.Environment(record.Installed)
	installed.Owed = lists.Distinct(installed.Verdicts, func(v battery.Verdict) battery.Mode { return v.Mode })
	if !c.in.DryRun {
		c.storeSite(ctx, position)
	}
}

// take adds a site's outcome to the cycle. If that cannot be stored now, the end of the cycle tries again.
func (c *cycle) take(ctx context.Context, outcome siteOutcome, more bool) {
	site := outcome.state
	site.Untold = mergeNews(c.State.Sites[outcome.position].Untold, outcome.news)
	c.State.Sites[outcome.position] = site
	if i := slices.IndexFunc(c.State.Sources, func(s record.Source) bool { return s.ID == siteSource(site.Name) }); i >= 0 && !outcome.reading.IsZero() {
		c.State.Sources[i].Reading = outcome.reading
	}
	c.Cycle.Runs = append(c.Cycle.Runs, outcome.runs...)
	c.Cycle.Flips = append(c.Cycle.Flips, outcome.news.Flips...)
	c.Cycle.Notices = append(c.Cycle.Notices, outcome.news.Notices...)
	c.Cycle.Guidance = append(c.Cycle.Guidance, site.Guidance...)
	if len(outcome.runs)+len(outcome.news.Notices)+len(outcome.news.Changes) == 0 {
		return
	}
	if len(site.Guidance) == 0 && len(outcome.runs) > 0 {
		c.Cycle.Guidance = append(c.Cycle.Guidance, compose.NothingToDo(site.Name))
	}
	c.Cycle.Sites = append(c.Cycle.Sites, record.SiteResult{
		Name: site.Name, Outcome: site.Outcome(false), Ran: len(outcome.runs) > 0, Incidents: len(site.Incidents),
		Headline: compose.View{Now: c.in.now, Sites: []record.Site{site}, News: outcome.news}.Headline(),
	})
	// The last site is stored with the messages, unless the cycle is being abandoned.
	if c.in.DryRun || !more && ctx.Err() == nil {
		return
	}
	c.storeSite(ctx, outcome.position)
}

func (c *cycle) storeSite(ctx context.Context, position int) {
	ctx = context.WithoutCancel(ctx)
	c.sumUp()
	var err error
	if c.stored {
		err = c.w.Store.CommitSite(ctx, c.State, position, c.Cycle)
	} else {
		err = c.w.Store.Commit(ctx, c.State, c.Cycle, nil)
	}
	if c.stored = err == nil; err != nil {
		c.w.Log.Warn("cannot store a site yet", "site", c.State.Sites[position].Name, "error", err)
	}
}

// sumUp brings the cycle's record up to date. One in which nothing happened gets no ID.
func (c *cycle) sumUp() {
	cycle := &c.Cycle
	// Sites finish in any order, and are reported in the config's. Runs stay as they were stored.
	position := map[string]int{"": -1}
	for i, site := range c.w.Sites {
		position[site.Name] = i
	}
	slices.SortStableFunc(cycle.Flips, func(a, b record.Flip) int { return position[a.Site] - position[b.Site] })
	slices.SortStableFunc(cycle.Notices, func(a, b record.Notice) int { return position[a.Site] - position[b.Site] })
	slices.SortStableFunc(cycle.Guidance, func(a, b record.Guidance) int { return position[a.Site] - position[b.Site] })
	slices.SortStableFunc(cycle.Sites, func(a, b record.SiteResult) int { return position[a.Name] - position[b.Name] })
	cycle.FinishedAt, cycle.Outcome = c.w.now(), c.State.Outcome(false)
	news := record.News{Changes: cycle.Changes, Flips: cycle.Flips, Notices: cycle.Notices}
	cycle.Headline = compose.View{Now: c.in.now, Sites: c.State.Sites, News: news}.Headline()
	happened := c.in.lost || len(cycle.Sites)+len(cycle.Changes)+len(cycle.Notices) > 0
	if happened && !c.in.DryRun {
		cycle.ID = c.in.id
	}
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
