package runner_test

import "testing"

func TestACaseHasItsOwnTimeout(t *testing.T) {
	play(t, map[string]scenario{
		"shorter than the site's": {timeout: patient, want: []string{"c1 fail/hang: no answer in time"}, fixture: fixture{
			page: `<script>tool("slow", () => new Promise((answer) => setTimeout(answer, 1500, "late")))</script>`, tools: "slow",
			cases: `[{id: c1, tool: slow, timeout: 100ms}, {id: c2, tool: slow}]`,
		}},
	})
}
