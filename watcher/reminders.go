package watcher

import (
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher/record"
)

const week = 7 * day

func (v *visit) remindOfFailures() {
	failures := v.state.Environment(record.Installed).Failures()
	toldNow := slices.ContainsFunc(v.flips, func(f record.Flip) bool { return f.Env == record.Installed }) ||
		slices.ContainsFunc(v.notices, func(n record.Notice) bool { return n.Kind == record.FirstRun })
	switch {
	case len(failures) == 0:
		v.state.ToldAt = time.Time{}
	case toldNow || v.state.ToldAt.After(v.now):
		v.state.ToldAt = v.now
	case !within(v.state.ToldAt, v.now, daily) && !v.snoozes[v.site.Name].After(v.now):
		oldest := slices.MinFunc(failures, func(a, b record.Baseline) int { return a.Since.Compare(b.Since) })
		v.notice(record.StillFailing, "%s still failing, since %s. `%s` snoozes this reminder",
			words.Count(len(failures), "check"), moment(oldest.Since), v.commands().line("ack", "--site", v.site.Name))
		v.state.ToldAt = v.now
	}
}

// remindOfShipping speaks once for each milestone, however many channels have it.
func (v *visit) remindOfShipping() {
	warned := map[int]bool{}
	for _, env := range v.state.Environments {
		warned[env.Milestone] = warned[env.Milestone] || env.ShipWarned
	}
	for i := range v.state.Environments {
		env := &v.state.Environments[i]
		if env.ShipsOn.IsZero() || env.ShipsOn.Sub(v.now) > week || len(env.Failures()) == 0 {
			continue
		}
		toldNow := slices.ContainsFunc(v.flips, func(f record.Flip) bool { return f.Env == env.Name && f.To == battery.Fail && !f.Echo })
		if !warned[env.Milestone] && !toldNow {
			v.notice(record.ShipsSoon, "%s still breaks %s; %s", envName(*env), words.Count(len(env.Failures()), "check"), reach(*env, v.now))
		}
		env.ShipWarned, warned[env.Milestone] = true, true
	}
}

func (v *visit) remindOfToken() {
	token := &v.state.Token
	if v.site.Target.TrialKey == nil {
		*token = record.Token{}
	}
	left := token.Expiry.Sub(v.now)
	if left <= 0 {
		return
	}
	for _, days := range []int{1, 7, 30} {
		if left > time.Duration(days)*day {
			continue
		}
		if token.WarnedDays != days {
			token.WarnedDays = days
			v.notice(record.TokenExpires, "the origin-trial token expires on %s, within %s. Visitors lose the tools then, unless you deploy a new one",
				moment(token.Expiry), words.Count(days, "day"))
		}
		return
	}
}
