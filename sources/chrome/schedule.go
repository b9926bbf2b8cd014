package chrome

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"webmcp-watcher/sources/internal/web"
)

// ErrNotScheduled means that a milestone has no Stable date yet.
var ErrNotScheduled = errors.New("no Stable date yet")

// Schedule is Chrome's release calendar, on Chromium Dash.
type Schedule struct{ URL string }

// StableDate is the day, as midnight UTC, on which a milestone reaches Stable.
func (s Schedule) StableDate(ctx context.Context, milestone int) (time.Time, error) {
	var calendar struct {
		Milestones []struct {
			Number int    `json:"mstone"`
			Stable string `json:"stable_date"`
		} `json:"mstones"`
	}
	address := web.Join(cmp.Or(s.URL, defaultScheduleURL), fmt.Sprintf("fetch_milestone_schedule?mstone=%d", milestone))
	if _, err := web.GetJSON(ctx, web.Request{URL: address, Limit: maxFeedReply}, &calendar); err != nil {
		return time.Time{}, err
	}
	for _, m := range calendar.Milestones {
		if m.Number != milestone || m.Stable == "" {
			continue
		}
		date, err := time.Parse("2006-01-02T15:04:05", m.Stable) // The feed gives no zone.
		if err != nil {
			return time.Time{}, fmt.Errorf("the Stable date of Chrome %d: %w", milestone, err)
		}
		return date, nil
	}
	return time.Time{}, fmt.Errorf("milestone %d: %w", milestone, ErrNotScheduled)
}
