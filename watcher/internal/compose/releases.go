package compose

import (
	"cmp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// withBlamed leaves in an environment only the packages that its failures were put on, so that its title names those.
func withBlamed(env record.Environment, failures []record.Baseline) record.Environment {
	names := lists.Distinct(failures, func(b record.Baseline) string { return b.Package })
	if blamed := env.On.Packages.Named(strings.Join(names, ", ")); len(blamed) > 0 {
		env.On.Packages = blamed
	}
	return env
}

// upgradeNote calls releases safe only if every check that passes today has passed on them.
func (s *Site) upgradeNote(builds []record.Environment, site record.Site) record.Notice {
	var verdicts []battery.Verdict
	for _, env := range builds {
		verdicts = append(verdicts, env.Verdicts...)
	}
	unproven := func(env record.Environment) bool {
		return len(ownSkips(site, env)) > 0 || battery.OutcomeOf(env.Verdicts) != battery.Passed
	}
	releases := builds[0].On.Packages.Releases()
	if slices.ContainsFunc(builds, unproven) {
		note := s.remark("no check breaks on %s, but not every check could be compared: %s", releases, score(verdicts))
		note.Untested = true
		return note
	}
	note := s.remark("safe to upgrade to %s: %s", releases, score(verdicts))
	note.Harmless = true
	return note
}

// ownSkips returns what an environment skipped, and the one that it is made from did not.
func ownSkips(site record.Site, env record.Environment) []battery.Verdict {
	kind, _ := candidate.Of(env.Name)
	base := cmp.Or(site.Environment(kind.Base), site.Environment(record.Installed))
	return lists.Filter(env.Verdicts, func(v battery.Verdict) bool {
		today, _ := lists.Find(base.Verdicts, func(other battery.Verdict) bool { return other.Mode == v.Mode && other.ID == v.ID })
		return v.Status == battery.Skip && today.Status != battery.Skip
	})
}

// safeUpgrades is the whole of the news in one line, if all of it is releases that harm nothing.
func (v View) safeUpgrades() string {
	otherChange := func(c sources.Change) bool { return c.Source != sources.KindDependency || len(c.Notes) > 0 }
	otherNotice := func(n record.Notice) bool { return !n.Harmless }
	switch {
	case slices.ContainsFunc(v.News.Changes, otherChange), slices.ContainsFunc(v.News.Notices, otherNotice):
		return ""
	case len(v.News.Flips) > 0, len(v.Unreadable) > 0, !v.allWell():
		return ""
	}
	var lines []string
	for _, line := range noticeLines(v.News.Notices) {
		lines = append(lines, line.Text)
	}
	return strings.Join(lines, "; ")
}

// mostBlamedFirst leads with the failures of the package that has the most.
func mostBlamedFirst(failures []record.Baseline) []record.Baseline {
	byPackage := lists.GroupBy(failures, func(b record.Baseline) string { return "of " + b.Package })
	slices.SortStableFunc(byPackage, func(a, b []record.Baseline) int { return cmp.Compare(len(b), len(a)) })
	return slices.Concat(byPackage...)
}

// releaseURL tells of the package that most failures were put on.
func (s *Site) releaseURL(failures []record.Baseline) string {
	blamed, _ := lists.Find(mostBlamedFirst(failures), func(b record.Baseline) bool { return b.Package != "" })
	name, _, _ := strings.Cut(blamed.Package, ", ")
	return sources.ReleaseOf(s.Readings[sources.ID{Kind: sources.KindDependency, Name: name}]).URL
}

// bisect is the command for the first failure that began with a step over releases that no run used.
func (s *Site) bisect(failures []record.Baseline) string {
	b, found := lists.Find(mostBlamedFirst(failures), func(b record.Baseline) bool { return b.Span != record.Span{} && !s.adjacent(b.Span) })
	if !found {
		return ""
	}
	words := []string{"bisect", b.Span.Name, "--good", b.Span.Good, "--bad", b.Span.Bad, "--site", s.Name}
	if b.Span.InFirefox {
		words = append(words, "--browser", record.Firefox)
	}
	return s.command(words...)
}

// adjacent reports whether it is known that no release lies within a span.
func (s *Site) adjacent(span record.Span) bool {
	for id, reading := range s.Readings {
		if id.Name == span.Name && reading.Version == span.Bad && sources.ReleaseOf(reading).Previous == span.Good {
			return true
		}
	}
	return false
}
