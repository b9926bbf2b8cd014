package draft

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"webmcp-watcher/battery/internal/match"
)

var (
	plainWord = regexp.MustCompile(`^[A-Za-z_$][A-Za-z0-9_-]*$`)
	// Words that some YAML reader takes for other than text.
	keywords    = []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
	placeholder = regexp.MustCompile(`\{\{[^{}]*\}\}`)
)

// Quote writes text as a YAML scalar that reads back as the same text, on one line.
func Quote(text string) string {
	if plainWord.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	// Each of Go's escapes for valid UTF-8 means the same in YAML.
	return strconv.Quote(strings.ToValidUTF8(text, "\ufffd"))
}

// flow writes JSON as YAML on one line.
func flow(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return Quote(value)
	case []any:
		for _, item := range value {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range sortedKeys(value) {
			parts = append(parts, Quote(key)+": "+flow(value[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return match.JSON(value)
}

// block writes a key and its value, going down a line where one would be too long to read.
func block(indent, key string, value any) []string {
	const width = 110
	line := indent + Quote(key) + ": " + flow(value)
	object, _ := value.(map[string]any)
	if len(line) <= width || len(object) == 0 {
		return []string{line}
	}
	lines := []string{indent + Quote(key) + ":"}
	for _, key := range sortedKeys(object) {
		lines = append(lines, block(indent+"  ", key, object[key])...)
	}
	return lines
}

// oneLine makes others' text fit for a comment or a terminal: short, with nothing that ends a line or hides.
func oneLine(text string) string {
	var out strings.Builder
	for _, r := range match.Clip(strings.Join(strings.Fields(text), " "), 300) {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// literal keeps a {{NAME}} in others' text from being read as a saved value.
func literal(value any) any {
	return match.MapTexts(value, func(text string) any {
		return placeholder.ReplaceAllStringFunc(text, func(found string) string {
			if len(match.Names(found)) == 0 {
				return found
			}
			return `\` + found
		})
	})
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
