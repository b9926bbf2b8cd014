package yamlfile

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"webmcp-watcher/internal/words"
)

// Error is a mistake in a file. It quotes keys, but never a value or a line, which may hold a secret.
type Error struct {
	File string
	// Line is 0 for a mistake in the file as a whole.
	Line  int
	Cause string
	// Err is the system's error, where the file could not be read.
	Err error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

func (e *Error) Unwrap() error { return e.Err }

func errorAt(file string, line int, path, cause string) error {
	if path != "" {
		cause = path + ": " + cause
	}
	printable := func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}
	return &Error{File: file, Line: line, Cause: strings.Map(printable, cause)}
}

// pasted names what a line that does not parse has brought along from a web page or a chat.
func pasted(line string) string {
	switch {
	case strings.HasPrefix(line, "```"):
		return "remove the ``` lines around the text"
	case strings.Contains(line, "\u00a0"):
		return "replace the no-break space on this line with a plain one"
	case strings.ContainsAny(line, "“”"):
		return "replace the curly quotes on this line with straight ones"
	}
	return ""
}

// quote shows a key. It stops where a value may have run into it, as in {token:abc}.
func quote(key string) string {
	if i := strings.IndexAny(key, ":= "); i >= 0 && i < len(key)-1 {
		key = key[:i+1] + "…"
	}
	return fmt.Sprintf("%.60q", key)
}

// Suggest returns `; did you mean "x"?` for the choice nearest to word, or else
// "; the choices are a, b and c".
func Suggest(word string, choices []string) string {
	const longestWord, mostListed = 100, 16
	best, least := "", min(len(word)/3+1, 3)+1
	for _, choice := range choices {
		if len(word) > longestWord {
			break
		}
		if d := words.Distance(word, choice); d < least && d < len(choice) {
			best, least = choice, d
		}
	}
	switch last := len(choices) - 1; {
	case best != "":
		return "; did you mean " + strconv.Quote(best) + "?"
	case last < 0 || last >= mostListed:
		return ""
	case last == 0:
		return "; the only choice is " + choices[0]
	default:
		return "; the choices are " + strings.Join(choices[:last], ", ") + " and " + choices[last]
	}
}
