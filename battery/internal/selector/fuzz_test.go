package selector

import "testing"

// A selector is refused, or has parts that each name an engine.
func FuzzParse(f *testing.F) {
	f.Add(`#cart >> role=button[name="Place \"order\""i][checked] >> nth=-1`)
	f.Add(`label=/^e-?mail$/i >> text=It's here >> testid='a'`)
	f.Fuzz(func(t *testing.T, selector string) {
		parts, err := Parse(selector)
		if err == nil && len(parts) == 0 {
			t.Error("no parts, and no error")
		}
		for _, part := range parts {
			if part.Engine == "" {
				t.Errorf("got %+v", part)
			}
		}
	})
}
