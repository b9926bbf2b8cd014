package battery

import (
	"slices"

	"webmcp-watcher/battery/internal/match"
)

// The hints of WebMCP and MCP.
const (
	readOnlyHint         = "readOnlyHint"
	untrustedContentHint = "untrustedContentHint"
	consequentialHint    = "consequentialHint"
	destructiveHint      = "destructiveHint"
	idempotentHint       = "idempotentHint"
	openWorldHint        = "openWorldHint"
)

func knownHints() []string {
	return append(kitHints(), destructiveHint, idempotentHint, openWorldHint)
}

// defaultsToTrue reports whether MCP takes a hint that is left out to be true.
func defaultsToTrue(hint string) bool { return hint == destructiveHint || hint == openWorldHint }

func (d *toolDiff) compareHints(want, got map[string]any) {
	for _, hint := range keysOfBoth(want, got) {
		now := match.Normalize(got[hint])
		if d.carries(hint) && (!d.kit || slices.Contains(kitHints(), hint)) && (hasKey(want, hint) || mayBeTrue(hint, now)) {
			d.compareHint(hint, want[hint], now)
		}
	}
}

// mayBeTrue reports whether an agent could act on an annotation, as on a hint given as "true" or 1.
func mayBeTrue(hint string, value any) bool {
	return value == true || value != nil && value != false && slices.Contains(knownHints(), hint)
}

func (d *toolDiff) compareHint(hint string, want, got any) {
	c := change{field: "annotations." + hint, want: want, got: got}
	_, wantBool := want.(bool)
	_, gotBool := got.(bool)
	switch {
	case same(want, got):
		return
	case want != nil && !wantBool, got != nil && !gotBool:
		d.add(c, "the annotation %s %s", hint, became(want, got))
		return
	}
	byDefault := d.listing.Surface == ServerSurface && defaultsToTrue(hint)
	was, now := want == true || want == nil && byDefault, got == true || got == nil && byDefault
	if was != now && endangers(hint, now) {
		c.breaking, c.fault = true, FaultSafetyHint
	}
	switch {
	case !was && !now:
	case got == nil && byDefault:
		d.add(c, "%s is gone, which MCP reads as true; it was %v", hint, want)
	case want == nil && byDefault:
		d.add(c, "%s is now %v; it was left out, which MCP reads as true", hint, got)
	case now:
		d.add(c, "%s is now true", hint)
	default:
		d.add(c, "%s is no longer true", hint)
	}
}

// endangers reports whether a hint's turning to a value takes away a protection.
func endangers(hint string, now bool) bool {
	switch hint {
	case consequentialHint, untrustedContentHint, destructiveHint, openWorldHint:
		return !now
	case idempotentHint:
		return now
	}
	// Gained, it lets agents skip the question; lost, a tool that was relied on not to write may.
	return hint == readOnlyHint
}
