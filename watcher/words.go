package watcher

import (
	"fmt"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// list joins a few items, and counts the rest.
func list[T ~string](items []T) string {
	const most = 8
	var shown []string
	for _, item := range items[:min(len(items), most)] {
		shown = append(shown, string(item))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(items)-most)
	}
	return strings.Join(shown, ", ")
}

func moment(t time.Time) string { return t.UTC().Format("2 January 15:04 MST") }

func capital(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

func sourceName(id sources.ID) string {
	switch id.Kind {
	case sources.KindSpec:
		return "the spec"
	case sources.KindChrome:
		return "Chrome " + capital(id.Name)
	case sources.KindChromeStatus:
		return "WebMCP's Chrome Status entry"
	case sources.KindMCPProtocol:
		return "the MCP protocol"
	case sources.KindSite:
		return "the site " + id.Name
	}
	return id.Name
}

// envName names an environment as the subject of a sentence, such as "Chrome Beta 161".
func envName(env record.Environment) string {
	if channel, isChrome := record.ChromeChannel(env.Name); isChrome {
		if milestone := sources.Milestone(env.On.Browser.Version); milestone > 0 {
			return fmt.Sprintf("Chrome %s %d", capital(channel), milestone)
		}
		return "Chrome " + capital(channel)
	}
	switch env.Name {
	case record.PolyfillLatest:
		return env.On.Polyfill
	case record.SDKLatest:
		return "SDK " + env.On.SDK
	case record.SpecDraft:
		return "the spec's draft"
	}
	return env.Name
}

// envVersion names an environment with the exact version that it tested.
func envVersion(env record.Environment) string {
	version := map[string]string{record.PolyfillLatest: env.On.Polyfill, record.SDKLatest: env.On.SDK, record.SpecDraft: "a rehearsal"}[env.Name]
	if version == "" && env.On.Browser.Version != "" {
		version = "Chrome " + env.On.Browser.Version
	}
	if version == "" {
		return env.Name
	}
	return fmt.Sprintf("%s (%s)", env.Name, version)
}

// reach says when a candidate's failures will be the visitors'.
func reach(env record.Environment, now time.Time) string {
	switch {
	case env.Name == record.ChromeStable:
		return "your visitors have it now"
	case env.Name == record.SpecDraft:
		return "this is a rehearsal, and no browser has shipped it"
	case swappedIn(env.Name) != record.ByChrome:
		return "nobody is affected until you upgrade"
	case env.ShipsOn.IsZero():
		return "Chrome's schedule gives no date for it"
	case env.ShipsOn.AddDate(0, 0, 1).Before(now):
		return "it was due to reach your visitors on " + env.ShipsOn.Format("2 January 2006")
	}
	return "it reaches your visitors on " + env.ShipsOn.Format("2 January 2006")
}

// whyOwed says which of an environment's modes could not run, and gives the first reason.
func whyOwed(env record.Environment) string {
	why := env.Untested
	for _, mode := range env.Owed {
		if errors := withStatus(inMode(env.Verdicts, mode), battery.Error); len(errors) > 0 {
			why = errors[0].Detail
			break
		}
	}
	return fmt.Sprintf("%s could not run on %s: %s", list(env.Owed), env.Name, why)
}

func score(verdicts []battery.Verdict) string { return record.TallyOf(verdicts).Score() }
