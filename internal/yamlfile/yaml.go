package yamlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

var (
	// YAML 1.2's numbers. The library's differ: it takes 1_000 for a number and 1e3 for text.
	numberSyntax = regexp.MustCompile(`^([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|0x[0-9a-fA-F]+|0o[0-7]+)$`)
	// Some of the library's messages quote the source.
	quotedSource    = regexp.MustCompile(`"[^"]*"|'[^\]\[{},:]'`)
	barePlaceholder = regexp.MustCompile(`(^|[\s,\[])(\{\{|\$\{)`)
)

type yamlParser struct {
	file    string
	lines   []string
	anchors map[string]ast.Node
	// targets holds what each anchor and alias stood for where it was written, since an alias
	// converts its target again and a name may be anchored twice.
	targets map[ast.Node]ast.Node
	// cut holds the tokens that are followed by a comment with no space after its #.
	cut          map[*token.Token]bool
	values, text int
}

func parseYAML(file string, text []byte) (root *node, err error) {
	defer func() {
		// The parser has been known to panic on malformed input, which must not stop a daemon.
		if recover() != nil {
			root, err = nil, &Error{File: file, Cause: "not valid YAML"}
		}
	}()
	p := yamlParser{
		file: file, lines: strings.Split(string(text), "\n"),
		anchors: map[string]ast.Node{}, targets: map[ast.Node]ast.Node{}, cut: map[*token.Token]bool{},
	}
	tokens := lexer.Tokenize(string(text))
	if err := p.survey(tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, p.syntaxError(err)
	}
	root = &node{line: 1}
	for _, doc := range parsed.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root.kind != nullKind {
			return nil, p.errorAt(doc.Body, "a second document starts here; remove the --- above it")
		}
		if root, err = p.convert(doc.Body, 0); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// survey refuses a long or deep document before the parser spends time on it, and notes suspect comments.
func (p *yamlParser) survey(tokens token.Tokens) error {
	brackets, dashes := 0, 0
	for i, t := range tokens {
		if i > 0 && tokens[i-1].Position.Line != t.Position.Line {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		case token.CommentType:
			if i > 0 && tokens[i-1].Position.Line == t.Position.Line && t.Value != "" && !strings.ContainsAny(t.Value[:1], " \t#") {
				p.cut[tokens[i-1]] = true
			}
		}
		if brackets+dashes > maxDepth {
			return tooDeep(p.file, t.Position.Line)
		}
		if i == maxTokens {
			return &Error{File: p.file, Line: t.Position.Line, Cause: fmt.Sprintf("holds more than the limit of %d keys, values and punctuation marks", maxTokens)}
		}
	}
	return nil
}

func (p *yamlParser) syntaxError(err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return &Error{File: p.file, Cause: "not valid YAML"}
	}
	line := min(max(syntax.GetToken().Position.Line, 1), len(p.lines))
	cause := quotedSource.ReplaceAllString(syntax.GetMessage(), "…")
	switch source := p.lines[line-1]; {
	case pasted(source) != "":
		cause = pasted(source)
	case strings.Contains(cause, "tab ") || strings.Contains(source[:len(source)-len(strings.TrimLeft(source, " \t"))], "\t"):
		cause = "indent with spaces, not tabs"
	case barePlaceholder.MatchString(source):
		cause = "put a value that holds {{NAME}} or ${NAME} in quotes"
	case strings.Contains(cause, "reserved character"):
		cause = "put a value that starts with @ or ` in quotes"
	case strings.Contains(cause, "unknown escape"):
		cause = "a backslash in double quotes starts an escape; use single quotes"
	case strings.Contains(cause, "not allowed in this context") || strings.Contains(cause, "key") || strings.Contains(cause, "non-map"):
		cause = `check the indentation, and quote a value that holds ": " or starts with a symbol`
	case strings.Contains(source, " #") && strings.ContainsAny(source, "[{"):
		cause += "; a value that starts with # must be in quotes"
	}
	return &Error{File: p.file, Line: line, Cause: "not valid YAML: " + cause}
}

func (p *yamlParser) errorAt(at ast.Node, cause string) error {
	return &Error{File: p.file, Line: at.GetToken().Position.Line, Cause: cause}
}

func (p *yamlParser) convert(from ast.Node, depth int) (*node, error) {
	n := &node{line: from.GetToken().Position.Line}
	p.values++
	if p.text += len(from.GetToken().Value); p.values > maxValues || p.text > maxText {
		return nil, p.errorAt(from, "holds too many values, counting each use of an alias")
	}
	if depth > maxDepth {
		return nil, tooDeep(p.file, n.line)
	}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.BoolNode:
		n.kind, n.text = boolKind, from.Token.Value
	case *ast.LiteralNode:
		return p.convert(from.Value, depth)
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.InfinityNode, *ast.NanNode:
		t := from.GetToken()
		n.kind, n.text = textKind, t.Value
		if t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType && !inBlock(t) {
			if strings.HasPrefix(t.Value, "\u00a0") {
				return nil, p.errorAt(from, pasted("\u00a0"))
			}
			if n.cut = p.cut[t]; numberSyntax.MatchString(t.Value) {
				n.kind = numberKind
			}
		}
	case *ast.AnchorNode:
		value, err := p.convert(from.Value, depth)
		// Only now, so that an anchor cannot hold itself.
		if p.targets[from] == nil {
			p.anchors[from.Name.GetToken().Value], p.targets[from] = from.Value, from.Value
		}
		return value, err
	case *ast.AliasNode:
		if p.targets[from] == nil {
			p.targets[from] = p.anchors[from.Value.GetToken().Value]
		}
		target := p.targets[from]
		if target == nil {
			return nil, p.errorAt(from, "an alias has no anchor above it; put a value that starts with * in quotes")
		}
		return p.convert(target, depth+1)
	case *ast.TagNode:
		value, err := p.convert(from.Value, depth+1)
		if err != nil {
			return nil, err
		}
		if from.Start.Value != "!!str" || value.kind >= listKind {
			return nil, p.errorAt(from, "tags are not supported; put a value that starts with ! in quotes")
		}
		value.kind = textKind
		return value, nil
	case *ast.SequenceNode:
		n.kind = listKind
		for _, value := range from.Values {
			item, err := p.convert(value, depth+1)
			if err != nil {
				return nil, err
			}
			n.items = append(n.items, item)
		}
	case *ast.MappingNode:
		return n, p.fillMap(n, from.Values, depth+1)
	case *ast.MappingValueNode:
		return n, p.fillMap(n, []*ast.MappingValueNode{from}, depth+1)
	default:
		return nil, p.errorAt(from, "not valid YAML: expected a plain key or value")
	}
	return n, nil
}

// inBlock reports whether a token is the body of a | or > block.
func inBlock(t *token.Token) bool {
	before := t.Prev
	for before != nil && before.Type == token.CommentType {
		before = before.Prev
	}
	return before != nil && (before.Type == token.LiteralType || before.Type == token.FoldedType)
}

func (p *yamlParser) fillMap(n *node, pairs []*ast.MappingValueNode, depth int) error {
	n.kind = mapKind
	seen := keyLines{}
	var merged []*node
	for _, pair := range pairs {
		value, err := p.convert(pair.Value, depth)
		if err != nil {
			return err
		}
		if pair.Key.IsMergeKey() {
			if value.kind == listKind {
				merged = append(merged, value.items...)
			} else {
				merged = append(merged, value)
			}
			continue
		}
		key, err := p.convert(pair.Key, depth)
		if err != nil {
			return err
		}
		if key.kind >= listKind {
			return p.errorAt(pair.Key, "not valid YAML: a key must be text")
		}
		if key.kind == nullKind {
			key.text = pair.Key.GetToken().Value
		}
		if err := seen.add(p.file, key.text, key.line); err != nil {
			return err
		}
		value.line = key.line
		value.cut = value.cut || value.kind == nullKind && p.cut[pair.Start]
		n.keys, n.items = append(n.keys, key.text), append(n.items, value)
	}
	for _, source := range merged {
		if source.kind != mapKind {
			return &Error{File: p.file, Line: n.line, Cause: "<< can only merge keys and values"}
		}
		for i, key := range source.keys {
			if _, given := seen[key]; !given {
				seen[key] = source.items[i].line
				n.keys, n.items = append(n.keys, key), append(n.items, source.items[i])
			}
		}
	}
	return nil
}
