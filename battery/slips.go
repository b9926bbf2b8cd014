package battery

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"webmcp-watcher/internal/words"
)

// This file tells a slip of the pen from a value that is meant, where any value is well formed.

// isSlip reports whether a name differs from another only by letter case, separators and one
// letter added, lost, changed or swapped. A digit is no slip: step2 may well follow step1.
func isSlip(name, meant string) bool {
	const longestName = 200
	if name == meant || len(name) > longestName || len(words.Fold(name)) <= 1 {
		return false
	}
	return words.Distance(name, meant) <= 1 && digitsOf(name) == digitsOf(meant)
}

func digitsOf(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsDigit(r) }), "")
}

// misspeltHint returns the known hint that a name is a slip for, or "".
func misspeltHint(name string) string {
	for _, hint := range knownHints() {
		if isSlip(name, hint) || strings.EqualFold(name+"Hint", hint) {
			return hint
		}
	}
	return ""
}

// readsAsBoolean reports whether a text is one that people, and YAML 1.1, write for true or false.
func readsAsBoolean(text string) bool {
	return slices.Contains([]string{"yes", "no", "y", "n", "on", "off", "true", "false", "none"}, strings.ToLower(text))
}

// ordinaryErrors are made-up faults with nothing to do with each other, as the errors check words
// them, and the addresses of two scripts, on which an ignore pattern is tried too.
var ordinaryErrors = []string{
	"uncaught TypeError: Cannot read properties of undefined (reading 'quince')",
	"uncaught ReferenceError: marrow is not defined",
	"uncaught SyntaxError: Unexpected token ')'",
	"unhandled rejection: TypeError: damson.peel is not a function",
	"console.error: Could not weigh the medlar, so 3 crates were left",
	"script sorrel.js did not load: HTTP 418",
	"https://orchard.invalid/pear/quince.js",
	"http://grove.invalid:8123/marrow.js",
}

// isTooBroad reports whether an ignore pattern matches unrelated errors. So does one for which
// a single letter is enough, as for "[HMR]", whichever letters the samples have.
func isTooBroad(pattern *regexp.Regexp) bool {
	for letter := 'a'; letter <= 'z'; letter++ {
		if pattern.MatchString(string(letter)) || pattern.MatchString(string(unicode.ToUpper(letter))) {
			return true
		}
	}
	first := slices.IndexFunc(ordinaryErrors, pattern.MatchString)
	return first >= 0 && slices.ContainsFunc(ordinaryErrors[first+1:], pattern.MatchString)
}
