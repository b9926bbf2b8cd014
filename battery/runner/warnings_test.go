package runner_test

import "testing"

func TestAToolThatNeedsSamplingWarns(t *testing.T) {
	t.Parallel()
	refusal := []alteration{
		{"", "tools/call map", "result/isError", "true"},
		{"", "tools/call map", "result/content", `[{"type": "text", "text": "Client does not support sampling"}]`},
	}
	job := weatherJob(t, serve(t, weather{everyVersion, refusal}.ServeHTTP), "", weatherCases)
	want(t, run(t, shared, job), "map skip: * · warning: map goes untested: the tool needs sampling")
}
