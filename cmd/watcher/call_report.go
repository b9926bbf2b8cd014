package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/draft"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/watcher/report"
)

type callResult struct {
	Tool string `json:"tool"`
	runner.Called
	Saved *draft.Saved `json:"saved,omitempty"`
}

func (a *app) writeTools(r callRequest, offered []runner.Offered) error {
	result := struct {
		Tools []runner.Offered `json:"tools"`
	}{offered}
	return a.write(r.format, result, func(text *report.Text) {
		var last string
		for _, tool := range offered {
			if place := placeOfTool(tool.Mode, tool.Route); place != last {
				if last != "" {
					text.Blank()
				}
				text.Heading("%s", place)
				last = place
			}
			text.Printf("  %s %s%s", tool.Name, describeInput(tool.InputSchema), marksOf(tool))
			if description := strings.Join(strings.Fields(tool.Description), " "); description != "" {
				text.Printf("      %.200s", description)
			}
		}
	})
}

func placeOfTool(mode battery.Mode, route string) string {
	switch {
	case mode == battery.MCP:
		return "The MCP server (mcp)"
	case route != "":
		return "The route " + route + " (" + string(mode) + ")"
	}
	return "The start page (" + string(mode) + ")"
}

// describeInput sums a schema up as {"boat": "skiff"|"canoe", "hours"?: integer}. Any key of it may hold anything.
func describeInput(inputSchema any) string {
	const mostChoices = 6
	schema, _ := inputSchema.(map[string]any)
	properties, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, _ := properties[name].(map[string]any)
		kind, named := property["type"].(string)
		if choices, _ := property["enum"].([]any); len(choices) > 0 && len(choices) <= mostChoices {
			var written []string
			for _, choice := range choices {
				written = append(written, jsonText(choice, ""))
			}
			kind = strings.Join(written, "|")
		} else if !named {
			kind = "…"
		}
		optional := "?"
		if slices.ContainsFunc(required, func(item any) bool { return item == name }) {
			optional = ""
		}
		parts = append(parts, jsonText(name, "")+optional+": "+kind)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func marksOf(tool runner.Offered) string {
	var marks string
	if tool.Annotations["readOnlyHint"] == true {
		marks += " · read-only"
	}
	if tool.AutoSubmit != nil {
		marks += " · a form"
	}
	if !tool.Frozen {
		marks += " · not in the contract"
	}
	return marks
}

func jsonText(value any, indent string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSuffix(out.String(), "\n")
}

// writeCalled keeps a plain call's standard output to its result, which may then be piped.
func (a *app) writeCalled(r callRequest, result callResult) error {
	return a.write(r.format, result, func(text *report.Text) {
		aside := report.NewText(a.stderr, false)
		if result.Route != "" {
			aside.Printf("On the route %s.", result.Route)
		}
		writeQuestions(text, result.Called)
		switch {
		case !result.Answered():
		case result.Threw:
			text.Printf("It threw: %s", result.Error)
		default:
			for line := range strings.SplitSeq(jsonText(result.Result, "  "), "\n") {
				text.Printf("%s", line)
			}
		}
		if slices.ContainsFunc(result.Parts, func(kind string) bool { return kind != "text" }) {
			aside.Printf("Its content: %s", strings.Join(result.Parts, ", "))
		}
		if result.Tools != nil {
			aside.Printf("The page's tools are now: [%s]", strings.Join(result.Tools, ", "))
		}
		for _, note := range result.Notes {
			aside.Printf("Note: %s", note)
		}
		if result.Saved != nil {
			a.writeSaved(text, r, *result.Saved)
		}
	})
}

func writeQuestions(text *report.Text, called runner.Called) {
	for _, question := range called.Questions {
		for i, line := range slices.Concat(question.Texts, question.Controls) {
			if i == 0 {
				text.Heading("The person sees")
			}
			text.Printf("  %s", line)
		}
	}
	for i, step := range called.Steps {
		if i == 0 {
			text.Heading("The person answers")
		}
		text.Printf("  %s", step)
	}
	if len(called.Questions) > 0 && called.Answered() {
		text.Blank()
	}
}

func (a *app) writeSaved(text *report.Text, r callRequest, saved draft.Saved) {
	var last string
	for _, addition := range saved.Additions {
		if addition.Where != last {
			text.Blank()
			text.Heading("Added to %s", addition.Where)
			last = addition.Where
		}
		for _, line := range addition.Lines {
			text.Printf("  %s", line)
		}
	}
	text.Blank()
	for _, note := range saved.Notes {
		text.Printf("Note: %s", note)
	}
	words := []string{"freeze", "--reason", "Add the case " + saved.ID}
	if r.site != "" {
		words = append(words, "--site", r.site)
	}
	text.Printf("Read it over, then seal it: %s %s", a.program(a.configFile), shell.Join(words...))
}
