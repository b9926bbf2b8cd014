package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// Content writes out a file's values and comments without their layout. Two files have the same
// content if they differ only in white space, quoting, brackets or the order of keys.
// Seals store a hash of it, so its form must never change.
func Content(file string, text []byte) ([]byte, error) {
	root, err := parse(file, text)
	if err != nil {
		return nil, err
	}
	content := root.appendContent(nil)
	if !isJSON(file) {
		content = append(content, lengthPrefixed(comments(text)...)...)
	}
	return content, nil
}

// appendContent keeps a number's digits as written, since an id of 1.10 is not 1.1.
func (n *node) appendContent(content []byte) []byte {
	content = fmt.Appendf(content, "(%d %s", int(n.kind), lengthPrefixed(n.text))
	if n.kind == listKind {
		for _, item := range n.items {
			content = item.appendContent(content)
		}
	}
	values := map[string]*node{}
	for i, key := range n.keys {
		values[key] = n.items[i]
	}
	for _, key := range slices.Sorted(slices.Values(n.keys)) {
		content = values[key].appendContent(append(content, lengthPrefixed(key)...))
	}
	return append(content, ')')
}

// comments are sorted, because they move with the keys that a formatter sorts.
func comments(text []byte) []string {
	var all []string
	for _, t := range lexer.Tokenize(string(text)) {
		if t.Type == token.CommentType {
			all = append(all, strings.TrimSpace(t.Value))
		}
	}
	slices.Sort(all)
	return all
}

// lengthPrefixed needs no quoting, whose rules change with each version of Unicode.
func lengthPrefixed(texts ...string) string {
	var out strings.Builder
	for _, text := range texts {
		fmt.Fprintf(&out, "%d:%s", len(text), text)
	}
	return out.String()
}
