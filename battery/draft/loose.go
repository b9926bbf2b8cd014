package draft

import (
	"reflect"
	"slices"
	"strings"
)

// looseNote names all that a drafted expectation does not hold to its value. Stability is guessed, and
// a wrong guess must not leave a case weaker than its owner believes.
func (s stability) looseNote(want, result any) string {
	loose := looseParts("result", want, result)
	if len(loose) == 0 {
		return ""
	}
	why := "it is long, or seems to vary"
	switch {
	case !s.compared:
		why = "the call was made only once"
	case s.afterEffects:
		why = "earlier cases change the site's data"
	}
	return "a wrong value may pass in " + strings.Join(loose, ", ") + ", since " + why + ". " +
		"Write in what is the same in every run, as a price is"
}

// looseParts returns the paths of a result where want would let another value pass.
func looseParts(path string, want, result any) (found []string) {
	if reflect.DeepEqual(want, result) {
		return nil
	}
	switch result := result.(type) {
	case []any:
		items, _ := want.([]any)
		for i, item := range items {
			found = append(found, looseParts(path+"[]", item, result[i])...)
		}
	case map[string]any:
		fields, _ := want.(map[string]any)
		for name, value := range result {
			if field, expected := fields[name]; expected {
				found = append(found, looseParts(path+"."+name, field, value)...)
			} else {
				found = append(found, path)
			}
		}
	}
	if len(found) == 0 {
		return []string{path}
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}
