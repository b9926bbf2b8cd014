package yamlfile

import (
	"strings"
	"testing"
)

func TestAnAdditionLeavesTheRestOfTheText(t *testing.T) {
	item := Addition{Block: []string{"- id: new", "  n: 1"}, Flow: "{id: new, n: 1}"}
	key := Addition{Block: []string{"k: 1"}, Flow: "k: 1"}
	for _, c := range []struct {
		addition         Addition
		path, text, want string
	}{
		{item, "", "", "- id: new\n  n: 1\n"},
		{item, "", "# none yet", "# none yet\n\n- id: new\n  n: 1\n"},
		{item, "", "- id: a # why\n\n# - id: later\n", "- id: a # why\n\n# - id: later\n\n- id: new\n  n: 1\n"},
		{item, "", "\ufeff---\r\n  - id: a\r\n", "\ufeff---\r\n  - id: a\r\n\r\n  - id: new\r\n    n: 1\r\n"},
		{item, "", "- id: a\n...\n", "- id: a\n- id: new\n  n: 1\n...\n"},
		{item, "", "[\n {\"id\": \"a]\", \"x\": [1]} # ]\n]\n", "[\n {\"id\": \"a]\", \"x\": [1]} # ]\n, {id: new, n: 1}]\n"},
		{item, "", "[]\n", "[{id: new, n: 1}]\n"},
		{key, "a", "a:\n    b: |\n      x\n      y\n# of c\nc: 2\n", "a:\n    b: |\n      x\n      y\n    k: 1\n# of c\nc: 2\n"},
		{key, "a", "a:\n#  b: 1\nc: 2\n", "a:\n  k: 1\n#  b: 1\nc: 2\n"},
		{key, "0", "- id: a\n- id: b\n", "- id: a\n  k: 1\n- id: b\n"},
		{key, "0 a", "- {a: {b: {c: \"}\"}}, d: 1}\n", "- {a: {b: {c: \"}\"}, k: 1}, d: 1}\n"},
		// A key added under an anchor would reach its aliases too.
		{key, "a", "a: &x\n  b: 1\nc: *x\n", "f.yaml:1: cannot be added to here, as it is laid out. Add this yourself: k: 1"},
		{key, "a", "a: [1]\n", "f.yaml: has no place for keys and values at a"},
	} {
		editor, err := Edit("f.yaml", []byte(c.text))
		if err != nil {
			t.Fatal(err)
		}
		err = editor.Add(c.addition, strings.Fields(c.path)...)
		got := string(editor.Bytes())
		if err != nil && got == c.text {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q:\nwant %q\n got %q", c.text, c.want, got)
		}
	}
}
