package compose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// The notices that open and close each kind of incident. Flips tell of failing checks.
var (
	openedAs = map[record.IncidentKind]record.NoticeKind{
		record.SiteDown: record.Down, record.BatteryRefused: record.SealRefused, record.CannotTest: record.Blind,
	}
	resolvedAs = map[record.IncidentKind]record.NoticeKind{
		record.SiteDown: record.Back, record.BatteryRefused: record.SealRepaired, record.CannotTest: record.SeeingAgain,
	}
)

func (s *Site) notice(event decide.Event, state record.Site) record.Notice {
	n := record.Notice{Kind: record.Remark, Site: s.Name, Text: Say(event)}
	about := func(kind record.NoticeKind, incident record.Incident) {
		n.Kind, n.Env, n.Incident = kind, incident.Env, incident.Kind
	}
	switch e := event.(type) {
	case decide.FirstRun:
		n.Kind = record.FirstRun
	case decide.Refrozen:
		n.Kind = record.Refrozen
	case decide.RolledBack:
		n.Kind = record.Refrozen
		n.Text += fmt.Sprintf("; %s. If nobody meant that, put the other one back", installedScore(state))
	case decide.Opened:
		about(openedAs[e.Incident.Kind], e.Incident)
	case decide.Resolved:
		about(resolvedAs[e.Incident.Kind], e.Incident)
	case decide.Reminder:
		about(record.StillFailing, e.Incident)
		n.Text += fmt.Sprintf(". `%s` snoozes this reminder", s.command("ack", "--site", s.Name))
	case decide.ShipsSoon:
		about(record.ShipsSoon, record.Incident{Env: e.Env.Name, Kind: record.ChecksFail})
	case decide.Dropped:
		n.Kind = record.Ended
	case decide.TokenExpires:
		n.Kind = record.TokenExpires
	case decide.Flaky:
		n.Kind = record.Flaky
	case decide.ToolsLost:
		n.Kind = record.ToolsLost
	case decide.Inconclusive:
		n.Env, n.Incident = e.Env.Name, record.CannotTest
	case decide.AbilitiesChanged:
		n.Aside = true
	}
	return n
}

// installedScore gives no score while some verdicts may be an earlier battery's.
func installedScore(site record.Site) string {
	if env := site.Environment(record.Installed); env != nil && !site.OwesRun(*env) {
		return score(env.Verdicts)
	}
	return "it has yet to be run in full"
}

// Say words an event.
func Say(event decide.Event) string {
	switch e := event.(type) {
	case decide.FirstRun:
		return "first run: " + score(e.Verdicts)
	case decide.Refrozen:
		reasons := lists.Distinct(e.Freezes, func(entry battery.LogEntry) string { return entry.Reason })
		return "the battery was re-frozen: " + cmp.Or(strings.Join(reasons, "; then: "), "no reason was logged")
	case decide.RolledBack:
		return fmt.Sprintf("the battery was rolled back or replaced, and is now the one frozen on %s as “%s”", e.To.Date.UTC().Format("2 January 2006"), e.To.Reason)
	case decide.Opened:
		return e.Incident.Summary
	case decide.Resolved:
		return resolved(e)
	case decide.Reminder:
		return "Open since " + moment(e.Incident.Since)
	case decide.Dropped:
		return envTitle(e.Env) + " is no longer tested, so what was wrong there is no longer tracked"
	case decide.ShipsSoon:
		return fmt.Sprintf("%s still breaks %s; %s", envTitle(e.Env), words.Count(len(e.Env.Failures()), "check"), reach(e.Env, e.Now))
	case decide.TokenExpires:
		return fmt.Sprintf("the origin-trial token expires on %s, within %s, and visitors lose the tools then unless you deploy a new one",
			moment(e.Expiry), words.Count(e.Days, "day"))
	case decide.Flaky:
		return fmt.Sprintf("%s %s is flaky on %s: a failure did not repeat. It was: %s", e.Failure.Mode, e.Failure.ID, e.Env, e.Failure.Detail)
	case decide.Inconclusive:
		return inconclusive(e)
	case decide.ToolsLost:
		return fmt.Sprintf("agents do not get %s with %s, which has no form tools, so they go untested in %s mode on %s", list(e.Tools), e.Polyfill, e.Mode, e.Env)
	case decide.AbilitiesChanged:
		return fmt.Sprintf("the %s engine's abilities changed on %s: %s", e.Mode, e.Env, abilityChanges(e.Before, e.Now))
	case decide.NotRehearsed:
		if e.CaughtUp {
			return fmt.Sprint("the installed browser already has this change, so it needs no rehearsal: ", e.Change.Change)
		}
		return fmt.Sprint("could not be rehearsed: ", e.Change.Change)
	case decide.RehearsalPassed:
		return fmt.Sprintf("a rehearsal with the API reshaped to match the draft gave %s: %s", score(e.Verdicts), list(lists.Distinct(e.Changes, record.SpecChange.String)))
	case decide.NothingToRehearse:
		return "nothing is left to rehearse"
	case decide.Postponed:
		return "it waits for the next cycle, so as not to hold up an alert"
	case decide.SpecCommit:
		return "spec commit " + words.Short(e.SHA)
	case decide.FailedOnce:
		return "flaky: it failed once, with " + e.Failure.Detail
	case decide.Unconfirmed:
		return unconfirmed(e.Repeat)
	case decide.MayDependOn:
		return "it may depend on " + cmp.Or(e.Case, "a case") + ", which has effects and was left out of this run"
	case decide.NotComparable:
		return "it says nothing of the release, since a build on the locked versions does not pass either: " + e.Reference.Detail
	case decide.Failing:
		return impact(worthNaming(e.Failures))
	case decide.Unreachable:
		return firstError(e.Verdicts)
	case decide.Explanation:
		return because(e)
	}
	panic(fmt.Sprintf("compose has no words for %T", event))
}

func resolved(e decide.Resolved) string {
	news := "the battery runs again" + onCandidate(e.Env)
	switch e.Incident.Kind {
	case record.BatteryRefused:
		news = "the battery matches its seal again"
	case record.SiteDown:
		news = "it answers again"
	}
	return news + howItStands(e.Env, e.Failing)
}

// howItStands ends good news with what still fails, or else with the score.
func howItStands(env record.Environment, failing *record.Incident) string {
	switch {
	case failing == nil:
		return ": " + score(env.Verdicts)
	case failing.Ahead:
		return ", and its battery is still ahead of its deploy: " + score(env.Verdicts)
	}
	return ", but " + impact(worthNaming(env.Failures()))
}

func unconfirmed(repeat battery.Verdict) string {
	if repeat.Status == battery.Fail {
		return fmt.Sprintf("unconfirmed, since the repeat failed in %s instead: %s", repeat.ID, repeat.Detail)
	}
	return "unconfirmed, since it could not be repeated: " + cmp.Or(repeat.Detail, "a repeat leaves out the cases with effects")
}

// inconclusive says which of an environment's modes could not run, and gives the first reason.
func inconclusive(e decide.Inconclusive) string {
	env := e.Env
	if len(env.Owed) > 0 {
		return fmt.Sprintf("%s could not run on %s: %s", modeList(env.Owed), env.Name, cmp.Or(firstError(env.Verdicts), env.Untested, "the site is not answering"))
	}
	modes := modeList(env.EffectsOwed)
	switch e.Withheld {
	case decide.AlreadyMade:
		missed := "every check"
		if v := env.Unjudged; v.ID != "" {
			missed = fmt.Sprintf("%s (%s)", v.ID, v.Detail)
		}
		return "the cases with effects need another run in " + modes + ": the last may have placed its orders, and did not judge " + missed
	case decide.BudgetSpent:
		return "the cases with effects are untested in " + modes + ": the day's effect_runs are used up"
	default:
		return "the cases with effects are untested in " + modes + ": their run could not be written down first"
	}
}

func abilityChanges(before, now map[string]string) string {
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(now)))
	slices.Sort(names)
	var changes []string
	for _, name := range slices.Compact(names) {
		if before[name] != now[name] {
			changes = append(changes, fmt.Sprintf("%s: %s → %s", name, cmp.Or(before[name], "none"), cmp.Or(now[name], "none")))
		}
	}
	return strings.Join(changes, "; ")
}

// SourceUnreadable is for a source that has been so for too long.
func SourceUnreadable(source record.Source) record.Notice {
	n, name := sourceNotice(record.Blind, source.ID)
	n.Text = fmt.Sprintf("%s has been unreadable since %s, so its changes go unseen: %s", name, moment(source.Outage.Since), source.Error)
	return n
}

// SourceReadable follows SourceUnreadable.
func SourceReadable(id sources.ID) record.Notice {
	n, name := sourceNotice(record.SeeingAgain, id)
	n.Text = name + " can be read again"
	return n
}

func sourceNotice(kind record.NoticeKind, id sources.ID) (n record.Notice, name string) {
	if id.Kind == sources.KindSite {
		return record.Notice{Kind: kind, Site: id.Name}, "the site"
	}
	return record.Notice{Kind: kind}, sourceName(id)
}

// LeftConfig is for a site that is no longer watched, with its most urgent incident.
func LeftConfig(incident record.Incident) record.Notice {
	return record.Notice{
		Kind: record.LeftConfig, Site: incident.Site,
		Text: fmt.Sprintf("it left the config with a problem open since %s, and is no longer watched: %s", moment(incident.Since), incident.Summary),
	}
}
