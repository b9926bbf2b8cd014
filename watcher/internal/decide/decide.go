// Package decide makes every decision about one site in one cycle: what is owed and why, which runs
// may have effects, what flipped, the cause, the advice, and which incidents are open.
//
// It is pure: it has no context, clock, store or English. The decisions are written as one plain
// procedure, siteCycle.decide, which is replayed over the answers so far. Next returns the first run
// that it asks for beyond them, and Conclude what it makes of them all.
package decide

import (
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// Input is all that is known before any run.
type Input struct {
	Now   time.Time
	Cycle int64
	// Forced runs everything. Scheduled honours back-off, which someone who asks by hand does not want.
	Forced, Scheduled bool

	// Site is as it was stored, with the changes that it has yet to be tested after.
	Site record.Site
	// Refusal is why the battery cannot be run. Without one, Seal, Modes and History describe it.
	Refusal *record.Refusal
	Seal    string
	Modes   []battery.Mode
	History battery.History
	// SharesLogin says that the page modes of a run go on from one login.
	SharesLogin bool
	// BatteryOfDeploy says that the battery is that of the deployed commit, and so a part of each deploy.
	BatteryOfDeploy bool

	// Setup changes when the seal, the config, the installed browser or the polyfill does.
	Setup  string
	Config string
	// Deploy names the last deploy that was read; empty where deploys cannot be seen.
	Deploy string
	// Unreadable says that the site cannot be read now. ReadTrouble says why, or how it turns watcher away.
	Unreadable  bool
	ReadTrouble string

	// Candidates plans the candidates, given what is left to rehearse.
	Candidates func(rehearsal []record.SpecChange) []candidate.Planned
	// CandidatesWait leaves those that owe a run owed, so that installed's flips can be told without them.
	CandidatesWait bool
	Effects        Effects

	Probe, BlindAfter time.Duration
	SnoozedUntil      time.Time
	WatchesToken      bool

	// Say words what is stored as text. No decision depends on what it returns.
	Say func(Event) string
}

// Ask is one run to make.
type Ask struct {
	Env     string
	Recipe  lab.Recipe
	Modes   []battery.Mode
	Reason  record.Reason
	Purpose record.Purpose
	// Safe leaves out the cases with effects.
	Safe bool
	// Occasion, if set, must be in the ledger before the run starts. If it cannot be written, the run is safe.
	Occasion string
}

// Answer is what came of an Ask.
type Answer struct {
	Run record.Run
	// NotRun says that no run was made: the build is not published yet, or what is held back cannot be had.
	NotRun string
	// LabFailed says that watcher could not assemble the environment, which says nothing about the site.
	LabFailed bool
	// Busy says that this is because a run by hand has the site.
	Busy bool
	// DeployAfter is the site's deploy as read right after a run with effects, if that changed it.
	DeployAfter string
	// ShipsOn is when the browser's milestone reaches visitors, if that is known.
	ShipsOn time.Time
}

// Conclusion is the site's new state, and what there is to tell.
type Conclusion struct {
	Site   record.Site
	Plan   []candidate.Planned
	Runs   []record.Run
	Flips  []record.Flip
	Events []Event
	Advice []Advice
	// Follows is the alert of the incident that the flips and events continue.
	Follows string
}

// Next returns the run to make after those that have been answered, if there is one.
func Next(in Input, answers []Answer) (Ask, bool) {
	c := replay(in, answers)
	if len(c.asks) == len(answers) {
		return Ask{}, false
	}
	return c.asks[len(answers)], true
}

// Conclude is for when Next asks for no more.
func Conclude(in Input, answers []Answer) Conclusion { return replay(in, answers).Conclusion }

// siteCycle is one replay. It shares slices and maps with the input, so it replaces them and never writes to them.
type siteCycle struct {
	in      Input
	answers []Answer
	asks    []Ask
	// deploy and ledger move on with the runs that have effects.
	deploy string
	ledger []record.EffectRun
	Conclusion
}

func replay(in Input, answers []Answer) *siteCycle {
	c := &siteCycle{in: in, answers: answers, deploy: in.Deploy, ledger: slices.Clip(in.Effects.Ledger)}
	c.Site = in.Site
	c.Site.Environments, c.Site.Incidents = slices.Clone(in.Site.Environments), slices.Clone(in.Site.Incidents)
	c.decide()
	return c
}

func (c *siteCycle) decide() {
	c.takeBattery()
	c.takeSpecChanges()
	if c.in.Refusal == nil {
		c.plan()
		c.testInstalled()
		for _, p := range c.Plan {
			c.testCandidate(p)
		}
	}
	c.advise()
	c.updateIncidents()
	c.remind()
	c.Site.Changes = nil
}

// result is an answer, and where Runs has it.
type result struct {
	Answer
	index int
}

// run asks for a run. One that has no answer yet has no verdicts, and the rest of that replay is thrown away.
func (c *siteCycle) run(ask Ask) result {
	var answer Answer
	if n := len(c.asks); n < len(c.answers) {
		answer = c.answers[n]
	}
	c.asks = append(c.asks, ask)
	if answer.NotRun != "" {
		return result{Answer: answer}
	}
	if answer.DeployAfter != "" {
		c.renameDeploy(answer.DeployAfter)
	}
	run := &answer.Run
	run.Site, run.Env, run.Reason, run.Purpose = c.Site.Name, ask.Env, ask.Reason, ask.Purpose
	run.On.Config, run.On.Seal = c.in.Config, c.in.Seal
	// The last reading of a site that cannot be read now may be of an earlier deploy.
	if !c.in.Unreadable {
		run.On.Deploy = c.deploy
	}
	c.Runs = append(c.Runs, *run)
	return result{answer, len(c.Runs) - 1}
}

func (c *siteCycle) tell(event Event) { c.Events = append(c.Events, event) }

func (c *siteCycle) installed() *record.Environment { return c.Site.Environment(record.Installed) }
