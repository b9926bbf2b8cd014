package webidl

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

type class uint8

const (
	end class = iota
	word
	number
	quoted
	other
	blank
)

type token struct {
	text  string
	line  int32
	class class
}

// maxTokenLength keeps the cost of handling a name or value small, however often it is used.
const maxTokenLength = 256

var numberPattern = regexp.MustCompile(`^-?(0[Xx][0-9A-Fa-f]+|([0-9]+\.?[0-9]*|\.[0-9]+)([Ee][+-]?[0-9]+)?)`)

// lexer reads tokens on demand, so that a refusal does not wait for the whole source.
// It never fails: what it does not know becomes a token that the parser will not accept.
type lexer struct {
	rest   string
	line   int
	tokens []token
}

// token is the i-th token, or one of class end.
func (l *lexer) token(i int) token {
	for i >= len(l.tokens) {
		if l.rest == "" {
			return token{line: int32(l.line)}
		}
		c, n := scan(l.rest)
		if c != blank {
			if n > maxTokenLength {
				c = other
			}
			l.tokens = append(l.tokens, token{l.rest[:n], int32(l.line), c})
		}
		l.line += strings.Count(l.rest[:n], "\n")
		l.rest = l.rest[n:]
	}
	return l.tokens[i]
}

// scan gives the class and length of the first token of s.
func scan(s string) (class, int) {
	switch c := s[0]; {
	case c == ' ' || c == '\t' || c == '\n' || c == '\r':
		return blank, 1
	case strings.HasPrefix(s, "//"):
		comment, _, _ := strings.Cut(s, "\n")
		return blank, len(comment)
	case strings.HasPrefix(s, "/*"):
		return delimited(s, "/*", "*/", blank)
	case c == '"':
		return delimited(s, `"`, `"`, quoted)
	case strings.HasPrefix(s, "..."):
		return other, 3
	case isLetter(c), (c == '_' || c == '-') && len(s) > 1 && isLetter(s[1]):
		n := 1
		for n < len(s) && (isLetter(s[n]) || isDigit(s[n]) || s[n] == '_' || s[n] == '-') {
			n++
		}
		return word, n
	case isDigit(c) || c == '-' || c == '.':
		if n := len(numberPattern.FindString(s)); n > 0 {
			return number, n
		}
	}
	_, n := utf8.DecodeRuneInString(s)
	return other, n
}

func delimited(s, opener, closer string, c class) (class, int) {
	body, _, closed := strings.Cut(s[len(opener):], closer)
	if !closed {
		return other, len(s)
	}
	return c, len(opener) + len(body) + len(closer)
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
