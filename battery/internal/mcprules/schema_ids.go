package mcprules

import (
	"reflect"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
)

// CheckSchemaIDs faults output schemas that differ under one $id. The clients keep one schema for
// each $id, and so judge the results of one tool by another's.
func (v Version) CheckSchemaIDs(tools []battery.Tool) []Fault {
	at := v.top(ListTools)
	firstWith := map[string]battery.Tool{}
	for _, tool := range tools {
		schema, _ := tool.OutputSchema.(map[string]any)
		id, _ := schema["$id"].(string)
		first, taken := firstWith[id]
		switch {
		case id == "":
		case !taken:
			firstWith[id] = tool
		case !reflect.DeepEqual(first.OutputSchema, tool.OutputSchema):
			at.Tool = tool.Name
			at.member("tools["+tool.Name+"].outputSchema.$id").fault("is also that of another schema, of the tool %s", match.Show(first.Name))
		}
	}
	return *at.found
}
