package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/origintrial"
)

// NoToolsError says that a page opened but offered no tool.
type NoToolsError struct {
	// Seen holds what the page did instead, as sentences. It is never empty.
	Seen []string
}

func (e *NoToolsError) Error() string {
	return "the page registers no tools: " + strings.Join(e.Seen, "; ")
}

// Inspect reads what the site offers now, on each surface that the job's contract has: the page in
// native mode with its routes, and the MCP server. The lifecycle is probed if the contract has that
// section. It calls none of the site's tools. With a *NoToolsError, the rest of the offer still holds.
func (r *Runner) Inspect(ctx context.Context, job Job) (offer battery.Offer, err error) {
	run := r.begin(ctx, job)
	defer run.end()
	run.capturing = true
	modes := run.modes()
	if slices.Contains(modes, battery.Native) {
		run.warm(battery.Native)
	}
	if slices.Contains(modes, battery.MCP) {
		if err = run.inspectServer(ctx, &offer); err != nil {
			return offer, run.redacted(err)
		}
	}
	if job.Battery.Contract.Lifecycle != nil {
		offer.Lifecycle = map[battery.Mode]battery.Lifecycle{}
	}
	if slices.Contains(modes, battery.Native) {
		err = run.inspectPage(ctx, battery.Native, &offer)
	}
	if slices.Contains(modes, battery.Polyfill) && offer.Lifecycle != nil && err == nil {
		if err = run.inspectPage(ctx, battery.Polyfill, &offer); err != nil {
			err = fmt.Errorf("polyfill mode: %w", err)
		}
	}
	return offer, run.redacted(err)
}

func (r *run) inspectPage(ctx context.Context, mode battery.Mode, offer *battery.Offer) error {
	s := &session{run: r, mode: mode, runID: newRunID()}
	defer s.close()
	err := s.open(ctx)
	if crash, ok := errors.AsType[*loginCrash](err); ok {
		return &NoToolsError{append(s.diagnose(ctx), s.line(crash.consequence()))}
	} else if err != nil {
		return err
	}
	start := s.listing
	if mode == battery.Native {
		tokens, _, err := s.tab.TrialTokens(ctx)
		if err != nil {
			return err
		}
		offer.Refused, offer.HasTrialToken = s.refusedTools(), origintrial.HasToken(tokens)
	}
	if offer.Lifecycle != nil {
		got, err := s.probeLifecycle(ctx)
		if err != nil {
			return fmt.Errorf("probe the lifecycle: %w", err)
		}
		offer.Lifecycle[mode] = battery.Lifecycle{Duplicate: got.Duplicate, Abort: got.Abort, Events: got.Events, Fires: s.dependedOn(got.Events)}
	}
	if mode != battery.Native {
		return nil
	}
	offer.Page, offer.Routes = append([]battery.Tool{}, start.Tools...), map[string][]battery.Tool{}
	offer.Uncarried = s.dropped()
	tools := len(offer.Page)
	for _, route := range r.Battery.Contract.RouteNames() {
		if err := s.reach(ctx, route); err != nil {
			return fmt.Errorf("route %s: %w", route, err)
		}
		offer.Routes[route] = append([]battery.Tool{}, s.listing.Tools...)
		tools += len(s.listing.Tools)
	}
	if tools == 0 {
		return &NoToolsError{s.whyNoTools(ctx)}
	}
	return nil
}

// refusedTools leaves out a name that is offered all the same, as after a second mount that was turned down.
func (s *session) refusedTools() []string {
	var names []string
	for _, refusal := range s.tab.Refusals() {
		names = append(names, cmp.Or(s.redact(refusal.Tool), "(no name)"))
	}
	slices.Sort(names)
	return without(slices.Compact(names), s.listing.Names())
}

func (s *session) whyNoTools(ctx context.Context) []string {
	seen := s.diagnose(ctx)
	for _, name := range s.listing.Forms {
		seen = append(seen, s.line("the form "+match.Show(name)+" has a toolname but is not listed as a tool"))
	}
	if len(seen) == 0 && len(s.seen().uses) == 0 {
		seen = append(seen, "no script looked for document.modelContext, and no form has a toolname")
	} else if len(seen) == 0 {
		l, done := s.locator(ctx)
		defer done()
		seen = append(seen, l.usage()[0].place.String()+" uses the API, but no tool was left registered")
	}
	if place, err := s.start.Parse(s.tab.Place().URL); err == nil && (place.Host != s.start.Host || strings.Trim(place.Path, "/") != strings.Trim(s.start.Path, "/")) {
		seen = append(seen, s.line("the page led to "+place.Host+place.Path+", so it may need a login"))
	}
	return seen
}
