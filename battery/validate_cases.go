package battery

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/yamlfile"
)

// caseKeys are the names that a cases file gives to a case's parts.
type caseKeys struct {
	tool, person, surfaces, expect, err string
	builtIn                             []string
}

var ownKeys = caseKeys{"tool", "person", "surfaces", "expect", "error", append(builtInExpectations(), contentKey)}

// contentKey is built in too, but gives way to an observation of that name, which older batteries may have.
const contentKey = "content"

func builtInExpectations() []string { return []string{"result", "error", "tools"} }

// validateCases also fills in each case's defaults.
func (b *Battery) validateCases(v *validator, keys caseKeys) {
	v.require(len(b.Cases) > 0, "", "has no cases: add one, or remove the file to check the contract alone")
	reserved := []string{CheckContract, CheckErrors, CheckFallback, CheckLifecycle, CheckTeardown, CheckOriginTrial}
	// A battery from before this check may have a case of its name.
	if b.Contract.BFCache != nil {
		reserved = append(reserved, CheckBFCache)
	}
	if len(b.Contract.Agents) > 0 {
		reserved = append(reserved, CheckAgents)
	}
	if len(b.Driver.Cleanup) > 0 {
		reserved = append(reserved, CheckCleanup)
	}
	tools := map[Surface]map[string][]FrozenTool{}
	saved := map[Surface][]string{}
	for _, surface := range b.Contract.Surfaces() {
		tools[surface] = b.Contract.everywhere(surface)
	}
	ids := map[string]bool{}
	for i := range b.Cases {
		c, at := &b.Cases[i], fmt.Sprintf("[%d]", i)
		v.require(strings.TrimSpace(c.ID) != "", at, "needs an id")
		v.require(!strings.Contains(c.ID, ":") && !strings.ContainsFunc(c.ID, unicode.IsControl), at+".id", "an id is one line with no colon")
		v.require(!slices.Contains(reserved, c.ID), at+".id", "%s is the id of a built-in check", c.ID)
		v.require(!ids[c.ID], at+".id", "duplicate id %s", match.Show(c.ID))
		ids[c.ID] = true
		if c.Input == nil {
			c.Input = map[string]any{}
		}
		b.resolveSurfaces(v, at, keys, c, tools)
		b.validatePerson(v, at, keys, c)
		b.validateExpect(v, at+"."+keys.expect, keys, c)
		for _, surface := range c.Surfaces {
			v.expectedTools(at+"."+keys.expect+".tools", c.Expect.Tools, tools[surface])
			for _, name := range b.Needs(*c, surface) {
				v.require(slices.Contains(saved[surface], name), at, "{{%s}} is used before a case on %s saves it%s",
					name, surface, yamlfile.Suggest(name, append(slices.Clip(saved[surface]), match.RunName)))
			}
			saved[surface] = append(saved[surface], sortedKeys(c.Save)...)
		}
		for _, name := range sortedKeys(c.Save) {
			v.require(match.ValidName(name) && name != match.RunName, at+".save."+name, "want a name of letters, digits, _ and -, other than run")
		}
	}
}

func (b *Battery) resolveSurfaces(v *validator, at string, keys caseKeys, c *Case, tools map[Surface]map[string][]FrozenTool) {
	v.require(c.Tool != "", at, "needs %s, the tool to call", keys.tool)
	offering := slices.DeleteFunc([]Surface{PageSurface, ServerSurface}, func(s Surface) bool { return !hasKey(tools[s], c.Tool) })
	if len(offering) == 0 {
		v.knownTool(at+"."+keys.tool, "tool", c.Tool, keysOfBoth(tools[PageSurface], tools[ServerSurface]), &b.Contract)
	}
	at += "." + keys.surfaces
	if c.Surfaces == nil {
		c.Surfaces = offering
	}
	v.require(len(c.Surfaces) > 0, at, "is empty, so the case would never run")
	for i, surface := range c.Surfaces {
		v.require(slices.Contains(offering, surface), at, "the contract has no %s on %s", c.Tool, surface)
		v.require(!slices.Contains(c.Surfaces[:i], surface), at, "%s is given twice", surface)
	}
}

func (b *Battery) validatePerson(v *validator, at string, keys caseKeys, c *Case) {
	v.steps(at+".before", c.Before)
	v.steps(at+".person_steps", c.PersonSteps)
	onPage, asks := slices.Contains(c.Surfaces, PageSurface), c.Person != "" || c.Cancel
	v.require(onPage || len(c.Before) == 0, at+".before", "runs in a page, but the case is for mcp alone")
	v.require(onPage && asks || len(c.PersonSteps) == 0, at+".person_steps", "needs person or cancel, and a case that runs on webmcp")
	v.require(!c.Cancel || c.Person == "" || c.Person == Confirm, at+".cancel", "after a cancel the person confirms, so they cannot also %s", c.Person)
	if onPage && asks && len(b.PersonSteps(*c)) == 0 {
		answer, key := c.Person, keys.person
		if c.Cancel {
			answer, key = Confirm, "cancel"
		}
		v.require(false, at+"."+key, "%s does not say how a person does that on the page: give it steps under person.%s", driverFile, answer)
	}
	b.validateCancel(v, at, *c)
}

func (b *Battery) validateCancel(v *validator, at string, c Case) {
	steps := b.PersonSteps(c)
	v.require(!c.Cancel || !slices.Contains(c.Surfaces, PageSurface) || len(steps) == 0 || steps[0].Dialog == "", at+".cancel",
		"cannot work where the person answers a JavaScript dialog, which blocks the page so that the abort cannot arrive: "+
			"use person: decline, or keep the case to mcp")
}

// expectedTools allows a name that the contract lacks, since a call may bring a tool that is on
// no route, unless it stands in the place of one that it is a slip for.
func (v *validator) expectedTools(path string, names []string, frozen map[string][]FrozenTool) {
	for _, name := range names {
		if hasKey(frozen, name) {
			continue
		}
		for _, meant := range sortedKeys(frozen) {
			if isSlip(name, meant) && !slices.Contains(names, meant) {
				v.require(false, path, "unknown tool %s; did you mean %s?", match.Show(name), match.Show(meant))
			}
		}
	}
}

func (b *Battery) validateExpect(v *validator, at string, keys caseKeys, c *Case) {
	const noDelta = "$delta needs a value from before the call, so it goes with an observation that has js, tool or url"
	v.expected(at+".result", c.Expect.Result)
	v.require(!match.UsesDelta(c.Expect.Result), at+".result", noDelta)
	if c.Expect.Error != nil && c.Expect.Error.Contains != "" {
		path, text := at+"."+keys.err, c.Expect.Error.Contains
		v.uncut(path)
		v.require(!readsAsBoolean(text), path, "%q could be a boolean, or text that the error contains: write true or false without quotes, or more of the text", text)
	}
	if slices.Contains(keys.builtIn, contentKey) && !hasKey(b.Driver.Observe, contentKey) {
		takeContent(v, at+"."+contentKey, &c.Expect)
		v.require(!match.UsesDelta(c.Expect.Content), at+"."+contentKey, noDelta)
	}
	for _, expected := range c.Expect.Observed {
		path := at + "." + expected.Name
		observation, defined := b.Driver.Observe[expected.Name]
		if !defined {
			v.require(false, path, "is neither built in nor under observe in %s%s", driverFile,
				yamlfile.Suggest(expected.Name, slices.Concat(keys.builtIn, sortedKeys(b.Driver.Observe))))
		}
		v.expected(path, expected.Want)
		for _, surface := range c.Surfaces {
			probe := observation.For(surface)
			v.require(probe != nil, path, "%s has no way to observe this on %s: add one, or narrow the case's %s", driverFile, surface, keys.surfaces)
			v.require(probe == nil || !probe.onResult() || !match.UsesDelta(expected.Want), path, noDelta)
		}
	}
}

// takeContent moves what is expected of the content out of the observations, where it was read.
func takeContent(v *validator, path string, e *Expect) {
	i := slices.IndexFunc(e.Observed, func(o ExpectObserved) bool { return o.Name == contentKey })
	if i < 0 {
		return
	}
	e.Content = e.Observed[i].Want
	e.Observed = slices.Delete(e.Observed, i, i+1)
	v.expected(path, e.Content)
	parts, ok := match.WantedParts(e.Content)
	v.require(ok, path, "want a list with a kind or a match for each part, such as [text, image], or {$contains: image}")
	for _, part := range parts {
		_, isMatch := part.(map[string]any)
		if kind := match.KindOf(part); kind != "" {
			v.oneOf(path, "kind of content", kind, match.PartKinds)
		} else {
			v.require(isMatch, path, "want a kind, such as image, or a match, such as {mimeType: image/png}, for each part")
		}
	}
}
