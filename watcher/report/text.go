// Package report prints results: as text for a terminal, as JSON, as JUnit XML, and as the lines
// that the Node kit prints. Whatever a site or an upstream wrote stays text in each of them.
package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/visible"
)

// Text writes for a person at a terminal. It carries on past a failed write, which Err reports.
type Text struct {
	out    io.Writer
	colour bool
	err    error
}

// NewText returns a Text. Colour only ever repeats what the words say.
func NewText(out io.Writer, colour bool) *Text { return &Text{out: out, colour: colour} }

// Err is the first write that failed.
func (t *Text) Err() error { return t.err }

// Printf writes one line. Nothing in it can start another, or act on the terminal.
func (t *Text) Printf(format string, args ...any) { t.raw(visible.Line(fmt.Sprintf(format, args...))) }

// raw writes a line whose parts have been through Line or paint.
func (t *Text) raw(line string) {
	_, err := io.WriteString(t.out, line+"\n")
	t.err = cmp.Or(t.err, err)
}

// Blank writes an empty line.
func (t *Text) Blank() { t.raw("") }

// Heading writes a line that stands out.
func (t *Text) Heading(format string, args ...any) {
	t.raw(t.paint(bold, fmt.Sprintf(format, args...)))
}

// style is the parameter of an ANSI "select graphic rendition" sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// styleOf colours a status or an outcome.
func styleOf[T battery.Status | battery.Outcome](word T) style {
	switch string(word) {
	case string(battery.Pass):
		return green
	case string(battery.Fail), string(battery.Refused):
		return red
	}
	return yellow
}

func (t *Text) paint(s style, text string) string {
	if !t.colour || s == plain || text == "" {
		return visible.Line(text)
	}
	return "\x1b[" + string(s) + "m" + visible.Line(text) + "\x1b[0m"
}

type cell struct {
	text  string
	style style
}

// row pads each cell but the last to its column's width. A column of no width is left out.
func (t *Text) row(indent string, widths []int, cells ...cell) {
	line := indent
	for i, c := range cells {
		line += t.paint(c.style, c.text)
		if i < len(widths) && widths[i] > 0 {
			line += strings.Repeat(" ", max(widths[i]-widthOf(c.text), 0)+2)
		}
	}
	t.raw(strings.TrimRight(line, " "))
}

func (t *Text) table(indent string, rows [][]cell) {
	var widths []int
	for _, cells := range rows {
		for i, c := range cells {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], widthOf(c.text))
		}
	}
	for _, cells := range rows {
		t.row(indent, widths, cells...)
	}
}

// block writes text of several lines, each behind a prefix, so that none can pass for ours.
func (t *Text) block(prefix, text string) {
	for line := range strings.Lines(text) {
		t.raw(prefix + visible.Line(strings.TrimRight(line, "\r\n")))
	}
}

func widthOf(text string) int { return utf8.RuneCountInString(visible.Line(text)) }

// Moment writes a time as every command does.
func Moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }

// joined leaves out the parts that are empty.
func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
