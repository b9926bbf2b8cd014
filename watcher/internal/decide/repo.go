package decide

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// Offered changes when what the site offers in place of its contract does.
func (a Advice) Offered() string {
	var parts []string
	for _, v := range a.Env.Verdicts {
		for _, d := range v.Differences {
			parts = append(parts, d.Tool, d.Field, d.Got)
		}
	}
	return Key(parts...)
}

// batteryIsAhead reports that a re-freeze expects tools which the site, unchanged since it passed, does not offer yet.
func (c *siteCycle) batteryIsAhead(failures []record.Baseline) bool {
	if c.in.BatteryOfDeploy {
		return false
	}
	otherCause := func(b record.Baseline) bool { return b.Cause != record.ByBattery }
	inContract := func(b record.Baseline) bool { return b.ID == battery.CheckContract && b.Fault != battery.FaultWire }
	return slices.ContainsFunc(failures, inContract) && !slices.ContainsFunc(failures, otherCause)
}

// deployedWhileAhead returns the modes whose baselines are from an earlier deploy, if the battery was ahead of that.
func (c *siteCycle) deployedWhileAhead() []battery.Mode {
	env := c.installed()
	if !c.batteryIsAhead(env.Failures()) {
		return nil
	}
	return lists.Filter(c.in.Modes, func(mode battery.Mode) bool {
		return c.deployed() || differ(env.BaselineOn[mode].Deploy, c.in.Deploy) || differ(env.WholeOn[mode].Deploy, c.in.Deploy)
	})
}

// deployFellShort reports a new deploy that the battery is still ahead of. It may be the very one that was to bring the change.
func (c *siteCycle) deployFellShort(incident record.Incident) bool {
	before, now := c.in.Site.Environment(record.Installed), c.installed()
	return incident.Env == record.Installed && incident.Kind == record.ChecksFail && incident.ToldAt.Before(c.in.Now) &&
		before != nil && differ(before.On.Deploy, now.On.Deploy) && c.batteryIsAhead(now.Failures())
}
