package watcher_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// expectation is what the rules remember of one site.
type expectation struct {
	// toldBroken is what the channel believes, by environment, mode and check.
	toldBroken map[string]bool
	// toldPackages has those that were named for each of them.
	toldPackages  map[string]string
	toldDown      bool
	awaitsMessage bool

	// changedAt is when each case last broke or was repaired, and byDeploy says how.
	changedAt map[string]time.Time
	byDeploy  map[string]bool
	// suspects has, for each case, what has changed since it was certainly last looked at.
	suspects map[string][]record.Cause
	// disturbedAt is the last kill, outage, full disk or step of the clock, which may each cost a run with effects.
	disturbedAt time.Time
	downCycles  int
	// lostAt is when a run was lost that has yet to be made again.
	lostAt time.Time
	// occasions counts all that may call for a run with effects, other than a day passing.
	occasions     int
	ordersChecked int
	bornAt        time.Time
}

var modelCases = []string{"look", "order", "receipt"}

func newExpectation() expectation {
	return expectation{
		toldBroken: map[string]bool{}, changedAt: map[string]time.Time{}, byDeploy: map[string]bool{}, suspects: map[string][]record.Cause{},
		toldPackages: map[string]string{}, occasions: 1, bornAt: time.Now(),
	}
}

func (e *expectation) changed(cause record.Cause) {
	e.occasions++
	for _, id := range modelCases {
		e.suspects[id] = append(e.suspects[id], cause)
	}
}

func (e *expectation) truthChanged(id string, byDeploy bool) {
	e.changedAt[id], e.byDeploy[id] = time.Now(), byDeploy
}

func (e *expectation) disturb() {
	e.disturbedAt = time.Now()
	e.occasions++
}

// interrupted is for a cycle that could not store all it did. The stock that its order changed then looks like a deploy.
func (s *modelSite) interrupted() {
	s.disturbedAt, s.downCycles, s.lostAt = time.Now(), 0, cmp.Or(s.lostAt, time.Now())
	if s.showsStock {
		s.changed(record.BySite)
	}
}

// checkOrders: effects stay within the day's budget, and each has an occasion that is not our own doing.
func (m *model) checkOrders(s *modelSite) {
	// A clock that is set back brings old orders into the day again, so only a new one can exceed the budget.
	if n := m.ordersToday(s); n > ordersADay && len(s.orders) > s.ordersChecked {
		m.violated("budget: %s got %d orders in a day", s.name, n)
	}
	s.ordersChecked = len(s.orders)
	// However many attempts were lost, one is made again, and only once a day has passed.
	if !s.lostAt.IsZero() && time.Since(s.lostAt) >= day-time.Minute {
		s.occasions, s.lostAt = s.occasions+1, time.Time{}
	}
	if days := int(time.Since(s.bornAt) / (day - time.Minute)); len(s.orders) > s.occasions+days {
		m.violated("budget: %s got %d orders on %d occasions", s.name, len(s.orders), s.occasions+days)
	}
}

func (m *model) ordersToday(s *modelSite) (n int) {
	for _, at := range s.orders {
		if time.Now().Add(m.step).Sub(at).Abs() < day {
			n++
		}
	}
	return n
}

func (m *model) betaBreaks(s *modelSite) bool {
	return s.sensitive && sources.Milestone(m.beta.version) >= badMilestone
}

func (m *model) firefoxBreaks(s *modelSite) bool { return s.lacksHeader && m.firefox%2 == 1 }

// breakingPackages names those whose latest release breaks the page.
func (m *model) breakingPackages() string {
	var names []string
	for _, pkg := range m.packages {
		if strings.HasSuffix(pkg.version, ".3") {
			names = append(names, pkg.id.Name)
		}
	}
	return strings.Join(names, ", ")
}

// checkFlips: each break and recovery is real and is told once, and its cause is the true one or a suspect.
func (m *model) checkFlips(flips []record.Flip) {
	for _, f := range flips {
		s, key := m.siteNamed(f.Site), fmt.Sprint(f.Env, " ", f.Mode, " ", f.ID)
		m.log("  %s %s %s, by %s", f.Site, key, f.Kind, f.Cause)
		breaks, broken := f.To == battery.Fail, s.broken[f.ID]
		if f.Env != record.Installed {
			broken = f.ID == battery.CheckErrors && m.betaBreaks(s)
		}
		if f.Env == record.Firefox {
			broken = f.ID == battery.CheckContract && m.firefoxBreaks(s)
		}
		if strings.HasPrefix(f.Env, record.DepsLatest) {
			broken = f.ID == battery.CheckContract && m.breakingPackages() != ""
		}
		switch {
		case breaks != broken:
			m.violated("false news: %s %s %s", f.Site, key, f.Kind)
		case breaks == s.toldBroken[key] && (!breaks || s.wereNamed(key, f.Package)):
			m.violated("told twice: %s %s %s", f.Site, key, f.Kind)
		case breaks && !m.causeIsFair(s, f):
			m.violated("wrong cause: %s %s by %s, after %v", f.Site, key, f.Cause, s.suspects[f.ID])
		}
		s.toldBroken[key], s.toldPackages[key], s.awaitsMessage = breaks, f.Package, true
	}
}

// wereNamed reports whether the last news of a check had these packages. The model has two, always in one order.
func (e *expectation) wereNamed(key, packages string) bool {
	return strings.Contains(e.toldPackages[key], packages)
}

func (m *model) causeIsFair(s *modelSite, f record.Flip) bool {
	suspects := s.suspects[f.ID]
	switch {
	case f.Env == record.Firefox:
		return f.Cause == record.ByFirefox || f.Cause == record.BySite
	case strings.HasPrefix(f.Env, record.DepsLatest):
		return f.Cause == record.ByDependency && f.Package == m.breakingPackages()
	case f.Env != record.Installed:
		return f.Cause == record.ByChrome || f.Cause == record.BySite
	case f.Cause == record.ByChrome:
		// No upgrade of the installed browser ever breaks anything here.
		return f.Suspect && slices.Contains(suspects, record.ByChrome)
	case f.Cause == record.ByUnknown:
		onlyDeploys := !slices.ContainsFunc(suspects, func(c record.Cause) bool { return c != record.BySite })
		return !s.byDeploy[f.ID] || !onlyDeploys || f.From == "" || time.Since(s.disturbedAt) < 2*day
	}
	return slices.Contains(suspects, f.Cause)
}

// checkNotices: an outage and its end are real, and are told once.
func (m *model) checkNotices(notices []record.Notice) {
	for _, n := range notices {
		if n.Kind != record.Down && n.Kind != record.Back {
			continue
		}
		s, down := m.siteNamed(n.Site), n.Kind == record.Down
		if down != (s.downFor > 0) || down == s.toldDown {
			m.violated("false or repeated: %s %s", n.Site, n.Kind)
		}
		s.toldDown, s.awaitsMessage = down, true
	}
}

// checkSite follows a cycle that ran to its end: nothing is green while broken, and all is told in bounded time.
func (m *model) checkSite(s *modelSite, state record.Site) {
	green := state.Outcome(false) == battery.Passed
	if s.awaitsMessage {
		m.violated("lost alert: no message names %s", s.name)
	}
	if s.downFor > 0 {
		s.disturbedAt = time.Now()
		if s.downCycles++; green || s.downCycles >= 2 && !s.toldDown {
			m.violated("late: %s has been down for %d cycles; green: %t", s.name, s.downCycles, green)
		}
		return
	}
	if s.downCycles = 0; s.toldDown {
		m.violated("late: nobody was told that %s is back", s.name)
	}

	settled := true
	for _, id := range modelCases {
		told, age := s.toldBroken["installed mcp "+id], time.Since(s.changedAt[id])
		late := told != s.broken[id] && age > m.bound(s, id, told)
		switch {
		case green && s.broken[id] && (s.byDeploy[id] || late):
			m.violated("false green: %s %s", s.name, id)
		case late:
			m.violated("late: %s %s changed %s ago", s.name, id, age)
		}
		settled = settled && !s.broken[id] && !told
	}
	if told := s.toldBroken["chrome-beta native errors"]; told != m.betaBreaks(s) {
		m.violated("late: %s on Beta is believed broken: %t", s.name, told)
	}
	if told := s.toldBroken["deps-latest native contract"]; told != (m.breakingPackages() != "") {
		m.violated("late: %s on the newest packages is believed broken: %t", s.name, told)
	}
	if !s.wereNamed("deps-latest native contract", m.breakingPackages()) {
		m.violated("late: %s was not told of each of %s", s.name, m.breakingPackages())
	}
	// While the site fails in Firefox anyway, that hides what a release does there.
	if told := s.toldBroken["deps-latest-firefox polyfill contract"]; told != (m.breakingPackages() != "") && !m.firefoxBreaks(s) {
		m.violated("late: %s on the newest packages in Firefox is believed broken: %t", s.name, told)
	}
	if told := s.toldBroken["firefox polyfill contract"]; told != m.firefoxBreaks(s) || told && green {
		m.violated("late or false green: %s in Firefox is believed broken: %t; green: %t", s.name, told, green)
	}
	if settled && !m.firefoxBreaks(s) && !green && !m.effectsMayWait(s) {
		m.violated("false alarm: %s is sound, and %s", s.name, state.Outcome(false))
	}
	// Every change owes a run, so a site that is green has been looked at since.
	if green {
		clear(s.suspects)
	}
}

// bound is how long a change in a case may go untold.
func (m *model) bound(s *modelSite, id string, toldBroken bool) time.Duration {
	const aCycle, aDay = 20 * time.Minute, day + 20*time.Minute
	// A safe run cannot tell a repaired receipt that needs an order from what its control showed.
	needsEffects := id == "order" || id == "receipt" && s.receiptNeedsOrder && toldBroken
	sinceDisturbed := max(0, s.disturbedAt.Sub(s.changedAt[id]))
	needsRationedRun := needsEffects && s.remote
	switch {
	case id == "receipt" && s.remote && m.effectsMayWait(s), needsEffects && m.effectsMayWait(s):
		return sinceDisturbed + 2*aDay
	case s.byDeploy[id], toldBroken && !needsRationedRun:
		return 0
	case needsEffects:
		return sinceDisturbed + aDay
	}
	return sinceDisturbed + probeEvery + aCycle
}

func (m *model) effectsMayWait(s *modelSite) bool {
	return s.remote && (m.ordersToday(s) >= ordersADay || time.Since(s.disturbedAt) < day+3*time.Hour)
}
