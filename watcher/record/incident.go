package record

import (
	"cmp"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
)

// Incident is something wrong with one site in one environment. Only evidence resolves it:
// an outage, a missing build or a broken seal leaves it open.
type Incident struct {
	Site  string       `json:"site"`
	Env   string       `json:"env"`
	Kind  IncidentKind `json:"kind"`
	Since time.Time    `json:"since"`
	// Visitors says that the environment is what visitors have today.
	Visitors bool `json:"visitors,omitempty"`
	// Modes are those that fail, or that cannot be run.
	Modes []battery.Mode `json:"modes,omitempty"`
	// OnlyEffects has those of an untested incident's modes in which only the cases with effects count as untested,
	// and since when the safe cases have not been conclusive either; zero while they are.
	OnlyEffects map[battery.Mode]time.Time `json:"only_effects,omitempty"`
	// Summary says in one line what is wrong, such as "agents cannot use place_order".
	Summary string `json:"summary,omitempty"`
	// Cause and Because are those of the oldest failure that lasts.
	Cause   Cause  `json:"cause,omitempty"`
	Because string `json:"because,omitempty"`
	// Action is the advice. Site.Guidance has its words.
	Action Action `json:"action,omitempty"`
	// Ahead says that the checks fail only because the battery is ahead of the deploy.
	Ahead bool `json:"ahead,omitempty"`
	// Run is the cycle in history that holds the evidence.
	Run int64 `json:"run,omitempty"`

	// ToldAt is when it was last told, and Alert the message that follow-ups reply to.
	ToldAt time.Time `json:"told_at,omitzero"`
	Alert  string    `json:"alert,omitempty"`
	// ToldUnwatched says that the channel knows that the site left the config with this open.
	ToldUnwatched bool `json:"told_unwatched,omitempty"`
}

// IncidentKind is what is wrong.
type IncidentKind string

// The kinds of incident.
const (
	ChecksFail     IncidentKind = "failing"
	SiteDown       IncidentKind = "down"     // or it turns watcher away, in two cycles running
	BatteryRefused IncidentKind = "refused"  // or invalid
	CannotTest     IncidentKind = "untested" // for longer than notify.blind_after
)

// VisitorsMeet reports whether visitors or their agents run into it today.
func (i Incident) VisitorsMeet() bool {
	if i.Kind == ChecksFail {
		return i.Action == Fix && i.visitorsHave()
	}
	return i.Kind == SiteDown
}

func (i Incident) visitorsHave() bool { return i.Visitors || AffectsVisitors(i.Env) }

// rank is lowest for the most urgent.
func (i Incident) rank() int {
	switch {
	case i.VisitorsMeet():
		return 0
	case i.Kind == BatteryRefused:
		return 1
	case i.visitorsHave():
		return 2
	case i.Kind == ChecksFail:
		return 3
	}
	return 4
}

func byUrgency(incidents []Incident) []Incident {
	return slices.SortedStableFunc(slices.Values(incidents), func(a, b Incident) int { return cmp.Compare(a.rank(), b.rank()) })
}

// Incident returns the open one of that kind in an environment, or nil.
func (s *Site) Incident(env string, kind IncidentKind) *Incident {
	i := slices.IndexFunc(s.Incidents, func(i Incident) bool { return i.Env == env && i.Kind == kind })
	if i < 0 {
		return nil
	}
	return &s.Incidents[i]
}

// Incidents lists those of every site, the most urgent first.
func (s State) Incidents() []Incident {
	var all []Incident
	for _, site := range s.Sites {
		all = append(all, site.Incidents...)
	}
	return append([]Incident{}, byUrgency(all)...)
}

// Standing is how a site stands. Headlines, exit codes, pages and metrics all come from it.
type Standing struct {
	Outcome battery.Outcome
	// Incidents are all that are open, the most urgent first, whether or not they count for Outcome.
	Incidents []Incident
}

// Standing sums up a site. Failures count where visitors are affected, and with strict everywhere.
// What could not be run counts in any environment, also before it has lasted long enough to be an incident.
func (s Site) Standing(strict bool) Standing {
	standing := Standing{Outcome: battery.Inconclusive, Incidents: byUrgency(s.Incidents)}
	if installed := s.Environment(Installed); installed != nil {
		standing.Outcome = battery.OutcomeOf(installed.Verdicts)
	}
	for _, env := range s.Environments {
		standing.Outcome = Worst(standing.Outcome, s.outcomeIn(env, strict || env.VisitorsHave()))
	}
	if s.Awaits() != "" {
		standing.Outcome = Worst(standing.Outcome, battery.Inconclusive)
	}
	if s.Refusal != nil {
		standing.Outcome = battery.Refused
	}
	return standing
}

// Awaits says what the site has yet to be tested after, in words that follow its name; empty if nothing.
func (s Site) Awaits() string {
	switch {
	case slices.ContainsFunc(s.Changes, func(c sources.Change) bool { return c.Source == sources.KindSite }):
		return "has not been tested since its last deploy"
	case len(s.Changes) > 0:
		return "has not been tested since the last change upstream"
	case len(s.Environments) == 0 && s.Refusal == nil:
		return "has not been tested yet"
	}
	return ""
}

// GuidanceOn returns the advice for a kind of trouble in an environment. That on a refused battery counts as installed's.
func (s Site) GuidanceOn(env string, kind IncidentKind) Guidance {
	for _, g := range s.Guidance {
		if g.Incident == kind && cmp.Or(g.Env, Installed) == env {
			return g
		}
	}
	return Guidance{}
}

// OnlyServer reports that the incident leaves the site's pages alone.
func (i Incident) OnlyServer() bool { return slices.Equal(i.Modes, []battery.Mode{battery.MCP}) }

// OwesRun reports whether an environment's verdicts wait for a run, so that they are no pass.
func (s Site) OwesRun(env Environment) bool {
	return len(env.Owed)+len(env.EffectsOwed) > 0 || s.Awaits() != ""
}

func (s Site) outcomeIn(env Environment, failuresCount bool) battery.Outcome {
	if failuresCount {
		switch open := s.Incident(env.Name, ChecksFail) != nil; {
		case TallyOf(env.Verdicts).Failed > 0:
			return battery.Failed
		case open && len(env.SkippedFailures()) < len(env.Failures()):
			return battery.Failed
		case len(env.Failures()) > 0:
			return battery.Inconclusive
		}
	} else if env.Pending {
		return battery.Passed
	}
	if s.OwesRun(env) {
		return battery.Inconclusive
	}
	return battery.Passed
}
