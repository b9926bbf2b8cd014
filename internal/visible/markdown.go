package visible

import "strings"

const longestCode = 1000

// Code makes a Markdown code span of one line, cut to a readable length. Backslashes would not do:
// GitHub still finds mentions, issues and links in escaped text.
func Code(text string) string {
	text = strings.TrimSpace(Line(text))
	if runes := []rune(text); len(runes) > longestCode {
		text = string(runes[:longestCode]) + "…"
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if text == "" || len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
