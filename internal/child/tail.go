package child

import (
	"strings"
	"sync"
)

// TailSize is how many bytes a Tail keeps.
const TailSize = 16 << 10

// Tail is a writer that keeps the end of what a child prints. The zero value is ready, and it
// may be read while the child writes.
type Tail struct {
	mu   sync.Mutex
	text []byte
	// midLine says that the start of the first line was dropped.
	midLine bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if excess := len(t.text) - TailSize; excess > 0 {
		t.midLine = t.text[excess-1] != '\n'
		t.text = t.text[:copy(t.text, t.text[excess:])]
	}
	return len(p), nil
}

// Lines returns the lines kept, without blank ones. A line that lost its start is left out,
// since it might begin with half of a secret, which no redactor would recognise.
func (t *Tail) Lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.midLine {
		_, text, _ = strings.Cut(text, "\n")
	}
	var lines []string
	for line := range strings.Lines(strings.ToValidUTF8(text, "\uFFFD")) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// String is Lines, joined by newlines.
func (t *Tail) String() string { return strings.Join(t.Lines(), "\n") }
