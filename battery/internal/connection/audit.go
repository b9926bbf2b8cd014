package connection

import "context"

// Auditor is a Page whose browser has a view of its own of the tools, apart from the page's API.
type Auditor interface {
	Audit(ctx context.Context) (Audit, error)
}

// Audit is that view, at one moment.
type Audit struct {
	// Tools names those of the top document that the browser offers to automation.
	Tools      []string
	FormIssues []FormIssue
}

// FormIssue is a finding of the browser's lint of form tools.
type FormIssue struct {
	// Code is the browser's name for it, such as "MissingToolDescription".
	Code string `json:"code"`
	// Tool and Field are the names of the form and of its control, where they have one.
	Tool  string `json:"tool"`
	Field string `json:"field"`
}
