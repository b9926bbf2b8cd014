// Package spec says what changed between two revisions of a web specification, as a page's author would read it.
package spec

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Kind is the gravest thing that a revision did.
type Kind string

// The kinds, gravest first.
const (
	Breaking  Kind = "breaking"  // the IDL changed in a way that can break a page
	Additive  Kind = "additive"  // the IDL changed, and pages keep working
	Normative Kind = "normative" // an algorithm or requirement changed, or IDL that could not be parsed did
	Editorial Kind = "editorial" // any other change of text
	None      Kind = "none"      // the same text, byte order mark and line ends aside
)

// Op is what happened to a definition or member.
type Op string

// The ops. A rename is a move.
const (
	Added   Op = "added"
	Removed Op = "removed"
	Changed Op = "changed"
	Moved   Op = "moved"
)

// Construct is the sort of thing that a name stands for.
type Construct string

// Definitions.
const (
	Interface         Construct = "interface"
	Mixin             Construct = "interface mixin"
	CallbackInterface Construct = "callback interface"
	Namespace         Construct = "namespace"
	Dictionary        Construct = "dictionary"
	Enum              Construct = "enum"
	Callback          Construct = "callback"
	Typedef           Construct = "typedef"
)

// Members. A change to an argument is a change to its operation, constructor or callback.
const (
	Attribute    Construct = "attribute"
	EventHandler Construct = "event handler"
	Operation    Construct = "operation"
	Constructor  Construct = "constructor"
	Constant     Construct = "constant"
	Field        Construct = "field"
	EnumValue    Construct = "enum value"
	Declaration  Construct = "declaration" // iterable, maplike, an unnamed getter and the like
)

// Diff is what changed between two revisions.
type Diff struct {
	Kind Kind `json:"kind"`
	// Changes are those of the IDL, breaking ones first, then by name. Compare never leaves it nil.
	Changes []Change `json:"changes"`
	// Sections are the titles of the sections whose normative text changed.
	Sections []string `json:"sections,omitempty"`
	// TextDiff is a bounded unified diff of IDL that could not be parsed.
	TextDiff string `json:"text_diff,omitempty"`
	// Notes say what the comparison could not do.
	Notes []string `json:"notes,omitempty"`
}

// Change is one difference in the IDL.
type Change struct {
	Op Op `json:"op"`
	// Name is Definition or Definition.member. Only an added thing goes by its new name.
	Name string `json:"name"`
	// To is the new name of what moved.
	To string `json:"to,omitempty"`
	// Breaking says that a page written for the old revision may stop working.
	Breaking bool `json:"breaking"`
	// Detail is a short phrase such as "now required".
	Detail string `json:"detail,omitempty"`
	// Of is what Name stands for.
	Of Construct `json:"of,omitempty"`
	// Owner is the sort of definition that holds the member; empty when Name is a definition.
	Owner Construct `json:"owner,omitempty"`
	// Members are the bare member names of a definition added, removed or replaced whole.
	Members []string `json:"members,omitempty"`
	// Via are the members (Definition.member) that take or give the dictionary, enum or callback. It is set when
	// the change can break a page that uses one of them and never mentions Name, as a new required field does.
	Via []string `json:"via,omitempty"`
}

// String is one line without control characters, such as "Navigator.modelContext moved to Document.modelContext".
func (c Change) String() string {
	s := c.Name + " " + string(c.Op)
	if c.To != "" {
		s += " to " + c.To
	}
	if c.Detail != "" {
		s += ": " + c.Detail
	}
	return printable(s)
}

var headlines = map[Kind]string{
	Breaking:  "the IDL changed in a way that can break a page",
	Additive:  "the IDL changed, but not in a way that breaks a page",
	Normative: "an algorithm or requirement changed",
	Editorial: "the text changed, but not the API, an algorithm or a requirement",
	None:      "no change",
}

// WriteText writes the diff for a terminal.
func (d Diff) WriteText(w io.Writer) error {
	var b strings.Builder
	headline := headlines[d.Kind]
	if d.Kind == Normative && d.TextDiff != "" {
		headline = "IDL that could not be parsed has changed; read the diff below"
	}
	fmt.Fprintf(&b, "%s: %s\n", printable(string(d.Kind)), headline)

	var breaking, compatible []string
	for _, c := range d.Changes {
		if c.Breaking {
			breaking = append(breaking, c.String())
		} else {
			compatible = append(compatible, c.String())
		}
	}
	writeList(&b, "Breaking", breaking)
	writeList(&b, "Not breaking", compatible)
	writeList(&b, "Normative text changed in", d.Sections)
	writeList(&b, "Notes", d.Notes)
	if d.TextDiff != "" {
		writeList(&b, "Text diff", strings.Split(strings.TrimSuffix(d.TextDiff, "\n"), "\n"))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func writeList(b *strings.Builder, title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintf(b, "\n%s:\n", title)
	for _, line := range lines {
		fmt.Fprintf(b, "  %s\n", printable(line))
	}
}

// printable replaces whatever could move a terminal's cursor or reorder its text.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
