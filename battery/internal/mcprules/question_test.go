package mcprules

import (
	"encoding/json"
	"testing"
)

func TestQuestions(t *testing.T) {
	form := func(field string) string {
		return `{"message": "Sure?", "requestedSchema": {"type": "object", "properties": {"a": ` + field + `}}}`
	}
	const field = "requestedSchema.properties.a."
	for _, tc := range []struct{ question, wrong string }{
		{form(`{"type": "boolean", "default": false}`), ""},
		{form(`{"type": "string", "format": "email"}`), ""},
		{form(`{"type": "string", "enum": ["a"], "format": "uuid"}`), ""},
		{form(`{"type": "array", "items": {"type": "string", "enum": ["a"]}}`), ""},
		{form(`{"type": "array", "items": {"anyOf": [{"const": "a", "title": "A"}]}}`), ""},
		{`{"message": "Sure?"}`, "requestedSchema"},
		{`{"message": "Sure?", "requestedSchema": {"type": "object"}}`, "requestedSchema.properties"},
		{`{"requestedSchema": {"type": "object", "properties": {}}}`, "message"},
		{`{"mode": "url", "message": "Pay", "url": "https://example.org"}`, "mode"},
		{form(`{"type": "string", "format": "uuid"}`), field + "format"},
		{form(`{"type": "string", "default": null}`), field + "default"},
		{form(`{"anyOf": [{"type": "string"}, {"type": "null"}]}`), field + "type"},
		{form(`{"type": "object"}`), field + "type"},
		{form(`{"type": "array", "items": {"type": "string"}}`), field + "items.enum"},
	} {
		got := ""
		if faults := Version("2025-11-25").CheckQuestion(json.RawMessage(tc.question)); len(faults) > 0 {
			got = faults[0].Field
		}
		if got != tc.wrong {
			t.Errorf("%s: the fault is in %q, want %q", tc.question, got, tc.wrong)
		}
	}
}
