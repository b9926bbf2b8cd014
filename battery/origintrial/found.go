package origintrial

import (
	"slices"
	"strings"
)

// HasToken reports whether the values of a page's headers and meta tags hold a token that was meant
// for WebMCP, valid or not. One that cannot be read may have been, so it counts.
func HasToken(values []string) bool {
	texts := strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return strings.ContainsRune(", \t\r\n\"'", r) })
	return slices.ContainsFunc(texts, func(text string) bool {
		t, ok := parse(text)
		return !ok || t.Feature == trialName
	})
}
