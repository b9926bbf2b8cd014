package mcprules

import "encoding/json"

// GetTask is the method by which a client follows a task.
const GetTask = "tasks/get"

// CheckTask judges a task of 2025-11-25, as CallTool starts it or as GetTask reports it.
func (v Version) CheckTask(method string, result json.RawMessage) []Fault {
	at := v.top(method).enforcedBy(V1)
	if method == CallTool {
		createTaskResult(at, decode(result))
	} else {
		task(at, decode(result))
	}
	return *at.found
}

var (
	task = object("Task", fields{
		"taskId": text, "status": oneOf("working", "input_required", "completed", "failed", "cancelled"), "statusMessage": optional(text),
		"createdAt": text, "lastUpdatedAt": text, "ttl": numberOrNull, "pollInterval": optional(number),
	})
	createTaskResult = object("CreateTaskResult", fields{"task": task})
)

func numberOrNull(at place, value any) {
	if value != nil {
		number(at, value)
	}
}
