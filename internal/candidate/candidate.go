// Package candidate is the table of the environments that a site is tested in besides installed.
// Each differs from installed in one thing. A new kind is one row of the table, and its recipe in package lab.
package candidate

import (
	"cmp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// Kind is one row of the table.
type Kind struct {
	// Name is the environment's. One that ends in a hyphen starts the names of a family, whose members
	// are stages of one product: a failure that several of them have is told once.
	Name string
	// TwinOf names the kind whose difference this one tests in another browser. The two are a family.
	TwinOf string
	// Base, if set, names the candidate that it differs from in one thing. A failure that they share is told there.
	Base string
	// Cause is blamed for what fails here and not in installed.
	Cause record.Cause
	// Modes are those that the one difference can affect.
	Modes []battery.Mode
	// OwnBrowser says that the browser is not the installed one, so that what is accepted here holds for that alone.
	OwnBrowser bool
	// Version picks the thing that differs out of what a run ran on.
	Version func(record.Conditions) string
	// Label names the environment whatever its version, such as "Chrome Beta", for a table's row.
	Label func(env string) string
	// Title names it as the subject of a sentence, such as "Chrome Beta 161".
	Title func(env string, on record.Conditions) string
	// Reach says when its failures will be the visitors', unless they have it or a day is known.
	Reach string
	// Flags make `watcher battery` run it.
	Flags func(env string, on record.Conditions) []string
	// Lacks, if set, names the key that a site's config needs for it and does not have.
	Lacks func(lab.Site) string
	// Absent, if set, says why a site may have none.
	Absent string
	// Plan lists its environments for a site.
	Plan func(Facts) []Planned
}

// Family is the same for the environments whose common failures are told once.
func (k Kind) Family() string { return cmp.Or(k.TwinOf, k.Name) }

// Facts are what a site's candidates are planned from.
type Facts struct {
	Site lab.Site
	// Readings has each watched source's, which is zero until it has been read.
	Readings map[sources.ID]sources.Reading
	Channels []Channel
	// Firefox is its program, if it is to be tested.
	Firefox string
	// Download allows fetching browsers, and NewPolyfill putting newly published code into the page.
	Download, NewPolyfill bool
	// App is the source that the site is built from, if it has an upgrade.
	App lab.AppSource
	// Rehearsal holds the spec's changes that are still to be tried.
	Rehearsal []record.SpecChange
}

// Channel is a Chrome channel, with the local binary that stands for it, if any.
type Channel struct{ Name, Path, Stamp string }

// Planned is an environment that a site should have verdicts for.
type Planned struct {
	Name   string
	Recipe lab.Recipe
	// Key changes when the thing that differs does.
	Key string
	// Sources are those whose releases it tests.
	Sources []sources.ID
	// Visitors says that visitors have it today.
	Visitors bool
	// Untested says why there is no way to build it.
	Untested string
	// Reference, if set, is the recipe with the one difference taken out, where installed differs in more than that.
	Reference *lab.Recipe
	// Parts are those of the difference that can be held back by themselves, the smallest first. Whole names all of it.
	Parts []Part
	Whole string
	// Kind is filled in by Plan.
	Kind Kind
}

// Part is some of what a candidate differs in.
type Part struct {
	Name    string
	Without lab.Recipe
}

// Plan lists a site's candidates.
func Plan(facts Facts) []Planned {
	var plan []Planned
	for _, kind := range kinds {
		for _, p := range kind.Plan(facts) {
			p.Kind = kind
			plan = append(plan, p)
		}
	}
	return plan
}

// ByName lists the environments that `watcher battery --env` runs. The others have flags of their own.
func ByName() []string {
	var names []string
	for _, kind := range kinds {
		if slices.Equal(kind.Flags(kind.Name, record.Conditions{}), byName(kind.Name, record.Conditions{})) {
			names = append(names, kind.Name)
		}
	}
	return names
}

// Of returns the row of an environment. Installed has none.
func Of(env string) (Kind, bool) {
	i := slices.IndexFunc(kinds, func(k Kind) bool {
		return env == k.Name || strings.HasSuffix(k.Name, "-") && strings.HasPrefix(env, k.Name)
	})
	if i < 0 {
		return Kind{}, false
	}
	return kinds[i], true
}
