package draft

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/runner"
)

var christmas = unfitToFreeze(time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC), secretsOf(runner.Job{}))

func parse(t testing.TB, text string) any {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

func TestInputsMeetTheirSchema(t *testing.T) {
	for _, tt := range []struct{ property, want string }{
		{`{"type": "string"}`, `"test"`},
		{`{"const": 7, "default": 7}`, `7`},
		{`{"default": "b", "examples": ["c"], "enum": ["a", "b", "c"]}`, `"b"`},
		{`{"examples": ["c"], "enum": ["a", "c"]}`, `"c"`},
		{`{"enum": [null, "", "a"]}`, `"a"`},
		{`{"type": "object", "default": {"a": [1]}}`, `{"a": [1]}`},
		{`{"type": "boolean", "default": false}`, `false`},
		{`{"type": "string", "description": "An id, such as w-301."}`, `"w-301"`},
		{`{"type": "string", "description": "A city (e.g., 'New York')"}`, `"New York"`},
		{`{"type": "string", "description": "A place, such as the nearest city"}`, `"test"`},
		{`{"type": "string", "format": "date", "default": "2026-12-25"}`, `"2099-01-15"`},
		{`{"type": "string", "format": "email"}`, `"test@example.org"`},
		{`{"type": "string", "minLength": 6}`, `"testxx"`},
		{`{"type": "string", "maxLength": 2}`, `"te"`},
		{`{"type": "string", "pattern": "^[A-Z]{3}-\\d+(x|y)?$"}`, `"AAA-1"`},
		{`{"type": ["null", "integer"], "minimum": 5}`, `5`},
		{`{"type": "integer", "exclusiveMaximum": 0}`, `-1`},
		{`{"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}`, `0.5`},
		{`{"type": "integer", "minimum": 12, "multipleOf": 5}`, `15`},
		{`{"type": "array", "minItems": 2, "items": {"type": "boolean"}}`, `[false, false]`},
		{`{"anyOf": [{"type": "null"}, {"type": "integer"}]}`, `1`},
		{`{"oneOf": [{"const": "s", "title": "Small"}, {"const": "l"}]}`, `"s"`},
		{`{"allOf": [{"$ref": "#/$defs/place"}, {"properties": {"n": {"type": "integer"}}, "required": ["n"]}]}`, `{"city": "Porto", "n": 1}`},
	} {
		whole := parse(t, `{"type": "object", "required": ["p"], "properties": {"optional": {"default": 1}, "p": `+tt.property+`},
			"$defs": {"place": {"type": "object", "properties": {"city": {"enum": ["Porto"]}}, "required": ["city"]}}}`)
		got := newInputs(whole, christmas).smallest()
		if diff := cmp.Diff(map[string]any{"p": parse(t, tt.want)}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt.property, diff)
		}
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		if err := compiler.AddResource("tool.json", whole); err != nil {
			t.Fatal(err)
		}
		if err := compiler.MustCompile("tool.json").Validate(got); err != nil {
			t.Errorf("%s: %v", tt.property, err)
		}
	}
}

func TestOddSchemasGiveASmallInput(t *testing.T) {
	for _, text := range []string{
		`null`, `true`, `"not a schema"`, `{"$ref": "#"}`, `{"required": "a", "properties": []}`, `{"required": [1, "a"]}`,
		`{"required": ["a", "b"], "properties": {"a": {"$ref": "#"}, "b": {"$ref": "#"}}}`,
		`{"required": ["a"], "properties": {"a": {"$ref": "https://example.org/elsewhere.json"}}}`,
		`{"required": ["a"], "properties": {"a": {"type": "array", "minItems": 1e18, "items": {"minLength": 1e18}}}}`,
		`{"required": ["a"], "properties": {"a": {"pattern": "(?<=x)("}}}`,
		`{"required": ["a"], "properties": {"a": {"pattern": "a{1000}b{1000}"}}}`,
	} {
		input := newInputs(parse(t, text), christmas).smallest()
		if size := len(match.JSON(input)); input == nil || size > 2*maxValues*maxLength {
			t.Errorf("%s gives %d bytes: %s", text, size, match.Show(input))
		}
	}
}

func TestShapes(t *testing.T) {
	for _, tt := range []struct{ first, next, broken, want string }{
		{`"made at 10:01"`, `"made at 10:02"`, `null`, `{$not: {$pattern: "(?i)^\\W*(error|failed|invalid)\\b"}, $pattern: "\\S"}`},
		{`{"ok": true, "id": "a1", "at": null}`, `{"ok": true, "id": "b2", "at": 5}`, `{"ok": false, "id": "", "at": null}`,
			`{at: {$any: true}, id: {$pattern: "\\S"}, ok: true}`},
		{`{"status": "shipped"}`, `{"status": "lost"}`, `{}`, `{status: {$pattern: "\\S"}}`},
		{`[{"id": 1, "tag": "x"}, {"id": 2}]`, `[{"id": 9}]`, `[]`, `{$contains: {id: {$type: number}}}`},
		{`{"name": "Oar", "note": ""}`, `{"name": "Mast", "note": ""}`, `{"name": " ", "note": ""}`, `{name: {$pattern: "\\S"}, note: {$type: string}}`},
		{`[{"tag": "x"}, {"tag": ""}]`, `[{"tag": ""}]`, `[{}]`, `{$contains: {tag: {$type: string}}}`},
		{`{"items": []}`, `{"items": [1]}`, `{"items": null}`, `{items: {$type: array}}`},
		{`[{"tags": ["a"]}, {"tags": []}]`, `[{"tags": []}]`, `[{}]`, `{$contains: {tags: {$type: array}}}`},
		{`{"2026-12-25": 3, "a8f3c91": 1, "$type": "x"}`, `{"2026-12-26": 1}`, `[]`, `{$type: object}`},
	} {
		shape := shapeOf(parse(t, tt.first))
		if got := flow(shape); got != tt.want {
			t.Errorf("the shape of %s is %s, want %s", tt.first, got, tt.want)
		}
		if match.Compare(shape, parse(t, tt.first)) != nil || match.Compare(shape, parse(t, tt.next)) != nil {
			t.Errorf("%s does not hold for both %s and %s", tt.want, tt.first, tt.next)
		}
		if match.Compare(shape, parse(t, tt.broken)) == nil {
			t.Errorf("%s lets %s pass", tt.want, tt.broken)
		}
	}
}

func TestAFailureIsNotFrozenAsExpected(t *testing.T) {
	for answer, failed := range map[string]bool{
		`{"ok": false}`: true, `{"status": "error"}`: true, `{"error": {"code": 4}}`: true, `{"problem": "no such item"}`: true,
		`"Error: no such item"`: true,
		`{"errors": [1]}`:       true, `{"error": "", "errors": [], "ok": {}}`: false, `"errorless"`: false, `[{"error": "one log line"}]`: false,
	} {
		var c draftCase
		c.learn(t.Context(), parse(t, answer))
		if (c.result == nil) != failed {
			t.Errorf("%s: held %q, expecting %v", answer, c.held, c.result)
		}
	}
}
