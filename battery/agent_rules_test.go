package battery

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func manyTools(n int) (tools []Tool) {
	for i := range n {
		tools = append(tools, Tool{Name: fmt.Sprint("tool_", i)})
	}
	return tools
}

func TestEachLimitAtItsEdge(t *testing.T) {
	named := func(n int) []Tool { return []Tool{{Name: strings.Repeat("n", n)}} }
	described := func(n int) []Tool { return []Tool{{Name: "a", Description: strings.Repeat("é", n)}} }
	choice := map[string]any{"anyOf": []any{}}
	for i, tc := range []struct {
		surface Surface
		tools   []Tool
		want    string
	}{
		{PageSurface, manyTools(100), ""},
		{PageSurface, manyTools(101), "chatgpt tool-count"},
		{PageSurface, described(32000), ""},
		{PageSurface, described(33000), "chatgpt list-size"},
		{PageSurface, []Tool{{Name: "a", AutoSubmit: new(false)}}, "chatgpt form-tool"},
		{PageSurface, []Tool{{Name: "framed"}}, "chatgpt frame-tool"},
		{ServerSurface, manyTools(128), ""},
		{ServerSurface, manyTools(129), "vscode tool-count"},
		{ServerSurface, named(56), ""},
		{ServerSurface, named(58), "claude-code name-length"},
		{ServerSurface, named(64), "claude-code name-length, cursor name-length"},
		{ServerSurface, named(65), "claude-code name-length, cursor name-length, gemini name-length"},
		{ServerSurface, []Tool{{Name: "3d_view"}}, "gemini name-start"},
		{ServerSurface, described(2048), ""},
		{ServerSurface, described(2049), "claude-code description-length"},
		{ServerSurface, []Tool{{Name: "a", InputSchema: choice}}, "claude-code top-level-choice"},
		{ServerSurface, []Tool{{Name: "a", InputSchema: map[string]any{"properties": map[string]any{"b": choice}}}}, ""},
	} {
		var got []string
		for _, w := range AgentWarnings(tc.surface, AgentView{Tools: tc.tools, Framed: []string{"framed"}}) {
			got = append(got, w.Agent+" "+string(w.Kind))
		}
		if text := strings.Join(got, ", "); text != tc.want {
			t.Errorf("row %d: want %q, got %q", i, tc.want, text)
		}
	}
}

func TestEveryRuleHasItsSourceInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/agents.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range knownAgents() {
		for _, r := range a.Rules {
			sound := slices.Contains([]string{"all", "some", "tool", "text"}, r.Loses) && slices.Contains([]string{"documented", "reported", "hearsay"}, r.Evidence)
			if !sound || !strings.Contains(string(manual), fmt.Sprintf("[%s](%s)", r.Evidence, r.Source)) {
				t.Errorf("%s: %+v", a.ID, r)
			}
		}
	}
}

func TestWarningsThatDifferInTheirToolShareALine(t *testing.T) {
	tools := manyTools(6)
	for i := range tools {
		tools[i].AutoSubmit = new(true)
	}
	want := []string{"ChatGPT cannot use tool_0: it is a form (documented); likewise tool_1, tool_2, tool_3 and 2 more"}
	if got := WarningLines(AgentWarnings(PageSurface, AgentView{Tools: tools})); !slices.Equal(got, want) {
		t.Errorf("want %q, got %q", want, got)
	}
}
