package watcher

import (
	"context"
	"sync"
	"time"

	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// date notes when a Chrome channel's milestone ships. A day already known stands if the calendar is silent.
func (v *visit) date(ctx context.Context, env *record.Environment) {
	milestone := sources.Milestone(env.On.Browser.Version)
	if swappedIn(env.Name) != record.ByChrome || env.Name == record.ChromeStable || milestone == 0 || v.w.Calendar == nil {
		return
	}
	if milestone != env.Milestone {
		env.Milestone, env.ShipsOn, env.ShipWarned = milestone, time.Time{}, false
	}
	day, err := v.calendar.stableDate(ctx, milestone)
	if err != nil {
		v.w.Log.Warn("cannot read Chrome's schedule", "milestone", milestone, "error", err)
		return
	}
	env.ShipsOn = day
}

// calendarOnce asks about each milestone once, however many sites want to know.
type calendarOnce struct {
	calendar Calendar
	asked    sync.Map
}

func (c *calendarOnce) stableDate(ctx context.Context, milestone int) (time.Time, error) {
	ask, _ := c.asked.LoadOrStore(milestone, sync.OnceValues(func() (time.Time, error) {
		return c.calendar.StableDate(ctx, milestone)
	}))
	return ask.(func() (time.Time, error))()
}
