package battery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/match"
)

// Listing is what one surface offers at one moment.
type Listing struct {
	Surface Surface
	// Route is empty for the page as it opens.
	Route string
	Tools []Tool
	// Prompts and Resources are a server's. They are not compared if nil.
	Prompts   []Prompt
	Resources []Resource
	// Protocol is the MCP version agreed.
	Protocol string
	// Uncarried names what the engine cannot carry, which is not compared: hints such as
	// "consequentialHint", and the fields "title", "outputSchema" and "autosubmit".
	Uncarried []string
}

// Compare returns how a listing departs from the contract, gravest first. Any difference,
// breaking or compatible, fails the contract check.
func (c *Contract) Compare(l Listing) []Difference {
	frozen := c.Tools(l.Surface, l.Route)
	offered := map[string][]Tool{}
	for _, tool := range l.Tools {
		offered[tool.Name] = append(offered[tool.Name], tool)
	}
	var all []Difference
	for _, name := range sortedKeys(frozen) {
		d := toolDiff{tool: name, listing: l, kit: c.kit}
		if len(offered[name]) == 0 {
			d.add(change{breaking: true, fault: FaultMissingTool}, "tool missing")
		}
		if n := len(offered[name]); n > 1 {
			d.add(change{breaking: true}, "registered %d times", n)
		}
		for _, tool := range offered[name] {
			d.compare(frozen[name], tool)
		}
		all = append(all, d.found...)
	}
	for _, name := range sortedKeys(offered) {
		if _, ok := frozen[name]; !ok {
			d := toolDiff{tool: name, listing: l}
			d.add(change{}, "new tool, not in the contract")
			all = append(all, d.found...)
		}
	}
	all = append(all, c.compareServerExtras(l)...)
	if l.Surface == ServerSurface && c.MCPProtocol != "" && l.Protocol != c.MCPProtocol {
		all = append(all, Difference{
			Field: "mcp_protocol", Fault: FaultContract, Breaking: l.Protocol < c.MCPProtocol,
			Text: fmt.Sprintf("the MCP protocol agreed is now %s, was %s", match.Clip(cmp.Or(l.Protocol, "unknown"), longestName), c.MCPProtocol),
			Want: match.JSON(c.MCPProtocol), Got: match.JSON(l.Protocol),
		})
	}
	slices.SortStableFunc(all, func(a, b Difference) int { return cmp.Compare(b.gravity(), a.gravity()) })
	return all
}

func (d Difference) gravity() int {
	switch {
	case d.Fault == FaultWire:
		return 4
	case d.Fault == FaultMissingTool:
		return 3
	case d.Fault == FaultSafetyHint:
		return 2
	case d.Breaking:
		return 1
	}
	return 0
}

// FaultOf returns the gravest fault among differences, or "" if there are none.
func FaultOf(differences []Difference) Fault {
	if len(differences) == 0 {
		return ""
	}
	return slices.MaxFunc(differences, func(a, b Difference) int { return cmp.Compare(a.gravity(), b.gravity()) }).Fault
}

// Summarize gives differences as one line of bounded length, for a verdict's detail. A line that
// leaves something out ends in a digest of the whole, so that a known difference hides no other.
func Summarize(differences []Difference) string {
	const shown = 4
	var texts []string
	for _, d := range differences[:min(shown, len(differences))] {
		texts = append(texts, d.Text)
	}
	if more := len(differences) - shown; more > 0 {
		texts = append(texts, fmt.Sprintf("… and %d more", more))
	}
	line := strings.Join(texts, "; ")
	if strings.Contains(line, "…") {
		line += " [" + digest(differences) + "]"
	}
	return line
}

func digest(value any) string { return hash([]byte(match.JSON(value)))[:12] }

// Bounds on what a site can put into a sentence.
const (
	longestName     = 128
	longestSentence = 480
)

// toolDiff collects the differences of one tool.
type toolDiff struct {
	tool    string
	listing Listing
	kit     bool
	found   []Difference
}

// change is a difference but for its sentence.
type change struct {
	field     string
	want, got any
	breaking  bool
	fault     Fault // FaultContract if empty
}

func (d *toolDiff) add(c change, format string, args ...any) {
	subject := match.Clip(d.tool, longestName)
	if d.listing.Route != "" {
		subject += " on route " + d.listing.Route
	}
	found := Difference{
		Tool: d.tool, Field: c.field, Breaking: c.breaking, Fault: cmp.Or(c.fault, FaultContract),
		Text: match.Clip(subject+": "+fmt.Sprintf(format, args...), longestSentence),
	}
	if c.want != nil {
		found.Want = match.JSON(c.want)
	}
	if c.got != nil {
		found.Got = match.JSON(c.got)
	}
	// The copies of a tool that is registered twice differ alike.
	if n := len(d.found); n > maxDifferences || slices.Contains(d.found, found) {
		return
	}
	d.found = append(d.found, found)
}

// maxDifferences bounds the differences of one tool.
const maxDifferences = 200

func (d *toolDiff) carries(name string) bool {
	return !slices.Contains(d.listing.Uncarried, name) && !slices.Contains(d.listing.Uncarried, "annotations."+name)
}

func (d *toolDiff) compare(want FrozenTool, got Tool) {
	if want.Annotations != nil {
		d.compareHints(want.Annotations, got.Annotations)
	}
	d.compareAutoSubmit(want.AutoSubmit, got.AutoSubmit)
	d.compareText("title", want.Title, got.Title)
	d.compareText("description", want.Description, got.Description)
	d.compareSchema("inputSchema", want.InputSchema, got.InputSchema)
	d.compareSchema("outputSchema", want.OutputSchema, got.OutputSchema)
}

func (d *toolDiff) compareText(field string, want any, got string) {
	if want != nil && d.carries(field) && !same(want, got) {
		c := change{field: field, want: want}
		if got != "" {
			c.got = got
		}
		d.add(c, "the %s %s", field, became(want, c.got))
	}
}

func (d *toolDiff) compareAutoSubmit(want, got *bool) {
	if want == nil || !d.carries("autosubmit") || got != nil && *got == *want {
		return
	}
	c := change{field: "autosubmit", want: *want, breaking: true}
	switch {
	case got == nil:
		d.add(c, "is no longer a form tool")
	case *got:
		c.got, c.fault = true, FaultSafetyHint
		d.add(c, "the form now submits itself, without the person")
	default:
		c.got = false
		d.add(c, "the form no longer submits itself")
	}
}

// became words a change of value. Either side is nil where absent.
func became(want, got any) string {
	switch {
	case got == nil:
		return "is gone, was " + match.Describe(want)
	case want == nil || want == "":
		return "is now " + match.Show(got)
	case match.IsOperator(want):
		return "is now " + match.Show(got) + ", not " + match.Describe(want)
	}
	was, now := match.Show(want), match.Show(got)
	if want, ok := want.(string); ok {
		if got, ok := got.(string); ok {
			was, now = match.Contrast(want, got)
		}
	}
	return "is now " + now + ", was " + was
}

// same is equality in which an operator stands for a value, and null for a key that is absent.
func same(want, got any) bool {
	if match.IsOperator(want) && match.Compare(want, got) == nil {
		return true
	}
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		return ok && !slices.ContainsFunc(keysOfBoth(want, got), func(key string) bool { return !same(keyword(want, key), keyword(got, key)) })
	case []any:
		got, ok := got.([]any)
		return ok && slices.EqualFunc(want, got, same)
	}
	return want == got
}

// null is a null that means something, where nil means absent.
type null struct{}

func (null) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

// keyword reads a key of a schema. A const of null allows one value, and no const allows all.
func keyword(schema map[string]any, key string) any {
	if key == "const" && schema[key] == nil && hasKey(schema, key) {
		return null{}
	}
	return schema[key]
}

func keysOfBoth[V any](a, b map[string]V) []string {
	keys := append(sortedKeys(a), sortedKeys(b)...)
	slices.Sort(keys)
	return slices.Compact(keys)
}
