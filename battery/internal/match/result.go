// Package match decodes a tool's result and compares it with what a case wants.
// Values are JSON as encoding/json gives it: nil, bool, float64, string, []any and map[string]any.
package match

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Result is a tool's decoded answer.
type Result struct {
	Value any
	// IsError says that the answer had isError true.
	IsError bool
	// Text is the answer as text, to show. Use Contains to look for an error's words.
	Text string
	// Parts is the content of an answer that has one.
	Parts []any
}

// Decode undoes what engines wrap around a result: JSON text becomes its value, and
// {content: [...]} becomes its structuredContent, else its text, decoded in turn.
func Decode(raw any) Result {
	value := unquote(readOnly(raw))
	object, _ := value.(map[string]any)
	result := Result{Value: value, IsError: object["isError"] == true}
	if texts, ok := contentTexts(object); ok {
		result.Text = strings.Join(texts, "\n")
		result.Parts, _ = object["content"].([]any)
		switch {
		case object["structuredContent"] != nil:
			result.Value = object["structuredContent"]
		case len(texts) > 0:
			result.Value = unquote(result.Text)
		case len(object["content"].([]any)) > 0:
			result.Value = object["content"]
		default:
			result.Value = nil
		}
	}
	if result.Text == "" {
		result.Text = asText(result.Value)
	}
	return result
}

// Contains reports whether the answer, or any text within it, holds the words.
func (r Result) Contains(words string) bool {
	found := strings.Contains(r.Text, words)
	eachText(r.Value, func(text string) { found = found || strings.Contains(text, words) })
	return found
}

// unquote decodes until it no longer can, because one engine passes a tool's text on
// as it is and another encodes it once more.
func unquote(value any) any {
	for {
		text, ok := value.(string)
		if !ok {
			return value
		}
		if text == "undefined" { // what engines make of a tool that returns nothing
			return nil
		}
		var inner any
		if json.Unmarshal([]byte(text), &inner) != nil {
			return text
		}
		value = inner
	}
}

// contentTexts returns the text blocks of an MCP result. It is false for a site's own
// object that merely has a list called content, as a page of search results may.
func contentTexts(object map[string]any) (texts []string, ok bool) {
	blocks, ok := object["content"].([]any)
	if !ok && (object["content"] != nil || object["structuredContent"] == nil) {
		return nil, false
	}
	for _, item := range blocks {
		block, _ := item.(map[string]any)
		switch block["type"] {
		case "text":
			text, ok := block["text"].(string)
			if !ok {
				return nil, false
			}
			texts = append(texts, text)
		case "image", "audio", "resource", "resource_link":
		default:
			return nil, false
		}
	}
	for key := range object {
		if len(blocks) == 0 && !slices.Contains([]string{"content", "structuredContent", "isError", "_meta", "resultType"}, key) {
			return nil, false
		}
	}
	return texts, true
}

// Normalize returns a deep copy of any Go value in encoding/json's types.
// What JSON cannot hold, such as NaN, becomes text.
func Normalize(value any) any {
	var normal any
	if err := json.Unmarshal([]byte(JSON(value)), &normal); err != nil {
		return fmt.Sprint(value)
	}
	return normal
}

// JSON gives a value whole, on one line, with its keys sorted.
func JSON(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// Show gives a value as JSON on one line of bounded length.
func Show(value any) string { return Clip(JSON(value), shownLength) }

const shownLength = 160

// Clip shortens text to at most limit characters, and escapes those that cannot be printed.
func Clip(text string, limit int) string {
	var out strings.Builder
	for _, r := range text {
		if limit--; limit < 0 {
			return out.String() + "…"
		}
		if r < ' ' || r >= 0x7f && r <= 0x9f {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func asText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return JSON(value)
}

func eachText(value any, visit func(string)) {
	switch value := value.(type) {
	case string:
		visit(value)
	case []any:
		for _, item := range value {
			eachText(item, visit)
		}
	case map[string]any:
		for _, item := range value {
			eachText(item, visit)
		}
	}
}
