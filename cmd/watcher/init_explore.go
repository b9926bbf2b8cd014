package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/draft"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher/report"
)

// exploration is what init found by following a page's links, and by taking the steps that it was given.
type exploration struct {
	// Pages counts those opened.
	Pages int `json:"pages"`
	// Routes holds all the tools on each.
	Routes     map[string][]string `json:"routes"`
	NotVisited []runner.Unvisited  `json:"not_visited"`
	SPA        bool                `json:"spa"`
	Ready      string              `json:"ready"`
	// Login is set where the site has a login page, and init was given no way through it.
	Login *loginHelp `json:"login,omitempty"`

	limit  int
	driver battery.Driver
}

func explorationOf(r initRequest, written *draft.Draft) *exploration {
	contract := &written.Battery.Contract
	e := &exploration{
		Pages: written.Map.Opened, Routes: map[string][]string{}, NotVisited: append([]runner.Unvisited{}, written.Map.Unvisited...),
		SPA: written.SPA, Ready: written.Map.Ready, limit: r.pages, driver: written.Battery.Driver,
	}
	for _, route := range contract.RouteNames() {
		e.Routes[route] = append([]string{}, contract.ToolNames(battery.PageSurface, route)...)
	}
	return e
}

// printFound continues the list of what was written.
func (e *exploration) printFound(text *report.Text) {
	for _, route := range slices.Sorted(maps.Keys(e.Routes)) {
		tools := strings.Join(e.Routes[route], ", ")
		if tools == "" {
			tools = "no tools"
		}
		text.Printf("  route     %s: %s", route, tools)
	}
	if e.SPA {
		text.Printf("  spa       a route with no file gets index.html")
	}
	if e.Ready != "" {
		text.Printf("  ready     %s", e.Ready)
	}
	// The last step may be init's own guess, so it is shown for checking.
	if steps := e.driver.Login; len(steps) > 0 {
		text.Printf("  login     %s", endOf(steps))
	}
	if steps := e.driver.Fallback; len(steps) > 0 {
		text.Printf("  fallback  %s", endOf(steps))
	}
}

func endOf(steps []battery.Step) string {
	return fmt.Sprintf("%s, ending in: %s", words.Count(len(steps), "step"), steps[len(steps)-1])
}

// printLeft says where more tools may be.
func (e *exploration) printLeft(text *report.Text) {
	text.Blank()
	text.Heading("Opened %s, by links alone: no button was pressed to find more", words.Count(e.Pages, "page"))
	for _, line := range notVisitedLines(e.NotVisited, e.limit) {
		text.Printf("  %s", line)
	}
	if e.Login == nil {
		return
	}
	text.Blank()
	text.Heading("There is a login page, and what is behind it is not in the battery")
	for _, line := range e.Login.lines("To start again signed in, remove the config and the battery. Then:") {
		text.Printf("%s", line)
	}
}

// notVisitedLines has a line for each reason.
func notVisitedLines(unvisited []runner.Unvisited, limit int) []string {
	const shown = 5
	var reasons, lines []string
	addresses := map[string][]string{}
	for _, u := range unvisited {
		if addresses[u.Why] == nil {
			reasons = append(reasons, u.Why)
		}
		addresses[u.Why] = append(addresses[u.Why], fmt.Sprintf("%.80s", u.Address))
	}
	for _, why := range reasons {
		all := addresses[why]
		list := strings.Join(all[:min(shown, len(all))], ", ")
		if len(all) > shown {
			list += fmt.Sprintf(" and %d more", len(all)-shown)
		}
		if why == runner.OverPageLimit {
			why = fmt.Sprintf("--pages is %d", limit)
		}
		lines = append(lines, fmt.Sprintf("not visited, since %s: %s", why, list))
	}
	return lines
}
