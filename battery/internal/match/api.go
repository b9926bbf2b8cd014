// Package match decodes a tool's result and compares it with what a case wants.
// Values are JSON as encoding/json gives it: nil, bool, float64, string, []any and map[string]any.
package match

import "context"

// Result is a tool's decoded answer.
type Result struct {
	Value any
	// IsError says that the answer was a {content: [...]} with isError true.
	IsError bool
	// Text is the answer as text, in which to look for an error's words.
	Text string
}

// Decode undoes what engines wrap around a result: JSON text becomes its value, and
// {content: [...]} becomes its structuredContent, else its text, decoded in turn.
func Decode(raw any) Result { return Result{} }

// Mismatch is the first place where a value is not as wanted.
type Mismatch struct {
	// Path is such as ".seats[0].id", and empty for the whole value.
	Path      string
	Want, Got string
}

// Describe gives one line of bounded length, such as "result.seats: want 3, got 2" for "result".
func (m *Mismatch) Describe(subject string) string { return "" }

// Compare returns nil if got is as wanted: objects by subset, arrays by length and order,
// and operators such as {"$gt": 0} for a value.
func Compare(want, got any) *Mismatch { return nil }

// CompareChange is Compare for an observation, where {"$delta": N} is measured from before.
func CompareChange(want, before, after any) *Mismatch { return nil }

// UsesDelta reports whether want needs the value from before the call.
func UsesDelta(want any) bool { return false }

// Show gives a value as JSON on one line of bounded length.
func Show(value any) string { return "" }

// Query is a compiled jq expression. It cannot read the environment or files.
type Query struct{}

// Compile compiles a jq expression.
func Compile(source string) (*Query, error) { return nil, nil }

// String returns the expression's source.
func (q *Query) String() string { return "" }

// Run returns the expression's one output, nil for none and an array for several.
// It has a deadline of its own, besides the context's.
func (q *Query) Run(ctx context.Context, input any) (any, error) { return nil, nil }

// True reports whether the output is neither false nor null.
func (q *Query) True(ctx context.Context, input any) (bool, error) { return false, nil }

// RunName is the name whose value is unique to a mode's run.
const RunName = "run"

// Substitute returns a copy of value with each {{NAME}} replaced. A string that is one
// placeholder alone takes the saved value's type. A name that values lacks is an error.
func Substitute(value any, values map[string]any) (any, error) { return nil, nil }

// SubstituteText is Substitute for a text that must stay text.
func SubstituteText(text string, values map[string]any) (string, error) { return "", nil }

// Names returns the sorted names of the placeholders in value.
func Names(value any) []string { return nil }
