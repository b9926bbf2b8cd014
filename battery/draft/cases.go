package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
)

// draftCase is a case, or the template for one.
type draftCase struct {
	id, tool string
	surfaces []battery.Surface
	// narrowed says that another surface has the tool too, so the case must name its own.
	narrowed bool
	// route has the tool, and is empty for the start page. before leads there.
	route  string
	before []battery.Step
	// eval is the number of the eval that the call is from, or 0.
	eval int
	// readOnly says that the tool has that hint, and vouched that the user says so in its place.
	readOnly, vouched bool
	// goesBack says that the case before it leaves the page that has the tool.
	goesBack bool
	input    map[string]any
	// result is what is expected; nil for nothing but the absence of an error.
	result any
	// content is what is expected of the result's parts; nil for nothing.
	content any
	// broken says that its call showed a fault of the server's, so it is never made a template.
	broken bool
	// errorRule is how its answer said that it was an error, as jq; empty if it did not.
	errorRule string
	// about says what the tool does, or which eval the call is from.
	about string
	// held is why the case is only a template. It follows the tool's name in a sentence.
	held string
}

// planner decides which calls to make.
type planner struct {
	offer battery.Offer
	site  layout
	evals Evals
	// safe names the tools that the user says change nothing. effects lets the evals call the others.
	safe    []string
	effects bool
	unfit   *regexp.Regexp
}

// plan returns a case for each imported call, then one for each tool that those leave unused.
// Every call that might change something is held, unless it is an eval's and effects are allowed.
func (p planner) plan() []draftCase {
	cases := p.importCases()
	add := func(tool battery.Tool, surface battery.Surface, route string) {
		c := p.caseFor(tool, surface, route)
		covers := func(other draftCase) bool {
			return other.tool == c.tool && other.surfaces[0] == surface && (other.held == "" || other.held == c.held)
		}
		if !slices.ContainsFunc(cases, covers) {
			c.about, c.input = tool.Description, newInputs(tool.InputSchema, p.unfit).smallest()
			cases = append(cases, c)
		}
	}
	// The start page comes last, so that a case which is added by hand begins there.
	for _, route := range append(slices.Clone(p.site.names), "") {
		for _, tool := range byName(p.site.toolsOn(p.offer, route)) {
			if _, home, _ := p.site.locate(p.offer, tool.Name, ""); home == route {
				add(tool, battery.PageSurface, route)
			}
		}
	}
	for _, tool := range byName(p.offer.Server) {
		add(tool, battery.ServerSurface, "")
	}
	for i := range cases {
		cases[i].about = p.unfit.ReplaceAllString(cases[i].about, "…")
	}
	p.site.lead(cases)
	return cases
}

func (p planner) caseFor(tool battery.Tool, surface battery.Surface, route string) draftCase {
	c := draftCase{tool: tool.Name, surfaces: []battery.Surface{surface}, route: route, held: whyNotCall(tool)}
	c.readOnly = c.held == ""
	if c.vouched = !c.readOnly && slices.Contains(p.safe, tool.Name); c.vouched {
		c.held = whyNeverCall(tool)
		c.vouched = c.held == ""
	}
	return c
}

func (p planner) importCases() []draftCase {
	var cases []draftCase
	seen := map[string]bool{}
	for i, e := range p.evals.evals {
		var skipped, route string
		var calls []draftCase
		for _, call := range e.calls {
			c := p.importCall(call, route)
			c.about, c.eval = "From the eval "+e.name, i+1
			switch {
			case c.held != "":
				skipped = call.tool
			case skipped != "":
				c.held = "comes in its eval after " + skipped + ", which was not called"
			case c.surfaces[0] == battery.PageSurface:
				route = c.route
			}
			calls = append(calls, c)
		}
		// An eval with effects is kept whole, since each of its calls may need those before it.
		hasEffects := slices.ContainsFunc(calls, func(c draftCase) bool { return c.held == "" && c.hasEffects() })
		var keys []string
		for _, c := range calls {
			keys = append(keys, match.JSON([]any{c.tool, c.input, c.result, c.held}))
		}
		whole := "eval " + strings.Join(keys, "")
		for i, c := range calls {
			if !seen[keys[i]] || hasEffects && !seen[whole] {
				seen[keys[i]], cases = true, append(cases, c)
			}
		}
		seen[whole] = true
	}
	return cases
}

// importCall prefers the route that the eval's last call was on.
func (p planner) importCall(call evalCall, near string) draftCase {
	surface := battery.PageSurface
	tool, route, offered := p.site.locate(p.offer, call.tool, near)
	if served, ok := findTool(p.offer.Server, call.tool); ok && !offered {
		surface, tool, offered = battery.ServerSurface, served, true
	}
	c := p.caseFor(tool, surface, route)
	c.tool, c.input = call.tool, newInputs(tool.InputSchema, p.unfit).fill(call.arguments)
	if match.Validate(call.result) == nil && !match.UsesDelta(call.result) {
		c.result = call.result
	}
	switch {
	case !offered:
		c.held = "is not offered on the page as it opens, nor where its links lead; the contract needs a route to it"
	case p.effects && whyNeverCall(tool) == "":
		c.held = ""
	}
	return c
}

func (c draftCase) hasEffects() bool { return !c.readOnly && !c.vouched }

// whyNotCall is empty for a tool that may be called unasked. Most real tools have no
// annotations, so a missing hint never means safe.
func whyNotCall(tool battery.Tool) string {
	switch hints := tool.Annotations; {
	case hints["readOnlyHint"] != true:
		return "does not say that it is read-only"
	case hints["consequentialHint"] == true:
		return "says both that it is read-only and that it has consequences"
	}
	return whyNeverCall(tool)
}

// whyNeverCall is empty for a tool that may be called on the user's word. The others need a person.
func whyNeverCall(tool battery.Tool) string {
	switch {
	case tool.Annotations["consequentialHint"] == true:
		return "says that it has consequences"
	case tool.AutoSubmit != nil && !*tool.AutoSubmit:
		return "is a form that waits for a person to submit it"
	}
	return ""
}

func byName(tools []battery.Tool) []battery.Tool {
	return slices.SortedFunc(slices.Values(tools), func(a, b battery.Tool) int { return strings.Compare(a.Name, b.Name) })
}

func findTool(tools []battery.Tool, name string) (battery.Tool, bool) {
	if i := slices.IndexFunc(tools, func(tool battery.Tool) bool { return tool.Name == name }); i >= 0 {
		return tools[i], true
	}
	return battery.Tool{}, false
}

var notInID = regexp.MustCompile(`[^\pL\pN_.-]+`)

// mergeAndName makes one case of two that differ only in their surface, and gives each an id.
func (p planner) mergeAndName(cases []draftCase) []draftCase {
	var merged []draftCase
	at := map[string]int{}
	taken := map[string]bool{
		battery.CheckContract: true, battery.CheckErrors: true, battery.CheckFallback: true,
		battery.CheckLifecycle: true, battery.CheckTeardown: true, battery.CheckBFCache: true, battery.CheckOriginTrial: true,
	}
	for _, c := range cases {
		key := match.JSON([]any{c.tool, c.input, c.result, c.content, c.held, c.broken, c.vouched})
		i, known := at[key]
		switch {
		case known && !slices.Contains(merged[i].surfaces, c.surfaces[0]) && merged[i].route == c.route:
			merged[i].surfaces, merged[i].narrowed = slices.Concat(merged[i].surfaces, c.surfaces), false
			continue
		case known && c.held != "" && slices.Contains(merged[i].surfaces, c.surfaces[0]):
			continue
		}
		_, _, onPage := p.site.locate(p.offer, c.tool, "")
		_, onServer := findTool(p.offer.Server, c.tool)
		c.narrowed = onPage && onServer
		name := notInID.ReplaceAllString(c.tool, "-")
		if taken[name] && c.narrowed && c.surfaces[0] == battery.ServerSurface {
			name += "-mcp"
		}
		c.id = name
		for n := 2; taken[c.id]; n++ {
			c.id = fmt.Sprintf("%s-%d", name, n)
		}
		taken[c.id], at[key] = true, len(merged)
		merged = append(merged, c)
	}
	return merged
}

const casesIntro = `# Each case calls one tool. They run in order, on one page or one server session: each begins where the last ended.
# These were drafted from real answers and expect their shape: the fields, their types, and that no
# text or list has become empty. Put in the values that must never change.
# After any edit: watcher freeze --reason "..."
`

const templatesIntro = `# The cases below do not run yet. Remove the "# " from one, check its input, and say what to expect:
#   expect: {result: {status: booked}}    or {error: "no such item"}, or an observation from driver.yaml
#   person: confirm                       if the tool asks first; driver.yaml says how a person answers
#   safe: true                            if it changes nothing, so that it may run on a remote site
`

const noCasesIntro = `# No tool could be called, so the battery checks the contract alone.
# Once this file holds a case, rename it to cases.yaml and run: watcher freeze --reason "..."
`

// casesFile returns the file's name and text. A cases.yaml with no case would be refused,
// so templates alone go under another name.
func casesFile(cases []draftCase) (name, text string) {
	var running, templates strings.Builder
	for _, c := range cases {
		if c.held == "" {
			running.WriteString("\n" + comment(c.about) + strings.Join(c.lines(), "\n") + "\n")
		} else {
			templates.WriteString("\n" + comment(c.about) + comment("To do: "+c.tool+" "+c.held) + "# " + strings.Join(c.lines(), "\n# ") + "\n")
		}
	}
	name, text = "cases.yaml", casesIntro+running.String()
	if running.Len() == 0 {
		name, text = "cases.todo.yaml", noCasesIntro
	}
	if templates.Len() > 0 {
		text += "\n" + templatesIntro + templates.String()
	}
	return name, text
}

// comment has two marks, to stand apart from a template's lines.
func comment(text string) string {
	if text = oneLine(text); text == "" {
		return ""
	}
	return "## " + text + "\n"
}

func (c draftCase) lines() []string {
	lines := []string{"- id: " + Quote(c.id), "  tool: " + Quote(c.tool)}
	if c.narrowed {
		lines = append(lines, "  surfaces: ["+string(c.surfaces[0])+"]")
	}
	if len(c.before) > 0 {
		lines = append(lines, "  before: "+stepsInLine(c.before))
	} else if c.goesBack {
		lines = append(lines, "  before: [back]")
	}
	// A click on the way is one on a link, but the runner cannot know that.
	clicks := slices.ContainsFunc(c.before, func(step battery.Step) bool { return step.Click != "" })
	if c.vouched || c.readOnly && clicks {
		lines = append(lines, "  safe: true")
	}
	if len(c.input) > 0 {
		lines = append(lines, block("  ", "input", literal(c.input))...)
	}
	expect := map[string]any{"error": false}
	if c.result != nil {
		expect = map[string]any{"result": literal(c.result)}
	}
	if c.content != nil {
		expect["content"] = c.content
	}
	return append(lines, block("  ", "expect", expect)...)
}
