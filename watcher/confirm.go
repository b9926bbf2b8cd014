package watcher

import (
	"context"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// confirm repeats each mode with a new failure from a clean start. A failure that does not repeat
// is flaky and gives way to the repeat's verdict. It stands, unconfirmed, if the repeat could not
// judge it, or failed somewhere else: a race that strikes a different case each time is no flake.
func (v *visit) confirm(ctx context.Context, p planned, bench lab.Bench, j judge, verdicts []battery.Verdict) ([]battery.Verdict, map[check]bool) {
	doubted := j.newFailures(verdicts)
	if len(doubted) == 0 {
		return verdicts, nil
	}
	repeat := v.run(ctx, p, bench, modesOf(doubted), record.Confirming).Verdicts
	repeated := j.newFailures(repeat)
	strays := filter(repeated, func(again battery.Verdict) bool {
		// No control run vouches for installed's own repeat, so what follows a withheld case proves nothing.
		unvouched := p.name == record.Installed && v.site.placesOrders() && skipBefore(repeat, again) != ""
		return !has(doubted, again) && !unvouched
	})

	verdicts = slices.Clone(verdicts)
	unconfirmed := map[check]bool{}
	for i, first := range verdicts {
		again, _ := find(repeat, checkOf(first))
		doubt := func(why string) {
			unconfirmed[checkOf(first)] = true
			verdicts[i].Notes = append(slices.Clone(first.Notes), "unconfirmed, since "+why)
		}
		switch stray := inMode(strays, first.Mode); {
		case has(repeated, first):
		case !has(doubted, first):
			if first.Status == battery.Error && again.Status.Conclusive() {
				verdicts[i] = again
			}
		case !again.Status.Conclusive():
			doubt("it could not be repeated: " + again.Detail)
		case len(stray) > 0:
			doubt("the repeat failed in " + stray[0].ID + " instead: " + stray[0].Detail)
		default:
			again.Notes = append(slices.Clone(again.Notes), "flaky: it failed once, with "+first.Detail)
			verdicts[i] = again
			v.notice(record.Flaky, "%s %s is flaky on %s: a failure did not repeat. It was: %s", first.Mode, first.ID, p.name, first.Detail)
		}
	}
	return verdicts, unconfirmed
}
