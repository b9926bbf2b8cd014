package yamlfile

import (
	"bytes"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// mostTries bounds the places at which one addition is tried.
const mostTries = 50

// Editor adds to a YAML file and leaves the rest of its text as it is. It takes an addition only
// where the file then reads as before, with that one value more, so no layout can mislead it.
type Editor struct {
	file, text string
	bom, crlf  bool
}

// Addition is one list item, or one key and its value, in both of YAML's styles.
type Addition struct {
	// Block is its lines, not indented, such as "- id: a" or "observe:". They may hold comments.
	Block []string
	// Flow is the same on one line, without the dash of an item.
	Flow string
}

// Edit starts from a file's bytes, which are empty for a new file.
func Edit(file string, data []byte) (*Editor, error) {
	text, err := Text(file, data)
	return &Editor{file: file, text: string(text), bom: bytes.HasPrefix(data, []byte("\ufeff")), crlf: bytes.Contains(data, []byte("\r\n"))}, err
}

// Bytes returns the file, with the line ends and byte order mark that it came with.
func (e *Editor) Bytes() []byte {
	text := e.text
	if e.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if e.bom {
		text = "\ufeff" + text
	}
	return []byte(text)
}

// Has reports whether the file gives a path of keys and list indexes, even as null.
func (e *Editor) Has(path ...string) bool {
	root, err := parse(e.file, []byte(e.text))
	return err == nil && root.at(path) != nil
}

// Add puts an item at the end of the list at a path of keys and list indexes, or a key into the section there.
func (e *Editor) Add(addition Addition, path ...string) error {
	want, err := parse(e.file, []byte(e.text))
	if err != nil {
		return err
	}
	added, err := parse(e.file, []byte(strings.Join(addition.Block, "\n")+"\n"))
	if err != nil {
		return err
	}
	target := want.at(path)
	if target == nil || target.kind != nullKind && target.kind != added.kind {
		return &Error{File: e.file, Cause: "has no place for " + added.kind.String() + " at " + strings.Join(path, ".")}
	}
	was := *target
	target.kind, target.keys, target.items = added.kind, slices.Concat(was.keys, added.keys), slices.Concat(was.items, added.items)
	for _, placings := range []iter.Seq[string]{e.asBlock(addition.Block, &was, len(path) == 0), e.asFlow(addition.Flow, &was)} {
		for text := range placings {
			if got, err := parse(e.file, []byte(text)); err == nil && reflect.DeepEqual(got.plain(), want.plain()) {
				e.text = text
				return nil
			}
		}
	}
	return &Error{File: e.file, Line: target.line, Cause: "cannot be added to here, as it is laid out. Add this yourself: " + addition.Flow}
}

// asBlock yields the text with the lines at the end of the file for its root, and else after each line from the target's last.
func (e *Editor) asBlock(block []string, target *node, isRoot bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		lines := slices.Collect(strings.Lines(e.text))
		if last := len(lines) - 1; last >= 0 && !strings.HasSuffix(lines[last], "\n") {
			lines[last] += "\n"
		}
		indent := ""
		if len(target.items) > 0 {
			indent = indentOf(lines, target.items[0].line, target.kind == mapKind)
		} else if !isRoot {
			indent = indentOf(lines, target.line, true) + "  "
		}
		added := indent + strings.Join(block, "\n"+indent) + "\n"
		first := target.lastLine()
		if isRoot && len(lines) > 0 && !yield(strings.Join(lines, "")+"\n"+added) {
			return
		}
		for at := min(first, len(lines)); at <= min(first+mostTries, len(lines)); at++ {
			if !yield(strings.Join(lines[:at], "") + added + strings.Join(lines[at:], "")) {
				return
			}
		}
	}
}

// indentOf returns the space before what a line holds. A key may follow the dash of a list's item.
func indentOf(lines []string, line int, pastDash bool) string {
	if line < 1 || line > len(lines) {
		return ""
	}
	lead := " "
	if pastDash {
		lead = " -"
	}
	text := lines[line-1]
	return strings.Repeat(" ", len(text)-len(strings.TrimLeft(text, lead)))
}

// asFlow yields the text with the value before each closing bracket from the target's last line on.
func (e *Editor) asFlow(flow string, target *node) iter.Seq[string] {
	return func(yield func(string) bool) {
		lines := slices.Collect(strings.Lines(e.text))
		at := len(strings.Join(lines[:max(min(target.lastLine()-1, len(lines)), 0)], ""))
		for range mostTries {
			next := strings.IndexAny(e.text[at:], "]}")
			if next < 0 {
				return
			}
			at += next
			for _, separator := range []string{", ", ""} {
				if !yield(e.text[:at] + separator + flow + e.text[at:]) {
					return
				}
			}
			at++
		}
	}
}

// at returns the node at a path, or nil.
func (n *node) at(path []string) *node {
	if len(path) == 0 {
		return n
	}
	i := slices.Index(n.keys, path[0])
	if index, err := strconv.Atoi(path[0]); err == nil && n.kind == listKind {
		i = index
	}
	if i < 0 || i >= len(n.items) {
		return nil
	}
	return n.items[i].at(path[1:])
}

func (n *node) lastLine() int {
	last := n.line
	for _, item := range n.items {
		last = max(last, item.lastLine())
	}
	return last
}

// plain returns a copy without what only the layout decides.
func (n *node) plain() *node {
	plain := &node{kind: n.kind, text: n.text, keys: append([]string{}, n.keys...)}
	for _, item := range n.items {
		plain.items = append(plain.items, item.plain())
	}
	return plain
}
