package candidate

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/npm"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

// HowToTestSDK is why an SDK's release goes untested.
const HowToTestSDK = "give the site an mcp.upgrade command for that SDK to test its releases"

const (
	notReadYet   = "its version has not been read yet"
	untilUpgrade = "nobody is affected until you upgrade"
)

// kinds is in the order in which they run.
var kinds = []Kind{
	{
		Name: record.ChromeEnv(""), Cause: record.ByChrome, Plan: planChrome, OwnBrowser: true,
		Modes:   []battery.Mode{battery.None, battery.Polyfill, battery.Native},
		Version: func(on record.Conditions) string { return on.Browser.Version },
		Label:   chromeLabel,
		Title:   chromeTitle,
		Reach:   "Chrome's schedule gives no date for it",
		Flags: func(env string, _ record.Conditions) []string {
			channel, _ := record.ChromeChannel(env)
			return []string{"--browser", channel}
		},
	},
	{
		Name: record.Firefox, Cause: record.ByFirefox, Plan: planFirefox, OwnBrowser: true,
		Modes:   []battery.Mode{battery.None, battery.Polyfill},
		Version: func(on record.Conditions) string { return on.Browser.Version },
		Label:   labelled("Firefox"),
		Title: func(_ string, on record.Conditions) string {
			return fmt.Sprint("Firefox ", sources.Milestone(on.Browser.Version))
		},
		Flags: func(env string, _ record.Conditions) []string { return []string{"--browser", env} },
	},
	newestPolyfill, inFirefox(newestPolyfill),
	newestPackages, inFirefox(newestPackages),
	{
		Name: record.SDKLatest, Cause: record.BySDK, Plan: planSDK,
		Modes:   []battery.Mode{battery.MCP},
		Version: func(on record.Conditions) string { return on.SDK },
		Label:   labelled("Newest SDK"),
		Title:   func(_ string, on record.Conditions) string { return "SDK " + on.SDK },
		Reach:   untilUpgrade,
		Flags:   byName,
		Lacks:   lacksUpgrade,
	},
	{
		Name: record.SpecDraft, Cause: record.BySpec, Plan: planRehearsal,
		Modes:   []battery.Mode{battery.Native},
		Version: reshaped,
		Label:   labelled("Spec draft"),
		Title:   func(string, record.Conditions) string { return "the spec's draft" },
		Reach:   "this is a rehearsal, and no browser has shipped it",
		Flags:   byName,
		Absent:  "no change to the spec is waiting to be rehearsed",
	},
}

var newestPolyfill = Kind{
	Name: record.PolyfillLatest, Cause: record.ByPolyfill, Plan: planPolyfill,
	Modes:   []battery.Mode{battery.Polyfill},
	Version: func(on record.Conditions) string { return on.Polyfill },
	Label:   labelled("Newest polyfill"),
	Title:   func(_ string, on record.Conditions) string { return on.Polyfill },
	Reach:   untilUpgrade,
	Flags:   func(_ string, on record.Conditions) []string { return []string{"--polyfill", on.Polyfill} },
}

var newestPackages = Kind{
	Name: record.DepsLatest, Cause: record.ByDependency, Plan: planDeps,
	Modes:   []battery.Mode{battery.None, battery.Polyfill, battery.Native},
	Version: func(on record.Conditions) string { return on.Packages.Releases() },
	Label:   labelled("Newest packages"),
	Title:   func(_ string, on record.Conditions) string { return on.Packages.Releases() },
	Reach:   "visitors are not affected until you upgrade",
	Flags:   byName,
	Lacks:   lacksApp,
	Absent:  "no cycle has read a release that is newer than its locked versions",
}

func byName(env string, _ record.Conditions) []string { return []string{"--env", env} }

func labelled(label string) func(string) string { return func(string) string { return label } }

func chromeLabel(env string) string {
	channel, _ := record.ChromeChannel(env)
	return "Chrome " + strings.ToUpper(channel[:1]) + channel[1:]
}

func chromeTitle(env string, on record.Conditions) string {
	title := chromeLabel(env)
	if milestone := sources.Milestone(on.Browser.Version); milestone > 0 {
		return fmt.Sprint(title, " ", milestone)
	}
	return title
}

func planChrome(facts Facts) []Planned {
	var plan []Planned
	for _, channel := range facts.Channels {
		source := sources.ID{Kind: sources.KindChrome, Name: channel.Name}
		version := facts.Readings[source].Version
		p := Planned{Name: record.ChromeEnv(channel.Name), Sources: []sources.ID{source}}
		// A version's own build may be published after a neighbour has stood in for it.
		p.Key = fmt.Sprint(version, channel, sources.ExactBuildPublished(facts.Readings[source]))
		p.Visitors = p.Name == record.ChromeStable
		switch {
		case channel.Path != "":
			p.Recipe.Browser.Path = channel.Path
		case !facts.Download:
			p.Untested = "set sources.chrome.download to true, or give the channel a path, to test it"
		case version == "":
			p.Untested = notReadYet
		default:
			// With a Milestone, Dev would fall back on Canary's build.
			p.Recipe.Browser = lab.Browser{Version: version}
		}
		plan = append(plan, p)
	}
	return plan
}

func planPolyfill(facts Facts) []Planned {
	pinned, err := npm.ParseSpec(facts.Site.Polyfill)
	if err != nil {
		return nil
	}
	source := sources.ID{Kind: sources.KindPolyfill, Name: pinned.Name}
	latest := npm.Spec{Name: pinned.Name, Version: facts.Readings[source].Version}
	if !newer(latest.Version, pinned.Version) {
		return nil
	}
	p := Planned{Name: record.PolyfillLatest, Key: latest.String(), Recipe: lab.Recipe{Polyfill: latest.String()}, Sources: []sources.ID{source}}
	if !facts.NewPolyfill {
		p.Untested = "set polyfill_latest to true to test it; for a site with a login, that puts new code into the session"
	}
	return []Planned{p}
}

func newer(version, than string) bool {
	a, errA := semver.NewVersion(version)
	b, errB := semver.NewVersion(than)
	return errA == nil && errB == nil && a.GreaterThan(b)
}

func lacksUpgrade(site lab.Site) string {
	if site.Upgrade == nil {
		return "mcp.upgrade"
	}
	return ""
}

func planSDK(facts Facts) []Planned {
	if upgrade := facts.Site.Upgrade; upgrade != nil {
		version := facts.Readings[upgrade.SDK].Version
		p := Planned{Name: record.SDKLatest, Key: version, Recipe: lab.Recipe{SDK: version}, Sources: []sources.ID{upgrade.SDK}}
		if version == "" {
			p.Untested = notReadYet
		}
		return []Planned{p}
	}
	for source := range facts.Readings {
		if source.Kind == sources.KindSDK {
			return []Planned{{Name: record.SDKLatest, Untested: HowToTestSDK}}
		}
	}
	return nil
}

func planRehearsal(facts Facts) []Planned {
	if len(facts.Rehearsal) == 0 {
		return nil
	}
	p := Planned{Name: record.SpecDraft}
	for _, change := range facts.Rehearsal {
		p.Recipe.Reshape = append(p.Recipe.Reshape, change.Reshape())
	}
	return []Planned{p}
}

func reshaped(on record.Conditions) string {
	var names []string
	for _, reshape := range on.Reshape {
		names = append(names, reshape.Name)
	}
	return strings.Join(names, ", ")
}
