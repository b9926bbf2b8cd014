package candidate

import (
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

func planFirefox(facts Facts) []Planned {
	if facts.Firefox == "" {
		return nil
	}
	recipe := lab.Recipe{Browser: lab.Browser{Path: facts.Firefox, Firefox: true}}
	return []Planned{{Name: record.Firefox, Recipe: recipe, Key: facts.Firefox + " " + lab.Stamp(facts.Firefox), Visitors: true}}
}

// inFirefox is the row that tests another's releases in Firefox too, since a release may break that browser alone.
func inFirefox(kind Kind) Kind {
	twin := kind
	twin.Name, twin.TwinOf, twin.Base, twin.OwnBrowser = kind.Name+"-"+record.Firefox, kind.Name, record.Firefox, true
	twin.Modes = slices.DeleteFunc(slices.Clone(kind.Modes), func(mode battery.Mode) bool { return mode == battery.Native })
	twin.Label = labelled(kind.Label(kind.Name) + " in Firefox")
	twin.Title = func(_ string, on record.Conditions) string { return kind.Title(kind.Name, on) + " in Firefox" }
	twin.Flags = func(_ string, on record.Conditions) []string {
		return append(kind.Flags(kind.Name, on), "--browser", record.Firefox)
	}
	twin.Plan = func(facts Facts) (plan []Planned) {
		for _, firefox := range planFirefox(facts) {
			for _, p := range kind.Plan(facts) {
				if p.Untested == "" {
					p.Name, p.Key = twin.Name, p.Key+" "+firefox.Key
					plan = append(plan, p.in(firefox.Recipe.Browser))
				}
			}
		}
		return plan
	}
	return twin
}

// in moves each of its recipes to a browser.
func (p Planned) in(browser lab.Browser) Planned {
	p.Recipe.Browser, p.Parts = browser, slices.Clone(p.Parts)
	if p.Reference != nil {
		p.Reference = new(*p.Reference)
		p.Reference.Browser = browser
	}
	for i := range p.Parts {
		p.Parts[i].Without.Browser = browser
	}
	return p
}
