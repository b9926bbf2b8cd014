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
	"webmcp-watcher/internal/words"
)

// dropped names the hints and fields that the probe tool was given, and the engine did not list.
func (s *session) dropped() []string {
	if s.abilities == nil {
		return nil
	}
	return slices.Clone(s.abilities.Dropped)
}

// uncarried names those of them that are not compared.
func (s *session) uncarried() []string {
	return slices.DeleteFunc(s.dropped(), func(name string) bool {
		return s.mode == battery.Native && !slices.Contains(battery.NeverListedByBrowsers(), name)
	})
}

func (s *session) compare(l browser.Listing, route string) []battery.Difference {
	contract := &s.Battery.Contract
	differences := contract.Compare(battery.Listing{Surface: battery.PageSurface, Route: route, Tools: l.Tools, Uncarried: s.uncarried()})
	excused := s.unusableForms(l)
	differences = slices.DeleteFunc(differences, func(d battery.Difference) bool { return slices.Contains(excused, d.Tool) })
	for i, d := range differences {
		if slices.Contains(s.dropped(), strings.TrimPrefix(d.Field, "annotations.")) {
			differences[i].Uncarried, differences[i].Fault = true, battery.FaultContract
		}
	}
	if s.abilities != nil && s.abilities.Forms {
		// An engine passes over a form with a bad name without a word.
		for _, name := range without(without(l.Forms, l.Names()), contract.ToolNames(battery.PageSurface, route)) {
			differences = append(differences, lacking(name, "the form %s has a toolname but is not listed as a tool", match.Show(name)))
		}
	}
	return differences
}

func lacking(tool, format string, args ...any) battery.Difference {
	return battery.Difference{Tool: tool, Text: fmt.Sprintf(format, args...), Breaking: true, Fault: battery.FaultMissingTool}
}

// reach goes from the start page as it opens to a route, and lets its tools settle.
func (s *session) reach(ctx context.Context, route string) error {
	err := s.visit(ctx)
	if err == nil {
		err = s.act(ctx, s.Battery.Contract.Routes[route].Steps)
	}
	if err == nil {
		err = s.settleOn(ctx, route, s.Battery.Driver.ToolsWithin)
		s.offered[route] = s.names(s.listing)
	}
	return err
}

func (p *pageChecks) checkContract(ctx context.Context) (battery.Verdict, error) {
	contract := &p.Battery.Contract
	p.noteLosses(ctx, "")
	differences, forms := p.compare(p.listing, ""), p.unusableForms(p.listing)
	if budget := p.Battery.Driver.ToolsWithin; budget > 0 {
		for _, name := range p.tab.RegisteredAfter(p.opened.Add(budget)) {
			differences = append(differences, lacking(name, "%s: registered later than tools_within allows", name))
		}
	}
	onStart := slices.Clone(differences)
	for _, route := range contract.RouteNames() {
		var step *browser.StepError
		err := p.reach(ctx, route)
		p.losses.partial = p.losses.partial || err != nil
		if errors.As(err, &step) {
			differences = append(differences, lacking("", "route %s cannot be reached: %v", route, step))
			continue
		}
		if err != nil && len(differences) > 0 {
			break
		}
		if err != nil {
			return battery.Verdict{}, fmt.Errorf("route %s: %w", route, err)
		}
		p.noteLosses(ctx, route)
		forms = append(forms, without(p.unusableForms(p.listing), forms)...)
		differences = append(differences, slices.DeleteFunc(p.compare(p.listing, route), func(d battery.Difference) bool {
			return slices.ContainsFunc(onStart, func(told battery.Difference) bool { told.Text = d.Text; return told == d })
		})...)
	}
	v := contractVerdict(differences, contract.ToolNames(battery.PageSurface, ""), p.offered[""])
	v.Warnings = p.losses.ofOthers(contract)
	if routes := len(contract.Routes); routes > 0 && v.Status == battery.Pass {
		v.Detail += ", and those of " + words.Count(routes, "route")
	}
	if names := slices.DeleteFunc(p.uncarried(), func(name string) bool { return !freezes(contract, name) }); len(names) > 0 {
		v.Notes = append(v.Notes, fmt.Sprintf("not compared, because %s drops it: %s", p.engineName(), list(names)))
	}
	for _, name := range p.dropped() {
		if slices.ContainsFunc(differences, func(d battery.Difference) bool { return strings.TrimPrefix(d.Field, "annotations.") == name }) {
			v.Notes = append(v.Notes, fmt.Sprintf("%s drops %s from every tool", p.engineName(), name))
		}
	}
	if len(forms) > 0 {
		v.Excused = forms
		v.Notes = append(v.Notes, fmt.Sprintf("not compared, because %v: %s", errNoForms, list(forms)))
	}
	return v, nil
}

// freezes reports whether any tool of the page has a hint or field frozen.
func freezes(contract *battery.Contract, name string) bool {
	for _, route := range append(contract.RouteNames(), "") {
		for _, tool := range contract.Tools(battery.PageSurface, route) {
			if tool.Annotations[name] != nil || name == "title" && tool.Title != nil || name == "outputSchema" && tool.OutputSchema != nil {
				return true
			}
		}
	}
	return false
}

// contractVerdict takes the names that are frozen and offered where a visitor first arrives.
func contractVerdict(differences []battery.Difference, frozen, offered []string) battery.Verdict {
	if len(differences) == 0 {
		return passed("%s as frozen", words.Count(len(frozen), "tool"))
	}
	v := failed(battery.FaultOf(differences), "%s%s", shortfall(frozen, offered), battery.Summarize(differences))
	if len(offered) == 0 && len(frozen) > 0 {
		v.Detail = fmt.Sprintf("0 registered, want %d", len(frozen))
	}
	v.Differences = differences
	return v
}

// shortfall is the start of a detail where only some of a batch of tools have come.
func shortfall(want, got []string) string {
	if len(got) == 0 || len(got) >= len(want) || len(without(got, want)) > 0 {
		return ""
	}
	return fmt.Sprintf("partly registered, %d of %d: ", len(got), len(want))
}

// compareNames words how two sets of names differ, or is empty.
func compareNames(want, got []string) string {
	missing, extra := without(want, got), without(got, want)
	switch {
	case len(missing) > 0 && len(extra) > 0:
		return fmt.Sprintf("want %s, got %s in its place", list(missing), list(extra))
	case len(missing) > 0 && len(got) == 0:
		return fmt.Sprintf("0 registered, want %d", len(want))
	case len(missing) > 0:
		return shortfall(want, got) + "want " + list(missing) + " too"
	case len(extra) > 0:
		return fmt.Sprintf("want %s, got %s too", words.Count(len(want), "tool"), list(extra))
	}
	return ""
}
