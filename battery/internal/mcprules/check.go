package mcprules

import "encoding/json"

// The methods whose results have rules.
const (
	Initialize    = "initialize"
	Discover      = "server/discover"
	ListTools     = "tools/list"
	ListPrompts   = "prompts/list"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
	CallTool      = "tools/call"
)

func (v Version) top(method string) place {
	return place{Fault{Method: method, Version: v, RefusedBy: v.speakers(), Rule: "Result"}, new([]Fault)}
}

func decode(raw json.RawMessage) any {
	var value any
	if json.Unmarshal(raw, &value) != nil {
		return absent{}
	}
	return value
}

// Check judges the result of one page of a list, or of reading a resource.
func (v Version) Check(method string, result json.RawMessage) []Fault {
	at := v.top(method)
	results[method](at, decode(result))
	return *at.found
}

// Announced says what a server's handshake offers beside tools.
type Announced struct{ Prompts, Resources bool }

// CheckHandshake judges the result that opened a session with a server that is to have tools.
func (v Version) CheckHandshake(result json.RawMessage) (Announced, []Fault) {
	method := Initialize
	if v.Modern() {
		method = Discover
	}
	at, value := v.top(method), decode(result)
	results[method](at, value)
	members, _ := value.(map[string]any)
	offers, ok := members["capabilities"].(map[string]any)
	if ok && memberOf(offers, "tools") == (absent{}) {
		at.enforcedBy(V2).member("capabilities.tools").fault("is missing, so a client may never ask for the tools")
	}
	return Announced{Prompts: offers["prompts"] != nil, Resources: offers["resources"] != nil}, *at.found
}

// CheckCall judges a tool's final result. The output schema is as it was listed, and nil if there is none.
func (v Version) CheckCall(tool string, outputSchema, value any) []Fault {
	at := v.top(CallTool)
	at.Tool = tool
	results[CallTool](at, value)
	schema, promised := outputSchema.(map[string]any)
	if members, ok := value.(map[string]any); ok && promised && len(*at.found) == 0 {
		structuredContent(at.member("structuredContent"), schema, members)
	}
	return *at.found
}
