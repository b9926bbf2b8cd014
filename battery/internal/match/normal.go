package match

import (
	"maps"
	"math"
	"slices"
	"unicode/utf8"
)

// readOnly is Normalize for a caller that changes nothing. A result of some megabytes takes ten
// times that once decoded, so one that is normal already is not copied.
func readOnly(value any) any {
	if isNormal(value) {
		return value
	}
	return Normalize(value)
}

func isNormal(value any) bool {
	switch value := value.(type) {
	case nil, bool:
		return true
	case float64:
		return !math.IsNaN(value) && !math.IsInf(value, 0)
	case string:
		return utf8.ValidString(value)
	case []any:
		return value != nil && !slices.ContainsFunc(value, func(item any) bool { return !isNormal(item) })
	case map[string]any:
		for key, item := range value {
			if !utf8.ValidString(key) || !isNormal(item) {
				return false
			}
		}
		return value != nil
	}
	return false
}

// ReplaceTexts returns a JSON value with each text replaced. What does not change is shared, not copied.
func ReplaceTexts(value any, replace func(string) string) any {
	replaced, _ := replaceTexts(value, replace)
	return replaced
}

func replaceTexts(value any, replace func(string) string) (replaced any, changed bool) {
	switch original := value.(type) {
	case string:
		if text := replace(original); text != original {
			return text, true
		}
	case []any:
		items := original
		for i, item := range original {
			if item, differs := replaceTexts(item, replace); differs {
				if !changed {
					items, changed = slices.Clone(original), true
				}
				items[i] = item
			}
		}
		if changed {
			return items, true
		}
	case map[string]any:
		object := original
		for key, item := range original {
			if item, differs := replaceTexts(item, replace); differs {
				if !changed {
					object, changed = maps.Clone(original), true
				}
				object[key] = item
			}
		}
		if changed {
			return object, true
		}
	}
	return value, false
}
