package battery

import (
	"errors"
	"testing"
)

func TestACaseThatOnlyChangesItsIDIsNotLost(t *testing.T) {
	const (
		a = ", tool: search, input: {q: a}, expect: {result: 1}}\n"
		b = ", tool: search, input: {q: b}}\n"
	)
	for name, c := range map[string]struct {
		cases               string
		drop, lost, changes []string
	}{
		"one":            {cases: "- {id: new" + a + "- {id: b" + b + "- {id: twin" + b, changes: []string{"case a renamed to new"}},
		"over another":   {cases: "- {id: b" + a + "- {id: twin" + b, lost: []string{"a"}},
		"with --drop":    {cases: "- {id: new" + a + "- {id: b" + b + "- {id: twin" + b, drop: []string{"a"}, changes: []string{"case a removed", "case new added"}},
		"and weakened":   {cases: "- {id: new, tool: search, input: {q: a}}\n- {id: b" + b + "- {id: twin" + b, lost: []string{"a"}},
		"and narrowed":   {cases: "- {id: new, surfaces: [mcp]" + a + "- {id: b" + b + "- {id: twin" + b, lost: []string{"a"}},
		"its twin stays": {cases: "- {id: a" + a + "- {id: b" + b, lost: []string{"twin"}},
		"two into one":   {cases: "- {id: a" + a + "- {id: both" + b, lost: []string{"twin"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := withContract(t, `{"webmcp": {"search": {}}, "mcp": {"search": {}}}`)
			s.write(casesFile, "- {id: a"+a+"- {id: b"+b+"- {id: twin"+b)
			s.freeze(FreezeOptions{})
			s.write(casesFile, c.cases)
			frozen, err := Freeze(s.dir, FreezeOptions{Reason: "r", Drop: c.drop})
			if c.lost != nil {
				refusal, _ := errors.AsType[*DropError](err)
				equal(t, &DropError{Lost: c.lost}, refusal)
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			equal(t, append(c.changes, "cases.yaml changed"), frozen.Changes)
			equal(t, c.drop, s.load().LastFreeze.Dropped)
		})
	}
}
