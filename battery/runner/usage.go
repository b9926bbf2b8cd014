package runner

import (
	"cmp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
)

// This file tells code that relies on a missing part of the API from code that only tests for it.

const (
	oldEntry       = "Navigator.modelContext"
	newEntry       = "Document.modelContext"
	registerTool   = "ModelContext.registerTool"
	removalByAbort = "ModelContextRegisterToolOptions.signal"
)

// placedUse is a use of the API, with its place.
type placedUse struct {
	browser.Use
	place battery.Place
}

func (u placedUse) isEntry() bool { return u.Name == oldEntry || u.Name == newEntry }

func (u placedUse) inLibrary() bool { return u.place.Package != "" }

// scriptOf names what is judged as a whole: a package, a source file, or a script that has no map.
func scriptOf(p battery.Place) string { return cmp.Or(p.Package, p.File) }

type usage []placedUse

func (l *locator) usage() usage {
	var all usage
	for _, use := range l.seen().uses {
		place, _ := l.locate(use.At)
		all = append(all, placedUse{use, place})
	}
	return all
}

// beside returns the uses in the same script as one.
func (all usage) beside(use placedUse) usage {
	return slices.DeleteFunc(slices.Clone(all), func(other placedUse) bool { return scriptOf(other.place) != scriptOf(use.place) })
}

func (all usage) tried(name string) bool {
	return slices.ContainsFunc(all, func(use placedUse) bool { return use.Name == name })
}

func (all usage) found(name string) bool {
	return slices.ContainsFunc(all, func(use placedUse) bool { return use.Name == name && !use.Missing })
}

// adapts reports whether a script is written for several versions of the API. With no map, that is all that marks a library.
func (all usage) adapts() bool { return all.tried(oldEntry) && all.tried(newEntry) }

// reported leaves out libraries' feature tests, on which the site does not depend.
func (all usage) reported(line func(string) string) []Use {
	var uses []Use
	for _, use := range all {
		featureTest := use.inLibrary() || !use.isEntry() && all.beside(use).adapts()
		if !use.Missing || !featureTest {
			uses = append(uses, Use{Name: line(use.Name), At: use.place.String(), Missing: use.Missing})
		}
	}
	slices.SortFunc(uses, func(a, b Use) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.At, b.At)) })
	return slices.Compact(uses)
}

// missingAPI returns the reads of absent names that can explain a failure, given the errors that came with it.
func (l *locator) missingAPI(v battery.Verdict, thrown []battery.Clue) []battery.Clue {
	var clues []battery.Clue
	all := l.usage()
	for _, use := range all {
		explains := l.memberExplains
		if use.isEntry() {
			explains = l.entryExplains
		}
		if use.Missing && explains(all, use, v, thrown) {
			clues = append(clues, battery.Clue{Kind: battery.ClueMissingAPI, Place: use.place, Text: l.lackOf(use.Name)})
		}
	}
	return clues
}

// entryExplains judges a read of document.modelContext or navigator.modelContext that found nothing.
func (s *session) entryExplains(all usage, use placedUse, v battery.Verdict, thrown []battery.Clue) bool {
	script := all.beside(use)
	_, rehearsed := s.reshapeOf(use.Name)
	scriptThrew := slices.ContainsFunc(thrown, func(c battery.Clue) bool { return scriptOf(c.Place) == scriptOf(use.place) })
	switch {
	case v.Fault != battery.FaultMissingTool && !scriptThrew:
		return false
	case script.found(oldEntry), script.found(newEntry):
		return false // trying one and then the other is how a careful script starts
	case rehearsed:
		return true
	case script.adapts(), all.found(use.Name):
		return false // a polyfill looks before it installs
	case use.inLibrary():
		return !all.found(registerTool) // an outdated library, if it was the site's only way in
	}
	return true
}

// memberExplains judges a read of any other name that found nothing.
func (s *session) memberExplains(all usage, use placedUse, v battery.Verdict, thrown []battery.Clue) bool {
	script := all.beside(use)
	_, rehearsed := s.reshapeOf(use.Name)
	definition, member, _ := strings.Cut(use.Name, ".")
	tripped := slices.ContainsFunc(thrown, func(c battery.Clue) bool {
		thrower := cmp.Or(c.Library, scriptOf(c.Place))
		return thrower == scriptOf(use.place) && strings.Contains(c.Text, member)
	})
	switch {
	case tripped:
		return true
	case use.inLibrary():
		return false
	case rehearsed:
		return true
	case definition == "ToolExecuteCallbackOptions":
		return v.Tool != "" && v.Fault != battery.FaultMissingTool
	case member == "unregisterTool", member == "clearContext":
		return s.toolsStayed(v) && !script.found(removalByAbort)
	}
	return v.Fault == battery.FaultMissingTool && !script.found(registerTool) && !script.adapts()
}

// toolsStayed reports whether a failure may be that of a tool that should have left.
func (s *session) toolsStayed(v battery.Verdict) bool {
	extra := slices.ContainsFunc(v.Differences, func(d battery.Difference) bool { return d.Field == "" && d.Fault != battery.FaultMissingTool })
	return extra || v.Fault == battery.FaultLifecycle || len(s.seen().refusals) > 0
}

func (s *session) reshapeOf(name string) (Reshape, bool) {
	for _, reshape := range s.reshapes() {
		if reshape.Name == name || strings.HasPrefix(name, reshape.Name+".") {
			return reshape, true
		}
	}
	return Reshape{}, false
}

// lackOf says who lacks a part of the API, and what took its place if that is known.
func (s *session) lackOf(name string) string {
	lacking, successor := s.engineName(), map[string]string{
		oldEntry:                                            "document.modelContext",
		"ModelContext.provideContext":                       "registerTool",
		"ModelContext.clearContext":                         "registerTool's signal",
		"ModelContext.unregisterTool":                       "registerTool's signal",
		"ToolExecuteCallbackOptions.requestUserInteraction": "the page's own dialog",
	}[name]
	if reshape, rehearsed := s.reshapeOf(name); rehearsed {
		lacking, successor = "the spec's draft", asWritten(reshape.To)
	}
	text := "reads " + asWritten(name) + ", which " + lacking + " does not have"
	if successor != "" {
		text += "; use " + successor
	}
	return text
}

// asWritten turns the spec's name for a member into what a script has.
func asWritten(name string) string {
	return strings.NewReplacer("Navigator.", "navigator.", "Document.", "document.", "Window.", "window.", "ModelContext.", "modelContext.").Replace(name)
}
