package candidate

import (
	"fmt"

	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// mostParts bounds the builds that are made to name the package behind a failure.
const mostParts = 10

// planDeps moves every package that has a newer release at once, as some only work in step.
func planDeps(facts Facts) []Planned {
	if facts.Site.App == nil {
		return nil
	}
	p := Planned{Name: record.DepsLatest}
	var moved record.Packages
	for _, name := range facts.Site.App.Packages {
		source := sources.ID{Kind: sources.KindDependency, Name: name}
		pkg := record.Package{Name: name, Locked: facts.App.Locked[name], Version: facts.Readings[source].Version}
		// A source that cannot be read still gets its run, which ends in that error.
		if newer(pkg.Version, pkg.Locked) || facts.App.Err != nil && pkg.Version != "" {
			moved = append(moved, pkg)
			p.Sources = append(p.Sources, source, sources.ID{Kind: sources.KindSDK, Name: name})
		}
	}
	if len(moved) == 0 {
		return nil
	}
	p.Key, p.Recipe = fmt.Sprint(facts.App.Stamp, moved), lab.Recipe{Packages: moved}
	p.Reference = &lab.Recipe{Packages: moved.HoldingBack(moved)}
	for _, held := range smallerSets(moved) {
		p.Parts = append(p.Parts, Part{Name: held.Names(), Without: lab.Recipe{Packages: moved.HoldingBack(held)}})
	}
	p.Whole = moved.Names()
	return []Planned{p}
}

func lacksApp(site lab.Site) string {
	if site.App == nil {
		return "upgrade"
	}
	return ""
}

// smallerSets lists each package alone and then each pair, short of them all.
func smallerSets(all record.Packages) (sets []record.Packages) {
	for i := 0; len(all) > 1 && i < len(all); i++ {
		sets = append(sets, record.Packages{all[i]})
	}
	for i := 0; len(all) > 2 && i < len(all); i++ {
		for _, other := range all[i+1:] {
			sets = append(sets, record.Packages{all[i], other})
		}
	}
	return sets[:min(len(sets), mostParts)]
}
