package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// View is news as one channel hears of it.
type View struct {
	Now        time.Time
	Sites      []record.Site
	News       record.News
	Unreadable []record.Unreadable
	// Runs hold the evidence.
	Runs []record.Run
}

type urgency int

const (
	visitorsNow urgency = iota
	unwatched           // nobody knows whether visitors are affected
	onADate
	toLookAt
	goodNews
	forInformation
)

var toneOf = map[urgency]notify.Tone{
	visitorsNow: notify.Bad, unwatched: notify.Warning, onADate: notify.Warning, toLookAt: notify.Warning,
	goodNews: notify.Good, forInformation: notify.Info,
}

// urgencyOf has each kind of notice that is worth a message. One that tells of an open incident takes the incident's.
var urgencyOf = map[record.NoticeKind]urgency{
	record.Down:         visitorsNow,
	record.SealRefused:  unwatched,
	record.Blind:        unwatched,
	record.TokenExpires: onADate,
	record.ShipsSoon:    onADate,
	record.StillFailing: toLookAt,
	record.ToolsLost:    toLookAt,
	record.Warned:       toLookAt,
	record.LeftConfig:   toLookAt,
	record.FirstRun:     goodNews,
	record.Back:         goodNews,
	record.SeeingAgain:  goodNews,
	record.SealRepaired: goodNews,
	record.Refrozen:     forInformation,
	record.Proposed:     forInformation,
	record.Ended:        forInformation,
}

// Urgent reports whether news is worth a message whatever notify.changes says.
func Urgent(news record.News) bool {
	return slices.ContainsFunc(news.Flips, func(f record.Flip) bool { return !f.Echo }) ||
		slices.ContainsFunc(news.Notices, func(n record.Notice) bool { _, urgent := urgencyOf[n.Kind]; return urgent })
}

// finding is one thing that a message tells, and could lead with.
type finding struct {
	site, env string
	urgency   urgency
	tone      notify.Tone
	headline  string
	lines     []string
	// guidance closes it, and incident is the one that it tells of, if that is open.
	guidance record.Guidance
	incident record.Incident
	// reminds says that the evidence is in an earlier run.
	reminds bool
}

// findings returns what there is to tell, the most urgent first.
func (v View) findings() []finding {
	var findings []finding
	for _, site := range v.Sites {
		findings = append(findings, v.flipFindings(site)...)
	}
	for _, n := range v.News.Notices {
		if _, urgent := urgencyOf[n.Kind]; urgent {
			findings = append(findings, v.noticeFinding(n))
		}
	}
	for i := range findings {
		findings[i].tone = cmp.Or(findings[i].tone, toneOf[findings[i].urgency])
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(a.urgency, b.urgency) })
	return findings
}

func (v View) site(name string) record.Site {
	site, _ := lists.Find(v.Sites, func(s record.Site) bool { return s.Name == name })
	return site
}

// flipFindings has one finding for each environment that flipped. Members of a family that flipped alike share one.
func (v View) flipFindings(site record.Site) (findings []finding) {
	flips := lists.Filter(v.News.Flips, func(f record.Flip) bool { return f.Site == site.Name && site.Environment(f.Env) != nil })
	byEnv := lists.GroupBy(flips, func(f record.Flip) string { return f.Env })
	for _, same := range lists.GroupBy(byEnv, func(flips []record.Flip) string {
		kind, _ := candidate.Of(flips[0].Env)
		return fmt.Sprint(kind.Family(), lists.Distinct(flips, func(f record.Flip) string { return fmt.Sprint(f.Mode, f.ID, f.Kind, f.Detail) }))
	}) {
		if !Urgent(record.News{Flips: slices.Concat(same...)}) {
			continue
		}
		// What visitors have leads, in whatever order the config lists the family.
		if i := slices.IndexFunc(same, func(flips []record.Flip) bool { return site.Environment(flips[0].Env).VisitorsHave() }); i > 0 {
			same[0], same[i] = same[i], same[0]
		}
		f := v.flipFinding(site, *site.Environment(same[0][0].Env), same[0])
		if others := lists.Distinct(same[1:], func(flips []record.Flip) string { return envTitle(*site.Environment(flips[0].Env)) }); len(others) > 0 {
			f.lines = append(f.lines, "The same on "+list(others))
		}
		findings = append(findings, f)
	}
	return findings
}

func (v View) flipFinding(site record.Site, env record.Environment, flips []record.Flip) finding {
	broke := lists.Filter(env.Failures(), func(b record.Baseline) bool {
		return slices.ContainsFunc(flips, func(f record.Flip) bool { return f.Mode == b.Mode && f.ID == b.ID && f.Worse() })
	})
	incident := site.Incident(env.Name, record.ChecksFail)
	f := finding{site: site.Name, env: env.Name, urgency: goodNews}
	subject := site.Name + onCandidate(env)
	switch recovered := slices.ContainsFunc(flips, func(f record.Flip) bool { return f.Kind == record.Recovered }); {
	case len(broke) > 0 && incident != nil:
		f = v.failureFinding(site, env, *incident, broke)
	case recovered && incident != nil && !incident.Ahead:
		f.headline = subject + " partly recovered" + howItStands(env, incident)
		f.addWhatStillFails(site, env)
	case recovered:
		f.headline = subject + " recovered" + howItStands(env, incident)
	default:
		f.headline, f.urgency = "The checks of "+subject+" changed: "+score(env.Verdicts), forInformation
	}
	f.lines = append(f.lines, otherFlipLines(flips)...)
	return f
}

// otherFlipLines tell of the flips that are no failures.
func otherFlipLines(flips []record.Flip) (lines []string) {
	labels := map[record.FlipKind]string{record.Recovered: "Recovered", record.New: "New", record.Gone: "Gone", record.Changed: "Now a known difference"}
	flips = lists.Filter(flips, func(f record.Flip) bool { return !f.Worse() })
	for _, same := range lists.GroupBy(flips, func(f record.Flip) string { return string(f.Kind) }) {
		checks := make([]battery.Verdict, len(same))
		for i, f := range same {
			checks[i] = battery.Verdict{Mode: f.Mode, ID: f.ID}
		}
		line := labels[same[0].Kind] + ": " + checksIn(checks)
		if skipped, ok := lists.Find(same, func(f record.Flip) bool { return f.To == battery.Skip }); ok {
			line += fmt.Sprintf(" (%s is skipped: %s)", skipped.ID, skipped.Detail)
		}
		lines = append(lines, line)
	}
	return lines
}

// failureFinding says first what can no longer be done, then the faults, where they show, the cause and the advice.
func (v View) failureFinding(site record.Site, env record.Environment, incident record.Incident, failures []record.Baseline) finding {
	f := incidentFinding(site, incident)
	f.headline = v.failureHeadline(site.Name, env, incident, worthNaming(failures))
	f.lines = IncidentLines(site, env, failures)
	return f
}

// IncidentLines are what an alert says of failures between its headline and its advice: each fault once, where it shows, and its cause.
func IncidentLines(site record.Site, env record.Environment, failures []record.Baseline) []string {
	failures = worthNaming(failures)
	lines := append(failureLines(site, env, failures), ownSkipLines(site, env)...)
	for _, because := range lists.Distinct(failures, func(b record.Baseline) string { return b.Because }) {
		lines = append(lines, "Cause: "+because)
	}
	return lines
}

// worthNaming leaves out what is only planned, where visitors meet something else.
func worthNaming(failures []record.Baseline) []record.Baseline {
	if record.AllAhead(failures) {
		return failures
	}
	return lists.Filter(failures, func(b record.Baseline) bool { return !b.Ahead() })
}

// failureLines give the faults, and the checks in which they show.
func failureLines(site record.Site, env record.Environment, failures []record.Baseline) []string {
	verdicts := make([]battery.Verdict, len(failures))
	for i, b := range failures {
		verdicts[i] = b.Verdict
	}
	return append(faultLines(site, failures), fmt.Sprintf("Fails %s. %s", checksIn(verdicts), score(env.Verdicts)))
}

// addWhatStillFails spares the reader of good news a search for the earlier alert.
func (f *finding) addWhatStillFails(site record.Site, env record.Environment) {
	if failures := env.Failures(); len(failures) > 0 {
		f.lines, f.guidance = failureLines(site, env, worthNaming(failures)), site.GuidanceOn(env.Name, record.ChecksFail)
	}
}

// ownSkipLines explain the checks that a candidate skipped, though they run where it is compared.
func ownSkipLines(site record.Site, env record.Environment) []string {
	skipped := ownSkips(site, env)
	if len(skipped) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Skips %s (%s: %s)", checksIn(skipped), skipped[0].ID, skipped[0].Detail)}
}

func (v View) failureHeadline(site string, env record.Environment, incident record.Incident, failures []record.Baseline) string {
	cause := failures[0].Cause
	if slices.ContainsFunc(failures, func(b record.Baseline) bool { return b.Cause != cause || b.Suspect }) {
		cause = record.ByUnknown
	}
	byOwner := "A deploy"
	if failures[0].NoDeploy {
		byOwner = "A change to its server or config"
	}
	what, broken := impact(failures), incident.Action == record.Fix
	if kind, isCandidate := candidate.Of(env.Name); isCandidate {
		title, when := envTitle(withBlamed(env, failures)), reach(env, v.Now)
		switch {
		case !broken:
			return fmt.Sprintf("%s differs from its contract on %s: %s; %s", site, title, what, when)
		case cause == record.BySite:
			return fmt.Sprintf("%s broke %s with %s: %s; %s", byOwner, site, title, what, when)
		case cause == kind.Cause:
			return fmt.Sprintf("%s breaks %s: %s; %s", sentence(title), site, what, when)
		}
		return fmt.Sprintf("%s fails with %s: %s; %s", site, title, what, when)
	}
	culprit := map[record.Cause]string{
		record.BySite: byOwner, record.ByChrome: env.On.Browser.Name() + " " + env.On.Browser.Version, record.ByPolyfill: env.On.Polyfill,
	}[cause]
	switch {
	case incident.Ahead:
		return fmt.Sprintf("The battery of %s is ahead of its deploy", site)
	case !broken && slices.ContainsFunc(failures[0].Clues, func(c battery.Clue) bool { return c.Kind == battery.ClueNoElement }):
		return fmt.Sprintf("Either the steps that test %s are out of date, or %s", site, what)
	case !broken && failures[0].ID != battery.CheckContract:
		return fmt.Sprintf("%s differs from its battery: %s", site, what)
	case !broken:
		return fmt.Sprintf("%s differs from its contract: %s", site, what)
	case culprit != "":
		return fmt.Sprintf("%s broke %s: %s", culprit, site, what)
	}
	return fmt.Sprintf("%s is broken: %s", site, what)
}

// incidentFinding has an open incident's urgency and advice.
func incidentFinding(site record.Site, incident record.Incident) finding {
	f := finding{site: site.Name, env: incident.Env, incident: incident, urgency: toLookAt, guidance: site.GuidanceOn(incident.Env, incident.Kind)}
	switch env := site.Environment(incident.Env); {
	case incident.VisitorsMeet():
		f.urgency = visitorsNow
	case incident.Kind == record.BatteryRefused:
		f.urgency, f.tone = unwatched, notify.Bad
	case incident.Kind == record.CannotTest:
		f.urgency = unwatched
	case incident.Action == record.Fix && !env.ShipsOn.IsZero():
		f.urgency = onADate
	}
	return f
}

func (v View) noticeFinding(n record.Notice) finding {
	site := v.site(n.Site)
	f := finding{site: n.Site, urgency: urgencyOf[n.Kind], headline: sentence(strings.TrimPrefix(n.Site+": "+n.Text, ": "))}
	switch incident := site.Incident(n.Env, n.Incident); {
	case n.Kind == record.FirstRun:
		return v.firstRunFinding(site, f)
	case n.Kind == record.Refrozen:
		f.lines = site.Gaps
	case incident != nil && urgencyOf[n.Kind] != goodNews:
		return v.openFinding(site, *incident, n)
	case urgencyOf[n.Kind] == goodNews && site.Environment(n.Env) != nil && !v.flipsTellOfFailures(n.Site, n.Env):
		f.addWhatStillFails(site, *site.Environment(n.Env))
	}
	return f
}

func (v View) flipsTellOfFailures(site, env string) bool {
	return slices.ContainsFunc(v.News.Flips, func(f record.Flip) bool {
		return f.Site == site && f.Env == env && (f.Worse() || f.Kind == record.Recovered)
	})
}

// openFinding tells of an incident that has opened with no flip, or that lasts.
func (v View) openFinding(site record.Site, incident record.Incident, n record.Notice) finding {
	f, still := incidentFinding(site, incident), ""
	if n.Kind == record.StillFailing {
		still = "still "
	}
	f.lines = []string{incident.Summary}
	if incident.Kind == record.SiteDown && len(f.guidance.Evidence) > 0 {
		// It is the summary with the address.
		f.lines[0] = f.guidance.Evidence[0]
	}
	switch env := site.Environment(incident.Env); {
	case incident.Kind == record.BatteryRefused:
		f.headline = fmt.Sprintf("%s is %snot being tested: its battery was refused", site.Name, still)
	case incident.Kind == record.SiteDown && incident.OnlyServer():
		f.headline = fmt.Sprintf("The MCP server of %s is %sdown, or turns watcher away", site.Name, still)
	case incident.Kind == record.SiteDown:
		f.headline = fmt.Sprintf("%s is %sdown, or turns watcher away", site.Name, still)
	case incident.Kind == record.CannotTest && env.ResetFailed():
		f.headline = fmt.Sprintf("%s %scannot be tested%s: its reset fails", site.Name, still, onCandidate(*env))
	case incident.Kind == record.CannotTest:
		f.headline = fmt.Sprintf("%s %scannot be tested%s, since %s", site.Name, still, onCandidate(*env), moment(incident.Since))
	case env.Name == record.Installed:
		f = v.failureFinding(site, *env, incident, env.Failures())
		f.headline = fmt.Sprintf("%s is still failing: %s", site.Name, incident.Summary)
		if incident.Ahead {
			f.headline = fmt.Sprintf("The battery of %s is still ahead of its deploy", site.Name)
		}
	default:
		f = v.failureFinding(site, *env, incident, env.Failures())
		f.headline = fmt.Sprintf("%s still fails with %s: %s; %s", site.Name, envTitle(withBlamed(*env, env.Failures())), incident.Summary, reach(*env, v.Now))
	}
	f.reminds = n.Kind == record.StillFailing || n.Kind == record.ShipsSoon
	if n.Kind == record.StillFailing {
		f.lines = append(f.lines, n.Text)
	}
	return f
}

// firstRunFinding tells how installed stands where there are no flips to go by.
func (v View) firstRunFinding(site record.Site, f finding) finding {
	env := site.Environment(record.Installed)
	// A failure that flipped in this cycle has its own finding.
	failures := lists.Filter(env.Failures(), func(b record.Baseline) bool {
		return !slices.ContainsFunc(v.News.Flips, func(f record.Flip) bool {
			return [4]string{f.Site, f.Env, string(f.Mode), f.ID} == [4]string{site.Name, env.Name, string(b.Mode), b.ID}
		})
	})
	switch incident := site.Incident(env.Name, record.ChecksFail); {
	case len(failures) > 0 && incident != nil:
		headline := f.headline
		f = v.failureFinding(site, *env, *incident, failures)
		f.headline = headline + "; " + impact(failures)
	case battery.OutcomeOf(env.Verdicts) != battery.Passed:
		f.urgency = unwatched
	}
	f.lines = slices.Concat(f.lines, site.Gaps)
	return f
}
