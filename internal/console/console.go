// Package console shortens what a page or a server printed, without losing its errors.
package console

import (
	"fmt"
	"regexp"
	"slices"
)

const leftOut = "(earlier lines left out: %d)"

var errorWords = regexp.MustCompile(`^(error|assert|browser error|uncaught|unhandled|panic|fatal)\b|^\S*(Error|Exception)\b|\b(ERROR|FATAL)\b`)

// IsError reports whether a line of a console, or of a server's standard error, tells of an error.
func IsError(line string) bool { return errorWords.MatchString(line) }

// Trim keeps at most limit lines, under one that counts the rest. It drops the oldest first, and errors last.
// What it returns can be trimmed again, alone or joined to more.
func Trim(lines []string, limit int) []string {
	if len(lines) <= limit {
		return lines
	}
	dropped := 0
	kept := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		var n int
		if line == "" || line[0] != '(' {
			return false
		}
		_, err := fmt.Sscanf(line, leftOut, &n)
		dropped += n
		return err == nil
	})
	excess := max(0, len(kept)-limit)
	dropped += excess
	for _, errorsToo := range []bool{false, true} {
		kept = slices.DeleteFunc(kept, func(line string) bool {
			if excess == 0 || !errorsToo && IsError(line) {
				return false
			}
			excess--
			return true
		})
	}
	return slices.Insert(kept, 0, fmt.Sprintf(leftOut, dropped))
}
