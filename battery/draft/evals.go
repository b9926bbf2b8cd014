package draft

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/yamlfile"
)

// maxEvalCalls keeps a battery quick enough to run on every change.
const maxEvalCalls = 500

// Evals are the tool calls that an evals.json of Google's webmcp-evals expects of a model.
type Evals struct{ evals []eval }

type eval struct {
	name  string
	calls []evalCall
}

type evalCall struct {
	tool string
	// arguments is nil where the eval takes any. An operator may stand for a value, as in result.
	arguments map[string]any
	result    any
}

// ReadEvals reads an evals.json. The format is another project's and still grows, so keys that are
// not about calls are passed over. A mistake is a *yamlfile.Error.
func ReadEvals(file string) (Evals, error) {
	var entries []map[string]any
	doc, err := yamlfile.Load(file, &entries, yamlfile.Options{})
	if err != nil {
		return Evals{}, err
	}
	var all Evals
	total := 0
	for i, entry := range entries {
		at := fmt.Sprintf("[%d]", i)
		expected, given := entry["expectedCall"]
		if !given && entry["messages"] == nil {
			return Evals{}, doc.Errorf(at, "has neither expectedCall nor messages, so it is not an eval")
		}
		name, _ := entry["name"].(string)
		e := eval{name: cmp.Or(name, fmt.Sprintf("number %d", i+1))}
		if path, err := e.collect(expected, at+".expectedCall"); err != nil {
			return Evals{}, doc.Errorf(path, "%v", err)
		}
		all.evals = append(all.evals, e)
		total += len(e.calls)
	}
	switch {
	case total == 0:
		return Evals{}, &yamlfile.Error{File: file, Cause: "expects no tool call, so there is nothing to import"}
	case total > maxEvalCalls:
		return Evals{}, &yamlfile.Error{File: file, Cause: fmt.Sprintf("expects %d tool calls; at most %d are imported", total, maxEvalCalls)}
	}
	return all, nil
}

// collect adds the calls under a node in the order written, which also suits an unordered group.
func (e *eval) collect(node any, at string) (string, error) {
	switch node := node.(type) {
	case nil:
		return "", nil
	case []any:
		for i, item := range node {
			if path, err := e.collect(item, fmt.Sprintf("%s[%d]", at, i)); err != nil {
				return path, err
			}
		}
		return "", nil
	case map[string]any:
		for _, group := range []string{"ordered", "unordered"} {
			if node[group] != nil {
				return e.collect(node[group], at+"."+group)
			}
		}
		arguments, ok := node["arguments"].(map[string]any)
		if !ok && node["arguments"] != nil {
			return at + ".arguments", errors.New("want an object")
		}
		if tool, _ := node["functionName"].(string); tool != "" {
			e.calls = append(e.calls, evalCall{tool: tool, arguments: arguments, result: node["result"]})
			return "", nil
		}
	}
	return at, errors.New("want a call with a functionName, or an ordered or unordered group")
}

// fill returns an eval's arguments as an input, with the required ones that it leaves open.
func (in *inputs) fill(arguments map[string]any) map[string]any {
	input := in.smallest()
	root := in.resolve(in.root)
	for _, name := range sortedKeys(arguments) {
		input[name] = in.meeting(arguments[name], root.property(name))
	}
	return input
}

// meeting returns want with a value in place of each operator.
func (in *inputs) meeting(want any, s schema) any {
	s = in.resolve(s)
	switch want := want.(type) {
	case []any:
		items := make([]any, len(want))
		for i, item := range want {
			items[i] = in.meeting(item, asSchema(s["items"]))
		}
		return items
	case map[string]any:
		object := map[string]any{}
		for _, key := range sortedKeys(want) {
			if strings.HasPrefix(key, "$") {
				return in.satisfying(want, s)
			}
			object[key] = in.meeting(want[key], s.property(key))
		}
		return object
	}
	return want
}

// satisfying returns a value for an object of operators: one that the schema lists if any will do,
// else one that the operators suggest.
func (in *inputs) satisfying(operators, s schema) any {
	usual := in.value(s)
	candidates := append([]any(nil), s.list("enum")...)
	if part, ok := operators["$contains"]; ok && s.kind() == "array" {
		candidates = append(candidates, []any{in.meeting(part, asSchema(s["items"]))})
	}
	candidates = append(candidates, operators["$contains"], operators["$lte"], operators["$gte"])
	if text := matching(operators.text("$pattern")); text != "" {
		candidates = append(candidates, text)
	}
	candidates = append(candidates, usual, in.value(schema{"type": operators["$type"]}),
		schema{"exclusiveMinimum": operators["$gt"], "exclusiveMaximum": operators["$lt"]}.number())
	for _, candidate := range candidates {
		if candidate != nil && match.Compare(operators, candidate) == nil {
			return candidate
		}
	}
	return usual
}
