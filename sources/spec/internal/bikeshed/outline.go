package bikeshed

import (
	"html"
	"regexp"
	"slices"
	"strings"
)

var (
	asidePattern       = regexp.MustCompile(`^(?i:note|issue(\(.*?\))?|example|advisement|todo):`)
	disclaimerPattern  = regexp.MustCompile(`(?i)^\W*this (section|appendix)( and its subsections)? (is|are) (entirely |purely )?(non-normative|not normative|informative)`)
	backgroundPattern  = regexp.MustCompile(`(?i)^(introduction|abstract|background|motivation|use cases|examples?|acknowledge?ments?|changes|change ?log)$`)
	requirementPattern = regexp.MustCompile(`(?i)\b(must|shall)\b`)
	normativePattern   = regexp.MustCompile(`(?i)\b(must|shall|should|may|required|recommended|optional|steps|throws?|rejects?|returns?)\b|\[[=$]|\[\[!|\{\{|<\{|\|\w`)
	shorthandPattern   = regexp.MustCompile(`\[[=$]|[=$]\]|\{\{|\}\}|[|\x60]|\*+\b|\b\*+`)
)

// standing is how far a section's prose binds.
type standing int

const (
	binding     standing = iota
	background           // by its title; only algorithms and "must" count
	informative          // by its own word; only algorithms count
)

// element is an open tag that affects the text inside it.
type element struct {
	tag
	aside     bool // a note, example or the like
	algorithm int
}

type heading struct {
	level    int
	standing standing
}

// outline builds a Document from the scanner's events.
type outline struct {
	doc        Document
	open       []element
	headings   []heading // the current section and its ancestors
	indents    []int     // of the open Markdown list items
	algorithms int

	inHeading bool
	paragraph strings.Builder
	defines   bool // the paragraph has a <dfn>
}

func newOutline() *outline {
	return &outline{doc: Document{Sections: []Section{{Title: "(before the first heading)"}}}, headings: []heading{{}}}
}

func (o *outline) section() *Section { return &o.doc.Sections[len(o.doc.Sections)-1] }
func (o *outline) heading() *heading { return &o.headings[len(o.headings)-1] }

func (o *outline) inAside() bool {
	return slices.ContainsFunc(o.open, func(e element) bool { return e.aside })
}

func (o *outline) betweenParagraphs() bool { return o.paragraph.Len() == 0 }

func (o *outline) text(s string) {
	if o.betweenParagraphs() {
		s = strings.TrimLeft(s, " \t\n")
	}
	if !o.inAside() {
		o.paragraph.WriteString(s)
	}
}

func (o *outline) blankLine() {
	o.endParagraph()
	o.closeImplied("p")
}

func (o *outline) item(indent int) {
	o.blankLine()
	if !o.inAside() {
		o.dedent(indent)
		o.indents = append(o.indents, indent)
	}
}

func (o *outline) dedent(indent int) {
	for len(o.indents) > 0 && o.indents[len(o.indents)-1] >= indent {
		o.indents = o.indents[:len(o.indents)-1]
	}
}

func (o *outline) startTag(t tag) {
	e := element{tag: t, aside: t.is("note", "example", "issue", "xxx", "advisement", "domintro", "informative", "non-normative")}
	switch {
	case isHeading(t.name):
		o.startHeading(int(t.name[1]-'0'), t)
		return
	case t.name == "dfn":
		o.defines = o.defines || !o.inAside()
	case t.name == "br":
		o.text(" ")
	case isContainer(t.name) || hasImpliedEnd(t.name):
		o.blankLine()
		o.closeImplied(t.name)
	}
	if t.is("algorithm") {
		o.algorithms++
		e.algorithm = o.algorithms
	}
	if isContainer(t.name) || t.name != "hr" && t.name != "br" && t.name != "img" && (e.aside || e.algorithm > 0) {
		o.open = append(o.open, e)
	}
}

func (o *outline) endTag(name string) {
	if isHeading(name) {
		o.endHeading()
	} else if isContainer(name) || hasImpliedEnd(name) {
		o.endParagraph()
	}
	for i, e := range slices.Backward(o.open) {
		if e.name == name {
			o.open = o.open[:i]
			return
		}
		if isContainer(e.name) && !isContainer(name) {
			return
		}
	}
}

// closeImplied closes the element that HTML lets a sibling named next close.
func (o *outline) closeImplied(next string) {
	if n := len(o.open); n > 0 && hasImpliedEnd(next) && hasImpliedEnd(o.open[n-1].name) && (next != "p" || o.open[n-1].name == "p") {
		o.open = o.open[:n-1]
	}
}

func isHeading(name string) bool {
	return len(name) == 2 && name[0] == 'h' && '1' <= name[1] && name[1] <= '6'
}

func isContainer(name string) bool {
	return isList(name) || slices.Contains([]string{"div", "section", "aside", "details", "figure", "blockquote"}, name)
}

func isList(name string) bool { return name == "ol" || name == "ul" || name == "dl" || name == "table" }

func hasImpliedEnd(name string) bool {
	return slices.Contains([]string{"p", "li", "dt", "dd", "tr", "th", "td"}, name)
}

func (o *outline) startHeading(level int, t tag) {
	o.blankLine()
	o.indents = nil
	// A note left open must not hide the sections after it.
	for i, e := range o.open {
		o.open[i].aside = e.is("informative", "non-normative")
	}
	for o.heading().level >= level {
		o.headings = o.headings[:len(o.headings)-1]
	}
	o.headings = append(o.headings, heading{level, o.heading().standing})
	if t.is("informative", "non-normative") {
		o.heading().standing = informative
	}
	o.doc.Sections = append(o.doc.Sections, Section{ID: t.id})
	o.inHeading = true
}

func (o *outline) endHeading() {
	if !o.inHeading {
		return
	}
	title := plain(o.paragraph.String())
	o.section().Title = title
	if backgroundPattern.MatchString(title) {
		o.heading().standing = max(o.heading().standing, background)
	}
	o.paragraph.Reset()
	o.inHeading, o.defines = false, false
}

func (o *outline) endParagraph() {
	o.endHeading()
	source, defines := o.paragraph.String(), o.defines
	o.paragraph.Reset()
	o.defines = false
	switch text := plain(source); {
	case text == "" || asidePattern.MatchString(text):
	case disclaimerPattern.MatchString(text):
		o.heading().standing = informative
	default:
		o.add(text, defines || normativePattern.MatchString(source))
	}
}

// add appends a paragraph, unless its section makes it informative.
func (o *outline) add(text string, normative bool) {
	depth, algorithm := len(o.indents), 0
	for _, e := range o.open {
		if isList(e.name) {
			depth++
		}
		if algorithm == 0 {
			algorithm = e.algorithm
		}
	}
	standing := o.heading().standing
	if algorithm == 0 && (standing == informative || standing == background && !requirementPattern.MatchString(text)) {
		return
	}
	// The depth is part of a step's meaning: it says which condition or loop the step is under.
	text = strings.Repeat(">", depth) + text
	o.section().Paragraphs = append(o.section().Paragraphs, Paragraph{text, algorithm, normative || depth > 0 || algorithm > 0})
}

// verbatim handles a block whose content is not markup.
func (o *outline) verbatim(t tag, body string, closed bool, line int) {
	o.blankLine()
	switch {
	case !closed && !t.is("idl", "webidl"):
		o.unread(body)
	case closed && o.inAside(), t.is("example", "note", "exclude", "extract", "informative", "non-normative"):
	case t.is("idl", "webidl"):
		o.doc.IDL = append(o.doc.IDL, IDL{body, line})
	case t.name == "style" || t.name == "script" || t.is("metadata", "biblio", "anchors", "link-defaults", "ignored-specs"):
	case t.is("include", "include-code", "include-raw"):
		o.doc.Includes = true
		o.unread(body)
	default:
		o.add(strings.Join(strings.Fields(body), " "), true)
	}
}

// unread adds text that could not be read, so that any change to it is normative wherever it stands.
func (o *outline) unread(body string) {
	o.endParagraph()
	o.section().Paragraphs = append(o.section().Paragraphs, Paragraph{Text: strings.Join(strings.Fields(body), " "), Normative: true})
}

// plain drops link and emphasis shorthands, the style of quotation marks, and line wrapping.
func plain(source string) string {
	text := strings.Map(func(r rune) rune {
		switch r {
		case '‘', '’':
			return '\''
		case '“', '”':
			return '"'
		}
		return r
	}, html.UnescapeString(shorthandPattern.ReplaceAllString(source, "")))
	return strings.Join(strings.Fields(text), " ")
}
