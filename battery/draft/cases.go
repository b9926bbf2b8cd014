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

// planCases returns a case for each imported call, then one for each tool that those leave unused.
// Every call that might change something is held.
func planCases(offer battery.Offer, evals Evals, unfit *regexp.Regexp) []draftCase {
	cases := importCases(offer, evals, unfit)
	for _, surface := range []battery.Surface{battery.PageSurface, battery.ServerSurface} {
		for _, tool := range toolsOn(offer, surface) {
			held := whyNotCall(tool)
			imported := func(c draftCase) bool { return c.tool == tool.Name && c.surfaces[0] == surface && c.held == held }
			if !slices.ContainsFunc(cases, imported) {
				cases = append(cases, draftCase{
					tool: tool.Name, surfaces: []battery.Surface{surface}, about: tool.Description, held: held,
					input: newInputs(tool.InputSchema, unfit).smallest(),
				})
			}
		}
	}
	for i := range cases {
		cases[i].about = unfit.ReplaceAllString(cases[i].about, "…")
	}
	return cases
}

func importCases(offer battery.Offer, evals Evals, unfit *regexp.Regexp) []draftCase {
	var cases []draftCase
	seen := map[string]bool{}
	for _, e := range evals.evals {
		skipped := ""
		for _, call := range e.calls {
			surface := battery.PageSurface
			tool, offered := findTool(offer.Page, call.tool)
			if served, ok := findTool(offer.Server, call.tool); ok && !offered {
				surface, tool, offered = battery.ServerSurface, served, true
			}
			c := draftCase{
				tool: call.tool, surfaces: []battery.Surface{surface}, about: "From the eval " + e.name, held: whyNotCall(tool),
				input: newInputs(tool.InputSchema, unfit).fill(call.arguments),
			}
			if match.Validate(call.result) == nil && !match.UsesDelta(call.result) {
				c.result = call.result
			}
			switch {
			case !offered:
				c.held, skipped = "is not offered on the page as it opens; the contract needs a route to it", call.tool
			case c.held != "":
				skipped = call.tool
			case skipped != "":
				c.held = "comes in its eval after " + skipped + ", which was not called"
			}
			if key := match.JSON([]any{c.tool, c.input, c.result, c.held}); !seen[key] {
				seen[key], cases = true, append(cases, c)
			}
		}
	}
	return cases
}

// whyNotCall is empty for a tool that may be called unasked. Most real tools have no
// annotations, so a missing hint never means safe.
func whyNotCall(tool battery.Tool) string {
	switch hints := tool.Annotations; {
	case hints["readOnlyHint"] != true:
		return "does not say that it is read-only"
	case hints["consequentialHint"] == true:
		return "says both that it is read-only and that it has consequences"
	case tool.AutoSubmit != nil && !*tool.AutoSubmit:
		return "is a form that waits for a person to submit it"
	}
	return ""
}

func toolsOn(offer battery.Offer, surface battery.Surface) []battery.Tool {
	tools := offer.Page
	if surface == battery.ServerSurface {
		tools = offer.Server
	}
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
func mergeAndName(cases []draftCase, offer battery.Offer) []draftCase {
	var merged []draftCase
	at := map[string]int{}
	taken := map[string]bool{
		battery.CheckContract: true, battery.CheckErrors: true, battery.CheckFallback: true,
		battery.CheckLifecycle: true, battery.CheckTeardown: true, battery.CheckBFCache: true, battery.CheckOriginTrial: true,
	}
	for _, c := range cases {
		key := match.JSON([]any{c.tool, c.input, c.result, c.content, c.held, c.broken})
		if i, ok := at[key]; ok {
			if !slices.Contains(merged[i].surfaces, c.surfaces[0]) {
				merged[i].surfaces, merged[i].narrowed = slices.Concat(merged[i].surfaces, c.surfaces), false
			}
			continue
		}
		_, onPage := findTool(offer.Page, c.tool)
		_, onServer := findTool(offer.Server, c.tool)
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

const casesIntro = `# Each case calls one tool. They run in order, on one page or one server session.
# These were drafted from real answers and expect their shape: the fields, their types, and that a
# list which had items still has one. Put in the values that must never change.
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
	if c.goesBack {
		lines = append(lines, "  before: [back]")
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
