package decide

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// Explanation is a flip's cause, with the evidence for it.
type Explanation struct {
	Cause record.Cause
	// Env is where it flipped, and Failure says that it flipped to one.
	Env         string
	Failure     bool
	Before, Now record.Conditions
	// Deployed says that there was a deploy in between, even of a site whose deploys cannot all be seen.
	Deployed bool
	// Suspect says that the cause could not be held back to make sure.
	Suspect bool
	// Compared says that the cause is a candidate's one difference, and that installed does not fail.
	Compared bool
	// HasReference adds that the candidate does not fail without that difference, and Part names the part of it to blame.
	HasReference bool
	Part         string
	// Passed is what the check last passed on, with another version of the cause.
	Passed record.Conditions
}

func (c *siteCycle) explanation(f flip, before, now record.Conditions) Explanation {
	return Explanation{
		Cause: record.ByUnknown, Env: f.Env, Failure: f.To == battery.Fail, Before: before, Now: now, Passed: before,
		Deployed: c.deployed() || differ(before.Deploy, now.Deploy),
	}
}

func (c *siteCycle) blame(f *flip, e Explanation) {
	f.Cause, f.Because, f.Suspect = e.Cause, c.in.Say(e), e.Suspect
	f.explanation = e
	f.noDeploy = e.Cause == record.BySite && !e.Deployed
}

// explainInstalled gives each flip of one run its cause.
func (c *siteCycle) explainInstalled(flips []flip, run record.Run) {
	experiments := map[experiment][]battery.Verdict{}
	for i := range flips {
		f := &flips[i]
		e := c.explanation(*f, c.conditionsBefore(*f, run), run.On)
		f.unlogged = !c.in.History.Follows(e.Before.Seal)
		suspects := suspects(f.Mode, e)
		if c.in.BatteryOfDeploy && e.Deployed || c.in.History.UntouchedSince(f.ID, e.Before.Seal) {
			suspects = lists.Without(suspects, []record.Cause{record.ByBattery})
		}
		if unplanned := c.unplanned(*f, e.Before.Seal); len(unplanned) > 0 {
			if slices.Equal(suspects, []record.Cause{record.ByBattery}) {
				f.planned = lists.Without(f.verdict.Differences, unplanned)
			}
			suspects = lists.Without(suspects, []record.Cause{record.ByBattery})
		}
		if c.lacksOnlyAddedTools(*f, e.Before.Seal) {
			suspects = lists.Without(suspects, []record.Cause{record.BySite})
		}
		switch joinedOrLeft := f.Kind == record.New || f.Kind == record.Gone; {
		case joinedOrLeft && f.ID == battery.CheckOriginTrial:
			e.Cause = record.BySite
		case joinedOrLeft:
			f.Cause = record.ByBattery
			continue
		case f.before.Status == "":
		case e.Failure && f.Kind == record.Recovered:
			// Only the planned failure is left.
			e.Cause = record.ByBattery
		case !e.Failure:
			e.Cause = lone(suspects)
		default:
			if failsWithoutBrowser(*f, flips) {
				suspects = lists.Without(suspects, engines)
			}
			e.Cause, f.proven = findCause(*f, suspects, func(cause record.Cause) battery.Verdict {
				key := experiment{cause, f.Mode, e.Before.Browser, e.Before.Polyfill}
				if _, made := experiments[key]; !made {
					experiments[key] = c.holdBack(key, run)
				}
				return verdictOn(experiments[key], f.verdict)
			})
			e.Suspect = slices.Contains(engines, e.Cause) && !f.proven
		}
		c.blame(f, e)
	}
}

// lacksOnlyAddedTools clears a deploy that came with a re-freeze: it cannot have taken away what the site never had.
func (c *siteCycle) lacksOnlyAddedTools(f flip, seal string) bool {
	if c.in.BatteryOfDeploy || f.verdict.Fault != battery.FaultMissingTool || len(f.verdict.Differences) == 0 {
		return false
	}
	// A site that differed from its contract may have had the tool already.
	if f.before.Status != battery.Pass && !baselineBefore(c.in.Site, f.verdict).Ahead() {
		return false
	}
	return !slices.ContainsFunc(f.verdict.Differences, func(d battery.Difference) bool {
		return d.Fault != battery.FaultMissingTool || !c.in.History.AddedSince(d.Tool, seal)
	})
}

// conditionsBefore are those of the last run that could have shown the flip.
func (c *siteCycle) conditionsBefore(f flip, run record.Run) record.Conditions {
	env := c.installed()
	safeRunsShowIt := run.Safe || alike(verdictOn(c.repeated(), f.verdict), f.verdict)
	if whole, known := env.WholeOn[f.Mode]; known && !safeRunsShowIt {
		return whole
	}
	return env.BaselineOn[f.Mode]
}

// engines are the suspects that can be held back.
var engines = []record.Cause{record.ByChrome, record.ByPolyfill}

// suspects lists what a mode used that has changed. A deploy that could not have been seen
// is always a suspect, as ByUnknown.
func suspects(mode battery.Mode, e Explanation) []record.Cause {
	var changed []record.Cause
	if mode != battery.MCP && e.Before.Browser.Version != e.Now.Browser.Version {
		changed = append(changed, record.ByChrome)
	}
	if mode == battery.Polyfill && e.Before.Polyfill != e.Now.Polyfill {
		changed = append(changed, record.ByPolyfill)
	}
	if e.Before.Seal != e.Now.Seal {
		changed = append(changed, record.ByBattery)
	}
	switch {
	case siteChanged(e), mode == battery.MCP && differ(e.Before.Server, e.Now.Server):
		changed = append(changed, record.BySite)
	case e.Before.Deploy == "", e.Now.Deploy == "":
		changed = append(changed, record.ByUnknown)
	}
	return changed
}

func siteChanged(e Explanation) bool {
	return e.Deployed || e.Before.Config != e.Now.Config
}

// failsWithoutBrowser reports whether the same case has newly failed alike in mcp mode, which clears browser and polyfill.
func failsWithoutBrowser(f flip, flips []flip) bool {
	return slices.ContainsFunc(flips, func(other flip) bool {
		return other.Mode == battery.MCP && other.ID == f.ID && alike(other.verdict, f.verdict)
	})
}

// findCause holds back each suspect that can be, until one undoes the failure. Failing that, a lone
// suspect that was not cleared is the cause.
func findCause(f flip, suspects []record.Cause, heldBack func(record.Cause) battery.Verdict) (cause record.Cause, proven bool) {
	var left []record.Cause
	for _, suspect := range suspects {
		var without battery.Verdict
		if slices.Contains(engines, suspect) {
			without = heldBack(suspect)
		}
		switch {
		case alike(f.before, without):
			return suspect, true
		case !alike(f.verdict, without):
			left = append(left, suspect)
		}
	}
	return lone(left), false
}

func lone(suspects []record.Cause) record.Cause {
	if len(suspects) == 1 {
		return suspects[0]
	}
	return record.ByUnknown
}

// experiment is one mode on today's site, with one thing as it was before.
type experiment struct {
	cause    record.Cause
	mode     battery.Mode
	browser  record.Browser
	polyfill string
}

// holdBack gives no verdicts if that thing can no longer be had.
func (c *siteCycle) holdBack(e experiment, now record.Run) []battery.Verdict {
	modes := record.ToReproduce([]battery.Mode{e.mode}, c.in.Modes, c.in.SharesLogin)
	ask := Ask{Env: record.Installed, Modes: modes, Reason: now.Reason, Purpose: record.HoldingBack, Safe: c.in.Effects.Rationed}
	if e.cause == record.ByPolyfill {
		ask.Recipe.Polyfill = e.polyfill
	} else {
		ask.Recipe.Browser = browserAsBefore(e.browser, now.On.Browser)
	}
	run := c.run(ask).Run
	// A wrapper script can stay the same while the browser behind it is upgraded.
	if e.cause == record.ByChrome && run.On.Browser.Version == now.On.Browser.Version {
		return nil
	}
	// Only a failure that repeats can be undone. Otherwise chance, or leaving effects out, would pass for proof.
	return lists.Filter(run.Verdicts, func(v battery.Verdict) bool {
		return verdictOn(c.repeated(), v).Status == battery.Fail
	})
}

// browserAsBefore asks for the old file, or else for a download of Chrome that differs from today's.
func browserAsBefore(before, now record.Browser) lab.Browser {
	want := lab.Browser{Path: before.Path, Stamp: before.Stamp}
	// A build of Chrome says nothing of another product.
	if before.Product != "" {
		return want
	}
	want.Version = before.Version
	if milestone := sources.Milestone(before.Version); milestone != sources.Milestone(now.Version) {
		want.Milestone = milestone
	}
	return want
}

// repeated returns the verdicts of the latest run that held nothing back. After a new failure
// on a site whose effects are rationed, that is a safe one: the repeat, or the control.
func (c *siteCycle) repeated() (verdicts []battery.Verdict) {
	for _, run := range c.Runs {
		if run.Purpose != record.HoldingBack {
			verdicts = run.Verdicts
		}
	}
	return verdicts
}

// explainCandidate needs no further run: installed is the candidate with its one difference held back.
func (c *siteCycle) explainCandidate(f *flip, kind candidate.Kind, now record.Conditions) {
	installed := c.installed()
	e := c.explanation(*f, c.Site.Environment(f.Env).BaselineOn[f.Mode], now)
	var changed []record.Cause
	if kind.Version(e.Before) != kind.Version(now) {
		changed = append(changed, kind.Cause)
	}
	if e.Before.Seal != now.Seal {
		changed = append(changed, record.ByBattery)
	}
	if siteChanged(e) {
		changed = append(changed, record.BySite)
	}
	switch {
	case !e.Failure:
		e.Cause = lone(changed)
	case !verdictOn(installed.Verdicts, f.verdict).Status.Conclusive():
		// Nothing shows that the site is sound without it.
	case f.before.Status != "" && slices.Equal(changed, []record.Cause{record.BySite}):
		e.Cause = record.BySite
	case kind.Version(now) == kind.Version(installed.On):
		// It is the very thing that is installed, and passes there.
	default:
		e.Cause, e.Compared, f.proven = kind.Cause, true, true
		if f.before.Status != battery.Pass || !slices.Contains(changed, kind.Cause) {
			e.Passed = installed.On
		}
	}
	c.blame(f, e)
}
