// Package bikeshed reads the IDL and the normative prose out of a specification's Bikeshed source.
package bikeshed

import "regexp"

// MaxDepth is how far block elements may nest.
const MaxDepth = 256

// Document is what a specification requires. Notes, examples, comments, styles and metadata are left out.
type Document struct {
	IDL      []IDL
	Sections []Section
	// Includes reports that the source pulls in other files, which were not read.
	Includes bool
}

// IDL is one block of IDL, and the line of the source on which it begins.
type IDL struct {
	Text string
	Line int
}

// Section is the text between one heading and the next.
type Section struct {
	ID         string
	Title      string
	Paragraphs []Paragraph
}

// Paragraph is a paragraph, step or cell, without its markup and line wrapping.
type Paragraph struct {
	Text string
	// Algorithm numbers the algorithm that holds it, from 1; 0 is outside any.
	Algorithm int
	// Normative is false for plain description: prose that has no requirement, definition or defined term.
	Normative bool
}

var markupPattern = regexp.MustCompile("(?im)^[ \\t]*(<(pre|xmp|script|div|section|p|h[1-6])[\\s>]|#{1,6} |```|===)")

// HasMarkup reports whether a line of src begins with a block tag, a heading or a fence.
func HasMarkup(src string) bool { return markupPattern.MatchString(src) }
