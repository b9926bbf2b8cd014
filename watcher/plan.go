package watcher

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/npm"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

const (
	day = 24 * time.Hour
	// daily is a little short, so that a daily schedule never finds its last run a few seconds too fresh.
	daily = day - time.Minute
	// longestRetry caps the back-off of an inconclusive run.
	longestRetry = time.Hour
)

// planned is an environment that a site should have verdicts for.
type planned struct {
	name   string
	recipe lab.Recipe
	modes  []battery.Mode
	// key changes when anything that the environment is made from does.
	key string
	// untested says why the config gives no way to build it.
	untested string
}

// plan lists installed, then the candidates, each of which differs from it in one thing
// and runs the modes that this thing can affect.
func (v *visit) plan() []planned {
	installed := planned{
		name:  record.Installed,
		modes: v.battery.Modes(),
		key:   keyOf(v.battery.Seal, v.site.Config, v.w.Lab.Identify(v.site.Site)),
	}
	plan := []planned{installed}
	for _, candidate := range slices.Concat(v.planChrome(), v.planPolyfill(), v.planSDK(), v.planRehearsal()) {
		candidate.modes = slices.DeleteFunc(candidate.modes, func(m battery.Mode) bool { return !slices.Contains(installed.modes, m) })
		candidate.key = keyOf(installed.key, v.deploy(), candidate.key)
		if len(candidate.modes) > 0 {
			plan = append(plan, candidate)
		}
	}
	return plan
}

func (v *visit) planChrome() []planned {
	var plan []planned
	for _, channel := range v.w.Channels {
		version := v.readings[sources.ID{Kind: sources.KindChrome, Name: channel.Name}].Version
		p := planned{
			name:  record.ChromeEnv(channel.Name),
			modes: []battery.Mode{battery.None, battery.Polyfill, battery.Native},
			key:   keyOf(version, channel.Path, lab.Stamp(channel.Path)),
		}
		switch {
		case channel.Path != "":
			p.recipe.Browser.Path = channel.Path
		case !v.w.Download:
			p.untested = "set sources.chrome.download to true, or give the channel a path, to test it"
		case version == "":
			p.untested = "its version has not been read yet"
		default:
			p.recipe.Browser.Milestone = sources.Milestone(version)
		}
		plan = append(plan, p)
	}
	return plan
}

func (v *visit) planPolyfill() []planned {
	pinned, err := npm.ParseSpec(v.site.Polyfill)
	if err != nil {
		return nil
	}
	latest := npm.Spec{Name: pinned.Name, Version: v.readings[sources.ID{Kind: sources.KindPolyfill, Name: pinned.Name}].Version}
	if !newer(latest.Version, pinned.Version) {
		return nil
	}
	p := planned{
		name: record.PolyfillLatest, modes: []battery.Mode{battery.Polyfill},
		key: latest.String(), recipe: lab.Recipe{Polyfill: latest.String()},
	}
	if !v.site.optedIn(v.site.PolyfillLatest, v.battery) {
		p.untested = "set polyfill_latest to true to test it; for a site with a login, that puts new code into the session"
	}
	return []planned{p}
}

const howToTestSDK = "give the site an mcp.upgrade command for that SDK to test its releases"

func (v *visit) planSDK() []planned {
	if !slices.ContainsFunc(v.sources, func(s record.Source) bool { return s.ID.Kind == sources.KindSDK }) && v.site.Upgrade == nil {
		return nil
	}
	p := planned{name: record.SDKLatest, modes: []battery.Mode{battery.MCP}, untested: howToTestSDK}
	if upgrade := v.site.Upgrade; upgrade != nil {
		version := v.readings[upgrade.SDK].Version
		p.key, p.recipe.SDK, p.untested = version, version, ""
		if version == "" {
			p.untested = "its version has not been read yet"
		}
	}
	return []planned{p}
}

func (v *visit) planRehearsal() []planned {
	if len(v.state.Rehearsal) == 0 {
		return nil
	}
	p := planned{name: record.SpecDraft, modes: []battery.Mode{battery.Native}}
	for _, change := range v.state.Rehearsal {
		p.recipe.Reshape = append(p.recipe.Reshape, change.Reshape())
	}
	return []planned{p}
}

// fallsDue reports whether an environment owes a run of all its modes for a reason of its own.
func (p planned) fallsDue(env record.Environment, now time.Time) bool {
	return env.Key != p.key || !within(env.DueAt, now, daily)
}

// retryDue reports whether an inconclusive run has waited long enough. It waits as long as it has
// been inconclusive, which doubles the gap each time whatever the schedule.
func retryDue(env record.Environment, now time.Time) bool {
	return env.Pending || !within(env.TestedAt, now, min(env.TestedAt.Sub(env.Outage.Since), longestRetry))
}

// within reports whether then lies less than span before now.
// A time in the future comes from a clock that jumped, and must not put anything off.
func within(then, now time.Time, span time.Duration) bool {
	return !then.After(now) && now.Sub(then) < span
}

func newer(version, than string) bool {
	a, errA := semver.NewVersion(version)
	b, errB := semver.NewVersion(than)
	return errA == nil && errB == nil && a.GreaterThan(b)
}

func keyOf(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}
