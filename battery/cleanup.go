package battery

import (
	"errors"
	"fmt"
	"slices"

	"webmcp-watcher/battery/internal/match"
)

// CheckCleanup is the id of the check that a driver with a cleanup has. Only there may no case take it.
const CheckCleanup = "cleanup"

// CleanupItem is one entry of a driver's cleanup: a person's step, or else a call.
type CleanupItem struct {
	Step Step
	Call *CleanupCall
}

// CleanupCall calls a tool, which must not end in an error. Input is never nil, and may hold saved names.
type CleanupCall struct {
	Tool   string         `json:"tool"`
	Input  map[string]any `json:"input"`
	Person Answer         `json:"person"`
}

// UnmarshalYAML reads a call where there is a tool, and else a step.
func (c *CleanupItem) UnmarshalYAML(decode func(any) error) error {
	var keys map[string]unread
	if decode(&keys) != nil || !hasKey(keys, "tool") {
		return decode(&c.Step)
	}
	c.Call = &CleanupCall{Input: map[string]any{}}
	if err := decode(c.Call); err != nil || c.Call.Tool != "" {
		return err
	}
	return errors.New("needs tool, the tool to call")
}

// CleanupFor returns the parts of the cleanup that a mode can take, as cases that are done whole or
// not at all: each is some steps, as Before, and the call that follows them. Tool is empty after the last call.
func (b *Battery) CleanupFor(mode Mode) []Case {
	var parts []Case
	var steps []Step
	for _, item := range b.Driver.Cleanup {
		if item.Call == nil {
			if mode != MCP {
				steps = append(steps, item.Step)
			}
			continue
		}
		if call := item.Call; mode != None && hasKey(b.Contract.everywhere(mode.Surface()), call.Tool) {
			parts = append(parts, Case{Before: steps, Tool: call.Tool, Input: call.Input, Person: call.Person})
			steps = nil
		}
	}
	last := Case{Before: steps}
	switch {
	case len(steps) == 0:
		return parts
	case mode == None && (len(b.Driver.Fallback) == 0 || len(b.Needs(last, PageSurface)) > 0):
		// Only the fallback has effects there, and it saves nothing.
		return nil
	}
	return append(parts, last)
}

func (b *Battery) validateCleanup(v *validator) {
	for i, item := range b.Driver.Cleanup {
		at := fmt.Sprintf("cleanup[%d]", i)
		if item.Call == nil {
			v.require(b.Contract.Page != nil, at, "is a step on a page, but the contract has no webmcp")
			v.step(at, item.Step)
			continue
		}
		onPage := b.Contract.everywhere(PageSurface)
		v.knownTool(at+".tool", "tool", item.Call.Tool, keysOfBoth(onPage, b.Contract.everywhere(ServerSurface)), &b.Contract)
		if person := item.Call.Person; person != "" && hasKey(onPage, item.Call.Tool) {
			v.require(len(b.PersonSteps(Case{Person: person})) > 0, at+".person", "needs steps under person.%s", person)
		}
	}
}

// validateCleanupNames refuses a name that no case saves, since its part of the cleanup would never be done.
func (b *Battery) validateCleanupNames(v *validator) {
	saved := []string{match.RunName}
	for _, c := range b.Cases {
		saved = append(saved, sortedKeys(c.Save)...)
	}
	for i, item := range b.Driver.Cleanup {
		texts := stepTexts([]Step{item.Step})
		if item.Call != nil {
			texts = []any{item.Call.Input}
		}
		for _, name := range match.Names(texts) {
			v.require(slices.Contains(saved, name), fmt.Sprintf("cleanup[%d]", i), "no case saves {{%s}}", name)
		}
	}
}
