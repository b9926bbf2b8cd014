package runner

import (
	"cmp"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/browser"
)

// diagnose returns what the page did that may explain a failure.
func (s *session) diagnose() []string {
	var notes []string
	note := func(words ...string) {
		if text := s.line(strings.Join(words, "")); !slices.Contains(notes, text) && len(notes) < 8 {
			notes = append(notes, text)
		}
	}
	seen := s.seen()
	isEntry := func(use browser.Use) bool { return strings.HasSuffix(use.Name, ".modelContext") }
	entered := slices.ContainsFunc(seen.uses, func(use browser.Use) bool { return isEntry(use) && !use.Missing })
	for _, use := range seen.uses {
		// Trying one entry point and then the other is how a careful page starts.
		if use.Missing && (!entered || !isEntry(use)) {
			lacking, advice := s.lackOf(use.Name)
			note(use.At, " reads ", asWritten(use.Name), ", which ", lacking, " does not have", advice)
		}
	}
	for _, refusal := range seen.refusals {
		note(cmp.Or(refusal.At, "the page"), " could not register ", refusal.Tool, ": ", refusal.Error)
	}
	if s.listing.Refusal != "" {
		note("the tools could not be listed: ", s.listing.Refusal)
	}
	if s.ownPolyfill() && s.abilities == nil && !s.opened.IsZero() {
		note("the page did not install its own polyfill")
	}
	return notes
}

// lackOf says who lacks a part of the API, and what took its place if that is known.
func (s *session) lackOf(name string) (lacking, advice string) {
	lacking, successor := s.engineName(), map[string]string{
		"Navigator.modelContext":                            "document.modelContext",
		"ModelContext.provideContext":                       "registerTool",
		"ModelContext.clearContext":                         "registerTool's signal",
		"ModelContext.unregisterTool":                       "registerTool's signal",
		"ToolExecuteCallbackOptions.requestUserInteraction": "the page's own dialog",
	}[name]
	for _, reshape := range s.reshapes() {
		if reshape.Name == name || strings.HasPrefix(name, reshape.Name+".") {
			lacking, successor = "the spec's draft", asWritten(reshape.To)
		}
	}
	if successor == "" {
		return lacking, ""
	}
	return lacking, "; use " + successor
}

// asWritten turns the spec's name for a member into what a script has.
func asWritten(name string) string {
	return strings.NewReplacer("Navigator.", "navigator.", "Document.", "document.", "Window.", "window.", "ModelContext.", "modelContext.").Replace(name)
}
