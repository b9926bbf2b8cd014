package compose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// An alert is read on a phone. The thread and the report have the rest.
const (
	mostFaults = 3
	// mostLines is for faults and notes together.
	mostLines = 4
)

// impact says what agents or visitors can no longer do.
func impact(failures []record.Baseline) string {
	has := func(fault battery.Fault) bool {
		return slices.ContainsFunc(failures, func(b record.Baseline) bool { return b.Fault == fault })
	}
	var parts []string
	switch tools := unusableTools(failures); {
	case has(battery.FaultServer), has(battery.FaultWire):
		parts = append(parts, "agents cannot use the MCP server")
	case has(battery.FaultBuild):
		return "the app does not build"
	case has(battery.FaultToken):
		parts = append(parts, "visitors get no tools")
	case len(tools) > mostFaults:
		parts = append(parts, "agents cannot use "+words.Count(len(tools), "tool"))
	case len(tools) > 0:
		parts = append(parts, "agents cannot use "+list(tools))
	}
	if slices.ContainsFunc(failures, func(b record.Baseline) bool { return b.ID == battery.CheckFallback }) {
		parts = append(parts, "people cannot use the form")
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", and ")
	case has(battery.FaultMissingTool):
		return "agents do not get every tool"
	case has(battery.FaultAgentLimit):
		return "an agent that the contract names loses tools"
	case has(battery.FaultHang):
		return "the page hangs or crashes"
	case has(battery.FaultScript):
		return "the page has JavaScript errors"
	case has(battery.FaultSafetyHint):
		return "a hint that protects people changed"
	case has(battery.FaultLifecycle):
		return "tools do not come and go as they did"
	case slices.ContainsFunc(failures, breaksCallers):
		return "agents' calls that worked before may fail"
	case has(battery.FaultContract):
		return "the tools are described differently"
	}
	return words.Count(len(failures), "check") + " failing"
}

func breaksCallers(b record.Baseline) bool {
	return slices.ContainsFunc(b.Differences, func(d battery.Difference) bool { return d.Breaking && !d.Uncarried })
}

func unusableTools(failures []record.Baseline) []string {
	var tools []string
	for _, b := range failures {
		tools = append(tools, b.Tool)
		for _, d := range b.Differences {
			if d.Fault == battery.FaultMissingTool {
				tools = append(tools, d.Tool)
			}
		}
	}
	return distinct(tools)
}

// faultLines give each fault once, however many checks and modes it fails, and then what else is known of it.
func faultLines(site record.Site, failures []record.Baseline) []string {
	// A throw says more than the differences that come with it.
	throws := lists.Filter(failures, threw)
	failures = slices.Concat(throws, slices.DeleteFunc(slices.Clone(failures), threw))
	var lines, notes []string
	for _, same := range lists.GroupBy(failures, func(b record.Baseline) string { return faultKey(b, throws) }) {
		lines = append(lines, faultLine(site, same))
		for _, b := range same {
			notes = slices.Concat(notes, differenceTexts(b.Verdict), b.Notes, lists.Distinct(b.Clues, battery.Clue.String))
		}
	}
	lines = distinct(lines)
	shown := capped(lines, mostFaults, "other fault")
	notes = lists.Filter(distinct(notes), func(note string) bool {
		return !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, note) })
	})
	return lists.Distinct(append(shown, capped(notes, mostLines-len(shown), "further detail")...), withoutClutter)
}

// faultKey is the same for the failures that have one fault.
func faultKey(b record.Baseline, throws []record.Baseline) string {
	if b.ToolError != nil && !threw(b) {
		// Where no page saw it thrown, as in mcp mode, an exception is only the tool's error.
		quoted := func(other record.Baseline) bool {
			return strings.Contains(other.Clues[0].Text, strings.TrimSuffix(*b.ToolError, "…"))
		}
		if throw, found := lists.Find(throws, quoted); found {
			return throw.Clues[0].String()
		}
		return "error " + *b.ToolError
	}
	if len(b.Clues) > 0 {
		return b.Clues[0].String()
	}
	return string(b.Fault) + " " + b.Tool
}

// faultLine leads with an exception or a tool's error, since all else that is wrong only follows from it.
func faultLine(site record.Site, same []record.Baseline) string {
	b := same[0]
	switch {
	case threw(b):
		return b.Clues[0].String()
	case b.ToolError != nil:
		return fmt.Sprintf("%s failed with “%s”", list(unusableTools(same)), *b.ToolError)
	case b.Fault == battery.FaultEffect && site.WithoutConsent[b.ID] != "":
		return fmt.Sprintf("%s, in a case where %s: %s", b.Tool, site.WithoutConsent[b.ID], b.Detail)
	case b.Tool != "":
		return b.Tool + ": " + b.Detail
	case len(b.Differences) > 0 && b.Fault != battery.FaultMissingTool:
		// The others follow as notes. Of missing tools, the detail also says how many did come.
		return differenceText(b.Differences[0])
	}
	// A difference that the detail quotes must read as its note does, or it would be told twice.
	detail := b.Detail
	for _, d := range b.Differences {
		detail = strings.Replace(detail, d.Text, differenceText(d), 1)
	}
	return detail
}

func threw(b record.Baseline) bool {
	return len(b.Clues) > 0 && b.Clues[0].Kind == battery.ClueException
}

func capped(lines []string, most int, noun string) []string {
	if len(lines) <= most+1 {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("and %s, in the report", words.Count(len(lines)-most, noun)))
}

// checksIn reads "c3, c4 in polyfill, native; fallback in mode none". Modes go together only where their checks are the same.
func checksIn(verdicts []battery.Verdict) string {
	ids := func(mode battery.Mode) string {
		inMode := lists.Filter(verdicts, func(v battery.Verdict) bool { return v.Mode == mode })
		return list(lists.Distinct(inMode, func(v battery.Verdict) string { return v.ID }))
	}
	var parts []string
	for _, modes := range lists.GroupBy(battery.Modes(), ids) {
		if checks := ids(modes[0]); checks != "" {
			parts = append(parts, checks+" in "+modeList(modes))
		}
	}
	return strings.Join(parts, "; ")
}

var (
	// longValue is the likes of a schema that is quoted whole.
	longValue = regexp.MustCompile(`( is now \{[^;]{40})[^;]{20,}`)
	// detailDigest ends a detail that leaves something out. Only known.yaml needs it.
	detailDigest = regexp.MustCompile(`(….*) \[[0-9a-f]{12}\]$`)
)

func withoutClutter(line string) string {
	return longValue.ReplaceAllString(detailDigest.ReplaceAllString(line, "$1"), "$1…")
}
