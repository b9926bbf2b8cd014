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
		if got := b.AddedSince(c.tool, c.seal); got != c.want {
			t.Errorf("%s since %.7s: got %v", c.tool, c.seal, got)
		}
	}
}
