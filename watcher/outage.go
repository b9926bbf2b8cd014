package watcher

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// buildPatience is how long a channel's build may trail its release before that is an outage.
const buildPatience = 72 * time.Hour

// trackOutage returns Blind once when an outage outlasts the patience, and SeeingAgain once when that ends.
func trackOutage(outage *record.Outage, down bool, now time.Time, patience time.Duration) record.NoticeKind {
	if !down {
		told := outage.Told
		*outage = record.Outage{}
		if told {
			return record.SeeingAgain
		}
		return ""
	}
	if outage.Since.IsZero() || outage.Since.After(now) {
		outage.Since = now
	}
	if outage.Told || now.Sub(outage.Since) < patience {
		return ""
	}
	outage.Told = true
	return record.Blind
}

func (p *polled) watchOutage(source *record.Source, now time.Time, patience time.Duration) {
	notice, name := record.Notice{Kind: trackOutage(&source.Outage, source.Error != "", now, patience)}, sourceName(source.ID)
	if source.ID.Kind == sources.KindSite {
		notice.Site, name = source.ID.Name, "the site"
	}
	switch notice.Kind {
	case record.Blind:
		notice.Text = fmt.Sprintf("%s has been unreadable since %s, so its changes go unseen: %s",
			name, moment(source.Outage.Since), source.Error)
	case record.SeeingAgain:
		notice.Text = name + " can be read again"
	default:
		return
	}
	p.outages = append(p.outages, notice)
}

// watchOutage tells when an environment has owed a run for too long, and when it no longer does.
// A mode that goes blind while another already is gets an alert of its own.
func (v *visit) watchOutage(env *record.Environment) {
	patience := v.w.BlindAfter
	if env.Pending {
		patience = max(patience, buildPatience)
	}
	env.ToldBlind = filter(env.ToldBlind, func(mode battery.Mode) bool { return slices.Contains(env.Owed, mode) })
	untold := *env
	untold.Owed = filter(env.Owed, func(mode battery.Mode) bool { return !slices.Contains(env.ToldBlind, mode) })

	further := trackOutage(&env.FurtherOutage, env.Outage.Told && len(untold.Owed) > 0, v.now, patience)
	switch cmp.Or(trackOutage(&env.Outage, len(env.Owed) > 0, v.now, patience), further) {
	case record.Blind:
		v.notice(record.Blind, "untested since %s: %s", moment(cmp.Or(env.FurtherOutage.Since, env.Outage.Since)), whyOwed(untold))
		env.ToldBlind, env.FurtherOutage = env.Owed, record.Outage{}
	case record.SeeingAgain:
		v.notice(record.SeeingAgain, "the battery runs again on %s: %s", env.Name, score(env.Verdicts))
	}
}

// probesOutage reports whether installed owes a run because the site stopped or started being readable.
// Only the battery can tell an outage from a page that is gone, or a server that no longer starts.
// Where a run places orders, a site that comes and goes gets one such pair of runs a day.
func (v *visit) probesOutage(installed record.Environment) bool {
	rationed := v.site.placesOrders()
	if slices.Contains(v.lost, v.site.id()) && (!rationed || !within(v.state.ProbedAt, v.now, daily)) {
		v.state.ProbedAt, v.state.Probing = v.now, true
		return true
	}
	if !slices.Contains(v.regained, v.site.id()) {
		return false
	}
	allowed := !rationed || v.state.Probing
	v.state.Probing = false
	return allowed && len(installed.Failures())+len(installed.Owed) > 0
}
