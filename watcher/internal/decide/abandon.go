package decide

import (
	"slices"

	"webmcp-watcher/watcher/record"
)

// Abandon concludes a site about which nothing could be decided: installed cannot be tested, and all else
// stays as it was stored, its changes too. It uses little of this package, which may be what failed.
func Abandon(in Input, why string) Conclusion {
	c := &siteCycle{in: in}
	c.Site = in.Site
	c.Site.Environments, c.Site.Incidents = slices.Clone(in.Site.Environments), slices.Clone(in.Site.Incidents)
	if c.installed() == nil {
		c.Site.Environments = []record.Environment{{Name: record.Installed}}
	}
	env := c.installed()
	env.Owed = modesOf(env.Verdicts)
	if open := c.Site.Incident(env.Name, record.CannotTest); open != nil {
		c.remindOf(open)
		return c.Conclusion
	}
	incident := record.Incident{
		Site: c.Site.Name, Env: env.Name, Visitors: true, Kind: record.CannotTest, Since: in.Now,
		Modes: env.Owed, Summary: why, Action: record.NoAction, Run: in.Cycle, ToldAt: in.Now,
	}
	c.Site.Incidents = append(c.Site.Incidents, incident)
	c.tell(Opened{incident})
	return c.Conclusion
}
