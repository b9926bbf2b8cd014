package match

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// RunName is the name whose value is unique to a mode's run.
const RunName = "run"

// A backslash before a placeholder makes it literal.
var placeholder = regexp.MustCompile(`(\\?)\{\{ *([\pL_][\pL\pN_-]*) *\}\}`)

// ValidName reports whether a name can be written as {{NAME}}.
func ValidName(name string) bool { return slices.Equal(Names("{{"+name+"}}"), []string{name}) }

func isPlaceholder(text string) bool {
	parts := placeholder.FindStringSubmatch(text)
	return parts != nil && parts[0] == text && parts[1] == ""
}

// Substitute returns a copy of value with each {{NAME}} replaced. A string that is one
// placeholder alone takes the saved value's type. A name that values lacks is an error.
func Substitute(value any, values map[string]any) (any, error) {
	var err error
	switch value := value.(type) {
	case string:
		if isPlaceholder(value) {
			if saved, ok := values[Names(value)[0]]; ok {
				return Normalize(saved), nil
			}
		}
		return SubstituteText(value, values)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			if items[i], err = Substitute(item, values); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		object := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if pattern, ok := value[key].(string); ok && key == opPattern {
				object[key], err = replace(pattern, values, regexp.QuoteMeta)
			} else {
				object[key], err = Substitute(value[key], values)
			}
			if err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, nil
}

// SubstituteText is Substitute for a text that must stay text.
func SubstituteText(text string, values map[string]any) (string, error) {
	return replace(text, values, func(saved string) string { return saved })
}

func replace(text string, values map[string]any, escape func(string) string) (string, error) {
	var err error
	replaced := placeholder.ReplaceAllStringFunc(text, func(found string) string {
		parts := placeholder.FindStringSubmatch(found)
		if parts[1] != "" {
			return found[1:]
		}
		saved, ok := values[parts[2]]
		if !ok && err == nil {
			err = fmt.Errorf("{{%s}} was not saved", parts[2])
		}
		return escape(asText(saved))
	})
	return replaced, err
}

// Names returns the sorted names of the placeholders in value.
func Names(value any) []string {
	var names []string
	eachText(value, func(text string) {
		for _, parts := range placeholder.FindAllStringSubmatch(text, -1) {
			if parts[1] == "" {
				names = append(names, parts[2])
			}
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// MapTexts returns a copy of JSON with each text replaced. Keys stay.
func MapTexts(value any, replace func(string) any) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = MapTexts(item, replace)
		}
		return items
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[key] = MapTexts(item, replace)
		}
		return object
	}
	return value
}
