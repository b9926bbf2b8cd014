package watcher

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"webmcp-watcher/watcher/internal/compose"
	"webmcp-watcher/watcher/record"
)

// gatherFor is how long an alert waits for other sites' news, and for its own site's candidates.
const gatherFor = 30 * time.Second

// testSites takes in each site as it is done. Meanwhile it sends what cannot wait for the rest.
func (c *cycle) testSites(ctx context.Context) {
	defer c.w.Lab.Rest()
	// What a cycle that was cut short left untold goes first, before newer news can be merged over it.
	resend := c.alertEarly(ctx)
	outcomes := c.startSites(ctx)

	var gathered <-chan time.Time
	interim, taken := map[int]siteOutcome{}, map[int]bool{}
	for left := len(c.w.Sites); left > 0; {
		if gathered == nil && (len(interim) > 0 || slices.ContainsFunc(c.State.Sites, urgent)) {
			gathered = time.After(gatherFor)
		}
		select {
		case outcome := <-outcomes:
			if outcome.dismiss != nil {
				interim[outcome.position] = outcome
				continue
			}
			left--
			delete(interim, outcome.position)
			c.bugs = errors.Join(c.bugs, outcome.bug)
			if outcome.concluded && !taken[outcome.position] {
				c.take(ctx, outcome, left > 0)
				taken[outcome.position] = true
			}
		case name := <-c.in.newSetups:
			if position := slices.IndexFunc(c.w.Sites, func(s Site) bool { return s.Name == name }); !taken[position] {
				c.storeAsOwed(ctx, position)
			}
		case <-gathered:
			for _, position := range slices.Sorted(maps.Keys(interim)) {
				interim[position].dismiss()
				c.take(ctx, interim[position], true)
				taken[position] = true
			}
			clear(interim)
			gathered, resend = nil, c.alertEarly(ctx)
		case <-resend:
			resend = c.deliverEarly(ctx)
		}
	}
}

// startSites tests each site on its own. Each sends one last outcome, and may send an interim one before it.
func (c *cycle) startSites(ctx context.Context) <-chan siteOutcome {
	outcomes, slots := make(chan siteOutcome, 2*len(c.w.Sites)), make(chan struct{}, c.w.Concurrency)
	stored := slices.Clone(c.State.Sites)
	go func() {
		for i, site := range c.w.Sites {
			send := func(outcome siteOutcome) {
				outcome.position = i
				outcomes <- outcome
			}
			slots <- struct{}{}
			go func() {
				send(c.w.testSite(ctx, &c.in, site, stored[i], send))
				<-slots
			}()
		}
	}()
	return outcomes
}

func urgent(site record.Site) bool { return site.Untold != nil && compose.Urgent(*site.Untold) }

// alertEarly sends the urgent news, if there is any. The end of the cycle makes up for a failure.
// What it returns fires when a message that waits may be tried again.
func (c *cycle) alertEarly(ctx context.Context) (resend <-chan time.Time) {
	if c.in.DryRun || ctx.Err() != nil {
		return nil
	}
	if !slices.ContainsFunc(c.State.Sites, urgent) {
		// If the outbox cannot be read, the end of the cycle says so.
		waiting, _ := c.w.Store.Waiting(ctx)
		return nextResend(waiting)
	}
	if err := c.announce(ctx, onlyUrgent); err != nil {
		c.w.Log.Warn("cannot store an alert before the cycle ends", "error", err)
		c.alertIfStoreFails(ctx, err)
		return nil
	}
	return c.deliverEarly(ctx)
}

func (c *cycle) deliverEarly(ctx context.Context) (resend <-chan time.Time) {
	waiting, err := c.w.deliver(ctx, true)
	if err != nil {
		c.w.Log.Warn("cannot send a message before the cycle ends", "error", err)
		return nil
	}
	return nextResend(waiting)
}
