package match

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func values(depth int) *rapid.Generator[any] {
	scalar := rapid.OneOf(rapid.SampledFrom([]any{nil, true, false, 0.0, 1.0, -1.5, "", "0", "null"}), rapid.String().AsAny())
	if depth == 0 {
		return scalar
	}
	inner := values(depth - 1)
	return rapid.OneOf(scalar, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(rapid.SampledFrom([]string{"a", "b", "", "a.b"}), inner, 0, 3).AsAny())
}

// rebuilt returns a copy of a value in which one part, at any depth, went through change.
func rebuilt(t *rapid.T, value any, change func(any) any) any {
	switch value := Normalize(value).(type) {
	case []any:
		if i := rapid.IntRange(-1, len(value)-1).Draw(t, "item"); i >= 0 {
			value[i] = rebuilt(t, value[i], change)
			return value
		}
	case map[string]any:
		if i := rapid.IntRange(-1, len(value)-1).Draw(t, "key"); i >= 0 {
			key := slices.Sorted(maps.Keys(value))[i]
			value[key] = rebuilt(t, value[key], change)
			return value
		}
	}
	return change(value)
}

func TestProperties(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	t.Run("a value matches itself, whatever keys it gains", rapid.MakeCheck(func(t *rapid.T) {
		want := values(3).Draw(t, "want")
		got := rebuilt(t, want, func(part any) any {
			if object, ok := Normalize(part).(map[string]any); ok {
				object["extra"] = 1
				return object
			}
			return part
		})
		if m := Compare(want, got); m != nil {
			t.Fatal(describe(m))
		}
	}))
	t.Run("values that match both ways are equal", rapid.MakeCheck(func(t *rapid.T) {
		want := values(3).Draw(t, "want")
		got := rebuilt(t, want, func(any) any { return values(1).Draw(t, "other") })
		if both := Compare(want, got) == nil && Compare(got, want) == nil; both != (JSON(want) == JSON(got)) {
			t.Fatalf("%s and %s: match both ways is %v", JSON(want), JSON(got), both)
		}
	}))
	t.Run("any part can fail", rapid.MakeCheck(func(t *rapid.T) {
		want := values(3).Draw(t, "want")
		if got := rebuilt(t, want, func(any) any { return 12345.0 }); Compare(want, got) == nil {
			t.Fatalf("%s passes for %s", JSON(got), JSON(want))
		}
	}))
	t.Run("a part's type stands for it", rapid.MakeCheck(func(t *rapid.T) {
		got := values(3).Draw(t, "got")
		want := rebuilt(t, got, func(part any) any { return map[string]any{opType: TypeOf(part)} })
		if m := Compare(want, got); m != nil || Validate(want) != nil {
			t.Fatal(describe(m), Validate(want))
		}
	}))
	t.Run("every engine's wrapping decodes alike", rapid.MakeCheck(func(t *rapid.T) {
		value := values(2).Draw(t, "value")
		blocks := map[string]any{"content": []any{map[string]any{"type": "text", "text": JSON(value)}}}
		for _, wrapped := range []any{JSON(value), JSON(JSON(value)), blocks, JSON(blocks)} {
			if want, got := JSON(Decode(value).Value), JSON(Decode(wrapped).Value); got != want {
				t.Fatalf("%s: want %s, got %s", JSON(wrapped), want, got)
			}
		}
	}))
}
