package watcher

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"webmcp-watcher/watcher/record"
)

// calendarOnce asks about each milestone once, however many sites want to know.
type calendarOnce struct {
	calendar Calendar
	log      *slog.Logger
	asked    sync.Map
}

// shipsOn is the day on which a Chrome channel's milestone reaches visitors, or zero.
func (c *calendarOnce) shipsOn(ctx context.Context, env string, milestone int) time.Time {
	if _, isChannel := record.ChromeChannel(env); !isChannel || record.AffectsVisitors(env) {
		return time.Time{}
	}
	if c.calendar == nil || milestone == 0 {
		return time.Time{}
	}
	ask, _ := c.asked.LoadOrStore(milestone, sync.OnceValue(func() time.Time {
		day, err := c.calendar.StableDate(ctx, milestone)
		if err != nil {
			c.log.Warn("cannot read Chrome's schedule", "milestone", milestone, "error", err)
			return time.Time{}
		}
		return day
	}))
	return ask.(func() time.Time)()
}

// fillIn asks again for the day of each failing channel that has none, since its warning hangs on it.
func (c *calendarOnce) fillIn(ctx context.Context, site *record.Site) {
	for i := range site.Environments {
		if env := &site.Environments[i]; env.ShipsOn.IsZero() && len(env.Failures()) > 0 {
			env.ShipsOn = c.shipsOn(ctx, env.Name, env.Milestone)
		}
	}
}
