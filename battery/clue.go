package battery

import (
	"fmt"
	"strings"
)

// Place is a position in the site's source, or in a script that has no source map.
type Place struct {
	// File is a source's path, such as "src/price.js", or a path inside Package. With no map it is
	// the script's path on the site, or "(page)" for the start page itself.
	File string `json:"file"`
	// Line and Column count from 1.
	Line   int `json:"line"`
	Column int `json:"column"`
	// Package is the npm package that File belongs to, and empty for the site's own code.
	Package string `json:"package,omitempty"`
	// Mapped says that a source map gave the place.
	Mapped bool `json:"mapped,omitempty"`
}

// String gives "src/price.js:2", a library's name, or "app.js:1:5310": with no map, one line may be the whole script.
func (p Place) String() string {
	switch {
	case p.Package != "":
		return p.Package
	case p.File == "":
		return ""
	case p.Mapped:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// ClueKind says what a page did.
type ClueKind string

// The kinds of clue.
const (
	ClueException     ClueKind = "exception"      // an uncaught error, an unhandled rejection or a tool's throw
	ClueConsoleError  ClueKind = "console-error"  // a call of console.error
	ClueMissingAPI    ClueKind = "missing-api"    // code relies on a part of the API that the engine lacks
	ClueRefusal       ClueKind = "refusal"        // the engine would not register or list tools, or there is none
	ClueBlocked       ClueKind = "blocked"        // the page's Content-Security-Policy blocked something
	ClueFailedRequest ClueKind = "failed-request" // a request to the site itself failed
	ClueNoElement     ClueKind = "no-element"     // a step found nothing, on a page with no error
)

// Clue is something that a page did, which may explain a failure. Failures whose first clues
// have the same String have one cause, whatever their checks and modes.
type Clue struct {
	Kind ClueKind `json:"kind"`
	// Text is one line. For an exception it is the message, such as "TypeError: price is undefined".
	Text string `json:"text"`
	// Place is the innermost one in the site's own code, or else a library's. It may be unknown.
	Place Place `json:"place,omitzero"`
	// Library is the package that threw, where Place is the site's call into it.
	Library string `json:"library,omitempty"`
	// Nearest holds selectors for what the page has in place of a missing element.
	Nearest []string `json:"nearest,omitempty"`
}

// String words the clue as it stands among a verdict's notes.
func (c Clue) String() string {
	subject := c.Place.String()
	if subject == "" {
		subject = "the page"
	}
	if c.Library != "" {
		subject += " called " + c.Library + ", which"
	}
	switch {
	case c.Kind == ClueException:
		return subject + " threw " + c.Text
	case c.Kind == ClueConsoleError:
		return subject + " logged " + c.Text
	case c.Kind == ClueMissingAPI, c.Kind == ClueRefusal:
		return subject + " " + c.Text
	case len(c.Nearest) > 0:
		return c.Text + "; nearest: " + strings.Join(c.Nearest, " | ")
	case c.Place != Place{}:
		return c.Text + " (" + subject + ")"
	}
	return c.Text
}
