package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// parseJSON does not go through the YAML parser, which would let through what other
// readers of a .json file refuse.
func parseJSON(file string, text []byte) (*node, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, &Error{File: file, Cause: "is empty"}
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, jsonSyntaxError(file, text, syntax)
	}
	p := jsonParser{file: file, text: text, tokens: json.NewDecoder(bytes.NewReader(text)), line: 1}
	p.tokens.UseNumber()
	return p.value(0)
}

func jsonSyntaxError(file string, text []byte, syntax *json.SyntaxError) error {
	offset := int(syntax.Offset)
	at := max(offset-1, 0)
	before := bytes.TrimSpace(text[:at])
	cause := "look for a missing comma, colon, bracket or double quote"
	rest, _, _ := bytes.Cut(text[at:], []byte("\n"))
	switch c := text[at]; {
	case strings.Contains(syntax.Error(), "max depth"):
		return tooDeep(file, 1+bytes.Count(text[:at], []byte("\n")))
	case (c == '`' || c >= utf8.RuneSelf) && pasted(string(rest)) != "":
		cause = pasted(string(rest))
	case (c == '}' || c == ']') && bytes.HasSuffix(before, []byte(",")):
		cause, at = "remove the comma after the last item", bytes.LastIndexByte(text[:at], ',')
	case c == '/' || c == '#':
		cause = "JSON has no comments"
	case offset == len(text):
		cause = "the file ends before every bracket and quote is closed"
	}
	return &Error{File: file, Line: 1 + bytes.Count(text[:at], []byte("\n")), Cause: "not valid JSON: " + cause}
}

type jsonParser struct {
	file         string
	text         []byte
	tokens       *json.Decoder
	line, offset int
}

func (p *jsonParser) next() (json.Token, error) {
	token, err := p.tokens.Token()
	if err != nil {
		return nil, &Error{File: p.file, Line: p.line, Cause: "not valid JSON"}
	}
	end := int(p.tokens.InputOffset())
	p.line += bytes.Count(p.text[p.offset:end], []byte("\n"))
	p.offset = end
	return token, nil
}

func (p *jsonParser) value(depth int) (*node, error) {
	token, err := p.next()
	if err != nil {
		return nil, err
	}
	n := &node{line: p.line}
	switch t := token.(type) {
	case string:
		n.kind, n.text = textKind, t
	case json.Number:
		n.kind, n.text = numberKind, t.String()
	case bool:
		n.kind, n.text = boolKind, strconv.FormatBool(t)
	case json.Delim:
		if n.kind = listKind; t == '{' {
			n.kind = mapKind
		}
		return n, p.fill(n, depth+1)
	}
	return n, nil
}

func (p *jsonParser) fill(n *node, depth int) error {
	if depth > maxDepth {
		return tooDeep(p.file, p.line)
	}
	seen := keyLines{}
	for p.tokens.More() {
		keyLine := 0
		if n.kind == mapKind {
			token, err := p.next()
			if err != nil {
				return err
			}
			key := fmt.Sprint(token)
			if err := seen.add(p.file, key, p.line); err != nil {
				return err
			}
			n.keys, keyLine = append(n.keys, key), p.line
		}
		item, err := p.value(depth)
		if err != nil {
			return err
		}
		if keyLine > 0 {
			item.line = keyLine
		}
		n.items = append(n.items, item)
	}
	_, err := p.next()
	return err
}
