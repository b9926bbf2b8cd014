// Package visible makes other people's text safe to show: each character that would act on a
// terminal, or hide or reorder its neighbours, is spelt out, as in \u001b.
package visible

import (
	"fmt"
	"strings"
	"unicode"
)

// Line is for text that must not start a line of its own.
func Line(text string) string {
	return Lines(strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ").Replace(text))
}

// Lines keeps line breaks and tabs.
func Lines(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case !Hidden(r):
			out.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// Hidden reports whether a character has to be spelt out. It spares the joiners, which emoji and several scripts need.
func Hidden(r rune) bool {
	return r != '\n' && r != '\t' && !unicode.Is(unicode.Join_Control, r) && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
