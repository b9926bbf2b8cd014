package battery

import (
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"webmcp-watcher/battery/internal/match"
)

// The limits that agents.yaml can give an agent. Each is a kind of warning.
const (
	limitToolCount         WarningKind = "tool-count"
	limitListSize          WarningKind = "list-size"
	limitFormTool          WarningKind = "form-tool"
	limitFrameTool         WarningKind = "frame-tool"
	limitPageOnly          WarningKind = "page-only"
	limitFormLint          WarningKind = "form-lint"
	limitNameLength        WarningKind = "name-length"
	limitNameStart         WarningKind = "name-start"
	limitDescriptionLength WarningKind = "description-length"
	limitTopLevelChoice    WarningKind = "top-level-choice"
)

// agentRule is one limit of one agent.
type agentRule struct {
	Limit WarningKind `json:"limit"`
	Most  int         `json:"most"`
	// Prefix is the least that the agent adds to a name.
	Prefix   int    `json:"prefix"`
	Loses    string `json:"loses"`
	Evidence string `json:"evidence"`
	Source   string `json:"source"`
}

// apply returns a warning for the whole list, or for each tool, that is past the limit.
func (r agentRule) apply(a agent, view AgentView) (warnings []Warning) {
	tools := view.Tools
	warn := func(tool, why string) {
		text := fmt.Sprintf("%s %s: %s (%s)", a.Name, r.loss(tool), why, r.Evidence)
		warnings = append(warnings, Warning{Kind: r.Limit, Tool: tool, Agent: a.ID, Text: text})
	}
	switch r.Limit {
	case limitToolCount:
		if len(tools) > r.Most {
			warn("", fmt.Sprintf("there are %d, and it takes %d", len(tools), r.Most))
		}
	case limitListSize:
		if size := len(match.JSON(tools)); size > r.Most {
			warn("", fmt.Sprintf("their definitions have %d bytes, and it takes %d", size, r.Most))
		}
	case limitFormLint:
		for _, issue := range view.FormIssues {
			kind := r.Limit + WarningKind(":"+issue.Code)
			warnings = append(warnings, Warning{Kind: kind, Tool: issue.Tool, Agent: a.ID, Text: a.Name + " " + issue.loss()})
		}
	default:
		for _, tool := range tools {
			if why := r.objection(tool, view); why != "" {
				warn(tool.Name, why)
			}
		}
	}
	return warnings
}

func (r agentRule) loss(tool string) string {
	tool = match.Clip(tool, longestName)
	switch r.Loses {
	case "all":
		return "loses all the tools"
	case "some":
		return "cannot use all the tools at once"
	case "text":
		return "cuts short the description of " + tool
	}
	return "cannot use " + tool
}

func (i FormIssue) loss() string {
	tool, field := match.Clip(i.Tool, longestName), match.Clip(i.Field, longestName)
	switch i.Code {
	case "MissingToolName":
		return "makes no tool of a form that has a tooldescription and no toolname"
	case "MissingToolDescription":
		return "makes no tool of the form " + tool + ": it has no tooldescription"
	case "RequiredParameterMissingName":
		return "lets no agent fill in a required field of " + tool + ": the field has no name"
	case "ParameterMissingName":
		return "lets no agent fill in a field of " + tool + ": the field has no name"
	case "ParameterMissingTitleAndDescription":
		return "tells agents nothing about the field " + field + " of " + tool + ": it has no label or toolparamdescription"
	}
	return "reports " + match.Clip(i.Code, longestName) + " for the form " + tool
}

var soundNameStart = regexp.MustCompile(`^[A-Za-z_]`)

// objection says how one tool is past the limit, or is empty.
func (r agentRule) objection(tool Tool, view AgentView) string {
	name, description := utf8.RuneCountInString(tool.Name), utf8.RuneCountInString(tool.Description)
	switch {
	case r.Limit == limitFormTool && tool.AutoSubmit != nil:
		return "it is a form"
	case r.Limit == limitFrameTool && slices.Contains(view.Framed, tool.Name):
		return "it is in a frame"
	case r.Limit == limitPageOnly && slices.Contains(view.PageOnly, tool.Name):
		return "the page's API lists it, and the DevTools domain does not"
	case r.Limit == limitNameLength && name > r.Most:
		return fmt.Sprintf("its name has %d characters, and the limit is %d", name, r.Most)
	case r.Limit == limitNameLength && name+r.Prefix > r.Most:
		return fmt.Sprintf("its name has %d characters, and the limit is %d with a prefix of %d or more", name, r.Most, r.Prefix)
	case r.Limit == limitNameStart && !soundNameStart.MatchString(tool.Name):
		return "its name must start with a letter or _"
	case r.Limit == limitDescriptionLength && description > r.Most:
		return fmt.Sprintf("it has %d characters, and the limit is %d", description, r.Most)
	case r.Limit == limitTopLevelChoice:
		schema, _ := tool.InputSchema.(map[string]any)
		for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
			if hasKey(schema, keyword) {
				return "its inputSchema has " + keyword + " at the top"
			}
		}
	}
	return ""
}
