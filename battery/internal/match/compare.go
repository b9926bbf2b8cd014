package match

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Mismatch is the first place where a value is not as wanted.
type Mismatch struct {
	// Path is such as ".seats[0].id", and empty for the whole value.
	Path      string
	Want, Got string
}

// Describe gives one line of bounded length, such as "result.seats: want 3, got 2" for "result".
func (m *Mismatch) Describe(subject string) string {
	return fmt.Sprintf("%s: want %s, got %s", Clip(subject+m.Path, shownLength), m.Want, m.Got)
}

// Compare returns nil if got is as wanted: objects by subset, arrays by length and order,
// and operators such as {"$gt": 0} for a value.
func Compare(want, got any) *Mismatch { return CompareChange(want, nil, got) }

// CompareChange is Compare for an observation, where {"$delta": N} is measured from before.
func CompareChange(want, before, after any) *Mismatch {
	return compare(Normalize(want), Normalize(before), Normalize(after))
}

func compare(want, before, got any) *Mismatch {
	if operators, ok := operatorsOf(want); ok {
		return compareOperators(operators, before, got)
	}
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			earlier, _ := before.(map[string]any)
			return compareObjects(want, earlier, got)
		}
	case []any:
		if got, ok := got.([]any); ok {
			earlier, _ := before.([]any)
			return compareArrays(want, earlier, got)
		}
	default:
		if want == got {
			return nil
		}
		if want, ok := want.(string); ok {
			if got, ok := got.(string); ok {
				want, got = Contrast(want, got)
				return &Mismatch{Want: want, Got: got}
			}
		}
	}
	return &Mismatch{Want: Describe(want), Got: Show(got)}
}

func compareObjects(want, before, got map[string]any) *Mismatch {
	for _, written := range slices.Sorted(maps.Keys(want)) {
		key := written
		if strings.HasPrefix(key, "$$") {
			key = key[1:]
		}
		value, present := got[key]
		if !present {
			return &Mismatch{Path: "." + key, Want: Describe(want[written]), Got: "nothing"}
		}
		if m := compare(want[written], before[key], value); m != nil {
			m.Path = "." + key + m.Path
			return m
		}
	}
	return nil
}

func compareArrays(want, before, got []any) *Mismatch {
	if len(want) != len(got) {
		return &Mismatch{Want: showItems(want), Got: showItems(got)}
	}
	for i := range want {
		var earlier any
		if i < len(before) {
			earlier = before[i]
		}
		if m := compare(want[i], earlier, got[i]); m != nil {
			m.Path = fmt.Sprintf("[%d]%s", i, m.Path)
			return m
		}
	}
	return nil
}

// showItems adds the length of an array that is too long to count by eye.
func showItems(items []any) string {
	if shown := Show(items); !strings.HasSuffix(shown, "…") {
		return shown
	}
	return fmt.Sprintf("%s (length %d)", Show(items), len(items))
}

// Contrast shows two texts from just before where they part, so that long ones never look alike.
func Contrast(a, b string) (shownA, shownB string) {
	const context = 20
	x, y := []rune(a), []rune(b)
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	if same < shownLength/2 {
		return Show(a), Show(b)
	}
	return Show("…" + string(x[same-context:])), Show("…" + string(y[same-context:]))
}

// UsesDelta reports whether want needs the value from before the call.
func UsesDelta(want any) bool {
	switch want := want.(type) {
	case []any:
		return slices.ContainsFunc(want, UsesDelta)
	case map[string]any:
		_, here := want[opDelta]
		return here || UsesDelta(slices.Collect(maps.Values(want)))
	}
	return false
}
