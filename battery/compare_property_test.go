package battery

import (
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"webmcp-watcher/battery/internal/match"
)

var (
	scalars = []any{nil, true, 0.0, 1.0, 1.5, 3.0, "", "a", "abc"}
	// instances are enough to tell most generated schemas apart.
	instances = slices.Concat(scalars, []any{
		[]any{}, []any{1.0}, []any{"a", "a"}, []any{nil, 1.5},
		map[string]any{}, map[string]any{"a": 1.0}, map[string]any{"a": nil}, map[string]any{"b": "a"},
		map[string]any{"a": "abc", "b": 0.0}, map[string]any{"const": true},
	})
	propertyNames  = []any{"a", "b", "const"}
	schemaKeywords = []string{
		"type", "enum", "const", "required", "minimum", "maximum", "minLength", "maxItems", "pattern", "uniqueItems", "description",
		"properties", "additionalProperties", "items", "not", "contains", "anyOf", "oneOf", "allOf", "prefixItems",
	}
)

func someOf(t *rapid.T, values ...any) []any {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(values), 1, 3, match.JSON).Draw(t, "items")
}

func drawKeyword(t *rapid.T, keyword string, depth int) any {
	switch keyword {
	case "type":
		return someOf(t, "null", "integer", "number", "string", "array", "object")
	case "enum":
		return someOf(t, scalars...)
	case "const":
		return rapid.SampledFrom(scalars).Draw(t, keyword)
	case "required":
		return someOf(t, propertyNames...)
	case "minimum", "maximum", "minLength", "maxItems":
		return float64(rapid.IntRange(0, 3).Draw(t, keyword))
	case "pattern", "description":
		return rapid.SampledFrom([]string{"a", "^a$", "c"}).Draw(t, keyword)
	case "uniqueItems":
		return rapid.Bool().Draw(t, keyword)
	case "properties":
		properties := map[string]any{}
		for _, name := range someOf(t, propertyNames...) {
			properties[name.(string)] = drawSchema(t, depth-1)
		}
		return properties
	case "anyOf", "oneOf", "allOf", "prefixItems":
		return []any{drawSchema(t, depth-1), drawSchema(t, depth-1)}
	}
	return drawSchema(t, depth-1)
}

func drawSchema(t *rapid.T, depth int) map[string]any {
	schema := map[string]any{}
	for range rapid.IntRange(0, max(depth, 0)).Draw(t, "keywords") {
		keyword := rapid.SampledFrom(schemaKeywords).Draw(t, "keyword")
		schema[keyword] = drawKeyword(t, keyword, depth)
	}
	return schema
}

// edited returns a copy of a schema with one keyword, at any depth, set or removed.
func edited(t *rapid.T, schema map[string]any) map[string]any {
	copied := match.Normalize(schema).(map[string]any)
	var parts []map[string]any
	eachObject("", copied, func(path string, part map[string]any) {
		if !strings.HasSuffix(path, ".properties") {
			parts = append(parts, part)
		}
	})
	part := parts[rapid.IntRange(0, len(parts)-1).Draw(t, "part")]
	keyword := rapid.SampledFrom(append(sortedKeys(part), schemaKeywords...)).Draw(t, "edited")
	if part[keyword] = drawKeyword(t, keyword, 2); rapid.IntRange(0, 3).Draw(t, "remove") == 0 {
		delete(part, keyword)
	}
	return copied
}

// accepted asks a real validator which instances a schema allows.
func accepted(t *rapid.T, schema any) (verdicts []bool) {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("tool.json", schema); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("tool.json")
	if err != nil {
		t.Fatal(err)
	}
	for _, instance := range instances {
		verdicts = append(verdicts, compiled.Validate(instance) == nil)
	}
	return verdicts
}

func taking(schema any) Tool {
	return Tool{Name: "t", InputSchema: map[string]any{"type": "object", "properties": map[string]any{"x": schema}}}
}

func frozenAs(t *rapid.T, tool Tool) *Contract {
	text, err := NewContract(Offer{Server: []Tool{tool}}, "")
	if err != nil {
		t.Fatal(err)
	}
	c, err := (&folder{files: map[string]file{contractFile: {text: text}}}).parseContract()
	if err != nil {
		t.Fatal(err)
	}
	return &c
}

func TestAnyChangeInWhatASchemaAllowsIsADifference(t *testing.T) {
	changed := 0
	holdsAlways(t, func(t *rapid.T) {
		old := drawSchema(t, 3)
		c, before := frozenAs(t, taking(old)), accepted(t, old)
		for range 4 {
			next := edited(t, old)
			found := c.Compare(Listing{Surface: ServerSurface, Tools: []Tool{taking(next)}})
			for i, allowed := range accepted(t, next) {
				if allowed != before[i] && len(found) == 0 {
					t.Fatalf("%s became %s, which treats %s otherwise, with no difference", match.JSON(old), match.JSON(next), match.JSON(instances[i]))
				} else if allowed != before[i] {
					changed++
					break
				}
			}
		}
	})
	if changed < 50 {
		t.Errorf("only %d edits changed what a schema allows", changed)
	}
}

func TestARespeltSchemaIsNoDifference(t *testing.T) {
	holdsAlways(t, func(t *rapid.T) {
		schema := drawSchema(t, 3)
		c := frozenAs(t, taking(schema))
		eachObject("", schema, func(_ string, part map[string]any) {
			for _, keyword := range []string{"type", "enum", "required", "anyOf", "oneOf", "allOf"} {
				if set, ok := part[keyword].([]any); ok {
					slices.Reverse(set)
				}
			}
			part["default"] = nil
		})
		tool := taking(schema)
		tool.InputSchema, tool.Annotations = match.JSON(tool.InputSchema), map[string]any{"newHint": false}
		if found := c.Compare(Listing{Surface: ServerSurface, Tools: []Tool{tool}}); len(found) > 0 {
			t.Fatal(sentences(found))
		}
	})
}

func TestWhatWasCapturedHasNoDifference(t *testing.T) {
	holdsAlways(t, func(t *rapid.T) {
		old := drawSchema(t, 3)
		offer := Offer{Server: []Tool{taking(edited(t, old))}}
		eachObject("", old, func(_ string, part map[string]any) {
			if values, ok := part["enum"].([]any); ok {
				values[0] = map[string]any{"$type": rapid.SampledFrom([]string{"string", "number"}).Draw(t, "operator")}
			}
		})
		c, err := frozenAs(t, taking(old)).capture(offer)
		if found := c.compareOffer(offer); err != nil || len(found) > 0 {
			t.Fatal(sentences(found), err)
		}
	})
}
