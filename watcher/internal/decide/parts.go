package decide

import (
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/watcher/internal/lists"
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
		if clears(c.without(part, ask, modes, tried), failure) {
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

// takenOver returns a flip for each standing failure that new releases have put on a part that was not named for it.
// The verdict is the same, so nothing else would tell of that part.
func (c *siteCycle) takenOver(p candidate.Planned, ask Ask, on record.Conditions, verdicts []battery.Verdict, flipped []flip) []flip {
	env := c.Site.Environment(p.Name)
	standing := lists.Filter(verdicts, func(v battery.Verdict) bool {
		own := baselineOn(env, v)
		told := slices.ContainsFunc(flipped, func(f flip) bool { return sameCheck(f.verdict, v) })
		released := p.Kind.Version(env.BaselineOn[v.Mode]) != p.Kind.Version(on)
		return v.Status == battery.Fail && own.Failing() && own.Package != "" && !told && released
	})
	var flips []flip
	tried := map[string][]battery.Verdict{}
	for _, v := range standing {
		own := baselineOn(env, v)
		if c.stillToBlame(p, ask, own, modesOf(standing), tried) {
			continue
		}
		f := flip{verdict: v, before: own.Verdict, Flip: record.Flip{
			Env: p.Name, Mode: v.Mode, ID: v.ID, Tool: v.Tool, Kind: record.Changed, From: own.Status, To: v.Status, Detail: v.Detail,
		}}
		c.explainCandidate(&f, p.Kind, on)
		flips = append(flips, f)
	}
	if len(flips) == 0 || p.Reference == nil {
		return nil
	}
	reference := c.variant(ask, *p.Reference, record.Reference, modesOf(standing))
	flips = lists.Filter(flips, func(f flip) bool { return clears(reference, f.verdict) })
	// This holds each part back afresh, so one failure by chance moves no blame.
	c.nameParts(p, ask, flips)
	return lists.Filter(flips, func(f flip) bool {
		return f.Package != "" && !includes(baselineOn(env, f.verdict).Package, f.Package)
	})
}

// stillToBlame holds unless the part that was named has left the candidate, or the check fails without it too.
func (c *siteCycle) stillToBlame(p candidate.Planned, ask Ask, failure record.Baseline, modes []battery.Mode, tried map[string][]battery.Verdict) bool {
	part, found := lists.Find(p.Parts, func(part candidate.Part) bool { return part.Name == failure.Package })
	if !found {
		return includes(p.Whole, failure.Package)
	}
	return verdictOn(c.without(part, ask, modes, tried), failure.Verdict).Status != battery.Fail
}

// without runs a candidate with one part held back, unless tried has that run.
func (c *siteCycle) without(part candidate.Part, ask Ask, modes []battery.Mode, tried map[string][]battery.Verdict) []battery.Verdict {
	if _, made := tried[part.Name]; !made {
		tried[part.Name] = c.variant(ask, part.Without, record.HoldingBack, modes)
	}
	return tried[part.Name]
}

// clears reports whether verdicts show a failure to be gone.
func clears(verdicts []battery.Verdict, failure battery.Verdict) bool {
	status := verdictOn(verdicts, failure).Status
	return status.Conclusive() && status != battery.Fail
}

// includes reports whether one list of parts' names has all of another's.
func includes(all, some string) bool {
	return len(lists.Without(strings.Split(some, ", "), strings.Split(all, ", "))) == 0
}
