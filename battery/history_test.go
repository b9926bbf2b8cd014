package battery

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAddedSince(t *testing.T) {
	dir := t.TempDir()
	var b *Battery
	var seals []string
	for _, step := range []struct {
		tools string
		drop  []string
	}{
		{tools: `"old": {}, "back": {}`},
		{tools: `"old": {}`, drop: []string{"back"}},
		{tools: `"old": {"description": "Old."}, "back": {}, "new": {}`},
	} {
		err := os.WriteFile(filepath.Join(dir, contractFile), []byte(`{"mcp": {`+step.tools+`}}`), 0o600)
		if err == nil {
			_, err = Freeze(dir, FreezeOptions{Reason: "a reason", Drop: step.drop})
		}
		if err == nil {
			b, err = Load(dir)
		}
		if err != nil {
			t.Fatal(err)
		}
		seals = append(seals, b.Seal)
	}
	for _, c := range []struct {
		tool, seal string
		want       bool
	}{
		{"new", seals[0], true}, {"back", seals[1], true},
		{"old", seals[0], false}, {"back", seals[0], false}, {"new", seals[2], false}, {"new", "unknown", false},
	} {
		if got := b.History().AddedSince(c.tool, c.seal); got != c.want {
			t.Errorf("%s since %.7s: got %v", c.tool, c.seal, got)
		}
	}
}

func TestWhatTheFreezesSinceASealSpare(t *testing.T) {
	for _, c := range []struct {
		change, since        string
		untouched, unplanned bool
	}{
		{"tool other changed", "old", true, true},
		{"case quiet changed", "old", true, true},
		{"case later added", "old", true, true},
		{"case order changed", "old", false, true},
		{"case find changed", "old", false, true},
		{"tool search changed", "old", true, false},
		{"tool search added", "old", false, false},
		{"driver.yaml changed", "old", false, false},
		{"tool other changed", "now", false, false},
		{"tool other changed", "reverted", false, false},
		{"tool other changed", "unknown", false, false},
	} {
		h := History{
			Seal: "now",
			Freezes: []LogEntry{
				{Seal: "old", Changes: []string{"tool search added"}},
				{Seal: "now", Changes: []string{"cases.yaml changed", "contract.json changed", c.change}},
				{Seal: "reverted", Changes: []string{"driver.yaml changed"}},
			},
			Contract: Contract{Server: map[string]FrozenTool{"search": {}}},
			Cases:    []CaseOutline{{ID: "quiet"}, {ID: "order", LeavesTrace: true}, {ID: "find", Tool: "search"}, {ID: "later", LeavesTrace: true}},
		}
		unplanned := h.UnplannedSince(Verdict{Mode: MCP, Differences: []Difference{{Tool: "search", Fault: FaultContract}}}, c.since)
		if untouched := h.UntouchedSince("find", c.since); untouched != c.untouched || len(unplanned) > 0 != c.unplanned {
			t.Errorf("%s since %s: untouched is %v, and unplanned %v", c.change, c.since, untouched, unplanned)
		}
		if c.since != "now" {
			equal(t, h.Freezes[1:2], h.FreezesSince(c.since))
		}
	}
}
