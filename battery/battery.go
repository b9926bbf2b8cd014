// Package battery reads, seals and compares a site's frozen expectations.
package battery

// Battery is a validated battery folder.
type Battery struct {
	Dir string
	// Seal is a digest of the sealed files: it changes when they do.
	// It is empty for a battery that came from Read.
	Seal string
	// Kit says that the folder is in the Node kit's format, where only three hints are compared.
	Kit      bool
	Contract Contract
	// Cases is empty for a battery with no cases file, which checks the contract alone.
	Cases  []Case
	Driver Driver
	Known  []KnownDifference
	// LastFreeze is the log's entry for this seal. It is zero if the log has none.
	LastFreeze LogEntry

	// freezes is the whole log, oldest first.
	freezes []LogEntry
}

// Answer is what the person does when asked.
type Answer string

// The person's answers.
const (
	Confirm Answer = "confirm"
	Decline Answer = "decline"
	Dismiss Answer = "dismiss"
)

// Tool is a tool as a page or a server offers it. Schemas and annotations are the site's own JSON.
type Tool struct {
	Name         string         `json:"name"`
	Title        string         `json:"title,omitempty"`
	Description  string         `json:"description,omitempty"`
	InputSchema  any            `json:"inputSchema,omitempty"`
	OutputSchema any            `json:"outputSchema,omitempty"`
	Annotations  map[string]any `json:"annotations,omitempty"`
	// AutoSubmit is set for a form tool, and says whether the form submits itself.
	AutoSubmit *bool `json:"autosubmit,omitempty"`
}
