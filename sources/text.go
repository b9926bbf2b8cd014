package sources

import "strings"

const maxLine = 200

// firstLine keeps the start of upstream text that could be of any length.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > maxLine {
		return string(runes[:maxLine-1]) + "…"
	}
	return strings.TrimSpace(line)
}
