package decide

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// testInstalled runs what installed owes. It goes first, since candidates are judged against it.
func (c *siteCycle) testInstalled() {
	env := c.installed()
	reason := c.installedOwes(*env)
	if startsOver(reason) {
		env.Key, env.DueAt, env.EffectsOwed = c.in.Setup, c.in.Now, nil
		if c.in.Effects.Rationed {
			c.oweEffects(env)
		}
	}
	if reason != notOwed {
		if reason != record.Retry {
			env.Owed, env.AllModesAt = c.in.Modes, c.in.Now
		}
		c.Site.ReadTrouble = c.in.ReadTrouble
		c.countUnreachable(c.examineInstalled(reason, env.Owed))
	}
	// Effects that had to wait are spent only on a mode that answers again.
	if ready := lists.Without(env.EffectsOwed, env.Owed); len(ready) > 0 && c.effectsDue() {
		c.examineInstalled(record.EffectsDue, ready)
	}
	if reason != notOwed {
		c.remarkIfInconclusive(*env)
	}
}

// effectsDue is false once this cycle has asked for effects: a ledger that refused one line would refuse the next.
func (c *siteCycle) effectsDue() bool {
	asked := slices.ContainsFunc(c.asks, func(ask Ask) bool { return ask.Occasion != "" })
	return !asked && c.withholds(record.EffectsDue) == NotWithheld
}

// examineInstalled runs modes, makes sure of what is new, and takes the verdicts in.
func (c *siteCycle) examineInstalled(reason record.Reason, modes []battery.Mode) result {
	env, rationed := c.installed(), c.in.Effects.Rationed
	j := judge{env: env, installed: env, modes: c.in.Modes}
	ask := Ask{Env: record.Installed, Modes: modes, Reason: reason, Safe: c.withholds(reason) != NotWithheld}
	if rationed && !ask.Safe {
		ask.Occasion = env.Occasion
	}
	first := c.run(ask)
	verdicts := first.Run.Verdicts

	var repeat func([]battery.Mode) []battery.Verdict
	var control []battery.Verdict
	switch {
	case first.Run.Safe:
		j.safe, verdicts = verdicts, c.asWhole(verdicts)
		if !rationed && len(j.diff(verdicts)) > 0 {
			// A whole run decides, every time: an excuse that was remembered would also cover a real break.
			c.Runs[first.index].Purpose = record.Control
			return c.examineInstalled(record.ProbeDiffered, c.in.Modes)
		}
		repeat = func(modes []battery.Mode) []battery.Verdict { return c.asWhole(c.repeat(ask, modes)) }
	case rationed:
		c.spend(env, verdicts)
		// The control is the repeat too.
		control = c.control(verdicts, reason)
		repeat = func([]battery.Mode) []battery.Verdict { return comparableWithWhole(control, verdicts) }
	default:
		repeat = func(modes []battery.Mode) []battery.Verdict { return c.repeat(ask, modes) }
	}

	neverRan := len(env.Verdicts) == 0
	confirmed := c.confirm(j, verdicts, repeat)
	var flips []flip
	// A site's first run has nothing to flip from.
	if !neverRan {
		flips = j.diff(confirmed.verdicts)
	}
	c.explainInstalled(flips, first.Run)
	modesKnown := len(env.BaselineOn)
	c.takeIn(j, first, confirmed, flips)
	c.notePlanned(flips)
	c.keepWhatInstalledShows(first.Run)
	if !first.Run.Safe {
		c.takeWhole(first.Run)
		c.compareSafe(control)
	}

	grew := slices.ContainsFunc(flips, func(f flip) bool { return f.Kind == record.New })
	if neverRan || len(env.BaselineOn) > modesKnown && !grew {
		c.tell(FirstRun{env.Verdicts})
	}
	if len(flips) > 0 {
		// The site is not what the candidates last saw.
		for i := range c.Site.Environments[1:] {
			c.Site.Environments[1+i].Key = ""
		}
	}
	return first
}

// keepWhatInstalledShows keeps what only a run on installed can tell about the site.
func (c *siteCycle) keepWhatInstalledShows(run record.Run) {
	if !settled(inMode(run.Verdicts, battery.Native)) {
		return
	}
	// A safe run reaches less of the site's code.
	if !run.Safe {
		c.Site.Usage = run.Usage
	}
	if !run.TokenExpiry.Equal(c.Site.Token.Expiry) {
		c.Site.Token = record.Token{Expiry: run.TokenExpiry}
	}
}

// countUnreachable counts the cycles running in which watcher had all it needs and still reached
// no page, or no server.
func (c *siteCycle) countUnreachable(last result) {
	dead := deadModes(c.installed().Verdicts)
	browserRan := last.Run.On.Browser.Version != ""
	switch {
	case len(dead) == 0:
		c.Site.Unreachable = 0
	case last.LabFailed:
	case slices.Contains(dead, battery.MCP), browserRan && c.coversPageOrServer(dead):
		c.Site.Unreachable++
	case browserRan:
		c.Site.Unreachable = 0
	}
}
