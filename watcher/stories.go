package watcher

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher/record"
)

type urgency int

const (
	visitorsNow urgency = iota
	unwatched           // nobody knows whether visitors are affected
	onADate
	toLookAt
	goodNews
	forInformation
)

// story is one thing that a message tells, and could lead with.
type story struct {
	site, env string
	urgency   urgency
	tone      notify.Tone
	headline  string
	// fails says that it tells of a failure, whose evidence is then attached.
	fails bool
	// These make its section, if it has one.
	title, testedOn string
	lines           []notify.Line
}

// stories returns what there is to tell, the most urgent first.
func (b bulletin) stories() []story {
	var stories []story
	for _, site := range b.sites {
		stories = append(stories, b.flipStories(site)...)
	}
	for _, n := range b.cycle.Notices {
		if s, ok := b.noticeStory(n); ok {
			stories = append(stories, s)
		}
	}
	slices.SortStableFunc(stories, func(a, b story) int { return cmp.Compare(a.urgency, b.urgency) })
	return stories
}

// flipStories has one story for each environment that flipped. Chrome channels that flipped alike share one.
func (b bulletin) flipStories(site record.Site) []story {
	flips := filter(b.cycle.Flips, func(f record.Flip) bool { return f.Site == site.Name })
	byEnv := groupBy(flips, func(f record.Flip) string { return f.Env })
	var stories []story
	for _, same := range groupBy(byEnv, func(flips []record.Flip) string {
		if swappedIn(flips[0].Env) != record.ByChrome {
			return flips[0].Env
		}
		return fmt.Sprint(flipLines(flips))
	}) {
		if !slices.ContainsFunc(slices.Concat(same...), func(f record.Flip) bool { return !f.Echo }) {
			continue
		}
		var tested []string
		for _, flips := range same {
			tested = append(tested, envVersion(*site.Environment(flips[0].Env)))
		}
		env := *site.Environment(same[0][0].Env)
		s := b.flipStory(site, env, same[0])
		s.testedOn = list(tested)
		s.lines = slices.Concat(causeLines(env, same[0]), flipLines(same[0]))
		stories = append(stories, s)
	}
	return stories
}

func (b bulletin) flipStory(site record.Site, env record.Environment, flips []record.Flip) story {
	s := story{site: site.Name, env: env.Name, title: "For information", urgency: goodNews, tone: notify.Good}
	failed := filter(flips, func(f record.Flip) bool { return f.To == battery.Fail })
	s.fails = len(failed) > 0
	if !s.fails {
		subject := strings.TrimSuffix(site.Name+" on "+envName(env), " on "+record.Installed)
		switch recovered := slices.ContainsFunc(flips, func(f record.Flip) bool { return f.Kind == record.Recovered }); {
		case recovered && len(env.Failures()) > 0:
			s.headline = subject + " partly recovered: " + score(env.Verdicts)
		case recovered:
			s.headline = subject + " recovered: " + score(env.Verdicts)
		default:
			s.headline, s.urgency = "The checks of "+subject+" changed: "+score(env.Verdicts), forInformation
		}
		return s
	}

	broken := needsFixing(site, env.Name)
	s.urgency, s.tone = toLookAt, notify.Warning
	switch {
	case broken && record.AffectsVisitors(env.Name):
		s.urgency, s.tone, s.title = visitorsNow, notify.Bad, "Visitors affected now"
	case broken && !env.ShipsOn.IsZero():
		s.urgency, s.title = onADate, "Visitors affected on "+env.ShipsOn.Format("2 January")
	case record.AffectsVisitors(env.Name):
		s.title = "To decide"
	}
	switch culprit := culpritOf(failed, env); {
	case env.Name != record.Installed && broken && failed[0].Cause == record.BySite:
		s.headline = fmt.Sprintf("A deploy broke %s with %s; %s", whatBroke(site.Name, failed), envName(env), reach(env, b.cycle.StartedAt))
	case env.Name != record.Installed && broken && failed[0].Cause == record.ByUnknown:
		s.headline = fmt.Sprintf("%s fails with %s; %s", whatBroke(site.Name, failed), envName(env), reach(env, b.cycle.StartedAt))
	case env.Name != record.Installed && broken:
		s.headline = fmt.Sprintf("%s breaks %s; %s", capitalThe(envName(env)), whatBroke(site.Name, failed), reach(env, b.cycle.StartedAt))
	case env.Name != record.Installed:
		s.headline = fmt.Sprintf("%s differs from its contract on %s; %s", site.Name, envName(env), reach(env, b.cycle.StartedAt))
	case !broken:
		s.headline = fmt.Sprintf("%s differs from its contract: %s", site.Name, score(env.Verdicts))
	case culprit != "":
		s.headline = fmt.Sprintf("%s broke %s: %s", culprit, site.Name, score(env.Verdicts))
	default:
		s.headline = fmt.Sprintf("%s is broken: %s", site.Name, score(env.Verdicts))
	}
	return s
}

func needsFixing(site record.Site, env string) bool {
	return slices.ContainsFunc(site.Guidance, func(g record.Guidance) bool { return g.Env == env && g.Action == record.Fix })
}

// culpritOf names the cause that all the flips share, if there is one worth naming.
func culpritOf(flips []record.Flip, env record.Environment) string {
	if slices.ContainsFunc(flips, func(f record.Flip) bool { return f.Cause != flips[0].Cause }) {
		return ""
	}
	return map[record.Cause]string{
		record.BySite: "A deploy", record.ByChrome: "Chrome " + env.On.Browser.Version, record.ByPolyfill: env.On.Polyfill,
	}[flips[0].Cause]
}

// whatBroke names the tool, where only one did.
func whatBroke(site string, flips []record.Flip) string {
	if tool := flips[0].Tool; tool != "" && !slices.ContainsFunc(flips, func(f record.Flip) bool { return f.Tool != tool }) {
		return tool + " on " + site
	}
	return site
}

// capitalThe starts a sentence without respelling a package's name.
func capitalThe(name string) string {
	if strings.HasPrefix(name, "the ") {
		return capital(name)
	}
	return name
}

func (b bulletin) noticeStory(n record.Notice) (story, bool) {
	s := story{site: n.Site, headline: strings.TrimPrefix(n.Site+": "+n.Text, ": "), urgency: forInformation, tone: notify.Info}
	switch n.Kind {
	case record.Remark, record.Flaky:
		return story{}, false
	case record.FirstRun, record.StillFailing:
		return b.standingStory(s, n.Kind), true
	case record.SealRefused:
		s.urgency, s.tone, s.headline = unwatched, notify.Bad, n.Site+" is not being tested: its battery was refused"
	case record.Blind:
		s.urgency, s.tone, s.headline = unwatched, notify.Warning, "watcher is blind to "+cmp.Or(n.Site, "a source")
	case record.TokenExpires, record.ShipsSoon:
		s.urgency, s.tone = onADate, notify.Warning
		s.headline, _, _ = strings.Cut(s.headline, ". ")
	case record.ToolsLost:
		s.urgency, s.tone = toLookAt, notify.Warning
		s.headline, _, _ = strings.Cut(s.headline, ". ")
	case record.SeeingAgain, record.SealRepaired:
		s.urgency, s.tone = goodNews, notify.Good
	}
	return s, true
}

// standingStory tells how installed stands where there are no flips to go by.
func (b bulletin) standingStory(s story, kind record.NoticeKind) story {
	site := b.sites[slices.IndexFunc(b.sites, func(site record.Site) bool { return site.Name == s.site })]
	env := *site.Environment(record.Installed)
	if kind == record.StillFailing {
		s.headline = site.Name + " is still failing: " + score(env.Verdicts)
	}
	var failing []record.Flip
	for _, f := range env.Failures() {
		// One that flipped in this cycle has its own story.
		if !slices.ContainsFunc(b.cycle.Flips, func(flip record.Flip) bool {
			return flip.Site == site.Name && flip.Env == env.Name && flip.Mode == f.Mode && flip.ID == f.ID
		}) {
			failing = append(failing, record.Flip{Mode: f.Mode, ID: f.ID, Tool: f.Tool, To: f.Status, Detail: f.Detail})
		}
	}
	s.env, s.fails = env.Name, len(failing) > 0
	switch {
	case s.fails:
		s.urgency, s.tone, s.title = toLookAt, notify.Warning, "To decide"
		if needsFixing(site, env.Name) {
			s.urgency, s.tone, s.title = visitorsNow, notify.Bad, "Visitors affected now"
		}
		s.testedOn = envVersion(env)
		s.lines = slices.Concat(causeLines(env, failing), flipLines(failing))
	case battery.OutcomeOf(env.Verdicts) != battery.Passed:
		s.urgency, s.tone = unwatched, notify.Warning
	default:
		s.urgency, s.tone = goodNews, notify.Good
	}
	return s
}
