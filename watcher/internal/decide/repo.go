package decide

import (
	"slices"

	"webmcp-watcher/battery"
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
