// Package report prints results: as text for a terminal, as JSON, as JUnit XML, and as the lines
// that the Node kit prints. Whatever a site or an upstream wrote stays text in each of them.
package report

import (
	"fmt"
	"strings"
	"unicode"
)

// Line returns text as one line that cannot act on a terminal: each control, invisible or
// direction-changing character is spelt out, as in \u001b.
func Line(text string) string {
	return Lines(strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ").Replace(text))
}

// Lines is Line for text that keeps its line breaks and tabs.
func Lines(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case !hidden(r):
			out.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// hidden spares the joiners, which emoji and several scripts need.
func hidden(r rune) bool {
	return r != '\n' && r != '\t' && !unicode.Is(unicode.Join_Control, r) && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
