package selector

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// What selectors find is held against Playwright in package runner.

func TestCSSIsLeftAsWritten(t *testing.T) {
	for _, css := range []string{"#yes", "a > b", "[data-book=w-301]", `input[name=role]`, `[title="a >> b"]`, `[title='\' >> ']`, "label", "text"} {
		got, err := Parse(css)
		if diff := cmp.Diff([]Part{{Engine: "css", CSS: css}}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", css, err, diff)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for written, want := range map[string]string{
		`lable=Email`:                   `unknown kind of selector "lable"; did you mean "label"?`,
		`role=buton`:                    `unknown role "buton"; did you mean "button"?`,
		`role=button[name=Place order]`: `cannot read [name=Place order]`,
		`role=button[name="Go"`:         `cannot read`,
		`role=button[name]`:             `name needs a value`,
		`role=button[text="Go"]`:        `a role has no attribute "text"`,
		`role=checkbox[checked=yes]`:    `checked is one of true, false, mixed`,
		`text=`:                         `text= needs a value`,
		`label=""`:                      `label= needs a value`,
		`li >>`:                         `>> needs a selector on each side`,
		`li >> nth=last`:                `nth= wants a number`,
		`nth=0`:                         `put a selector`,
	} {
		if _, err := Parse(written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %s, got %v", written, want, err)
		}
	}
}

func TestAnyTextCanBeQuoted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a "'\\/>\[\]=]{1,12}`).Draw(t, "text")
		inQuotes := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
		parts, err := Parse("role=row[name=" + inQuotes + "] >> text=" + inQuotes)
		if err != nil || len(parts) != 2 || parts[0].Text.Value != text || parts[1].Text.Value != text {
			t.Fatalf("got %+v, %v", parts, err)
		}
	})
}
