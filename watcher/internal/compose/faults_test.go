package compose

import (
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func TestAFaultLineHasAToolsErrorOnceAndNoDigest(t *testing.T) {
	for want, v := range map[string]battery.Verdict{
		`find failed with “no "db"”`:                  {Detail: `error: want none, got "no \"db\""; result: want 1`, ToolError: new(`no "db"`)},
		`find failed with “”`:                         {Detail: `error: want none, got ""`, ToolError: new("")},
		`find: error: want none, got 2`:               {Detail: `error: want none, got 2`},
		`find: result: want 1, got "a long…`:          {Detail: `result: want 1, got "a long… [0123456789ab]`},
		`find: result: want 1, got id [0123456789ab]`: {Detail: `result: want 1, got id [0123456789ab]`},
	} {
		v.Tool = "find"
		if got := strings.Join(faultLines(record.Site{}, []record.Baseline{{Verdict: v}}), "\n"); got != want {
			t.Errorf("%s:\nwant %s\n got %s", v.Detail, want, got)
		}
	}
}
