package battery

import (
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/match"
)

// Modes returns the modes that the contract calls for, in the order they run.
func (b *Battery) Modes() []Mode {
	return slices.DeleteFunc(Modes(), func(m Mode) bool {
		return !slices.Contains(b.Contract.Surfaces(), m.Surface())
	})
}

// Checks returns the ids of a mode's checks in report order, or none if the battery lacks
// the mode. Mode none has errors, and fallback if the driver has one. CheckOriginTrial is
// never among them, since the config decides on it.
func (b *Battery) Checks(mode Mode) []string {
	if !slices.Contains(b.Modes(), mode) {
		return nil
	}
	var cleanup []string
	if len(b.CleanupFor(mode)) > 0 {
		cleanup = []string{CheckCleanup}
	}
	if mode == None {
		if len(b.Driver.Fallback) == 0 {
			return []string{CheckErrors}
		}
		return append([]string{CheckErrors, CheckFallback}, cleanup...)
	}
	ids := []string{CheckContract}
	if len(b.Contract.AgentsOf(mode)) > 0 {
		ids = append(ids, CheckAgents)
	}
	for _, c := range b.CasesFor(mode) {
		ids = append(ids, c.ID)
	}
	if mode == MCP {
		return append(ids, cleanup...)
	}
	ids = append(append(ids, CheckErrors), cleanup...)
	if _, ok := b.Contract.LifecycleFor(mode); ok {
		ids = append(ids, CheckLifecycle)
	}
	if _, ok := b.Contract.TeardownFor(mode); ok {
		ids = append(ids, CheckTeardown)
	}
	if b.Contract.BFCache != nil {
		ids = append(ids, CheckBFCache)
	}
	return ids
}

// CasesFor returns the cases that run in a mode, in order. Mode none has none.
func (b *Battery) CasesFor(mode Mode) []Case {
	var cases []Case
	for _, c := range b.Cases {
		if mode != None && slices.Contains(c.Surfaces, mode.Surface()) {
			cases = append(cases, c)
		}
	}
	return cases
}

// Safe reports whether a case may run on a site that has not allowed effects: it is marked
// safe, or its tool and each tool that its observations call are frozen as read-only, and
// its before steps only move about and look.
func (b *Battery) Safe(c Case, surface Surface) bool {
	if c.Safe {
		return true
	}
	for _, o := range c.Expect.Observed {
		if p := b.Driver.Observe[o.Name].For(surface); p != nil && p.Tool != "" && !b.readOnly(p.Tool, surface) {
			return false
		}
	}
	acts := func(s Step) bool { return s.Goto == "" && s.See == nil && s.Gone == "" && !s.Back }
	if surface == PageSurface && slices.ContainsFunc(c.Before, acts) {
		return false
	}
	return b.readOnly(c.Tool, surface)
}

func (b *Battery) readOnly(name string, surface Surface) bool {
	definitions := b.Contract.everywhere(surface)[name]
	for _, tool := range definitions {
		if tool.Annotations["readOnlyHint"] != true {
			return false
		}
	}
	return len(definitions) > 0
}

// PersonSteps returns what the person does on the page in a case: its own steps, else the
// driver's for its answer, which is confirm after a cancel. It is empty if nobody is asked.
func (b *Battery) PersonSteps(c Case) []Step {
	switch {
	case len(c.PersonSteps) > 0:
		return c.PersonSteps
	case c.Person == Confirm || c.Cancel:
		return b.Driver.Person.Confirm
	case c.Person == Decline:
		return b.Driver.Person.Decline
	case c.Person == Dismiss:
		return b.Driver.Person.Dismiss
	}
	return nil
}

// Uncovered returns the tools that no case calls, sorted. One that is called on one surface
// only is given with the other, as "book_seat (mcp)".
func (b *Battery) Uncovered() []string {
	var names []string
	for _, surface := range b.Contract.Surfaces() {
		for name := range b.Contract.everywhere(surface) {
			var here, anywhere bool
			for _, c := range b.Cases {
				anywhere = anywhere || c.Tool == name
				here = here || c.Tool == name && slices.Contains(c.Surfaces, surface)
			}
			if !anywhere {
				names = append(names, name)
			} else if !here {
				names = append(names, name+" ("+string(surface)+")")
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Gaps says what a pass leaves untested, for every run to repeat.
func (b *Battery) Gaps() []string {
	if len(b.Cases) == 0 {
		return []string{"the battery has no cases, so only the contract is checked"}
	}
	var gaps, unobserved []string
	if uncovered := b.Uncovered(); len(uncovered) > 0 {
		gaps = append(gaps, "no case covers "+strings.Join(uncovered, ", "))
	}
	for _, c := range b.Cases {
		if (c.Cancel || c.Person == Decline || c.Person == Dismiss) && len(c.Expect.Observed) == 0 {
			unobserved = append(unobserved, c.ID)
		}
	}
	if len(unobserved) > 0 {
		gaps = append(gaps, "no observation shows that the call had no effect in "+strings.Join(unobserved, ", "))
	}
	return gaps
}

// HasLogin reports whether the driver logs in.
func (b *Battery) HasLogin() bool { return len(b.Driver.Login) > 0 }

// Needs returns the saved names that a case uses on a surface, sorted, without {{run}}.
func (b *Battery) Needs(c Case, surface Surface) []string {
	values := []any{c.Input, c.Expect.Result, c.Expect.Content}
	if c.Expect.Error != nil {
		values = append(values, c.Expect.Error.Contains)
	}
	for _, o := range c.Expect.Observed {
		values = append(values, o.Want)
		if p := b.Driver.Observe[o.Name].For(surface); p != nil {
			values = append(values, p.Input, p.URL)
		}
	}
	if surface == PageSurface {
		values = append(values, stepTexts(slices.Concat(c.Before, b.PersonSteps(c)))...)
	}
	return slices.DeleteFunc(match.Names(values), func(name string) bool { return name == match.RunName })
}
