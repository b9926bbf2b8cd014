package runner

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/source"
	"webmcp-watcher/internal/httprule"
)

// locator puts the positions of one session's scripts through their source maps.
type locator struct {
	*session
	// scripts are the only addresses that are asked for a map. A stack is the page's text, and may name any.
	scripts []string
	get     source.Get
}

// locator returns one whose downloads share a single timeout, so that slow maps cannot hold up a run.
func (s *session) locator(ctx context.Context) (_ *locator, done func()) {
	limited, done := context.WithTimeout(ctx, max(s.Site.Timeout, defaultTimeout))
	get := func(target *url.URL) (*http.Response, error) {
		cookies := s.configuredCookies(target)
		if s.tab != nil {
			if held, err := s.tab.Cookies(ctx, target.String()); err == nil {
				cookies = held
			}
		}
		return s.send(limited, http.MethodGet, target, nil, cookies)
	}
	return &locator{session: s, scripts: s.seen().scripts, get: get}, done
}

// locate returns the innermost place of a stack that is in the site's own code, and the library that it
// had called. With no such place, it returns the innermost one.
func (l *locator) locate(stack source.Stack) (place battery.Place, library string) {
	var innermost battery.Place
	for _, frame := range stack.Frames() {
		place = l.place(frame)
		if place.Package == "" {
			return place, library
		}
		innermost, library = cmp.Or(innermost, place), place.Package
	}
	return innermost, ""
}

func (l *locator) place(frame source.Frame) battery.Place {
	place := l.unmapped(frame)
	if loaded, found := l.loadedAs(frame.URL); found && place.Package == "" {
		frame.URL = loaded
		if mapped, ok := l.maps.Locate(frame, l.get); ok {
			place = mapped
		}
	}
	place.File, place.Package = l.line(place.File), l.line(place.Package)
	return place
}

// loadedAs finds a script even by an address that has lost its query, as in a CSP's report.
func (l *locator) loadedAs(address string) (string, bool) {
	if slices.Contains(l.scripts, address) {
		return address, true
	}
	i := slices.IndexFunc(l.scripts, func(script string) bool { return strings.HasPrefix(script, address+"?") })
	if i < 0 {
		return "", false
	}
	return l.scripts[i], true
}

func (l *locator) unmapped(frame source.Frame) battery.Place {
	place := battery.Place{Line: frame.Line, Column: frame.Column}
	script, err := url.Parse(frame.URL)
	if err != nil {
		return battery.Place{}
	}
	if place.Package, place.File = source.PackageOf(script); place.Package != "" {
		return place
	}
	place.File = script.Hostname() + script.Path
	if l.onSite(script) || httprule.Origin(script) == l.shownOrigin() {
		place.File = cmp.Or(strings.TrimPrefix(script.Path, "/"), "(page)")
	}
	return place
}

// shownOrigin is where the site's address has led, such as to its www host.
func (s *session) shownOrigin() string {
	if s.tab == nil {
		return ""
	}
	shown, err := url.Parse(s.tab.Place().URL)
	if err != nil {
		return ""
	}
	return httprule.Origin(shown)
}

// placed rewrites the positions in a line of the console.
func (l *locator) placed(line string) string {
	return source.ReplaceFrames(line, func(frame source.Frame) string { return l.place(frame).String() })
}
