package battery

import (
	"fmt"
	"slices"
	"strings"
)

// WarningKind tells warnings apart, whatever their words.
type WarningKind string

// The kinds of warning. Each rule of an agent's limits is a further one.
const (
	WarnOlderHandshake WarningKind = "older-handshake" // the server locks out the clients that use it
	WarnLapsedToken    WarningKind = "lapsed-token"    // the server answers a bad token with no 401
	WarnLegacySSE      WarningKind = "legacy-sse"      // the server speaks only HTTP+SSE
	WarnSessionEnded   WarningKind = "session-ended"   // the server ended a session that was in use
	WarnTaskRequired   WarningKind = "task-required"   // a tool refuses a plain call
	WarnUntestable     WarningKind = "untestable"      // the site keeps a case from running
)

// Warning is something that fails no check, yet costs the site some agents or leaves a tool untested.
type Warning struct {
	Kind WarningKind `json:"kind"`
	// Tool is empty for a warning about all tools, and Agent for one about no agent in particular.
	Tool  string `json:"tool"`
	Agent string `json:"agent"`
	Text  string `json:"text"`
}

// Same reports whether two warnings are about one thing. Their texts may quote different figures.
func (w Warning) Same(other Warning) bool {
	return w.Kind == other.Kind && w.Tool == other.Tool && w.Agent == other.Agent
}

// DistinctWarnings returns the first of each set of warnings that are the same.
func DistinctWarnings(warnings []Warning) []Warning {
	var distinct []Warning
	for _, w := range warnings {
		if !slices.ContainsFunc(distinct, w.Same) {
			distinct = append(distinct, w)
		}
	}
	return distinct
}

// WarningsOf returns the warnings of verdicts, each once.
func WarningsOf(verdicts []Verdict) []Warning {
	var all []Warning
	for _, v := range verdicts {
		all = append(all, v.Warnings...)
	}
	return DistinctWarnings(all)
}

// WarningLines words warnings in few lines: those that differ only in their tool share one.
func WarningLines(warnings []Warning) []string {
	const mostNamed = 3
	var lines []string
	for i, first := range warnings {
		alike := func(w Warning) bool { return w.Kind == first.Kind && w.Agent == first.Agent }
		if slices.ContainsFunc(warnings[:i], alike) {
			continue
		}
		var others []string
		for _, w := range warnings[i+1:] {
			if alike(w) && w.Tool != "" {
				others = append(others, w.Tool)
			}
		}
		line := first.Text
		if len(others) > 0 {
			line += "; likewise " + strings.Join(others[:min(len(others), mostNamed)], ", ")
		}
		if more := len(others) - mostNamed; more > 0 {
			line += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, line)
	}
	return lines
}
