package runner_test

import "testing"

func TestAnAgentsLimitWarnsUntilTheContractNamesIt(t *testing.T) {
	t.Parallel()
	choice := []alteration{{"", "tools/list", "result/tools/0/inputSchema/anyOf", `[{"type": "object"}]`}}
	const loss = "Claude Code cannot use forecast: its inputSchema has anyOf at the top"
	for name, tc := range map[string]struct {
		alterations []alteration
		keys, want  string
	}{
		"not named":     {choice, "", "contract pass: * · warning: " + loss},
		"another named": {choice, `"agents": ["cursor"],`, "contract pass: * · warning: " + loss},
		"named":         {choice, `"agents": ["claude-code"],`, "agents fail/agent-limit: " + loss},
		"within limits": {nil, `"agents": ["claude-code"],`, "agents pass: within the known limits of claude-code"},
	} {
		t.Run(name, func(t *testing.T) {
			url := serve(t, weather{everyVersion, tc.alterations}.ServeHTTP)
			want(t, run(t, shared, weatherJob(t, url, tc.keys, weatherCases)), tc.want)
		})
	}
}

func TestWhatChatGPTLosesOfAPage(t *testing.T) {
	const named = `{"agents": ["chatgpt"], "webmcp": {"a": {}}}`
	inFrame := map[string]string{"frame.html": prelude + `<script>onload = () => setTimeout(() => tool("a"), 100)</script>`}
	play(t, map[string]scenario{
		"nothing": {fixture: fixture{page: `<script>tool("a")</script>`, contract: named}, want: []string{"agents pass"}},
		"a form":  {fixture: fixture{page: form, tools: "a"}, want: []string{"contract pass: * · warning: ChatGPT cannot use a: it is a form"}},
		"a frame's tool": {
			fixture: fixture{page: `<iframe src="frame.html"></iframe>`, files: inFrame, contract: named},
			want:    []string{"agents fail/agent-limit: ChatGPT cannot use a: it is in a frame"},
		},
		"a tool that is missing": {fixture: fixture{page: `<script>tool("b")</script>`, contract: named}, want: []string{"contract fail", "agents skip"}},
	})
}
