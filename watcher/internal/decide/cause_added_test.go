package decide

import (
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func TestADeployIsNotBlamedForAToolThatWasOnlyJustFrozen(t *testing.T) {
	missing := func(tool string) battery.Difference {
		return battery.Difference{Tool: tool, Fault: battery.FaultMissingTool}
	}
	contract := func(fault battery.Fault, differences ...battery.Difference) battery.Verdict {
		return battery.Verdict{ID: battery.CheckContract, Status: battery.Fail, Fault: fault, Differences: differences}
	}
	lacksNew := contract(battery.FaultMissingTool, missing("new"))
	reworded := battery.Difference{Tool: "new", Field: "description", Fault: battery.FaultContract}
	for name, c := range map[string]struct {
		before func(*rig)
		now    battery.Verdict
		want   record.Cause
	}{
		"the new tool": {now: lacksNew, want: record.ByBattery},
		"one plan follows another": {func(r *rig) {
			r.refreeze("tool earlier added").spoil("mcp a", contract(battery.FaultMissingTool, missing("earlier"))).cycle()
		}, lacksNew, record.ByBattery},
		"the site had it already": {func(r *rig) {
			r.spoil("mcp a", contract(battery.FaultContract, reworded)).deploy().cycle()
		}, lacksNew, record.ByUnknown},
		"the deploy's own battery": {func(r *rig) { r.BatteryOfDeploy = true }, lacksNew, record.BySite},
		"no log":                   {func(r *rig) { r.History = battery.History{} }, lacksNew, record.ByUnknown},
		"an old tool too":          {now: contract(battery.FaultMissingTool, missing("new"), missing("old")), want: record.ByUnknown},
		"another difference":       {now: contract(battery.FaultMissingTool, missing("new"), reworded), want: record.ByUnknown},
		"another fault":            {now: contract(battery.FaultWire, missing("new")), want: record.ByUnknown},
		"nothing was compared":     {now: contract(battery.FaultMissingTool), want: record.ByUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			r := started(t, with("mcp a", battery.Verdict{ID: battery.CheckContract, Status: battery.Pass}))
			if c.before != nil {
				c.before(r)
			}
			r.refreeze("tool new added").spoil("mcp a", c.now).deploy().cycle()
			r.is("cause", c.want, r.failure().Cause).is("ahead", c.want == record.ByBattery, r.failure().Ahead())
		})
	}
}
