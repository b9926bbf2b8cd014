package mcprules

import (
	"encoding/json"
	"strings"
	"testing"
)

// What is not a JSON object is no result, in any version and for any method.
func FuzzCheck(f *testing.F) {
	f.Add(`{"tools": [{"name": "a", "inputSchema": {"type": "object", "properties": {"b": {}}, "required": ["b"]}, "icons": [{"src": "data:,"}]}]}`)
	f.Add(`{"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}}`)
	f.Add(`{"resultType": "complete", "prompts": [{"name": "a", "arguments": [{"name": "b"}]}], "contents": [{"uri": "ui://a", "blob": "AA=="}]}`)
	f.Fuzz(func(t *testing.T, result string) {
		isObject := json.Valid([]byte(result)) && strings.HasPrefix(strings.TrimSpace(result), "{")
		for _, version := range []Version{"2024-11-05", "2025-11-25", "2026-07-28"} {
			for _, method := range []string{ListTools, ListPrompts, ListResources, ListTemplates, ReadResource} {
				if len(version.Check(method, []byte(result))) == 0 && !isObject {
					t.Errorf("%s takes it for %s", version, method)
				}
			}
			if _, faults := version.CheckHandshake([]byte(result)); len(faults) == 0 && !isObject {
				t.Errorf("%s takes it for a handshake", version)
			}
		}
	})
}

// A server writes both the schema and the result, and the same pair is always judged alike.
func FuzzCheckCall(f *testing.F) {
	f.Add(`{"type": "object", "properties": {"a": {"$ref": "#/$defs/b"}}, "$defs": {"b": {"type": "string", "pattern": "^(?=x)", "format": "date"}}}`,
		`{"content": [{"type": "image", "data": "AA==", "mimeType": "image/png"}], "structuredContent": {"a": "x"}}`)
	f.Fuzz(func(t *testing.T, schema, result string) {
		check := func() int {
			return len(Version("2025-11-25").CheckCall("a", decode([]byte(schema)), decode([]byte(result))))
		}
		if first, second := check(), check(); first != second {
			t.Errorf("%d faults, and then %d", first, second)
		}
	})
}
