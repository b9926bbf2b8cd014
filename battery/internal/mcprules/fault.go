// Package mcprules judges an MCP server's raw replies by the protocol version that was agreed.
//
// The rules are the spec's. Each also says which of the official TypeScript clients enforces it,
// and the differential test in battery/runner holds those claims against the clients themselves.
package mcprules

import (
	"fmt"

	"webmcp-watcher/battery/internal/match"
)

// The versions at which a rule changes. Versions are dates, so they compare as text.
const (
	firstWithAudio      = "2025-03-26"
	firstWithLinks      = "2025-06-18"
	firstWithDialects   = "2025-11-25"
	firstWithoutSession = "2026-07-28"
)

// Version is a protocol version, whose methods judge the replies given under it.
type Version string

// Modern reports whether the version opens with server/discover, which 1.x clients never send.
func (v Version) Modern() bool { return v >= firstWithoutSession }

// speakers are the clients that speak the version.
func (v Version) speakers() Clients {
	if v.Modern() {
		return V2
	}
	return V1 | V2
}

// Clients is a set of the official TypeScript clients.
type Clients int

// The two generations of the official client.
const (
	V1 Clients = 1 << iota
	V2

	specAlone Clients = 0
)

// Fault is one broken rule.
type Fault struct {
	Method  string
	Version Version
	// Tool is the tool whose definition or result is at fault, if there is one.
	Tool string
	// Field is such as "tools[search].inputSchema.required".
	Field string
	// Problem follows the field in a sentence.
	Problem string
	// RefusedBy are the clients that are known to refuse the reply.
	RefusedBy Clients
	// Rule names the part of the spec that is broken.
	Rule string
}

const longestField = 200

// String names the field, what is wrong with it, and who refuses it.
func (f Fault) String() string {
	return fmt.Sprintf("%s on %s: %s %s; %s", f.Method, f.Version, match.Clip(f.Field, longestField), f.Problem, f.consequence())
}

func (f Fault) consequence() string {
	switch f.RefusedBy {
	case V1:
		return "the official 1.x client refuses it"
	case V2:
		return "the official 2.x client refuses it"
	case V1 | V2:
		return "the official 1.x and 2.x clients refuse it"
	}
	return "that breaks a MUST of the spec (" + f.Rule + ")"
}
