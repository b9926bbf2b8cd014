package watcher

import (
	"fmt"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher/record"
)

// holdBackFunc runs a mode with the browser or the polyfill as it was before. It gives nil if it cannot.
type holdBackFunc func(record.Cause, battery.Mode, record.Conditions) []battery.Verdict

// explain returns a flip's cause, a phrase that describes it, and whether holding it back undid the flip.
// Only the browser and the polyfill can be held back, so it asks for two further runs of a mode at most.
func explain(f flip, before, now record.Conditions, holdBack holdBackFunc) (cause record.Cause, because string, proven bool) {
	switch {
	case f.Kind == record.New && f.verdict.ID == battery.CheckOriginTrial, f.Kind == record.Gone && f.before.ID == battery.CheckOriginTrial:
		return record.BySite, "the site's config changed", false
	case f.Kind == record.New, f.Kind == record.Gone:
		return record.ByBattery, "", false
	}
	cause = record.ByUnknown
	heldBack := map[record.Cause]battery.Verdict{}
	for f.before.Status != "" {
		var next record.Cause
		if cause, next = findCause(f, suspects(f, before, now), heldBack); next == "" {
			break
		}
		heldBack[next], _ = find(holdBack(next, f.Mode, before), checkOf(f.verdict))
	}
	// Installed is a candidate with its one difference held back, and the check does not fail there.
	if swapped := swappedIn(f.Env); cause == record.ByUnknown && swapped != "" && f.To == battery.Fail && f.installedRan {
		return swapped, describeCandidate(swapped, now), true
	}
	without, tried := heldBack[cause]
	return cause, describeCause(f, cause, before, now), tried && alike(f.before, without)
}

// suspects lists what a mode used that has changed. A deploy that could not have been seen
// is always a suspect, as ByUnknown.
func suspects(f flip, before, now record.Conditions) []record.Cause {
	mode := f.Mode
	serverChanged := mode == battery.MCP && now.SDK == "" && before.Server != "" && now.Server != "" && before.Server != now.Server
	deployed := f.deployed || before.Deploy != "" && now.Deploy != "" && before.Deploy != now.Deploy
	siteChanged := deployed || serverChanged || before.Config != now.Config
	var changed []record.Cause
	for _, suspect := range []struct {
		cause   record.Cause
		changed bool
	}{
		{record.ByChrome, mode != battery.MCP && before.Browser.Version != now.Browser.Version},
		{record.ByPolyfill, mode == battery.Polyfill && before.Polyfill != now.Polyfill},
		{record.BySDK, before.SDK != now.SDK},
		{record.BySpec, !slices.Equal(before.Reshape, now.Reshape)},
		{record.ByBattery, before.Seal != now.Seal},
		{record.BySite, siteChanged},
		{record.ByUnknown, !siteChanged && (before.Deploy == "" || now.Deploy == "")},
	} {
		if suspect.changed {
			changed = append(changed, suspect.cause)
		}
	}
	return changed
}

// findCause returns the cause, or else the next suspect to hold back.
// heldBack has the check's verdict with each suspect that was held back so far.
func findCause(f flip, suspects []record.Cause, heldBack map[record.Cause]battery.Verdict) (cause, next record.Cause) {
	// A re-freeze needs more than a lone suspect, since a deploy can go unseen.
	if len(suspects) == 1 && (f.Env != record.Installed || !contractOnly(f.verdict)) {
		return suspects[0], ""
	}
	var left []record.Cause
	for _, suspect := range suspects {
		verdict, tried := heldBack[suspect]
		switch {
		case !tried && (suspect == record.ByChrome || suspect == record.ByPolyfill):
			return "", suspect
		case tried && alike(f.before, verdict):
			return suspect, ""
		case !tried || !alike(f.verdict, verdict):
			left = append(left, suspect)
		}
	}
	if len(left) == 1 {
		return left[0], ""
	}
	return record.ByUnknown, ""
}

// swappedIn returns the one thing in which a candidate differs from installed.
func swappedIn(env string) record.Cause {
	if _, isChrome := record.ChromeChannel(env); isChrome {
		return record.ByChrome
	}
	return map[string]record.Cause{
		record.PolyfillLatest: record.ByPolyfill, record.SDKLatest: record.BySDK, record.SpecDraft: record.BySpec,
	}[env]
}

func describeCandidate(cause record.Cause, now record.Conditions) string {
	what := map[record.Cause]string{
		record.ByChrome:   "Chrome " + now.Browser.Version,
		record.ByPolyfill: "the polyfill " + now.Polyfill,
		record.BySDK:      "the SDK's release " + now.SDK,
		record.BySpec:     "the spec draft",
	}[cause]
	return what + "; the same site does not fail this way on installed"
}

func describeCause(f flip, cause record.Cause, before, now record.Conditions) string {
	siteUnchanged := ""
	if now.Deploy != "" && now.Deploy == before.Deploy && now.Config == before.Config {
		siteUnchanged = "; your site did not change"
	}
	switch cause {
	case record.ByChrome:
		return fmt.Sprintf("Chrome %s → %s%s", before.Browser.Version, now.Browser.Version, siteUnchanged)
	case record.ByPolyfill:
		return fmt.Sprintf("the polyfill, %s → %s%s", before.Polyfill, now.Polyfill, siteUnchanged)
	case record.BySDK:
		return fmt.Sprintf("the SDK, %s → %s%s", before.SDK, now.SDK, siteUnchanged)
	case record.BySpec:
		return "the spec draft" + siteUnchanged
	case record.ByBattery:
		return "the battery was re-frozen"
	case record.BySite:
		if now.Deploy != "" && before.Deploy != "" && now.Deploy != before.Deploy {
			return fmt.Sprintf("a deploy of your site, %s → %s", words.Short(before.Deploy), words.Short(now.Deploy))
		}
		if f.deployed {
			return "a deploy of your site"
		}
		return "a change to your site's server or config"
	}
	if f.To != battery.Fail {
		return "unknown"
	}
	return "unknown: no one thing that the run used explains it, so look first at the site's markup, back end and data"
}
