package decide

import (
	"time"

	"webmcp-watcher/watcher/record"
)

func (c *siteCycle) remind() {
	c.remindOfShipping()
	for i := range c.Site.Incidents {
		c.remindOf(&c.Site.Incidents[i])
	}
	c.remindOfToken()
}

// remindOf speaks daily of what visitors have, and weekly of other candidates.
func (c *siteCycle) remindOf(incident *record.Incident) {
	gap := daily
	if !incident.Visitors {
		gap += week - day
	}
	switch {
	case incident.ToldAt.After(c.in.Now):
		incident.ToldAt = c.in.Now
	case Within(incident.ToldAt, c.in.Now, gap) && !c.deployFellShort(*incident), c.in.SnoozedUntil.After(c.in.Now):
	default:
		incident.ToldAt = c.in.Now
		// Old runs are pruned, so the evidence is the latest run that still shows it.
		if env := c.Site.Environment(incident.Env); incident.Kind != record.BatteryRefused && showsIncident(*env, *incident) {
			incident.Run = env.Cycle
		}
		c.tell(Reminder{*incident})
		c.follow(*incident)
	}
}

func showsIncident(env record.Environment, incident record.Incident) bool {
	tally := record.TallyOf(env.Verdicts)
	if incident.Kind == record.ChecksFail {
		return tally.Failed > 0
	}
	return tally.Errors > 0
}

// remindOfShipping speaks once for each milestone, however many channels have it.
func (c *siteCycle) remindOfShipping() {
	warned := map[int]bool{}
	for _, env := range c.Site.Environments {
		if env.ShipWarned {
			warned[env.Milestone] = true
		}
	}
	for i := range c.Site.Environments {
		env := &c.Site.Environments[i]
		incident := c.Site.Incident(env.Name, record.ChecksFail)
		if incident == nil || env.ShipsOn.IsZero() || env.ShipsOn.Sub(c.in.Now) > week {
			continue
		}
		// A flip in this cycle gives the date itself.
		if !warned[env.Milestone] && len(c.flipsIn(env.Name)) == 0 {
			incident.ToldAt = c.in.Now
			c.tell(ShipsSoon{*env, c.in.Now})
			c.follow(*incident)
		}
		env.ShipWarned, warned[env.Milestone] = true, true
	}
}

func (c *siteCycle) remindOfToken() {
	token := &c.Site.Token
	if !c.in.WatchesToken {
		*token = record.Token{}
	}
	left := token.Expiry.Sub(c.in.Now)
	if left <= 0 {
		return
	}
	for _, days := range []int{1, 7, 30} {
		if left > time.Duration(days)*day {
			continue
		}
		if token.WarnedDays != days {
			token.WarnedDays = days
			c.tell(TokenExpires{token.Expiry, days})
		}
		return
	}
}
