package match

import (
	"strings"
	"testing"
)

func TestALargeResultIsNotCopied(t *testing.T) {
	rows := make([]any, 10_000)
	for i := range rows {
		rows[i] = map[string]any{"id": float64(i), "tags": []any{true}}
	}
	result := map[string]any{"content": []any{map[string]any{"type": "text", "text": "rows"}}, "structuredContent": map[string]any{"rows": rows}}
	want := map[string]any{"rows": map[string]any{"$type": "array"}}
	allocations := testing.AllocsPerRun(1, func() {
		if wrong := Compare(want, ReplaceTexts(Decode(result).Value, strings.ToUpper)); wrong != nil {
			t.Error(wrong.Describe("result"))
		}
	})
	if allocations > 100 {
		t.Errorf("%v allocations for %d rows", allocations, len(rows))
	}
}

func TestReplaceTextsLeavesTheOriginal(t *testing.T) {
	original := map[string]any{"a": []any{"x", 1.0, map[string]any{"b": "y"}}, "c": "Z"}
	before := JSON(original)
	if got := JSON(ReplaceTexts(original, strings.ToUpper)); got != `{"a":["X",1,{"b":"Y"}],"c":"Z"}` || JSON(original) != before {
		t.Errorf("got %s from %s", got, JSON(original))
	}
}
