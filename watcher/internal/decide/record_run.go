package decide

import (
	"cmp"
	"maps"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// takeIn makes a run the environment's latest. Modes that it did not cover keep their verdicts.
func (c *siteCycle) takeIn(j judge, run result, outcome confirmed, flips []flip) {
	env, verdicts, on := j.env, outcome.verdicts, run.Run.On
	for _, f := range flips {
		f.Site, f.Unconfirmed = c.Site.Name, hasCheck(outcome.unsure, f.verdict)
		c.Flips = append(c.Flips, f.Flip)
	}
	c.warnOfLostTools(j, verdicts, on)
	c.takeWarnings(j, run.Run.Verdicts)
	c.remarkOnAbilities(env, run.Run)
	c.showWhatCounted(run, verdicts)
	j.rebase(verdicts, flips, on, c.in.Now)

	ran := modesOf(verdicts)
	var latest []battery.Verdict
	for _, mode := range j.modes {
		from := env.Verdicts
		if slices.Contains(ran, mode) {
			from = verdicts
		}
		latest = append(latest, inMode(from, mode)...)
	}
	if len(ran) < len(j.modes) {
		on.Browser, on.Polyfill, on.Server = cmp.Or(on.Browser, env.On.Browser), cmp.Or(on.Polyfill, env.On.Polyfill), cmp.Or(on.Server, env.On.Server)
	}
	env.Verdicts, env.On, env.TestedAt, env.Cycle = latest, on, c.in.Now, c.in.Cycle
	env.Untested, env.Pending = "", false
	env.Owed = lists.Without(lists.Among(j.modes, slices.Concat(env.Owed, ran)), settledModes(verdicts))
}

// showWhatCounted keeps history from showing as a failure one that did not count.
func (c *siteCycle) showWhatCounted(run result, counted []battery.Verdict) {
	shown := slices.Clone(run.Run.Verdicts)
	for i, v := range shown {
		if v.Status == battery.Fail {
			shown[i] = counted[i]
		}
	}
	c.Runs[run.index].Verdicts = shown
}

func (c *siteCycle) remarkIfInconclusive(env record.Environment) {
	if len(owedModes(env)) > 0 {
		c.tell(c.inconclusive(env))
	}
}

func (c *siteCycle) inconclusive(env record.Environment) Inconclusive {
	return Inconclusive{Env: env, Withheld: c.withholds(record.EffectsDue)}
}

// remarkOnAbilities says how an engine differs on the control page from when it was last seen.
func (c *siteCycle) remarkOnAbilities(env *record.Environment, run record.Run) {
	abilities := map[battery.Mode]map[string]string{}
	maps.Copy(abilities, c.installed().Abilities)
	maps.Copy(abilities, env.Abilities)
	// An API that was reshaped on purpose is no news.
	if len(run.On.Reshape) == 0 {
		for _, mode := range battery.Modes() {
			before, now := abilities[mode], run.Abilities[mode]
			if before != nil && now != nil && !maps.Equal(before, now) {
				c.tell(AbilitiesChanged{env.Name, mode, before, now})
			}
		}
	}
	own := map[battery.Mode]map[string]string{}
	maps.Copy(own, env.Abilities)
	maps.Copy(own, run.Abilities)
	env.Abilities = own
}

// warnOfLostTools tells of tools that an engine has stopped offering. No check flips, since the site is not at fault.
func (c *siteCycle) warnOfLostTools(j judge, verdicts []battery.Verdict, on record.Conditions) {
	for _, v := range verdicts {
		reference := baselineOn(j.installed, v)
		lost := lists.Without(v.Excused, slices.Concat(baselineOn(j.env, v).Excused, reference.Excused))
		if reference.Status != "" && len(lost) > 0 {
			c.tell(ToolsLost{Env: j.env.Name, Polyfill: on.Polyfill, Mode: v.Mode, Tools: lost})
		}
	}
}
