package compose

import (
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func TestAFaultLineHasAToolsErrorOnceAndNoDigest(t *testing.T) {
	const rest = `; result: want {"n":1}, got "no"`
	for detail, want := range map[string]string{
		`error: want none, got "no \"db\";\n retry"` + rest:             `find failed with “no "db"; retry”`,
		`the person was never asked; error: want none, got "no"` + rest: `find failed with “no”`,
		`error: want none, got {"problem":"no"}` + rest:                 `find failed with “{"problem":"no"}”`,
		`error: want none, got "a long…` + rest + " [0123456789ab]":     `find failed with “a long…”`,
		`error: want none, got {"a":"long…` + rest + " [0123456789ab]":  `find failed with “{"a":"long…”`,
		`result: want 1, got "a long… [0123456789ab]`:                   `find: result: want 1, got "a long…`,
		`result: want 1, got id [0123456789ab]`:                         `find: result: want 1, got id [0123456789ab]`,
	} {
		lines := faultLines([]record.Baseline{{Verdict: battery.Verdict{Tool: "find", Detail: detail}}})
		if got := strings.Join(lines, "\n"); got != want {
			t.Errorf("%s:\nwant %s\n got %s", detail, want, got)
		}
	}
}

func TestAResultThatQuotesADetailIsNoError(t *testing.T) {
	if message, answered := toolError(battery.Verdict{GaveResult: true, Detail: `result: want 1, got "error: want none, got 2"`}); answered {
		t.Errorf("it was taken for the error %q", message)
	}
}
