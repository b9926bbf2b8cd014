package webidl

import (
	"fmt"
	"slices"
	"strings"
)

// MaxDepth is how far types and extended attributes may nest.
const MaxDepth = 32

const (
	maxAttrs    = 32  // in one list, and values in one attribute
	maxUnparsed = 100 // after this many, the source is hardly IDL, and the rest is skipped as one
)

// Parse reads src, whose first line has the given number. A definition or member in an unknown syntax is
// skipped and listed in the result; the only error is nesting beyond MaxDepth.
func Parse(src string, line int) (File, error) {
	p := parser{lexer: lexer{rest: src, line: line}}
	for p.peek().class != end {
		start, skipped := p.pos, len(p.file.Unparsed)
		def := p.definition()
		if p.problem == nil {
			p.file.Definitions = append(p.file.Definitions, def)
			continue
		}
		p.file.Unparsed = p.file.Unparsed[:skipped]
		p.skip(start, "")
	}
	return p.file, p.fatal
}

// parser is a recursive descent with a sticky problem: once one is set, every token reads as the end,
// so the productions unwind without checking for errors.
type parser struct {
	lexer
	pos     int
	depth   int
	skips   int
	problem *Unparsed
	fatal   error
	file    File
}

func (p *parser) peek() token {
	if p.problem != nil || p.fatal != nil {
		return token{}
	}
	return p.token(p.pos)
}

func (p *parser) at(text string) bool { return p.peek().text == text }

// acceptAny consumes and returns the next token if it is one of texts.
func (p *parser) acceptAny(texts ...string) string {
	text := p.peek().text
	if !slices.Contains(texts, text) {
		return ""
	}
	p.pos++
	return text
}

func (p *parser) accept(text string) bool { return p.acceptAny(text) != "" }

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.fail(`"` + text + `"`)
	}
}

func (p *parser) take(want string, classes ...class) string {
	t := p.peek()
	if !slices.Contains(classes, t.class) {
		p.fail(want)
		return ""
	}
	p.pos++
	return t.text
}

// name reads an identifier; a leading underscore only escapes a keyword.
func (p *parser) name() string { return strings.TrimPrefix(p.take("a name", word), "_") }

func (p *parser) fail(want string) {
	if p.problem != nil {
		return
	}
	t, found := p.token(p.pos), "the end"
	if t.class != end {
		found = fmt.Sprintf("%.40q", t.text)
	}
	p.problem = &Unparsed{Line: int(t.line), Reason: "expected " + want + ", found " + found}
}

// nest counts one level of recursion, until the function it returns is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > MaxDepth && p.fatal == nil {
		p.fatal = fmt.Errorf("line %d: IDL nested more than %d deep", p.token(p.pos).line, MaxDepth)
	}
	return func() { p.depth-- }
}

// skip records the statement that begins at start as unparsed, and resumes after it.
// A member (one with an owner) also ends before the brace that closes its owner.
func (p *parser) skip(start int, owner string) {
	skipped := *p.problem
	skipped.Owner = owner
	p.problem, p.pos = nil, start
	p.skips++
	resume := p.skips <= maxUnparsed
	for braces := 0; p.peek().class != end; {
		text := p.peek().text
		if resume && text == "}" && braces == 0 && owner != "" {
			break
		}
		p.pos++
		skipped.Tokens = append(skipped.Tokens, text)
		if resume && text == ";" && braces == 0 {
			break
		}
		switch text {
		case "{":
			braces++
		case "}":
			braces = max(braces-1, 0)
		}
	}
	p.file.Unparsed = append(p.file.Unparsed, skipped)
}
