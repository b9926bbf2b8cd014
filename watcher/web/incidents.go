package web

import (
	"cmp"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/watcher/internal/compose"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// maxShownReasons bounds the reasons why checks could not run. The rest are folded.
const maxShownReasons = 3

// incidentView tells one thing that is wrong with a site as an alert does: what broke, for whom, and what to do.
type incidentView struct {
	mark
	// Places has each environment in which the same is wrong. All that follows is the first one's.
	Places []place
	Lines  []string
	// Findings and Notes are folded.
	Findings []finding
	Notes    []string
	Advice   *record.Guidance

	incident record.Incident
}

// place is where an incident is open, with the way to its evidence and its history.
type place struct {
	Env string
	// Visitors says that they meet it today, and Ships when they will.
	Visitors        bool
	Ships           string
	Since           moment
	Report, History string
}

// newIncidentViews returns the most urgent first, and the advice that belongs to none of them.
func newIncidentViews(site record.Site, now clock) (views []incidentView, otherAdvice []record.Guidance) {
	otherAdvice = worthShowing(site.Guidance)
	for _, incident := range allIncidents(site) {
		view := newIncidentView(site, incident, now)
		if advice := site.GuidanceOn(incident.Env, incident.Kind); advice.Action != "" {
			view.advise(advice)
			otherAdvice = slices.DeleteFunc(otherAdvice, func(g record.Guidance) bool { return reflect.DeepEqual(g, advice) })
		}
		if i := slices.IndexFunc(views, view.saysTheSame); i >= 0 {
			views[i].Places = append(views[i].Places, view.Places...)
		} else {
			views = append(views, view)
		}
	}
	return views, otherAdvice
}

// allIncidents adds to the open ones what is wrong without being one yet, such as the first cycle of an outage.
func allIncidents(site record.Site) []record.Incident {
	site.Incidents = slices.Clone(site.Incidents)
	add := func(env record.Environment, kind record.IncidentKind, since time.Time) {
		if site.Incident(env.Name, kind) == nil {
			site.Incidents = append(site.Incidents, record.Incident{
				Site: site.Name, Env: env.Name, Kind: kind, Since: since, Visitors: env.VisitorsHave(), Run: env.Cycle,
			})
		}
	}
	if site.Refusal != nil {
		add(record.Environment{Name: record.Installed}, record.BatteryRefused, time.Time{})
		return site.Standing(false).Incidents
	}
	for _, env := range site.Environments {
		if failures := failingChecks(env); len(failures) > 0 {
			add(env, record.ChecksFail, failures[0].Since)
		}
		if len(untestedChecks(env)) > 0 && site.Incident(env.Name, record.SiteDown) == nil {
			add(env, record.CannotTest, env.Outage.Since)
		}
	}
	return site.Standing(false).Incidents
}

func newIncidentView(site record.Site, incident record.Incident, now clock) incidentView {
	env := *cmp.Or(site.Environment(incident.Env), &record.Environment{})
	view := incidentView{mark: incidentMark(incident), Places: []place{newPlace(incident, env, now)}, incident: incident}
	switch failures := failingChecks(env); {
	case incident.Kind == record.BatteryRefused && site.Refusal != nil:
		view.Lines = []string{site.Refusal.Text}
	case incident.Kind != record.ChecksFail:
		view.Findings = newFindings(site.Name, env, untestedChecks(env), now)
		reasons := lists.Distinct(view.Findings, func(f finding) string { return f.Text })
		view.Lines, _ = firstOf(view.unsaid(reasons), maxShownReasons)
	case len(failures) > 0:
		view.Findings = newFindings(site.Name, env, failures, now)
		view.Lines = compose.IncidentLines(site, env, failures)
	}
	return view
}

func incidentMark(incident record.Incident) mark {
	switch incident.Kind {
	case record.ChecksFail:
		text := cmp.Or(incident.Summary, "checks fail")
		if incident.Env != record.Installed {
			text = envTitle(incident.Env) + ": " + text
		}
		if incident.Ahead {
			return mark{toneWarning, capitalize(text)}
		}
		if incident.Visitors || record.AffectsVisitors(incident.Env) {
			return mark{toneFail, capitalize(text)}
		}
		return mark{toneWarning, text}
	case record.SiteDown:
		text := "Down"
		if incident.OnlyServer() {
			text = "The MCP server is down"
		}
		return mark{toneFail, strings.TrimSuffix(text+": "+incident.Summary, ": ")}
	case record.BatteryRefused:
		return mark{toneRefused, "The battery is not being run, so nothing is known about the site today"}
	}
	return mark{toneUnknown, capitalize(cmp.Or(incident.Summary, "some checks could not be run"))}
}

func newPlace(incident record.Incident, env record.Environment, now clock) place {
	p := place{
		Env: incident.Env, Visitors: incident.Kind == record.ChecksFail && incident.VisitorsMeet(), Since: now.Ago(incident.Since),
		History: filter{Site: incident.Site, Env: incident.Env, Since: incident.Since}.address(0),
	}
	if incident.Kind == record.ChecksFail && !env.ShipsOn.IsZero() {
		p.Ships = now.ships(env.ShipsOn)
	}
	if incident.Run != 0 {
		p.Report = runAddress(incident.Run, url.Values{"site": {incident.Site}})
	}
	return p
}

func (v *incidentView) advise(g record.Guidance) {
	v.Notes = v.unsaid(g.Evidence)
	g.Site, g.Env, g.Evidence = "", "", nil
	v.Advice = &g
}

// unsaid leaves out the texts that the view has already.
func (v *incidentView) unsaid(texts []string) []string {
	said := strings.ToLower(v.Text + "\n" + strings.Join(v.Lines, "\n"))
	return lists.Filter(texts, func(text string) bool { return !strings.Contains(said, strings.ToLower(text)) })
}

// saysTheSame holds where one break shows in several environments, as in Chrome Beta and Dev.
func (v *incidentView) saysTheSame(other incidentView) bool {
	gist := func(i record.Incident) [4]string {
		return [4]string{string(i.Kind), i.Summary, string(i.Cause), string(i.Action)}
	}
	if gist(v.incident) != gist(other.incident) {
		return false
	}
	return slices.EqualFunc(v.Findings, other.Findings, func(f, g finding) bool { return f.Text == g.Text && slices.Equal(f.checks, g.checks) })
}
