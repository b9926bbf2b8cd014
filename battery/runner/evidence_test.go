package runner_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
)

func TestEvidenceHasEachWrongValueWholeAndTheOneError(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("word ", 100)
	job := fixture{
		page: `<script>
			tool("a", () => ({items: ["` + long + `", "site-key"], total: 2, right: 1}));
			console.error("the one error");
			for (let i = 0; i < 300; i++) console.warn("noise", i);
			for (let i = 0; i < 3; i++) console.warn("again")</script>`,
		tools: "a", cases: `[{id: c1, tool: a, expect: {result: {items: ["` + long + `"], total: {$gt: 2}, right: 1, zone: 1}}}]`,
	}.job(t, native)
	job.Site.Secrets = map[string]secret.String{"key": "site-key"}
	evidence := run(t, shared, job).Evidence
	if len(evidence) != 1 {
		t.Fatalf("got %+v", evidence)
	}
	if diff := cmp.Diff([]runner.Mismatch{
		{Check: "c1", Place: "result.items", Want: `["` + long + `"]`, Got: `["` + long + `","[redacted]"]`},
		{Check: "c1", Place: "result.total", Want: `{"$gt":2}`, Got: "2"},
		{Check: "c1", Place: "result.zone", Want: "1"},
	}, evidence[0].Mismatches); diff != "" {
		t.Error(diff)
	}
	if lines := evidence[0].Console; !slices.Contains(lines, "error: the one error") || !strings.Contains(lines[0], "left out") {
		t.Errorf("the console is %q", lines)
	} else if slices.Index(lines, "warning: again") != len(lines)-1 {
		t.Errorf("a repeated line is not there once: %q", lines)
	}
}
