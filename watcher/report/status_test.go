package report

import (
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func passingState() record.State {
	passes := []battery.Verdict{{Mode: battery.Native, ID: "c1", Tool: "search", Status: battery.Pass}}
	return record.State{
		CycledAt: time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC),
		Sites:    []record.Site{{Name: "shop", Environments: []record.Environment{{Name: record.Installed, Verdicts: passes}}}},
	}
}

func wantStatusText(t *testing.T, status Status, phrases ...string) {
	t.Helper()
	var out strings.Builder
	NewText(&out, false).Status(status)
	for _, phrase := range phrases {
		if !strings.Contains(out.String(), phrase) {
			t.Errorf("%q is not in:\n%s", phrase, &out)
		}
	}
}

func TestStatusKeepsAFailureWhoseBuildIsGone(t *testing.T) {
	state := passingState()
	site := &state.Sites[0]
	site.Environments = append(site.Environments, record.Environment{
		Name: "chrome-beta", Pending: true, Untested: "no build yet", ShipsOn: state.CycledAt.AddDate(0, 0, -1),
		Baselines: []record.Baseline{{Verdict: battery.Verdict{Mode: battery.Native, ID: "c1", Status: battery.Fail}}},
	})
	site.Incidents = []record.Incident{{Site: "shop", Env: "chrome-beta", Kind: record.ChecksFail, Since: state.CycledAt, Summary: "search fails", Run: 7}}
	status := NewStatus(state, nil, false)
	wantStatusText(t, status, "chrome-beta  fail  an earlier failure is still open · no build yet · was due to ship 2026-12-24",
		"Open since 2026-12-25 09:00 UTC: shop on chrome-beta · search fails · watcher show 7")
	if strict := NewStatus(state, nil, true); len(status.Incidents) != 1 || status.Outcome != battery.Passed || strict.Outcome != battery.Failed {
		t.Errorf("incidents %v, outcome %s, and with strict %s", status.Incidents, status.Outcome, strict.Outcome)
	}
}

func TestOverdueStatusIsNoPass(t *testing.T) {
	status := NewStatus(passingState(), nil, false)
	wantStatusText(t, status, "PASS")
	status.MarkOverdue()
	wantStatusText(t, status, "No cycle has ended since 2026-12-25 09:00", "INCONCLUSIVE")
}
