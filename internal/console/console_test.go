package console_test

import (
	"fmt"
	"slices"
	"testing"

	"webmcp-watcher/internal/console"
)

func TestTrimKeepsErrorsAndCountsTheRest(t *testing.T) {
	lines := []string{"log: start", "uncaught TypeError: x is undefined"}
	for i := range 100 {
		lines = console.Trim(append(lines, fmt.Sprint("warning: ", i)), 4)
	}
	for _, c := range []struct{ got, want []string }{
		{lines, []string{"(earlier lines left out: 98)", "uncaught TypeError: x is undefined", "warning: 97", "warning: 98", "warning: 99"}},
		{console.Trim(slices.Concat(lines, lines), 3), []string{"(earlier lines left out: 201)", lines[1], lines[1], "warning: 99"}},
		{console.Trim([]string{"error: a", "RangeError: b", "12:00 ERROR c"}, 2), []string{"(earlier lines left out: 1)", "RangeError: b", "12:00 ERROR c"}},
		{console.Trim([]string{"a", "b"}, 2), []string{"a", "b"}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
