package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/yamlfile"
)

// Offered is a tool as an agent finds it. It holds none of the job's secrets.
type Offered struct {
	battery.Tool
	Mode battery.Mode `json:"mode"`
	// Route is the first that has the tool, if the page lacks it as it opens.
	Route string `json:"route,omitempty"`
	// Frozen says that the contract has it.
	Frozen bool `json:"frozen"`
}

// List returns what the site offers now in the job's modes, or else in native and mcp. It calls no tool.
// A part of the site that cannot be read gives an error beside the tools of the others.
func (r *Runner) List(ctx context.Context, job Job) ([]Offered, error) {
	run := r.begin(ctx, job)
	defer run.end()
	all := []Offered{}
	var failures error
	for _, mode := range run.callModes() {
		add := func(route string, tools []battery.Tool) {
			for _, tool := range slices.SortedFunc(slices.Values(tools), func(a, b battery.Tool) int { return strings.Compare(a.Name, b.Name) }) {
				frozen, tool := run.Battery.Contract.Has(mode.Surface(), tool.Name), run.maskedTool(tool)
				if !slices.ContainsFunc(all, func(o Offered) bool { return o.Mode == mode && o.Name == tool.Name }) {
					all = append(all, Offered{Tool: tool, Mode: mode, Route: route, Frozen: frozen})
				}
			}
		}
		if err := run.listIn(ctx, mode, add); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", mode, err))
		}
	}
	return all, run.redacted(failures)
}

func (r *run) listIn(ctx context.Context, mode battery.Mode, add func(route string, tools []battery.Tool)) error {
	if mode == battery.MCP {
		tools, err := r.listServer(ctx)
		add("", tools)
		return err
	}
	s := &session{run: r, mode: mode, runID: newRunID()}
	defer s.close()
	if err := s.open(ctx); err != nil {
		return err
	}
	var failures error
	found := 0
	for _, route := range append([]string{""}, r.Battery.Contract.RouteNames()...) {
		if err := s.goTo(ctx, route); err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		add(route, s.listing.Tools)
		found += len(s.listing.Tools)
	}
	if found == 0 && failures == nil {
		return &NoToolsError{s.whyNoTools(ctx)}
	}
	return failures
}

func (r *run) maskedTool(tool battery.Tool) battery.Tool {
	tool.Name, tool.Title, tool.Description = r.redact(tool.Name), r.redact(tool.Title), r.redact(tool.Description)
	tool.InputSchema, tool.OutputSchema = r.masked(tool.InputSchema), r.masked(tool.OutputSchema)
	tool.Annotations, _ = r.masked(tool.Annotations).(map[string]any)
	return tool
}

func wrapRoute(route string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("route %s: %w", route, err)
}

func anyListing(browser.Listing) bool { return true }

// errNotOffered says that a mode has no such tool, and that the contract does not expect one.
var errNotOffered = errors.New("not offered")

// unknownTool says where a tool was looked for in vain.
func (r *run) unknownTool(name string, modes []battery.Mode, offered []string) error {
	slices.Sort(offered)
	text := "unknown tool " + match.Show(name) + yamlfile.Suggest(name, slices.Compact(offered))
	contract := &r.Battery.Contract
	lookedOnPage := slices.ContainsFunc(modes, func(mode battery.Mode) bool { return mode != battery.MCP })
	switch routes := contract.RoutesWith(name); {
	case len(routes) > 0:
		text += "\nTry: --mode native, since the page has it on the route " + list(routes)
	case contract.Has(battery.PageSurface, name):
		text += "\nTry: --mode native, since the page has it"
	case contract.Has(battery.ServerSurface, name):
		text += "\nTry: --mode mcp, since the server has it"
	case lookedOnPage:
		text += "\nIt is neither on the start page nor on a route (the contract has " + list(contract.RouteNames()) + ")." +
			"\nTry: if another page has it, add that page to routes in contract.json, then watcher freeze --capture"
	}
	return &RequestError{text}
}
