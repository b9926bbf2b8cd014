package decide

import (
	"cmp"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// testCandidate runs what a candidate owes.
func (c *siteCycle) testCandidate(p candidate.Planned) {
	if reason := c.candidateOwes(*c.Site.Environment(p.Name), c.candidateKey(p)); p.Untested == "" && reason != notOwed {
		c.examineCandidate(p, reason)
	}
}

func (c *siteCycle) candidateKey(p candidate.Planned) string { return Key(c.in.Setup, c.deploy, p.Key) }

// examineCandidate blames a candidate only by an experiment: it fails, installed and its base then pass, and it fails again.
func (c *siteCycle) examineCandidate(p candidate.Planned, reason record.Reason) {
	env, key := c.Site.Environment(p.Name), c.candidateKey(p)
	if reason != record.Retry {
		env.Key, env.DueAt, env.Owed = key, c.in.Now, p.Kind.Modes
	}
	if c.Site.Unreachable > 0 && len(lists.Without(env.Owed, deadModes(c.installed().Verdicts))) == 0 {
		return
	}
	if c.in.CandidatesWait {
		env.Untested, env.Verdicts = cmp.Or(env.Untested, c.in.Say(Postponed{})), nil
		return
	}

	ask := Ask{Env: p.Name, Recipe: p.Recipe, Modes: env.Owed, Reason: reason, Safe: c.in.Effects.Rationed}
	first := c.run(ask)
	if first.NotRun != "" {
		env.Untested, env.Pending, env.Verdicts = first.NotRun, true, nil
		return
	}
	// A busy site does not show that the build has come.
	if first.Busy && env.Pending || c.nothingToRehearse(first.Run, env) {
		return
	}

	j := judge{env: env, installed: c.installed(), base: c.Site.Environment(p.Kind.Base), modes: p.Kind.Modes}
	if doubted := j.newFailures(c.skipExcused(first.Run)); len(doubted) > 0 {
		c.examineInstalled(record.Comparison, modesOf(doubted))
		c.refreshBase(p)
		env.Key = key
	}
	verdicts := c.doubtUncontrolled(c.skipExcused(first.Run), first.Run)
	ownFailuresOnly := c.againstReference(p, ask, j, j.newFailures(verdicts))
	confirmed := c.confirm(j, ownFailuresOnly(verdicts), func(modes []battery.Mode) []battery.Verdict {
		again := first.Run
		again.Verdicts = c.repeat(ask, modes)
		return ownFailuresOnly(c.skipExcused(again))
	})
	flips := j.diff(confirmed.verdicts)
	for i := range flips {
		c.explainCandidate(&flips[i], p.Kind, first.Run.On)
		flips[i].Echo = c.isEcho(flips[i], p)
	}
	c.nameParts(p, ask, flips)
	flips = append(flips, c.takenOver(p, ask, first.Run.On, confirmed.verdicts, flips)...)
	c.takeIn(j, first, confirmed, flips)
	c.remarkIfInconclusive(*env)
	c.concludeRehearsal(*env)
	keepShipDate(env, first)
	if len(flips) > 0 {
		c.outdateDerived(p)
	}
}

// refreshBase runs a candidate's base, unless this cycle has. The site may have broken there with no deploy, as by losing a header.
func (c *siteCycle) refreshBase(p candidate.Planned) {
	for _, base := range c.Plan {
		if base.Name == p.Kind.Base && c.Site.Environment(base.Name).Cycle != c.in.Cycle {
			c.examineCandidate(base, record.Comparison)
		}
	}
}

// outdateDerived makes the candidates that are judged against base owe a run, since its failures may have hidden theirs.
func (c *siteCycle) outdateDerived(base candidate.Planned) {
	for _, p := range c.Plan {
		if p.Kind.Base == base.Name {
			c.Site.Environment(p.Name).Key = ""
		}
	}
}

// isEcho reports whether another of the same family has this very failure, so that the flip neither
// starts nor ends anything. What visitors have is never an echo.
func (c *siteCycle) isEcho(f flip, p candidate.Planned) bool {
	if p.Visitors || f.Kind == record.Changed {
		return false
	}
	failure := f.verdict
	if f.To != battery.Fail {
		failure = f.before
	}
	return slices.ContainsFunc(c.Plan, func(other candidate.Planned) bool {
		sibling := other.Kind.Family() == p.Kind.Family() && other.Name != p.Name
		baseline := baselineOn(c.Site.Environment(other.Name), failure)
		return sibling && baseline.Failing() && alike(baseline.Verdict, failure)
	})
}

// keepShipDate lets a day that is known stand while the calendar is silent.
func keepShipDate(env *record.Environment, run result) {
	if milestone := sources.Milestone(env.On.Browser.Version); milestone != env.Milestone {
		env.Milestone, env.ShipsOn, env.ShipWarned = milestone, run.ShipsOn, false
	}
	if !run.ShipsOn.IsZero() {
		env.ShipsOn = run.ShipsOn
	}
}
