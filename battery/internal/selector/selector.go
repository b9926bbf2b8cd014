// Package selector reads the selectors of steps: CSS, and Playwright's role=, label=, text=,
// testid= and nth=, alone or chained with >>. The page script select.js finds what they name.
package selector

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"webmcp-watcher/internal/yamlfile"
)

// Part is one link of a chain, which looks inside what the link before it found.
type Part struct {
	// Engine is one of engines.
	Engine string `json:"engine"`
	CSS    string `json:"css,omitempty"`
	Role   string `json:"role,omitempty"`
	// Text is what a label, text or test id must match, or a role's accessible name.
	Text *Pattern `json:"text,omitempty"`
	// States are a role's other attributes, such as "checked": "true" or "level": "2".
	States map[string]string `json:"states,omitempty"`
	// Index counts from 0, or from the end if it is negative.
	Index int `json:"index"`
}

// Pattern matches a text whose white space has been collapsed.
type Pattern struct {
	// Operator is =, *=, ^= or $= as in CSS, or "regexp" for one in JavaScript's syntax.
	Operator string `json:"operator"`
	Value    string `json:"value"`
	// Flags are a regular expression's. For the other operators, "i" ignores case.
	Flags string `json:"flags"`
}

var (
	engines = []string{"css", "role", "label", "text", "testid", "nth"}

	enginePrefix = regexp.MustCompile(`^([\w:-]+)\s*=\s*`)
	quoted       = regexp.MustCompile(`^(?s)` + quotedText + `$`)
	slashed      = regexp.MustCompile(`^/(.+)/([imsuv]*)$`)
	// linkEnd finds >>, and steps over what may hold one as text.
	linkEnd = regexp.MustCompile(`(?s)\\.|` + quotedText + `|>>`)
	// bareText is a part in which an apostrophe is only an apostrophe.
	bareText = regexp.MustCompile(`^\s*(text|label)\s*=\s*[^"'\s]`)
)

const quotedText = `(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')`

// Parse reads a selector. CSS is left for the browser to judge.
func Parse(selector string) ([]Part, error) {
	var parts []Part
	for more := true; more; {
		var link string
		link, selector, more = cutLink(selector)
		part, err := parsePart(strings.TrimSpace(link))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if parts[0].Engine == "nth" {
		return nil, errors.New("nth= picks among matches: put a selector and >> before it")
	}
	return parts, nil
}

func cutLink(chain string) (link, rest string, found bool) {
	if bareText.MatchString(chain) {
		return strings.Cut(chain, ">>")
	}
	for _, at := range linkEnd.FindAllStringIndex(chain, -1) {
		if chain[at[0]:at[1]] == ">>" {
			return chain[:at[0]], chain[at[1]:], true
		}
	}
	return chain, "", false
}

func parsePart(link string) (Part, error) {
	engine, body := "css", link
	if prefix := enginePrefix.FindStringSubmatch(link); prefix != nil {
		engine, body = prefix[1], link[len(prefix[0]):]
	}
	switch {
	case !slices.Contains(engines, engine):
		return Part{}, fmt.Errorf("unknown kind of selector %q%s", engine, yamlfile.Suggest(engine, engines))
	case link == "":
		return Part{}, errors.New(">> needs a selector on each side")
	case body == "":
		return Part{}, fmt.Errorf("%s= needs a value", engine)
	}
	switch engine {
	case "css":
		return Part{Engine: engine, CSS: body}, nil
	case "role":
		return parseRole(body)
	case "nth":
		index, err := strconv.Atoi(body)
		if err != nil {
			return Part{}, errors.New("nth= wants a number: 0 is the first match, and -1 the last")
		}
		return Part{Engine: engine, Index: index}, nil
	}
	bare := Pattern{Operator: "*=", Flags: "i"}
	if engine == "testid" {
		bare = Pattern{Operator: "="}
	}
	pattern := parsePattern(body, bare, Pattern{Operator: "="})
	if pattern.Value == "" {
		return Part{}, fmt.Errorf("%s= needs a value", engine)
	}
	return Part{Engine: engine, Text: pattern}, nil
}

var escaped = regexp.MustCompile(`(?s)\\(.)`)

// parsePattern reads a /regular expression/, or a text that is matched in one way if bare and in another if quoted.
func parsePattern(text string, ifBare, ifQuoted Pattern) *Pattern {
	if expression := slashed.FindStringSubmatch(text); expression != nil {
		return &Pattern{Operator: "regexp", Value: expression[1], Flags: expression[2]}
	}
	if quoted.MatchString(text) {
		ifQuoted.Value = escaped.ReplaceAllString(text[1:len(text)-1], "$1")
		return &ifQuoted
	}
	ifBare.Value = text
	return &ifBare
}

// attribute captures a name, and perhaps an operator, a value and a flag for letter case.
var attribute = regexp.MustCompile(`^\s*\[\s*([\w-]+)\s*(?:([*^$]?=)\s*(` + quotedText + `|/(?:\\.|[^/\\])+/[imsuv]*|[^\s\]"']+)\s*([is])?\s*)?\]`)

// stateValues holds what each attribute of a role may be, apart from name. Alone, it means true.
var stateValues = map[string][]string{
	"checked":  {"true", "false", "mixed"},
	"pressed":  {"true", "false", "mixed"},
	"selected": {"true", "false"},
	"expanded": {"true", "false"},
	"disabled": {"true", "false"},
	"level":    {"1", "2", "3", "4", "5", "6"},
}

func parseRole(body string) (Part, error) {
	role, _, _ := strings.Cut(body, "[")
	rest := body[len(role):]
	part := Part{Engine: "role", Role: strings.ToLower(strings.TrimSpace(role)), States: map[string]string{}}
	if !slices.Contains(roles, part.Role) {
		return Part{}, fmt.Errorf("unknown role %q%s", part.Role, yamlfile.Suggest(part.Role, roles))
	}
	for rest != "" {
		found := attribute.FindStringSubmatch(rest)
		if found == nil {
			return Part{}, fmt.Errorf(`cannot read %s: write it as in role=button[name="Place order"]`, rest)
		}
		rest = rest[len(found[0]):]
		name, operator, value, flag := found[1], found[2], found[3], found[4]
		plain := Pattern{Operator: operator, Flags: strings.TrimSuffix(flag, "s")}
		pattern := parsePattern(value, plain, plain)
		allowed, isState := stateValues[name]
		switch state := cmp.Or(pattern.Value, "true"); {
		case name == "name" && operator == "":
			return Part{}, errors.New(`name needs a value, as in [name="Place order"]`)
		case name == "name":
			part.Text = pattern
		case !isState:
			return Part{}, fmt.Errorf("a role has no attribute %q: use name, checked, pressed, selected, expanded, disabled or level", name)
		case !slices.Contains(allowed, state):
			return Part{}, fmt.Errorf("%s is one of %s", name, strings.Join(allowed, ", "))
		default:
			part.States[name] = state
		}
	}
	return part, nil
}

// roles are ARIA's. One that is misspelt would match nothing, and so let a gone step pass.
var roles = strings.Fields(`alert alertdialog application article banner blockquote button caption cell checkbox code
	columnheader combobox complementary contentinfo definition deletion dialog directory document emphasis feed figure form
	generic grid gridcell group heading img insertion link list listbox listitem log main mark marquee math menu menubar
	menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation progressbar radio
	radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong subscript
	superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem`)
