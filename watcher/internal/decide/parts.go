package decide

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// variant makes a candidate's run again, in some of its modes, on another recipe.
func (c *siteCycle) variant(ask Ask, recipe lab.Recipe, purpose record.Purpose, modes []battery.Mode) []battery.Verdict {
	ask.Recipe, ask.Purpose, ask.Modes = recipe, purpose, modes
	return c.run(ask).Run.Verdicts
}

// againstReference runs a candidate's reference, if it has one and there are new failures. The function that
// it returns leaves standing only those that the reference shows to come from the candidate's one difference.
func (c *siteCycle) againstReference(p candidate.Planned, ask Ask, j judge, doubted []battery.Verdict) func([]battery.Verdict) []battery.Verdict {
	if p.Reference == nil || len(doubted) == 0 {
		return slices.Clone
	}
	reference := c.variant(ask, *p.Reference, record.Reference, modesOf(doubted))
	return func(verdicts []battery.Verdict) []battery.Verdict {
		failures, judged := j.newFailures(verdicts), slices.Clone(verdicts)
		var excused []int
		for i, v := range verdicts {
			without := verdictOn(reference, v)
			if !hasCheck(failures, v) || without.Status.Conclusive() && !alike(without, v) {
				continue
			}
			judged[i] = battery.Verdict{Mode: v.Mode, ID: v.ID, Tool: v.Tool, Status: battery.Skip, Detail: c.in.Say(NotComparable{without})}
			if excused = append(excused, i); without.Status == "" || isError(without) {
				judged[i].Status = battery.Error
			}
		}
		// A mode with no case left has not tested the candidate at all.
		for _, i := range excused {
			if battery.OutcomeOf(inMode(judged, judged[i].Mode)) == battery.Inconclusive {
				judged[i].Status = battery.Error
			}
		}
		return judged
	}
}

// namePart returns the smallest part of a candidate without which a failure is gone, or else the whole.
// tried keeps each run for the other failures.
func (c *siteCycle) namePart(p candidate.Planned, ask Ask, failure battery.Verdict, modes []battery.Mode, tried map[string][]battery.Verdict) string {
	for _, part := range p.Parts {
		if _, made := tried[part.Name]; !made {
			tried[part.Name] = c.variant(ask, part.Without, record.HoldingBack, modes)
		}
		if without := verdictOn(tried[part.Name], failure); without.Status.Conclusive() && without.Status != battery.Fail {
			return part.Name
		}
	}
	return p.Whole
}

// nameParts says which part of a candidate each of the flips is due to that the candidate is blamed for.
func (c *siteCycle) nameParts(p candidate.Planned, ask Ask, flips []flip) {
	var failures []battery.Verdict
	for _, f := range flips {
		failures = append(failures, f.verdict)
	}
	modes := modesWith(failures, func(v battery.Verdict) bool { return v.Status == battery.Fail })
	tried := map[string][]battery.Verdict{}
	for i := range flips {
		switch f := &flips[i]; {
		case f.Cause != p.Kind.Cause:
		case f.To != battery.Fail:
			f.Package = baselineOn(c.Site.Environment(p.Name), f.verdict).Package
		default:
			f.Package = c.namePart(p, ask, f.verdict, modes, tried)
			f.explanation.Part, f.explanation.HasReference = f.Package, p.Reference != nil
			c.blame(f, f.explanation)
		}
	}
}
