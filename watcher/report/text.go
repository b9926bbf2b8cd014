package report

import (
	"cmp"
	"fmt"
	"io"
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
func (t *Text) Printf(format string, args ...any) { t.raw(Line(fmt.Sprintf(format, args...))) }

// raw writes a line whose parts have been through Line or paint.
func (t *Text) raw(line string) {
	_, err := io.WriteString(t.out, line+"\n")
	t.err = cmp.Or(t.err, err)
}
