package battery

import "webmcp-watcher/battery/internal/match"

// Case is one call of a tool and what is expected of it.
type Case struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Input is an object, never nil. It may hold {{run}} and saved names: see match.Substitute.
	// So may the texts of Before, the values in Expect and an observation's input and URL.
	Input map[string]any `json:"input"`
	// Person is the answer to give when asked. If set, the case fails when nobody was asked.
	Person Answer `json:"person"`
	// PersonSteps replace the driver's steps for this case's answer. Use Battery.PersonSteps.
	PersonSteps []Step `json:"person_steps"`
	// Cancel says that the caller aborts while the person is being asked; the person then
	// confirms if still able.
	Cancel bool `json:"cancel"`
	// Safe says that the call changes nothing. Use Battery.Safe.
	Safe bool `json:"safe"`
	// Timeout, if set, replaces the site's for this call. It is left out of a case's digest where it is zero, as in older logs.
	Timeout Timeout `json:"timeout,omitzero"`
	// Surfaces is never empty once loaded.
	Surfaces []Surface `json:"surfaces"`
	// Before runs ahead of the call, in page modes only.
	Before []Step `json:"before"`
	Expect Expect `json:"expect"`
	// Save keeps parts of the decoded result, by name, for later cases in the same mode.
	Save map[string]*match.Query `json:"save"`
}

// Expect is what must hold after a call.
type Expect struct {
	// Result is matched against the decoded result if HasResult; it may then be nil, for null.
	Result    any
	HasResult bool
	// Content, unless nil, is matched against the result's parts: a list with a kind or a match for
	// each, or a $contains of one. It is left out of a case's digest where it is nil, as in older logs.
	Content any `json:",omitempty"`
	// Error is nil where left out. Use Case.WantError.
	Error *ExpectError
	// Tools, unless nil, is the exact set of names present after the call, sorted.
	Tools []string
	// Observed is sorted by name. Each name is in Driver.Observe, for each of the case's surfaces.
	Observed []ExpectObserved
}

// ExpectError says whether the call must end in an error.
type ExpectError struct {
	Occurs bool
	// Contains is text that the error must hold, if not empty.
	Contains string
}

// ExpectObserved is the value wanted of an observation. If match.UsesDelta(Want),
// the observation is also read before the call.
type ExpectObserved struct {
	Name string
	Want any
}

// WantError returns what is expected of an error, and false where that is not judged:
// the case does not say, and the person declines or dismisses or the caller cancels.
func (c *Case) WantError() (want ExpectError, judged bool) {
	if c.Expect.Error != nil {
		return *c.Expect.Error, true
	}
	return ExpectError{}, !c.Cancel && c.Person != Decline && c.Person != Dismiss
}
