package watcher

import (
	"context"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// confirm repeats each mode with a new failure from a clean start. A failure that does not repeat
// is flaky and gives way to the repeat's verdict. One that the repeat could not judge stands, unconfirmed.
func (v *visit) confirm(ctx context.Context, p planned, bench lab.Bench, j judge, verdicts []battery.Verdict) ([]battery.Verdict, map[check]bool) {
	var doubted []battery.Verdict
	for _, f := range j.diff(verdicts) {
		if f.To == battery.Fail {
			doubted = append(doubted, f.verdict)
		}
	}
	if len(doubted) == 0 {
		return verdicts, nil
	}
	repeat := v.run(ctx, p, bench, modesOf(doubted), record.Confirming).Verdicts

	verdicts = slices.Clone(verdicts)
	unconfirmed := map[check]bool{}
	for i, first := range verdicts {
		again, _ := find(repeat, checkOf(first))
		_, isDoubted := find(doubted, checkOf(first))
		cleared := again.Status == battery.Pass || again.Status == battery.Known
		switch {
		case isDoubted && cleared:
			again.Notes = append(slices.Clone(again.Notes), "flaky: it failed once, with "+first.Detail)
			verdicts[i] = again
			v.notice(record.Flaky, "%s %s is flaky on %s: it failed, then passed. The failure was: %s", first.Mode, first.ID, p.name, first.Detail)
		case isDoubted && again.Status != battery.Fail:
			unconfirmed[checkOf(first)] = true
			verdicts[i].Notes = append(slices.Clone(first.Notes), "unconfirmed, since it could not be repeated: "+again.Detail)
		case first.Status == battery.Error && cleared:
			verdicts[i] = again
		}
	}
	return verdicts, unconfirmed
}
