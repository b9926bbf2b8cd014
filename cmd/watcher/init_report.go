package main

import (
	"path/filepath"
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

	templateFile string
	run          report.Run
}

func newInitResult(r initRequest, site lab.Site, written *draft.Draft) *initResult {
	b := written.Battery
	result := &initResult{
		Config: r.file, Battery: r.batteryDir(), Polyfill: site.Polyfill,
		Tools: map[battery.Surface][]string{}, Cases: []string{}, ToDo: append([]draft.Template{}, written.Templates...),
		templateFile: filepath.Join(r.batteryDir(), written.TemplateFile),
		run:          report.Run{Battery: b, Run: record.Run{Site: site.Name, Env: record.Installed, Result: runner.Result{Verdicts: written.Verdicts}}},
	}
	result.Summary = report.Summarize([]report.Run{result.run})
	for _, surface := range b.Contract.Surfaces() {
		result.Tools[surface] = b.Contract.ToolNames(surface, "")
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
	text.Blank()
	text.Heading("Wrote %s and %s/, sealed", r.Config, r.Battery)
	for _, surface := range r.run.Battery.Contract.Surfaces() {
		text.Printf("  %-9s %s", surface, strings.Join(r.Tools[surface], ", "))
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
	text.Blank()
	if r.run.Battery.Contract.Page != nil {
		text.Printf(`Not checked: that the page's tools leave on pagehide. If they should, add "teardown": {} to contract.json.`)
	}
	if r.Outcome == battery.Failed {
		text.Printf("The site fails as it stands. Mend it, or accept what fails: see ignore in driver.yaml, and known.yaml.")
	}
	program := a.program(r.Config)
	text.Printf(`Next: %s battery, and after any edit to the battery, %[1]s freeze --reason "..."`, program)
	text.Outcome(r.Summary)
	return text.Err()
}
