package mcprules

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const headerKeyword = "x-mcp-header"

// The keywords under which a schema holds others, but for properties.
var (
	holdSchemas = []string{
		"items", "prefixItems", "contains", "additionalProperties", "unevaluatedProperties", "unevaluatedItems",
		"propertyNames", "oneOf", "anyOf", "allOf", "not", "if", "then", "else",
	}
	holdNamedSchemas = []string{"patternProperties", "dependentSchemas", "$defs", "definitions"}
)

// headerParameters checks the parameters that ask to be copied into HTTP headers.
// For a fault in one, a client on HTTP drops the whole tool.
func headerParameters(at place, schema any) {
	taken := map[string]bool{}
	var visit func(at place, value any, isParameter, underProperties bool)
	visitEach := func(at place, value any, underProperties bool) {
		members, _ := value.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			visit(at.member(name), members[name], underProperties, underProperties)
		}
	}
	visit = func(at place, value any, isParameter, underProperties bool) {
		if branches, ok := value.([]any); ok {
			for i, branch := range branches {
				visit(at.item(i), branch, false, false)
			}
		}
		schema, ok := value.(map[string]any)
		if !ok {
			return
		}
		if _, asks := schema[headerKeyword]; asks {
			headerParameter(at.member(headerKeyword), schema, isParameter, taken)
		}
		visitEach(at.member("properties"), schema["properties"], underProperties)
		for _, key := range holdSchemas {
			visit(at.member(key), schema[key], false, false)
		}
		for _, key := range holdNamedSchemas {
			visitEach(at.member(key), schema[key], false)
		}
	}
	visit(at, schema, false, true)
}

func headerParameter(at place, schema map[string]any, isParameter bool, taken map[string]bool) {
	name, _ := schema[headerKeyword].(string)
	kind, _ := schema["type"].(string)
	switch {
	case !isParameter:
		at.fault("must be on a parameter that is reached through properties alone")
	case !httpguts.ValidHeaderFieldName(name):
		at.fault("must be the name of an HTTP header")
	case !slices.Contains([]string{"string", "integer", "boolean"}, kind):
		at.fault("must be on a string, an integer or a boolean")
	case taken[strings.ToLower(name)]:
		at.fault("names a header that another parameter has")
	}
	taken[strings.ToLower(name)] = true
}
