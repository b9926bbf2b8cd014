package decide

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// confirmed is a run's verdicts once its new failures have been repeated.
type confirmed struct {
	verdicts []battery.Verdict
	// unsure are the failures that stand although the repeat did not show them.
	unsure []battery.Verdict
}

// repeat makes an ask's run again in some of its modes, from a clean start.
func (c *siteCycle) repeat(ask Ask, modes []battery.Mode) []battery.Verdict {
	ask.Modes = record.ToReproduce(modes, ask.Modes, c.in.SharesLogin)
	ask.Purpose, ask.Safe, ask.Occasion = record.Confirming, c.in.Effects.Rationed, ""
	return c.run(ask).Run.Verdicts
}

// confirm repeats each mode with a new failure. A failure that does not repeat is flaky and gives way
// to the repeat's verdict. It stands, unconfirmed, if the repeat could not judge it, or failed
// somewhere else: a race that strikes a different case each time is no flake.
func (c *siteCycle) confirm(j judge, verdicts []battery.Verdict, repeat func([]battery.Mode) []battery.Verdict) confirmed {
	outcome := confirmed{verdicts: slices.Clone(verdicts)}
	doubted := j.newFailures(verdicts)
	if len(doubted) == 0 {
		return outcome
	}
	second := repeat(modesOf(doubted))
	repeated := j.newFailures(second)
	strays := lists.Filter(repeated, func(v battery.Verdict) bool { return !hasCheck(doubted, v) })

	for i, first := range verdicts {
		again := verdictOn(second, first)
		doubt := func(repeat battery.Verdict) {
			outcome.unsure = append(outcome.unsure, first)
			outcome.verdicts[i] = withNote(first, c.in.Say(Unconfirmed{repeat}))
		}
		switch stray := inMode(strays, first.Mode); {
		case hasCheck(repeated, first):
		case !hasCheck(doubted, first):
			if first.Status == battery.Error && again.Status.Conclusive() {
				outcome.verdicts[i] = again
			}
		case !again.Status.Conclusive():
			doubt(again)
		case len(stray) > 0:
			doubt(stray[0])
		default:
			outcome.verdicts[i] = withNote(again, c.in.Say(FailedOnce{first}))
			c.tell(Flaky{j.env.Name, first})
		}
	}
	return outcome
}

func withNote(v battery.Verdict, note string) battery.Verdict {
	v.Notes = append(slices.Clip(v.Notes), note)
	return v
}
