package draft

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/match"
)

const (
	shapeDepth  = 5
	shapeFields = 20
	// someText is the pattern for a text whose words are not known.
	someText = `\S`
)

var (
	// A key with other characters, or with many digits, is data: an id, a date or a name.
	fieldName = regexp.MustCompile(`^[A-Za-z_][A-Za-z_]*[0-9]?[A-Za-z_]*$`)
	errorText = regexp.MustCompile(`(?i)^\W*(error|failed|invalid)\b`)
)

// errorRules are the ways in which ordinary results say that a call went wrong, as a driver's error takes them.
var errorRules = []string{
	`.ok == false`, `.success == false`, `.status == "error"`, `.error and .error != ""`, `.problem and .problem != ""`,
	`(.errors | type == "array" and length > 0)`,
}

// successes are the values by which results say that a call worked.
var successes = map[string][]any{"ok": {true}, "success": {true}, "status": {"ok", "success"}}

// learn takes a case's expectation from an answer. It takes none from a failure, which would then be frozen as right.
func (c *draftCase) learn(ctx context.Context, answer any) {
	if c.result != nil || answer == nil {
		return
	}
	if text, _ := answer.(string); errorText.MatchString(text) {
		c.held = "was called, and its answer reads like an error"
		return
	}
	for _, rule := range errorRules {
		query, err := match.Compile(rule)
		if err != nil {
			panic(err)
		}
		// The query fails on what is not an object, and such a result is no error.
		if failed, _ := query.True(ctx, answer); failed {
			c.errorRule = rule
			return
		}
	}
	c.result = shapeOf(answer)
}

// errorRule joins the rules that the site was seen to follow.
func errorRule(cases []draftCase) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(errorRules), func(rule string) bool {
		return !slices.ContainsFunc(cases, func(c draftCase) bool { return c.errorRule == rule })
	}), " or ")
}

// shapeOf returns an expectation that a result meets, and that the next will although its ids,
// dates and counts differ. Of the values it keeps only those that say that the call worked.
func shapeOf(result any) any {
	shape := sharedShape([]any{result}, shapeDepth)
	object, _ := result.(map[string]any)
	for key, values := range successes {
		if fields, ok := shape.(map[string]any); ok && fields[key] != nil && slices.Contains(values, object[key]) {
			fields[key] = object[key]
		}
	}
	return unlessErrorText(shape, result)
}

// unlessErrorText keeps a shape that takes any text from taking an error's, since a text has no other way to show one.
func unlessErrorText(want, result any) any {
	shape, _ := want.(map[string]any)
	takesAny := shape["$type"] != nil || shape["$pattern"] == someText
	if text, isText := result.(string); isText && takesAny && !errorText.MatchString(text) {
		shape["$not"] = map[string]any{"$pattern": errorText.String()}
	}
	return want
}

// sharedShape returns what all the values have in common.
func sharedShape(values []any, depth int) any {
	kind := match.TypeOf(values[0])
	if kind == "null" || slices.ContainsFunc(values, func(value any) bool { return match.TypeOf(value) != kind }) {
		return map[string]any{"$any": true}
	}
	switch {
	case kind == "string" && !slices.ContainsFunc(values, isBlank):
		return map[string]any{"$pattern": someText}
	case depth == 0:
	case kind == "object":
		if fields := sharedFields(values, depth); len(fields) > 0 {
			return fields
		}
	case kind == "array":
		var items []any
		for _, value := range values {
			if len(value.([]any)) == 0 {
				return map[string]any{"$type": kind}
			}
			items = append(items, value.([]any)...)
		}
		return map[string]any{"$contains": sharedShape(items, depth-1)}
	}
	return map[string]any{"$type": kind}
}

func isBlank(text any) bool { return strings.TrimSpace(text.(string)) == "" }

func sharedFields(objects []any, depth int) map[string]any {
	fields := map[string]any{}
	for _, key := range sortedKeys(objects[0].(map[string]any)) {
		var values []any
		for _, object := range objects {
			if value, ok := object.(map[string]any)[key]; ok {
				values = append(values, value)
			}
		}
		if len(values) == len(objects) && len(fields) < shapeFields && fieldName.MatchString(key) {
			fields[key] = sharedShape(values, depth-1)
		}
	}
	return fields
}

// contentShape returns what to expect of a result's parts, or nil if they are all text.
// Where a kind repeats, as links to what was found do, their number is data and is left open.
func contentShape(kinds []string) any {
	other := slices.IndexFunc(kinds, func(kind string) bool { return kind != "text" })
	switch distinct := slices.Compact(slices.Sorted(slices.Values(kinds))); {
	case other < 0:
		return nil
	case len(distinct) < len(kinds):
		return map[string]any{"$contains": kinds[other]}
	}
	return match.Normalize(kinds)
}
