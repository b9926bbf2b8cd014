package runner

import (
	"cmp"
	"context"
	"slices"

	"webmcp-watcher/battery"
)

// agentLosses is what agents lose of the tools that a mode has listed.
type agentLosses struct {
	warnings []battery.Warning
	// looked says that there was an attempt to list the tools, and partial that some place had none to show.
	looked, partial bool
	// unaudited is why the browser gave no view of its own of some place.
	unaudited error
}

func (l *agentLosses) add(surface battery.Surface, view battery.AgentView) {
	l.looked = true
	l.warnings = battery.DistinctWarnings(append(l.warnings, battery.AgentWarnings(surface, view)...))
}

// ofOthers returns the losses of the agents that the contract does not name, which only warn.
func (l *agentLosses) ofOthers(contract *battery.Contract) []battery.Warning {
	return slices.DeleteFunc(slices.Clone(l.warnings), func(w battery.Warning) bool { return slices.Contains(contract.Agents, w.Agent) })
}

func (l *agentLosses) verdict(agents []string) battery.Verdict {
	lost := slices.DeleteFunc(slices.Clone(l.warnings), func(w battery.Warning) bool { return !slices.Contains(agents, w.Agent) })
	switch {
	case len(lost) == 0 && l.partial:
		return skipped("not every tool could be listed")
	case len(lost) == 0 && l.unaudited != nil && slices.ContainsFunc(agents, battery.AgentNeedsAudit):
		return skipped("the browser's own list of tools could not be read: %v", l.unaudited)
	case len(lost) == 0:
		return passed("within the known limits of %s", list(agents))
	}
	v := failed(battery.FaultAgentLimit, "%s", summarize(battery.WarningLines(lost)))
	for _, w := range lost {
		v.Differences = append(v.Differences, battery.Difference{
			Tool: w.Tool, Field: w.Agent + "." + string(w.Kind), Text: w.Text, Breaking: true, Fault: battery.FaultAgentLimit,
		})
	}
	return v
}

// noteLosses judges the tools of the place where the page is. Its agents use the browser's own API.
func (p *pageChecks) noteLosses(ctx context.Context, route string) {
	if p.mode != battery.Native {
		return
	}
	view, err := p.tab.Audit(ctx, p.listing)
	p.losses.add(battery.PageSurface, view)
	p.losses.unaudited = cmp.Or(p.losses.unaudited, err)
	if len(without(p.Battery.Contract.ToolNames(battery.PageSurface, route), p.listing.Names())) > 0 {
		p.losses.partial = true
	}
}

func (p *pageChecks) checkAgents(ctx context.Context) (battery.Verdict, error) {
	// The contract's check walks the routes, unless the job left it out.
	if !p.losses.looked {
		if _, err := p.checkContract(ctx); err != nil {
			return battery.Verdict{}, err
		}
	}
	return p.losses.verdict(p.Battery.Contract.AgentsOf(p.mode)), nil
}

func (r *run) checkServerAgents(ctx context.Context, server connection) (battery.Verdict, error) {
	tools, err := server.Tools(ctx)
	if err != nil {
		return battery.Verdict{}, err
	}
	losses := agentLosses{partial: len(without(r.Battery.Contract.ToolNames(battery.ServerSurface, ""), toolNames(tools))) > 0}
	losses.add(battery.ServerSurface, battery.AgentView{Tools: tools})
	return losses.verdict(r.Battery.Contract.AgentsOf(battery.MCP)), nil
}
