package web

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

const day = 24 * time.Hour

// clock is the one moment that a page is about.
type clock struct {
	Now        time.Time
	staleAfter time.Duration
	// cyclesStopped says that the last cycle is long overdue.
	cyclesStopped bool
}

// stale reports whether t is too long ago. After the clock was set back, so is a time still to come.
func (c clock) stale(t time.Time) bool {
	return c.Now.Sub(t) > c.staleAfter || t.Sub(c.Now) > time.Hour
}

// moment is a time with the words that stand for it.
type moment struct {
	Time time.Time
	Text string
}

// Ago gives a past time in words.
func (c clock) Ago(t time.Time) moment {
	switch age := c.Now.Sub(t); {
	case t.IsZero():
		return moment{Text: "never"}
	case age < -time.Minute:
		return moment{t, instant(t)}
	case age < time.Minute:
		return moment{t, "just now"}
	case age < time.Hour:
		return moment{t, fmt.Sprintf("%d min ago", age/time.Minute)}
	case age < 2*day:
		return moment{t, words.Count(int(age/time.Hour), "hour") + " ago"}
	default:
		return moment{t, words.Count(int(age/day), "day") + " ago"}
	}
}

// until counts calendar days, so that it agrees with the date shown beside it.
func (c clock) until(t time.Time) string {
	switch days := int(t.Truncate(day).Sub(c.Now.Truncate(day)) / day); {
	case days == 0:
		return "today"
	case days < 0:
		return words.Count(-days, "day") + " ago"
	default:
		return "in " + words.Count(days, "day")
	}
}

// ships keeps a day that has passed, since a milestone may be late, or this build not yet replaced.
func (c clock) ships(t time.Time) string {
	verb := "ships"
	if t.Before(c.Now.Truncate(day)) {
		verb = "was due to ship"
	}
	return fmt.Sprintf("%s %s, %s", verb, c.until(t), t.UTC().Format("2 Jan"))
}

func date(t time.Time) string    { return t.UTC().Format("2 Jan 2006") }
func instant(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

// countsText gives a tally as "2 fail, 21 pass".
func countsText(t record.Tally) string {
	var parts []string
	add := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	add(t.Failed, fmt.Sprintf("%d fail", t.Failed))
	add(t.Errors, words.Count(t.Errors, "error"))
	add(t.Passed, fmt.Sprintf("%d pass", t.Passed))
	add(t.Known, fmt.Sprintf("%d known", t.Known))
	add(t.Skipped, fmt.Sprintf("%d skipped", t.Skipped))
	return strings.Join(parts, ", ")
}

// some lists the first few names and counts the rest.
func some(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func capitalize(word string) string {
	for i := range word {
		if i > 0 {
			return strings.ToUpper(word[:i]) + word[i:]
		}
	}
	return strings.ToUpper(word)
}

type span struct {
	Text string
	Code bool
}

// spans finds the commands that guidance quotes in backticks.
func spans(text string) []span {
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 {
		return []span{{Text: text}}
	}
	var list []span
	for i, part := range parts {
		list = append(list, span{part, i%2 == 1})
	}
	return list
}

func envTitle(env string) string {
	if kind, ok := candidate.Of(env); ok {
		return kind.Label(env)
	}
	return capitalize(env)
}

// title names a source: what sort it is, and which one where that needs saying.
type title struct{ Kind, Name string }

func sourceTitle(kind sources.Kind, name string) title {
	switch kind {
	case sources.KindChrome:
		return title{Kind: "Chrome " + capitalize(name)}
	case sources.KindChromeStatus:
		return title{Kind: "Chrome Status"}
	case sources.KindMCPProtocol:
		return title{Kind: "MCP protocol"}
	case sources.KindSDK:
		return title{"SDK", name}
	case sources.KindSite:
		return title{"Deploy", name}
	}
	return title{capitalize(string(kind)), name}
}

// versions lists what the modes that have verdicts ran on.
func versions(on record.Conditions, modes map[battery.Mode][]battery.Verdict) []string {
	var list []string
	add := func(used bool, label, version string) {
		if used && version != "" {
			list = append(list, label+words.Short(version))
		}
	}
	if on.Polyfill == "site" {
		on.Polyfill = "the page’s own polyfill"
	}
	ran := func(mode battery.Mode) bool { return len(modes[mode]) > 0 }
	add(ran(battery.None) || ran(battery.Polyfill) || ran(battery.Native), on.Browser.Name()+" ", on.Browser.Version)
	add(ran(battery.Polyfill), "", on.Polyfill)
	add(ran(battery.MCP), "", on.Server)
	add(ran(battery.MCP), "SDK ", on.SDK)
	for _, pkg := range on.Packages {
		add(true, pkg.Name+" ", pkg.Version)
	}
	return list
}

// anchor is the id of a run's section, or with a mode of that mode's. It is escaped, so that it
// reads the same in a page and in an address whatever a site is called.
func anchor(parts ...string) string { return url.QueryEscape(strings.Join(parts, ".")) }
