package match

import "slices"

// PartKinds are the kinds of part that a result's content may have.
var PartKinds = []string{"text", "image", "audio", "resource_link", "resource"}

// Kinds returns the kind of each of the result's parts.
func (r Result) Kinds() []string {
	var kinds []string
	for _, part := range r.Parts {
		kinds = append(kinds, KindOf(part))
	}
	return kinds
}

// KindOf is the kind that a part has, or that an expectation of one names. It may be empty.
func KindOf(part any) string {
	if object, ok := part.(map[string]any); ok {
		part = object["type"]
	}
	kind, _ := part.(string)
	return kind
}

// WantedParts returns what an expectation of content asks of single parts: the items of
// its list, or the one that it says the list $contains. It is false for anything else.
func WantedParts(want any) ([]any, bool) {
	if operators, ok := operatorsOf(want); ok {
		part, contains := operators[opContains]
		return []any{part}, contains && len(operators) == 1
	}
	parts, ok := want.([]any)
	return parts, ok
}

// SpellOutParts turns each kind in an expectation of content into the match that it is short for.
func SpellOutParts(want any) any {
	parts, _ := WantedParts(want)
	parts = slices.Clone(parts)
	for i, part := range parts {
		if kind, ok := part.(string); ok {
			parts[i] = map[string]any{"type": kind}
		}
	}
	if IsOperator(want) {
		return map[string]any{opContains: parts[0]}
	}
	return parts
}
