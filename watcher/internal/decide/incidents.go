package decide

import (
	"cmp"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

const (
	// downAfter is how many cycles running a site must be unreachable. One is a blip.
	downAfter = 2
	// buildPatience is how long a channel's build may trail its release before that is an incident.
	buildPatience = 72 * time.Hour
)

func (c *siteCycle) isDown() bool {
	return c.Site.Unreachable >= downAfter && c.coversPageOrServer(c.downModes())
}

// downModes leaves out those whose reset failed, which the runner says only of a site that answers.
func (c *siteCycle) downModes() []battery.Mode {
	verdicts := c.installed().Verdicts
	return lists.Without(deadModes(verdicts), modesWith(verdicts, func(v battery.Verdict) bool { return v.ResetFailed }))
}

func (c *siteCycle) coversPageOrServer(modes []battery.Mode) bool {
	pageModes := lists.Without(c.in.Modes, []battery.Mode{battery.MCP})
	return slices.Contains(modes, battery.MCP) || len(pageModes) > 0 && len(lists.Without(pageModes, modes)) == 0
}

func (c *siteCycle) stoppedByReset() bool {
	return c.Site.Unreachable >= downAfter && c.installed().ResetFailed()
}

// updateIncidents works out what is wrong now, and tells how that differs from what was open.
func (c *siteCycle) updateIncidents() {
	before := c.in.Site
	c.Site.Incidents = c.wrongNow()
	for i := range c.Site.Incidents {
		incident := &c.Site.Incidents[i]
		old := before.Incident(incident.Env, incident.Kind)
		if old != nil {
			incident.Since, incident.Run, incident.ToldAt, incident.Alert = old.Since, old.Run, old.ToldAt, old.Alert
			incident.ToldUnwatched = old.ToldUnwatched
		}
		switch {
		case old == nil || c.worthNewAlert(*old, *incident):
			incident.Run, incident.ToldAt, incident.Alert = c.in.Cycle, c.in.Now, ""
			if incident.Kind != record.ChecksFail {
				c.tell(Opened{*incident})
			}
		case incident.Kind == record.ChecksFail && len(c.flipsIn(incident.Env)) > 0:
			incident.ToldAt = c.in.Now
			c.follow(*incident)
		}
	}
	for _, old := range before.Incidents {
		if c.Site.Incident(old.Env, old.Kind) == nil {
			c.resolve(old)
		}
	}
}

// wrongNow is the one function from a site's state to its incidents.
func (c *siteCycle) wrongNow() []record.Incident {
	var incidents []record.Incident
	if refusal := c.Site.Refusal; refusal != nil {
		incidents = append(incidents, record.Incident{
			Site: c.Site.Name, Env: record.Installed, Visitors: true, Kind: record.BatteryRefused, Since: c.in.Now, Summary: refusal.Text, Action: record.Review,
		})
	}
	for i := range c.Site.Environments {
		env := &c.Site.Environments[i]
		add := func(incident record.Incident) {
			incident.Site, incident.Env, incident.Visitors = c.Site.Name, env.Name, env.VisitorsHave()
			incidents = append(incidents, incident)
		}
		if failures := env.Failures(); len(failures) > 0 {
			add(c.failing(env.Name, failures))
		}
		overdue := c.overdueModes(env)
		if env.Name == record.Installed && c.isDown() {
			dead := c.downModes()
			why := Unreachable{lists.Filter(env.Verdicts, func(v battery.Verdict) bool { return slices.Contains(dead, v.Mode) })}
			add(record.Incident{Kind: record.SiteDown, Since: env.Outage.Since, Modes: dead, Action: record.Fix, Summary: c.in.Say(why)})
			// What was untested before the site went down still is.
			untested := cmp.Or(c.in.Site.Incident(env.Name, record.CannotTest), &record.Incident{})
			overdue = lists.Without(overdue, lists.Without(dead, untested.Modes))
		}
		if len(overdue) > 0 {
			add(record.Incident{
				Kind: record.CannotTest, Since: env.Outage.Since, Modes: overdue, OnlyEffects: c.onlyEffects(*env, overdue),
				Action: record.NoAction, Summary: c.in.Say(c.inconclusive(*env)),
			})
		}
	}
	return incidents
}

func (c *siteCycle) failing(env string, failures []record.Baseline) record.Incident {
	oldest := slices.MinFunc(failures, func(a, b record.Baseline) int { return a.Since.Compare(b.Since) })
	advice, _ := lists.Find(c.Advice, func(a Advice) bool { return a.Env.Name == env })
	return record.Incident{
		Kind: record.ChecksFail, Since: oldest.Since, Cause: oldest.Cause, Because: oldest.Because, Action: advice.Action,
		Modes:   failingModes(failures),
		Summary: c.in.Say(Failing{failures}), Ahead: advice.Ground == BatteryAhead,
	}
}

// ownOwedModes leaves out of a candidate's what installed cannot run either, which is told there.
func (c *siteCycle) ownOwedModes(env record.Environment) []battery.Mode {
	if env.Name == record.Installed || c.in.Site.Incident(env.Name, record.CannotTest) != nil {
		return owedModes(env)
	}
	own := lists.Without(owedModes(env), c.installed().Owed)
	kind, _ := candidate.Of(env.Name)
	if base := c.Site.Environment(kind.Base); base != nil {
		return lists.Without(own, base.Owed)
	}
	return own
}

// overdueModes notes since when each mode has been owed, and returns those that have been for too long.
func (c *siteCycle) overdueModes(env *record.Environment) (overdue []battery.Mode) {
	patience := c.in.BlindAfter
	switch {
	case env.Pending:
		patience = max(patience, buildPatience)
	case env.Name == record.Installed && c.stoppedByReset():
		// It hides any break, so it is told as soon as an outage would be.
		patience = 0
	}
	told := c.in.Site.Incident(env.Name, record.CannotTest)
	owedSince, earliest := map[battery.Mode]time.Time{}, time.Time{}
	for _, mode := range c.ownOwedModes(*env) {
		since := cmp.Or(env.OwedSince[mode], c.in.Now)
		if since.After(c.in.Now) {
			since = c.in.Now
		}
		if earliest.IsZero() || since.Before(earliest) {
			earliest = since
		}
		owedSince[mode] = since
		if c.in.Now.Sub(since) >= patience || told != nil && slices.Contains(told.Modes, mode) {
			overdue = append(overdue, mode)
		}
	}
	env.OwedSince, env.Outage = owedSince, record.Outage{Since: earliest}
	return overdue
}

// onlyEffects gives the safe cases a patience of their own, so that a wait for effects does not hide their outage.
func (c *siteCycle) onlyEffects(env record.Environment, overdue []battery.Mode) map[battery.Mode]time.Time {
	var told map[battery.Mode]time.Time
	if incident := c.in.Site.Incident(env.Name, record.CannotTest); incident != nil {
		told = incident.OnlyEffects
	}
	only := map[battery.Mode]time.Time{}
	for _, mode := range overdue {
		since, was := told[mode]
		switch since = cmp.Or(since, c.in.Now); {
		case !slices.Contains(env.Owed, mode):
			only[mode] = time.Time{}
		case !was:
		case c.isDown() && slices.Contains(c.downModes(), mode):
			// That is told as an incident of its own.
			only[mode] = time.Time{}
		case Within(since, c.in.Now, c.in.BlindAfter):
			only[mode] = since
		}
	}
	return only
}

func (c *siteCycle) worthNewAlert(old, now record.Incident) bool {
	switch now.Kind {
	case record.ChecksFail:
		return slices.ContainsFunc(c.flipsIn(now.Env), record.Flip.Worse)
	case record.BatteryRefused:
		return *c.in.Site.Refusal != *c.in.Refusal
	case record.SiteDown:
		if now.OnlyServer() && !old.OnlyServer() {
			return true // the last alert said that the page is down
		}
	}
	return slices.ContainsFunc(now.Modes, func(mode battery.Mode) bool {
		_, wasOnly := old.OnlyEffects[mode]
		_, isOnly := now.OnlyEffects[mode]
		return !slices.Contains(old.Modes, mode) || wasOnly && !isOnly
	})
}

func (c *siteCycle) flipsIn(env string) []record.Flip {
	return lists.Filter(c.Flips, func(f record.Flip) bool { return f.Env == env })
}

// resolve tells how an incident ended, unless flips or a new seal do.
func (c *siteCycle) resolve(old record.Incident) {
	c.follow(old)
	env, before := c.Site.Environment(old.Env), c.in.Site.Environment(old.Env)
	tested := env != nil && env.Untested == ""
	switch {
	case old.Kind == record.BatteryRefused && differ(c.in.Site.Seal, c.in.Seal):
	case c.Site.Refusal != nil:
		// Nothing ran, so nothing was seen to end.
	case old.Kind == record.ChecksFail && tested:
	case tested:
		c.tell(Resolved{old, *env, c.Site.Incident(env.Name, record.ChecksFail)})
	case !c.adopted(*before):
		c.tell(Dropped{*before})
	}
}

// adopted reports whether installed now has what a candidate had, so that its failures are told there.
func (c *siteCycle) adopted(env record.Environment) bool {
	kind, known := candidate.Of(env.Name)
	return known && kind.Version(env.On) == kind.Version(c.installed().On)
}

func (c *siteCycle) follow(incident record.Incident) { c.Follows = cmp.Or(c.Follows, incident.Alert) }
