package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/draft"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/report"
)

// initResult is what init wrote, and how a run of it went.
type initResult struct {
	report.Summary
	Config   string                       `json:"config"`
	Battery  string                       `json:"battery"`
	Polyfill string                       `json:"polyfill"`
	Tools    map[battery.Surface][]string `json:"tools"`
	Cases    []string                     `json:"cases"`
	ToDo     []draft.Template             `json:"to_do"`
	// Refused names the tools that the page could not register.
	Refused []string `json:"refused"`
	// OriginTrial says whether the page has a token.
	OriginTrial tokenState `json:"origin_trial,omitempty"`

	// NoServerCallWorked says that every call to the MCP server failed, so that a pass says nothing of its tools.
	NoServerCallWorked bool `json:"no_server_call_worked,omitempty"`

	// exploration is empty for a site with no page.
	*exploration

	templateFile string
	run          report.Run
}

// tokenState is what init found of an origin-trial token. It is empty for a site with no page.
type tokenState string

const (
	noToken        tokenState = "none"
	tokenChecked   tokenState = "checked"
	tokenUnchecked tokenState = "unchecked"
)

// checksToken reports whether the site has a token, and is at an origin where that can be checked.
func checksToken(written *draft.Draft) bool {
	return slices.ContainsFunc(written.Verdicts, func(v battery.Verdict) bool {
		return v.ID == battery.CheckOriginTrial && v.Status != battery.Skip
	})
}

func tokenStateOf(written *draft.Draft) tokenState {
	switch {
	case written.Battery.Contract.Page == nil:
		return ""
	case checksToken(written):
		return tokenChecked
	case written.HasTrialToken:
		return tokenUnchecked
	}
	return noToken
}

func (s tokenState) sentence() string {
	switch s {
	case tokenChecked:
		return "The page has an origin-trial token, so the config has origin_trial: true, and each run checks it."
	case tokenUnchecked:
		return "Not checked: the page's origin-trial token, which holds only at the visitors' origin. Watch that address too, with origin_trial: true."
	default:
		return "No origin-trial token: visitors' Chrome has no native WebMCP on this page, so mode native shows only what a flag gives. " +
			"Once it has one, set origin_trial: true."
	}
}

func newInitResult(r initRequest, site lab.Site, written *draft.Draft) *initResult {
	b := written.Battery
	result := &initResult{
		Config: r.file, Battery: r.batteryDir(), Polyfill: site.Polyfill,
		Tools: map[battery.Surface][]string{}, Cases: []string{}, ToDo: append([]draft.Template{}, written.Templates...),
		Refused: append([]string{}, written.Refused...), OriginTrial: tokenStateOf(written),
		NoServerCallWorked: written.NoServerCallWorked,
		templateFile:       filepath.Join(r.batteryDir(), written.TemplateFile),
		run:                report.Run{Battery: b, Run: record.Run{Site: site.Name, Env: record.Installed, Result: runner.Result{Verdicts: written.Verdicts}}},
	}
	result.Summary = report.Summarize([]report.Run{result.run})
	for _, surface := range b.Contract.Surfaces() {
		result.Tools[surface] = append([]string{}, b.Contract.ToolNames(surface, "")...)
	}
	if b.Contract.Page != nil {
		result.exploration = explorationOf(r, written)
	}
	for _, c := range b.Cases {
		result.Cases = append(result.Cases, c.ID)
	}
	return result
}

func (a *app) printInit(r *initResult, format string) error {
	if format == formatJSON {
		return report.JSON(a.stdout, r)
	}
	text := a.text()
	show := text.Begin(r.run)
	for _, v := range r.run.Verdicts {
		show(v)
	}
	text.Warnings(battery.WarningsOf(r.run.Verdicts))
	text.Blank()
	text.Heading("Wrote %s and %s/, sealed", r.Config, r.Battery)
	for _, surface := range r.run.Battery.Contract.Surfaces() {
		text.Printf("  %-9s %s", surface, cmp.Or(strings.Join(r.Tools[surface], ", "), "none on the start page"))
	}
	if r.exploration != nil {
		r.printFound(text)
	}
	if r.Polyfill == lab.OwnPolyfill {
		text.Printf("  polyfill  the page's own")
	}
	if len(r.Cases) == 0 {
		text.Printf("  cases     none, so only the contract is checked")
	} else {
		text.Printf("  cases     %s", strings.Join(r.Cases, ", "))
	}
	if len(r.ToDo) > 0 {
		text.Blank()
		text.Heading("To finish, commented out in %s", r.templateFile)
		for _, template := range r.ToDo {
			text.Printf("  %s %s", template.ID, template.Why)
		}
	}
	if r.exploration != nil {
		r.printLeft(text)
	}
	text.Blank()
	if r.run.Battery.Contract.Page != nil {
		text.Printf(`Not checked: that the page's tools leave on pagehide. If they should, add "teardown": {} to contract.json.`)
	}
	if r.OriginTrial != "" {
		text.Printf("%s", r.OriginTrial.sentence())
	}
	if len(r.Refused) > 0 {
		text.Printf("The browser refuses to register %s, which the contract has all the same. Once that is mended: %s freeze --capture",
			strings.Join(r.Refused, ", "), a.program(r.Config))
	}
	if r.Outcome == battery.Failed {
		text.Printf("The site fails as it stands. Mend it, or accept what fails: see ignore in driver.yaml, and known.yaml.")
	}
	program := a.program(r.Config)
	text.Printf("To add a case: %s call TOOL JSON --save ID, with --person confirm or decline if the tool asks first", program)
	text.Printf(`Next: %s battery, and after any edit to the battery, %[1]s freeze --reason "..."`, program)
	if r.NoServerCallWorked {
		text.Printf("Warning: every call that init made to the MCP server failed, so no case shows that a tool works there. "+
			"Check the server's keys and back end, or the inputs in %s.", r.templateFile)
	}
	text.Outcome(r.Summary)
	return text.Err()
}
