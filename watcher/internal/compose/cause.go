package compose

import (
	"fmt"

	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// because describes a flip's cause.
func because(e decide.Explanation) string {
	before, now := e.Before, e.Now
	var text string
	switch {
	case e.HasReference:
		return moves(now, e.Part) + "; the same source does not fail this way on the locked versions"
	case e.Compared:
		return envVersion(record.Environment{Name: e.Env, On: now}) + "; the same site does not fail this way with what is installed"
	case e.Cause == record.BySite:
		return siteChange(e)
	case e.Cause == record.ByBattery:
		return "a change to the battery"
	case e.Cause == record.ByUnknown && e.Failure:
		return "unknown; look first at the site's back end and data"
	case e.Cause == record.ByUnknown:
		return "unknown"
	case e.Env != record.Installed:
		return envVersion(record.Environment{Name: e.Env, On: now})
	case e.Cause == record.ByPolyfill:
		text = fmt.Sprintf("the polyfill, %s → %s", before.Polyfill, now.Polyfill)
	default:
		text = fmt.Sprintf("%s %s → %s", now.Browser.Name(), before.Browser.Version, now.Browser.Version)
	}
	if e.Suspect {
		return text + " is a suspect; the old version was not available to check"
	}
	return text
}

// moves reads "a 1.0.0 → 2.0.0 (imported at src/a.js:1)" for each of the named packages.
func moves(on record.Conditions, names string) string {
	return list(lists.Distinct(on.Packages.Named(names), func(pkg record.Package) string {
		move := record.Packages{pkg}.Moves()
		if place := on.ImportedAt[pkg.Name]; place != "" {
			return fmt.Sprintf("%s (imported at %s)", move, place)
		}
		return move
	}))
}

func siteChange(e decide.Explanation) string {
	switch before, now := e.Before.Deploy, e.Now.Deploy; {
	case before != "" && now != "" && before != now:
		return fmt.Sprintf("a deploy of your site, %s → %s", words.Short(before), words.Short(now))
	case e.Deployed:
		return "a deploy of your site"
	}
	return "a change to your site's server or config"
}
