package runner

import (
	"time"

	"webmcp-watcher/battery"
)

// Result is all that a run found. It holds no secret.
type Result struct {
	// Verdicts has one entry for each check, in the battery's order.
	Verdicts []battery.Verdict `json:"verdicts"`
	Used     Used              `json:"used"`
	// Abilities is what each mode's engine showed on the control page, such as "input": "object" or "title": "dropped".
	Abilities map[battery.Mode]map[string]string `json:"abilities,omitempty"`
	// Usage lists the parts of the API that the site's own code touched.
	Usage []Use `json:"usage,omitempty"`
	// Unrehearsed lists the reshapes that could not be made in this browser.
	Unrehearsed []Reshape `json:"unrehearsed,omitempty"`
	// CaughtUp lists the reshapes that this browser has already made by itself.
	CaughtUp []Reshape `json:"caught_up,omitempty"`
	// TokenExpiry is when the site's origin-trial token lapses.
	TokenExpiry time.Time `json:"token_expiry,omitzero"`
	// Evidence is kept for each mode with a failure.
	Evidence []Evidence `json:"evidence,omitempty"`
}

// Used is what a run really ran on, as each part reported itself.
type Used struct {
	Browser string `json:"browser,omitempty"` // such as "156.0.8078.159"
	// BrowserProduct is such as "Edge", and empty for Chrome and Chromium.
	BrowserProduct string `json:"browser_product,omitempty"`
	Polyfill       string `json:"polyfill,omitempty"`
	Server         string `json:"server,omitempty"`   // name and version
	Protocol       string `json:"protocol,omitempty"` // the MCP version agreed
	// Protocols are the MCP versions that the server announces.
	Protocols []string `json:"protocols,omitempty"`
}

// Use is one place where the site's code touches the API.
type Use struct {
	// Name is "Definition.member", such as "ModelContext.registerTool" or "ModelContextTool.title".
	Name string `json:"name"`
	// At is a battery.Place in words, such as "src/tools.ts:3".
	At string `json:"at"`
	// Missing says that the engine has no such name.
	Missing bool `json:"missing,omitempty"`
}

// Evidence is what a failing mode left behind.
type Evidence struct {
	Mode battery.Mode `json:"mode"`
	// Mismatches hold whole the values that a verdict's detail can only sketch.
	Mismatches []Mismatch `json:"mismatches,omitempty"`
	// Console is the errors and the end of the page's console, or of the server's standard error.
	Console    []string `json:"console,omitempty"`
	Screenshot []byte   `json:"screenshot,omitempty"` // PNG, taken at the first failure
}

// Mismatch is one place where a case's result or observation is not as wanted.
type Mismatch struct {
	Check string `json:"check"`
	// Place is such as "result.seats[0].id".
	Place string `json:"place"`
	// Want and Got are JSON, cut short only past 16,000 characters. Got is empty for what is absent.
	Want string `json:"want"`
	Got  string `json:"got,omitempty"`
}
