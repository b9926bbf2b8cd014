package candidate

import (
	"strings"

	"webmcp-watcher/sources/npm"
	"webmcp-watcher/watcher/record"
)

// Span returns the versions of a cause between which a failure began, or nothing where one of them is
// not known. The run that passed may be installed's or the candidate's own. blamed names a Part.
func Span(cause record.Cause, passed, failed record.Conditions, blamed string) record.Span {
	var span record.Span
	switch cause {
	case record.ByChrome:
		if passed.Browser.Product == "" && failed.Browser.Product == "" {
			span = record.Span{Name: record.ChromeName, Good: passed.Browser.Version, Bad: failed.Browser.Version}
		}
	case record.ByPolyfill:
		good, _ := npm.ParseSpec(passed.Polyfill) // a file has no releases
		if bad, _ := npm.ParseSpec(failed.Polyfill); bad.Name == good.Name {
			span = record.Span{Name: bad.Name, Good: good.Version, Bad: bad.Version}
		}
	case record.BySDK:
		// What follows a repo's name is the prefix of its tags.
		name, _, _ := strings.Cut(failed.LockedSDK.Name, " ")
		if span = (record.Span{Name: name, Good: passed.SDK, Bad: failed.SDK}); span.Good == "" {
			span.Good = failed.LockedSDK.Locked
		}
	case record.ByDependency:
		if packages := failed.Packages.Named(blamed); len(packages) > 0 {
			span = record.Span{Name: packages[0].Name, Good: packages[0].Locked, Bad: packages[0].Version}
			if before := passed.Packages.Named(span.Name); len(before) > 0 {
				span.Good = before[0].Version
			}
		}
	default:
	}
	if span.Name == "" || span.Good == "" || span.Good == span.Bad {
		return record.Span{}
	}
	span.InFirefox = strings.EqualFold(failed.Browser.Product, record.Firefox)
	return span
}
