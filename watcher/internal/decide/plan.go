package decide

import (
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// takeBattery notes a refusal or a new seal. That is a rollback if the log has its freeze, but not after the stored seal's.
func (c *siteCycle) takeBattery() {
	c.Site.Refusal = c.in.Refusal
	if c.in.Refusal != nil {
		// Whatever changes meanwhile has to be tested once the battery is back.
		for i := range c.Site.Environments {
			c.Site.Environments[i].Key = ""
		}
		return
	}
	if differ(c.Site.Seal, c.in.Seal) {
		freezes := c.in.History.FreezesSince(c.Site.Seal)
		if len(freezes) == 0 || c.in.History.Follows(c.Site.Seal) {
			c.tell(Refrozen{freezes})
		} else {
			c.tell(RolledBack{To: freezes[0]})
		}
		c.Site.SpecChanges = nil
	}
	c.Site.Seal = c.in.Seal
}

// plan makes the site's environments match installed and the candidates that have a mode to run.
func (c *siteCycle) plan() {
	stored := c.Site
	c.Site.Environments = []record.Environment{{Name: record.Installed}}
	if env := stored.Environment(record.Installed); env != nil {
		c.Site.Environments[0] = *env
	}
	for _, p := range c.in.Candidates(c.Site.Rehearsal) {
		if p.Kind.Modes = lists.Among(p.Kind.Modes, c.in.Modes); len(p.Kind.Modes) == 0 {
			continue
		}
		next := record.Environment{Name: p.Name, Untested: p.Untested}
		if env := stored.Environment(p.Name); env != nil && p.Untested == "" {
			next = *env
		}
		next.Visitors = p.Visitors
		c.Plan, c.Site.Environments = append(c.Plan, p), append(c.Site.Environments, next)
	}
}
