package match

import (
	"crypto/sha256"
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

	// wanted and value are what Want and Got show.
	wanted, value any
	absent        bool
	// others are the further places.
	others []*Mismatch
}

// Describe gives one line of bounded length, such as "result.seats: want 3, got 2" for "result".
// A known difference matches on that line, so it names the other places that are wrong, and ends
// in a digest where it cannot show them all or the whole value.
func (m *Mismatch) Describe(subject string) string {
	const named = 3
	line := fmt.Sprintf("%s: want %s, got %s", Clip(subject+m.Path, shownLength), m.Want, m.Got)
	var places []string
	for _, other := range m.others {
		places = append(places, subject+other.Path)
	}
	if len(places) > 0 {
		line += "; also wrong: " + Clip(strings.Join(places[:min(named, len(places))], ", "), shownLength)
	}
	if len(places) > named {
		line += fmt.Sprintf(" and %d more", len(places)-named)
	}
	if len(places) > named || strings.Contains(m.Got, "…") {
		line += fmt.Sprintf(" [%.4x]", sha256.Sum256([]byte(JSON([]any{m.value, places}))))
	}
	return line
}

// Place is one place where a value is not as wanted, with both values whole, as JSON. Got is empty for what is absent.
type Place struct{ Path, Want, Got string }

// Places lists every place that is wrong.
func (m *Mismatch) Places() []Place {
	var places []Place
	for _, wrong := range append([]*Mismatch{m}, m.others...) {
		place := Place{Path: wrong.Path, Want: JSON(wrong.wanted)}
		if !wrong.absent {
			place.Got = JSON(wrong.value)
		}
		places = append(places, place)
	}
	return places
}

// Compare returns nil if got is as wanted: objects by subset, arrays by length and order,
// and operators such as {"$gt": 0} for a value.
func Compare(want, got any) *Mismatch { return CompareChange(want, nil, got) }

// CompareChange is Compare for an observation, where {"$delta": N} is measured from before.
func CompareChange(want, before, after any) *Mismatch {
	all := compare("", readOnly(want), readOnly(before), readOnly(after))
	if len(all) == 0 {
		return nil
	}
	all[0].others = all[1:]
	return all[0]
}

func compare(path string, want, before, got any) []*Mismatch {
	wrong := func(wanted, shown string) []*Mismatch {
		return []*Mismatch{{Path: path, Want: wanted, Got: shown, wanted: want, value: got}}
	}
	if operators, ok := operatorsOf(want); ok {
		if m := compareOperators(operators, before, got); m != nil {
			return wrong(m.Want, m.Got)
		}
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok {
			earlier, _ := before.(map[string]any)
			return compareObjects(path, want, earlier, got)
		}
	case []any:
		if got, ok := got.([]any); ok {
			if len(want) != len(got) {
				return wrong(showItems(want), showItems(got))
			}
			earlier, _ := before.([]any)
			return compareItems(path, want, earlier, got)
		}
	case string:
		if got, ok := got.(string); ok && got != want {
			return wrong(Contrast(want, got))
		} else if ok {
			return nil
		}
	default:
		if want == got {
			return nil
		}
	}
	return wrong(Describe(want), Show(got))
}

func compareObjects(path string, want, before, got map[string]any) (all []*Mismatch) {
	for _, written := range slices.Sorted(maps.Keys(want)) {
		key := written
		if strings.HasPrefix(key, "$$") {
			key = key[1:]
		}
		if value, present := got[key]; present {
			all = append(all, compare(path+"."+key, want[written], before[key], value)...)
		} else {
			all = append(all, &Mismatch{Path: path + "." + key, Want: Describe(want[written]), Got: "nothing", wanted: want[written], absent: true})
		}
	}
	return all
}

func compareItems(path string, want, before, got []any) (all []*Mismatch) {
	for i := range want {
		var earlier any
		if i < len(before) {
			earlier = before[i]
		}
		all = append(all, compare(fmt.Sprintf("%s[%d]", path, i), want[i], earlier, got[i])...)
	}
	return all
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
