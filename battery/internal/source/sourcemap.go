package source

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/go-sourcemap/sourcemap"
)

// sourceMap holds the sections of an index map in order, or a plain map as its one section.
// The library's own reading of sections misplaces columns, and fails on an empty one.
type sourceMap []section

type section struct {
	// Offset counts from 0.
	Offset struct{ Line, Column int }
	Map    json.RawMessage

	consumer *sourcemap.Consumer // nil if the section is broken or empty
}

// parseMap makes what it can of a text, which may be nothing.
func parseMap(text []byte) sourceMap {
	// A map may open with a byte order mark, or a line that keeps it from running as a script.
	text = text[max(0, bytes.IndexByte(text, '{')):]
	var index struct{ Sections sourceMap }
	if json.Unmarshal(text, &index) != nil {
		return nil
	}
	sections := index.Sections
	if sections == nil {
		sections = sourceMap{{Map: text}}
	}
	for i := range sections {
		sections[i].parse()
	}
	return sections
}

func (s *section) parse() {
	defer survive()
	s.consumer, _ = sourcemap.Parse("", s.Map)
	s.Map = nil
}

// survive is deferred around the library, which trusts the indexes in a map.
func survive() { _ = recover() }

// original is a position in a source, as the map names it. Line and column count from 1.
type original struct {
	source       string
	line, column int
}

func (m sourceMap) lookUp(frame Frame) (original, bool) {
	for _, s := range slices.Backward(m) {
		line, column := frame.Line-s.Offset.Line, frame.Column-1
		if line == 1 {
			column -= s.Offset.Column
		}
		if line < 1 || column < 0 {
			continue
		}
		found := s.at(line, column)
		// Where a line has no mapping, the library gives the last one before that line.
		return found, found.source != "" && found.line > 0 && found != s.at(line, -1)
	}
	return original{}, false
}

func (s *section) at(line, column int) (found original) {
	if s.consumer == nil {
		return original{}
	}
	defer survive()
	source, _, line, column, _ := s.consumer.Source(line, column)
	return original{source: source, line: line, column: column + 1}
}
