package draft

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/selector"
)

// recordedChain is one way to find an element: each part inside the one before, and all of one kind.
type recordedChain struct {
	// kind is aria, text, xpath, pierce or css.
	kind  string
	parts []string
}

// UnmarshalJSON reads a list of parts, or one alone.
func (c *recordedChain) UnmarshalJSON(text []byte) error {
	c.kind, c.parts = "css", []string{""}
	if json.Unmarshal(text, &c.parts[0]) != nil {
		if err := json.Unmarshal(text, &c.parts); err != nil {
			return err
		}
	}
	if len(c.parts) == 0 {
		c.parts = []string{""}
	}
	for i, part := range c.parts {
		if kind, rest, found := strings.Cut(part, "/"); found && slices.Contains([]string{"aria", "text", "xpath", "pierce"}, kind) {
			c.kind, c.parts[i] = kind, rest
		}
	}
	return nil
}

func (c recordedChain) last() string { return c.parts[len(c.parts)-1] }

func (s recordedStep) chain(kind string) (recordedChain, bool) {
	i := slices.IndexFunc(s.Selectors, func(c recordedChain) bool { return c.kind == kind })
	if i < 0 {
		return recordedChain{}, false
	}
	return s.Selectors[i], true
}

// sameElement goes by the most exact kind that both have. A name does not tell a field from its label.
func (s recordedStep) sameElement(other recordedStep) bool {
	for _, kind := range []string{"xpath", "css", "pierce", "aria"} {
		ours, weHave := s.chain(kind)
		if theirs, theyHave := other.chain(kind); weHave && theyHave {
			return slices.Equal(ours.parts, theirs.parts)
		}
	}
	return false
}

var lastCompound = regexp.MustCompile(`(\[[^\]]*\]|[^\s>])+$`)

// describesField returns what the selectors say of a field itself. Its text is its value, and says nothing of it.
func (s recordedStep) describesField() string {
	var said []string
	for _, chain := range s.Selectors {
		switch chain.kind {
		case "aria":
			said = append(said, chain.last())
		case "css", "pierce":
			said = append(said, lastCompound.FindString(chain.last()))
		case "xpath":
			said = append(said, chain.last()[strings.LastIndex(chain.last(), "/")+1:])
		}
	}
	return strings.Join(said, " ")
}

var (
	testID = regexp.MustCompile(`^\[data-testid=['"]?([\w-]+)['"]?\]$`)
	// An id with a digit or a colon in it is most often made by a framework, and is another after the next build.
	chosenID = regexp.MustCompile(`^(#[A-Za-z][A-Za-z_-]*|\[data-[a-z-]+=[^\]]+\])$`)
	ariaPart = regexp.MustCompile(`^(?s)(.*?)(?:\[role="([\w-]+)"\])?$`)
	lastTag  = regexp.MustCompile(`/(\w+)(\[\d+\])?$`)

	rolesOfTags = map[string]string{"a": "link", "button": "button", "select": "combobox", "textarea": "textbox"}
)

// spellings returns selectors for a step's element. The first is the likeliest to work and to last; what only
// a browser can confirm comes later, and the element's place in the markup last.
func (s recordedStep) spellings(holdsSecret func(string) bool) []string {
	var all, places []string
	scope, name, role := s.accessible()
	if name != "" && role != "" {
		all = append(all, scope+byRole(role, name))
	}
	for _, chain := range s.Selectors {
		if chain.kind != "css" && chain.kind != "pierce" {
			continue
		}
		switch css := strings.Join(chain.parts, " >> "); {
		case testID.MatchString(css):
			all = append(all, "testid="+testID.FindStringSubmatch(css)[1])
		case chosenID.MatchString(css):
			all = append(all, css)
		default:
			places = append(places, css)
		}
	}
	text, hasText := s.chain("text")
	switch {
	case s.Type == "change" && name != "":
		all = append(all, scope+"label="+quoted(name), scope+byRole("textbox", name), scope+byRole("searchbox", name))
	case s.Type != "change" && hasText && !holdsSecret(text.last()):
		all = append(all, "text="+wholeOrStart(text.last(), name))
	}
	if s.isClick() && name != "" && role == "" {
		guesses := []string{scope + byRole("button", name), scope + byRole("link", name), scope + "label=" + quoted(name)}
		if len(all) == 0 {
			places, guesses = append(places, guesses...), nil
		}
		all = append(all, guesses...)
	}
	var usable []string
	for _, written := range append(all, places...) {
		if _, err := selector.Parse(written); err == nil && !slices.Contains(usable, written) {
			usable = append(usable, written)
		}
	}
	return usable
}

// accessible reads the ARIA chain. The Recorder gives a role only where the name is not enough, so the tag stands in.
// A click on an icon or a span is taken for one on the named control around it.
func (s recordedStep) accessible() (scope, name, role string) {
	chain, _ := s.chain("aria")
	parts, outward := chain.parts, false
	for len(parts) > 0 && name == "" {
		found := ariaPart.FindStringSubmatch(parts[len(parts)-1])
		name, role, parts = strings.Join(strings.Fields(found[1]), " "), found[2], parts[:len(parts)-1]
		if name == "" && !slices.Contains([]string{"generic", "image", "img", "none"}, role) {
			return "", "", ""
		}
		outward = outward || name == ""
	}
	for _, part := range parts {
		found := ariaPart.FindStringSubmatch(part)
		switch outerName, outerRole := found[1], found[2]; {
		case outerRole == "":
			return "", "", "" // the name alone is not unique, and what makes it so cannot be written
		case outerName == "":
			scope += "role=" + outerRole + " >> "
		default:
			scope += byRole(outerRole, outerName) + " >> "
		}
	}
	return scope, name, cmp.Or(role, s.roleOfTag(outward))
}

// roleOfTag reads the element's tag from its XPath, or with outward that of the nearest control around it.
func (s recordedStep) roleOfTag(outward bool) string {
	chain, found := s.chain("xpath")
	if !found {
		return ""
	}
	for path := chain.last(); lastTag.MatchString(path); path = lastTag.ReplaceAllString(path, "") {
		if role := rolesOfTags[lastTag.FindStringSubmatch(path)[1]]; role != "" || !outward {
			return role
		}
	}
	return ""
}

// wholeOrStart prefers the name, since the Recorder cuts a text as short as was unique at the time.
func wholeOrStart(text, name string) string {
	if text = strings.Join(strings.Fields(text), " "); strings.HasPrefix(name, text) {
		text = name
	}
	if strings.Contains(text, ">>") || strings.IndexAny(text, `"'/`) == 0 {
		return quoted(text)
	}
	return text
}

func byRole(role, name string) string { return "role=" + role + "[name=" + quoted(name) + "]" }

func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
