package draft

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"webmcp-watcher/battery/internal/match"
)

const (
	// maxValues bounds an input, since a schema may refer to itself or ask for a million items.
	maxValues = 200
	// maxLength bounds a text that is made up to meet a minLength or a pattern.
	maxLength = 256
)

var (
	// Dates lie far ahead, so that a frozen input does not one day fall into the past.
	formats = map[string]string{
		"date": "2099-01-15", "date-time": "2099-01-15T12:00:00Z", "time": "12:00:00Z", "duration": "PT1H",
		"email": "test@example.org", "uri": "https://example.org/", "url": "https://example.org/",
		"hostname": "example.org", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1", "uuid": "00000000-0000-4000-8000-000000000000",
	}
	// Most real schemas give their examples in prose.
	proseExample = regexp.MustCompile(`(?i)\b(?:such as|e\.g\.|for example)[,:]? +(?:"([^"]+)"|'([^']+)'|([\pL\pN](?:[\pL\pN_@./-]*[\pL\pN])?)(?:[,.;)]| or |$))`)
)

// schema is one node of a JSON Schema. It is the site's own JSON, so any key may hold anything.
type schema map[string]any

func asSchema(value any) schema {
	object, _ := value.(map[string]any)
	return object
}

func (s schema) text(key string) string {
	text, _ := s[key].(string)
	return text
}

func (s schema) list(key string) []any {
	list, _ := s[key].([]any)
	return list
}

func (s schema) count(key string) int {
	number, _ := s[key].(float64)
	return int(min(max(number, 0), maxLength))
}

func (s schema) property(name string) schema { return asSchema(asSchema(s["properties"])[name]) }

// inputs makes up values that one tool's schema accepts.
type inputs struct {
	root schema
	// unfit matches a value that must not be frozen.
	unfit *regexp.Regexp
	spent int
}

func newInputs(inputSchema any, unfit *regexp.Regexp) *inputs {
	// Older engines give the schema as JSON text.
	return &inputs{root: asSchema(match.Decode(inputSchema).Value), unfit: unfit}
}

// smallest returns an input with the required parameters alone.
func (in *inputs) smallest() map[string]any { return in.object(in.resolve(in.root)) }

// resolve folds into a schema what it refers to, all of its allOf, and the first of its alternatives.
func (in *inputs) resolve(s schema) schema {
	if in.spent++; in.spent > maxValues {
		return nil
	}
	parts := slices.Clone(s.list("allOf"))
	if pointer, local := strings.CutPrefix(s.text("$ref"), "#"); local {
		target := in.root
		for _, key := range strings.Split(pointer, "/")[1:] {
			target = asSchema(target[key])
		}
		parts = append(parts, map[string]any(target))
	}
	choices := slices.Concat(s.list("anyOf"), s.list("oneOf"))
	if i := slices.IndexFunc(choices, func(choice any) bool { return asSchema(choice).text("type") != "null" }); i >= 0 {
		parts = append(parts, choices[i])
	}
	whole := schema{}
	for _, part := range parts {
		whole.add(in.resolve(asSchema(part)))
	}
	whole.add(s)
	return whole
}

func (s schema) add(other schema) {
	for key, value := range other {
		switch key {
		case "required":
			s[key] = slices.Concat(s.list(key), other.list(key))
		case "properties":
			both := schema{}
			for _, properties := range []schema{asSchema(s[key]), asSchema(value)} {
				for name, property := range properties {
					both[name] = property
				}
			}
			s[key] = map[string]any(both)
		default:
			s[key] = value
		}
	}
}

func (in *inputs) value(s schema) any {
	if s = in.resolve(s); s == nil {
		return nil
	}
	for _, given := range slices.Concat([]any{s["const"], s["default"]}, s.list("examples"), []any{s["example"]}, s.list("enum")) {
		if given != nil && given != "" && !in.unfit.MatchString(fmt.Sprint(given)) {
			return given
		}
	}
	switch s.kind() {
	case "object":
		return in.object(s)
	case "array":
		items := []any{}
		for len(items) < max(s.count("minItems"), 1) && in.spent < maxValues {
			items = append(items, in.value(asSchema(s["items"])))
		}
		return items
	case "number", "integer":
		return s.number()
	case "boolean":
		return false
	case "null":
		return nil
	}
	return in.text(s)
}

func (s schema) kind() string {
	for _, kind := range s.list("type") {
		if kind, ok := kind.(string); ok && kind != "null" {
			return kind
		}
	}
	if s["properties"] != nil {
		return cmp.Or(s.text("type"), "object")
	}
	return s.text("type")
}

func (in *inputs) object(s schema) map[string]any {
	object := map[string]any{}
	for _, name := range s.list("required") {
		if name, ok := name.(string); ok && in.spent < maxValues {
			object[name] = in.value(s.property(name))
		}
	}
	return object
}

// number returns 1, or what is nearest to it within the bounds.
func (s schema) number() float64 {
	low, high := math.Inf(-1), math.Inf(1)
	if limit, ok := s["minimum"].(float64); ok {
		low = limit
	}
	if limit, ok := s["maximum"].(float64); ok {
		high = limit
	}
	above, hasAbove := s["exclusiveMinimum"].(float64)
	if hasAbove {
		low = math.Floor(above) + 1
	}
	if below, ok := s["exclusiveMaximum"].(float64); ok {
		if high = math.Ceil(below) - 1; hasAbove && high < low {
			return above/2 + below/2
		}
	}
	number := min(max(1, low), high)
	if step, _ := s["multipleOf"].(float64); step >= 1 {
		return math.Ceil(number/step) * step
	}
	return number
}

func (in *inputs) text(s schema) string {
	var candidates []string
	if found := proseExample.FindStringSubmatch(s.text("description")); found != nil && !in.unfit.MatchString(found[0]) {
		candidates = append(candidates, cmp.Or(found[1:]...))
	}
	word := "test" + strings.Repeat("x", max(s.count("minLength")-len("test"), 0))
	if most := s.count("maxLength"); most > 0 && most < len(word) {
		word = word[:most]
	}
	candidates = append(candidates, cmp.Or(formats[s.text("format")], word))
	if pattern, err := regexp.Compile(s.text("pattern")); err == nil {
		if i := slices.IndexFunc(candidates, pattern.MatchString); i >= 0 {
			return candidates[i]
		}
	}
	return cmp.Or(matching(s.text("pattern")), candidates[0])
}

// matching returns a short text that a regular expression matches, or "" if it finds none.
func matching(pattern string) string {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	var out strings.Builder
	spell(&out, tree.Simplify())
	if ok, _ := regexp.MatchString(pattern, out.String()); !ok {
		return ""
	}
	return out.String()
}

func spell(out *strings.Builder, node *syntax.Regexp) {
	if out.Len() > maxLength {
		return
	}
	switch node.Op {
	case syntax.OpLiteral:
		if node.Flags&syntax.FoldCase != 0 {
			out.WriteString(strings.ToLower(string(node.Rune)))
		} else {
			out.WriteString(string(node.Rune))
		}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteByte('a')
	case syntax.OpCharClass:
		// Runes holds the ends of each range. A digit other than 0 makes the likelier date or id.
		for _, r := range slices.Concat([]rune("1aA"), node.Rune) {
			for ends := range slices.Chunk(node.Rune, 2) {
				if ends[0] <= r && r <= ends[1] && unicode.IsPrint(r) {
					out.WriteRune(r)
					return
				}
			}
		}
	case syntax.OpAlternate, syntax.OpPlus, syntax.OpCapture:
		spell(out, node.Sub[0])
	case syntax.OpConcat:
		for _, part := range node.Sub {
			spell(out, part)
		}
	}
}
