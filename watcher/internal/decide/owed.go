package decide

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// daily is a little short, so that a daily schedule never finds its last run a few seconds too fresh.
	daily = day - time.Minute
	// longestRetry caps the back-off of an inconclusive run.
	longestRetry = time.Hour

	notOwed record.Reason = ""
)

// installedOwes returns the weightiest reason to run installed.
func (c *siteCycle) installedOwes(env record.Environment) record.Reason {
	allModesAt := cmp.Or(env.AllModesAt, env.DueAt)
	probeDue := c.in.Probe > 0 && !Within(allModesAt, c.in.Now, c.in.Probe-c.in.Probe/60)
	switch {
	case c.in.Forced:
		return record.Forced
	case env.DueAt.IsZero():
		return record.NeverRun
	case env.Key != c.in.Setup:
		return record.SetupChanged
	case c.deployed():
		return record.Deployed
	case !Within(env.DueAt, c.in.Now, daily):
		return record.Daily
	case len(c.Site.Changes) > 0:
		return record.UpstreamChanged
	case c.Site.Token.Expiry.After(allModesAt) && !c.Site.Token.Expiry.After(c.in.Now):
		return record.TokenLapsed
	case c.in.ReadTrouble != c.Site.ReadTrouble:
		// Only the battery can tell an outage from a page that is gone, or a server that no longer starts.
		return record.ReadingChanged
	case c.Site.Unreachable > 0, c.visitorsMeetIncident(env):
		return record.Recheck
	case probeDue && c.probeWouldSkipOwed(env):
		return record.Recheck
	case probeDue:
		return record.Probe
	case c.retryDue(env):
		return record.Retry
	}
	return notOwed
}

// candidateOwes returns the weightiest reason to run a candidate.
func (c *siteCycle) candidateOwes(env record.Environment, key string) record.Reason {
	switch {
	case c.in.Forced:
		return record.Forced
	case env.Key != key:
		return record.SetupChanged
	case !Within(env.DueAt, c.in.Now, daily):
		return record.Daily
	case c.visitorsMeetIncident(env):
		return record.Recheck
	case env.Pending, c.retryDue(env):
		return record.Retry
	}
	return notOwed
}

// probeWouldSkipOwed reports that a probe would settle a mode without the cases that may have left it owed.
// Where effects are rationed, EffectsOwed keeps such a mode open.
func (c *siteCycle) probeWouldSkipOwed(env record.Environment) bool {
	return !c.in.Effects.Rationed && len(lists.Among(env.Owed, c.in.Effects.Modes)) > 0
}

func (c *siteCycle) deployed() bool {
	return slices.ContainsFunc(c.Site.Changes, func(change sources.Change) bool { return change.Source == sources.KindSite })
}

func (c *siteCycle) visitorsMeetIncident(env record.Environment) bool {
	incident := c.Site.Incident(env.Name, record.ChecksFail)
	return incident != nil && incident.VisitorsMeet()
}

// retryDue reports whether an inconclusive run has waited long enough. It waits as long as it has
// been inconclusive, which doubles the gap each time whatever the schedule.
func (c *siteCycle) retryDue(env record.Environment) bool {
	if len(env.Owed) == 0 {
		return false
	}
	// A candidate has no outage of its own while installed cannot run those modes either.
	if env.Outage.Since.IsZero() && len(c.ownOwedModes(env)) > 0 {
		return true
	}
	backOff := min(env.TestedAt.Sub(env.Outage.Since), longestRetry)
	return !c.in.Scheduled || !Within(env.TestedAt, c.in.Now, backOff)
}

// Within reports whether then lies less than span before now.
// A time in the future comes from a clock that jumped, and must not put anything off.
func Within(then, now time.Time, span time.Duration) bool {
	return !then.After(now) && now.Sub(then) < span
}

// Key is a short digest of its parts.
func Key(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// differ reports whether two versions are both known, and not the same.
func differ(before, now string) bool { return before != "" && now != "" && before != now }
