package battery

import (
	"maps"
	"slices"
)

// The ids of the built-in checks. No case may take one.
const (
	CheckContract    = "contract"
	CheckErrors      = "errors"
	CheckFallback    = "fallback"
	CheckLifecycle   = "lifecycle"
	CheckTeardown    = "teardown"
	CheckBFCache     = "bfcache"
	CheckOriginTrial = "origin_trial"
)

// Status is a check's answer.
type Status string

// Only Pass is a pass.
const (
	Pass  Status = "pass"
	Fail  Status = "fail"  // the site is at fault
	Error Status = "error" // the check could not be run
	Skip  Status = "skip"  // left out; Detail says why
	Known Status = "known" // a frozen, explained difference
)

// Conclusive reports whether the status says something about the site.
func (s Status) Conclusive() bool { return s == Pass || s == Fail || s == Known }

// Fault is the kind of a failure. Advice is chosen by it, never by the wording of a detail.
type Fault string

// The kinds of failure.
const (
	FaultMissingTool Fault = "missing-tool" // a frozen tool is not offered
	FaultScript      Fault = "script"       // a JavaScript error, or a script that did not load
	FaultFallback    Fault = "fallback"     // the site does not work without the API
	FaultEffect      Fault = "effect"       // a wrong result, error, observation or question
	FaultHang        Fault = "hang"         // a call or the page did not answer, or crashed
	FaultServer      Fault = "server"       // the MCP server died or did not start
	FaultWire        Fault = "wire"         // the MCP server breaks the protocol, or locks clients out
	FaultAgentLimit  Fault = "agent-limit"  // an agent that the contract names loses tools
	FaultBuild       Fault = "build"        // the app does not build on a new release
	FaultLifecycle   Fault = "lifecycle"    // tools come or go differently
	FaultToken       Fault = "token"        // the origin-trial token would not work for a visitor
	FaultSafetyHint  Fault = "safety-hint"  // a hint that protects people was dropped or loosened
	FaultContract    Fault = "contract"     // every tool is there, but the contract differs
)

// Verdict is the answer to one check in one mode.
type Verdict struct {
	Mode   Mode   `json:"mode"`
	ID     string `json:"id"`
	Tool   string `json:"tool,omitempty"`
	Status Status `json:"status"`
	// Detail is one line that gives what was wanted and what was got. The same result gives
	// the same words, with no port or duration in them, because a known difference matches on it.
	Detail string `json:"detail"`
	// Notes help a reader but are no part of the result: a diagnosis, or a hint that was not compared.
	Notes       []string     `json:"notes,omitempty"`
	Fault       Fault        `json:"fault,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	// GaveResult says that a case failed although its tool answered with no error.
	GaveResult bool `json:"gave_result,omitempty"`
	// ToolError is the error that a tool answered with where its case wanted none, on one short line. It may be empty.
	ToolError *string `json:"tool_error,omitempty"`
	// ResetFailed says that the check could not be run because the site's reset failed, though the site answers.
	ResetFailed bool `json:"reset_failed,omitempty"`
	// Clues are what the page did that may explain a failure, the likeliest cause first. Each is also
	// a note, on the mode's first verdict that has it, unless the detail says as much.
	// Like notes, they are no part of the result.
	Clues []Clue `json:"clues,omitempty"`
	// Excused names the frozen tools that the engine cannot offer, and that the contract was judged without.
	Excused []string `json:"excused,omitempty"`
	// Warnings are no part of the result either, but a cycle tells each new one.
	Warnings []Warning `json:"warnings,omitempty"`
	// Unexamined names the kinds of warning that the check could not look for this time.
	Unexamined []WarningKind `json:"unexamined,omitempty"`
}

// Difference is one way in which what a site offers departs from its contract.
type Difference struct {
	Tool string `json:"tool,omitempty"`
	// Field is the path within the tool, such as "annotations.readOnlyHint"; empty for a whole tool.
	Field string `json:"field,omitempty"`
	// Text is a sentence, such as "book_seat: email is now required".
	Text     string `json:"text"`
	Breaking bool   `json:"breaking"`
	Fault    Fault  `json:"fault"`
	// Want and Got are JSON, and empty for what is absent.
	Want string `json:"want,omitempty"`
	Got  string `json:"got,omitempty"`
	// Uncarried says that the engine drops this field from every tool, whatever the site registers.
	Uncarried bool `json:"uncarried,omitempty"`
}

// Outcome sums up a set of verdicts.
type Outcome string

// The outcomes.
const (
	Passed       Outcome = "pass"
	Failed       Outcome = "fail"
	Refused      Outcome = "refused" // the battery does not match its seal and was not run
	Inconclusive Outcome = "inconclusive"
)

// OutcomeOf sums up the verdicts of one site in one environment. With no failure, it is
// inconclusive if a check could not run, if none ran, or if a mode had cases and skipped them all.
func OutcomeOf(verdicts []Verdict) Outcome {
	var ran, couldNotRun bool
	ranACase := map[Mode]bool{}
	for _, v := range verdicts {
		if v.Status == Fail {
			return Failed
		}
		ran = ran || v.Status.Conclusive()
		couldNotRun = couldNotRun || !v.Status.Conclusive() && v.Status != Skip
		if v.Tool != "" {
			ranACase[v.Mode] = ranACase[v.Mode] || v.Status != Skip
		}
	}
	if !ran || couldNotRun || slices.Contains(slices.Collect(maps.Values(ranACase)), false) {
		return Inconclusive
	}
	return Passed
}
