package decide

import (
	"slices"
	"strconv"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// Effects says what a site's runs may do.
type Effects struct {
	// Modes are those that have a case with effects, on a site that allows them.
	Modes []battery.Mode
	// Rationed says that nothing takes those effects back, so that each run places real orders.
	Rationed bool
	// PerDay bounds the runs with effects where they are rationed, and Ledger lists the recent ones.
	PerDay int
	Ledger []record.EffectRun
}

// Withheld is why a run has no effects.
type Withheld string

// The reasons to withhold effects.
const (
	NotWithheld Withheld = ""
	NotNeeded   Withheld = "not-needed"   // a safe run answers the question
	AlreadyMade Withheld = "already-made" // an earlier attempt may have had them
	BudgetSpent Withheld = "budget-spent"
)

// withholds is the one function that says whether a run of installed may have effects.
// Candidates and repeats are safe wherever effects are rationed.
func (c *siteCycle) withholds(reason record.Reason) Withheld {
	// A line from the future counts too, so that setting the clock back buys no orders.
	today := lists.Filter(c.ledger, func(run record.EffectRun) bool { return c.in.Now.Sub(run.At).Abs() < day })
	sameOccasion := func(run record.EffectRun) bool { return run.Occasion == c.installed().Occasion }
	switch {
	case len(c.in.Effects.Modes) == 0:
		return NotWithheld
	case reason == record.Probe:
		return NotNeeded
	case !c.in.Effects.Rationed:
		return NotWithheld
	case !startsOver(reason) && reason != record.EffectsDue:
		return NotNeeded
	case slices.ContainsFunc(today, sameOccasion):
		return AlreadyMade
	case len(today) >= c.in.Effects.PerDay:
		return BudgetSpent
	}
	return NotWithheld
}

// startsOver reports whether a reason calls for the whole battery, effects and all.
func startsOver(reason record.Reason) bool {
	return slices.Contains([]record.Reason{record.Forced, record.NeverRun, record.SetupChanged, record.Deployed, record.Daily}, reason)
}

// oweEffects opens a new occasion. It is made only of what is stored or read, so a restart arrives at the same one.
func (c *siteCycle) oweEffects(env *record.Environment) {
	env.EffectsOwed = c.in.Effects.Modes
	env.Occasion = Key(env.Occasion, c.in.Setup, c.deploy)
	if c.in.Forced {
		env.Occasion = Key(env.Occasion, strconv.Itoa(len(c.ledger)), c.in.Now.String())
	}
}

// spend accounts for a run that had rationed effects.
func (c *siteCycle) spend(env *record.Environment, verdicts []battery.Verdict) {
	c.ledger = append(c.ledger, record.EffectRun{At: c.in.Now, Occasion: env.Occasion})
	env.EffectsOwed = lists.Without(env.EffectsOwed, settledModes(verdicts))
	env.Unjudged, _ = lists.Find(verdicts, isError)
	// A mode that was cut short may have placed its orders. One that never reached the site gets another occasion.
	if len(lists.Among(env.EffectsOwed, reachedModes(verdicts))) == 0 {
		env.Occasion = Key(env.Occasion)
	}
}

// renameDeploy takes what our own effects made of the site for the deploy that it was, so that they are never a cause.
func (c *siteCycle) renameDeploy(after string) {
	rename := func(byMode map[battery.Mode]record.Conditions) map[battery.Mode]record.Conditions {
		renamed := map[battery.Mode]record.Conditions{}
		for mode, on := range byMode {
			if on.Deploy == c.deploy {
				on.Deploy = after
			}
			renamed[mode] = on
		}
		return renamed
	}
	for i := range c.Site.Environments {
		env := &c.Site.Environments[i]
		env.BaselineOn, env.WholeOn = rename(env.BaselineOn), rename(env.WholeOn)
	}
	c.deploy = after
}
