package bikeshed

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

// Bikeshed mixes HTML with Markdown, so an HTML tokenizer misreads it: `<textarea>` in a code span would
// swallow the rest of the document, and Promise<any> in a <pre> would lose its parameter.
var (
	tagPattern       = regexp.MustCompile(`^<(/?)([a-zA-Z][a-zA-Z0-9-]*)([\s/][^<>]*)?>`)
	attributePattern = regexp.MustCompile(`([\w-]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S+))?`)
	codeSpanPattern  = regexp.MustCompile("^`[^`\n]+`")
	fencePattern     = regexp.MustCompile("^(```+|~~~+)\\s*([\\w-]*)\\s*$")
	headingPattern   = regexp.MustCompile(`^(#{1,6})\s+(.*)`)
	underlinePattern = regexp.MustCompile(`^(={3,}|-{3,})\s*(\{#.*\})?$`)
	itemPattern      = regexp.MustCompile(`^(\d+\.|[*+-]|::?)(\s+|$)`)
	idlMarkupPattern = regexp.MustCompile(`(?s)<!--.*?-->|</?(a|b|i|em|dfn|span|code|var|ins|mark|strong)(\s[^<>]*)?>`)
)

// Parse reads Bikeshed source with LF line ends. The only error is nesting beyond MaxDepth.
func Parse(src string) (Document, error) {
	s := scanner{rest: src, line: 1, outline: newOutline()}
	s.lineStart()
	for s.rest != "" {
		switch s.rest[0] {
		case '\n':
			s.text(s.advance(1))
			s.lineStart()
		case '`':
			s.text(s.advance(max(1, len(codeSpanPattern.FindString(s.rest)))))
		case '<':
			s.markup()
		default:
			n := strings.IndexAny(s.rest, "\n`<")
			if n < 0 {
				n = len(s.rest)
			}
			s.text(s.advance(n))
		}
		if len(s.open) > MaxDepth || len(s.indents) > MaxDepth {
			return Document{}, fmt.Errorf("line %d: markup nested more than %d deep", s.line, MaxDepth)
		}
	}
	s.endHeading()
	s.endParagraph()
	return s.doc, nil
}

// scanner splits the source into tags, Markdown blocks and text, and hands them to the outline.
type scanner struct {
	*outline
	rest string
	line int
}

func (s *scanner) advance(n int) string {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	s.line += strings.Count(taken, "\n")
	return taken
}

// through consumes the source up to and including closer, or all of it, and returns what came before closer.
func (s *scanner) through(closer string) (body string, closed bool) {
	body, after, closed := strings.Cut(s.rest, closer)
	s.advance(len(s.rest) - len(after))
	return body, closed
}

// lineStart handles the Markdown that only counts at the start of a line.
func (s *scanner) lineStart() {
	line, below, _ := strings.Cut(s.rest, "\n")
	next, _, _ := strings.Cut(below, "\n")
	content := strings.TrimLeft(line, " \t")
	indent := len(line) - len(content)

	if content == "" {
		s.blankLine()
	} else if m := fencePattern.FindStringSubmatch(content); m != nil {
		s.advance(len(line))
		start := s.line
		body, closed := s.through(m[1])
		s.verbatim(tag{name: "xmp", classes: []string{m[2]}}, body, closed, start)
	} else if m := headingPattern.FindStringSubmatch(content); m != nil {
		s.markdownHeading(len(m[1])+1, m[2])
		s.advance(len(line))
	} else if m := underlinePattern.FindStringSubmatch(strings.TrimSpace(next)); m != nil && indent == 0 && content[0] != '<' && s.betweenParagraphs() {
		level := 2
		if m[1][0] == '-' {
			level = 3
		}
		s.markdownHeading(level, content+m[2])
		s.advance(len(line) + 1 + len(next))
	} else if marker := itemPattern.FindString(content); marker != "" {
		s.item(indent)
		s.advance(indent + len(marker))
	} else if s.betweenParagraphs() && !s.inAside() && content[0] != '<' {
		s.dedent(indent)
	}
}

func (s *scanner) markdownHeading(level int, text string) {
	title, id, _ := strings.Cut(text, "{#")
	s.startHeading(level, tag{id: strings.TrimRight(id, "} ")})
	s.text(idlMarkupPattern.ReplaceAllString(strings.TrimRight(title, "# "), ""))
	s.endHeading()
}

// markup handles what begins with "<".
func (s *scanner) markup() {
	if strings.HasPrefix(s.rest, "<!--") {
		// A comment left open must not hide the rest of the document.
		if body, closed := s.through("-->"); !closed {
			s.unread(body)
		}
		return
	}
	m := tagPattern.FindStringSubmatch(s.rest)
	if m == nil {
		s.text(s.advance(1))
		return
	}
	s.advance(len(m[0]))
	t := parseTag(m[2], m[3])
	switch {
	case m[1] == "/":
		s.endTag(t.name)
	case t.name == "pre" || t.name == "xmp" || t.name == "script" || t.name == "style":
		start := s.line
		body, closed := s.through("</" + m[2])
		s.through(">")
		if t.name == "pre" && closed {
			body = html.UnescapeString(idlMarkupPattern.ReplaceAllStringFunc(body, onlyLineEnds))
		}
		s.verbatim(t, body, closed, start)
	default:
		s.startTag(t)
	}
}

func onlyLineEnds(s string) string { return strings.Repeat("\n", strings.Count(s, "\n")) }

type tag struct {
	name    string
	id      string
	classes []string
}

// parseTag reads Bikeshed's other spellings of a class, <div algorithm> and <script type=idl>, as that class.
func parseTag(name, attributes string) tag {
	t := tag{name: strings.ToLower(name)}
	for _, m := range attributePattern.FindAllStringSubmatch(attributes, -1) {
		value := strings.Trim(m[2], `"'`)
		switch strings.ToLower(m[1]) {
		case "id":
			t.id = value
		case "class", "type":
			t.classes = append(t.classes, strings.Fields(strings.ToLower(value))...)
		case "algorithm", "data-algorithm":
			t.classes = append(t.classes, "algorithm")
		}
	}
	return t
}

func (t tag) is(classes ...string) bool {
	return slices.ContainsFunc(t.classes, func(c string) bool { return slices.Contains(classes, c) })
}
