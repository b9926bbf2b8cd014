package notify

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// Printer writes what the channel would see as plain text, uncut and without Details or Images.
type Printer struct{ out io.Writer }

// NewPrinter returns a Printer that writes to out.
func NewPrinter(out io.Writer) *Printer { return &Printer{out: out} }

// Send implements Sender.
func (pr *Printer) Send(_ context.Context, m Message, p Progress) (Progress, error) {
	if p.Posted {
		return Progress{Posted: true}, nil
	}
	if _, err := io.WriteString(pr.out, plainText(literal(m))+"\n"); err != nil {
		return p, &Failure{Err: fmt.Errorf("print the message: %w", err)}
	}
	return Progress{Posted: true}, nil
}

// plainText lays out a literal message. No line is wrapped, so a command can be copied whole.
func plainText(m Message) string {
	var paragraphs []string
	if m.Headline != "" {
		paragraphs = append(paragraphs, m.Tone.mark()+" "+m.Headline)
	}
	for _, s := range m.Sections {
		paragraphs = append(paragraphs, plainSection(s))
	}
	if m.Link != "" {
		paragraphs = append(paragraphs, "  Full report: "+m.Link)
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

func plainSection(s Section) string {
	var rows []string
	if s.Title != "" {
		rows = append(rows, "  "+s.Title)
	}
	for _, line := range s.Lines {
		switch {
		case line.Code && strings.Contains(line.Text, "\n"):
			// Indenting would change a YAML snippet or a here-document, so rules set it apart.
			rule := strings.Repeat("─", 60)
			rows = append(rows, rule, strings.TrimSuffix(line.Text, "\n"), rule)
		case line.Code:
			rows = append(rows, "        "+line.Text)
		case s.Title == "" && len(s.Lines) == 1:
			rows = append(rows, "  "+line.Text)
		default:
			rows = append(rows, "    • "+line.Text)
		}
		if line.URL != "" && line.URL != line.Text {
			rows = append(rows, "      "+line.URL)
		}
	}
	return strings.Join(rows, "\n")
}

func (t Tone) mark() string {
	switch t {
	case Good:
		return "✓"
	case Bad:
		return "✗"
	case Warning:
		return "!"
	default:
		return "i"
	}
}
