package e2e

import (
	"encoding/json"
	"flag"
	"testing"
	"time"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testrig"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/report"
)

var released = flag.String("released", "", "the binary of the last release, which `make upgrade` builds")

// stored is all that the commands show of a database.
type stored struct {
	Status report.Status
	Cycles []record.Cycle
}

func (r *rig) stored(program string) (s stored) {
	r.t.Helper()
	read := func(into any, args ...string) {
		output, err := r.command(program, append(args, "--format", "json")...).Output()
		testrig.Must(r.t, err)
		testrig.Must(r.t, json.Unmarshal(output, into))
	}
	read(&s.Status, "status")
	s.Cycles = make([]record.Cycle, 3)
	for i, run := range []string{"1", "2", "3"} {
		read(&s.Cycles[i], "show", run)
	}
	return s
}

func TestUpgradeFromTheLastRelease(t *testing.T) {
	if *released == "" {
		t.Skip("it needs the last release's binary, and so git's history: run `make upgrade`")
	}
	r := newRig(t)
	r.useBot()
	// ${WATCHER_BIN} would name two programs, and so be a change to the config.
	r.configure(`"${WATCHER_BIN}"`, *released)
	r.configure("    parallel: true", "    parallel: true\n    headers: {X-Staging: staging-key}")
	old := func(exit int, args ...string) {
		t.Helper()
		cmd := r.command(*released, args...)
		if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != exit {
			t.Fatalf("the release's %s: want exit %d, got %s\n%s", args, exit, cmd.ProcessState, output)
		}
	}
	old(0, "check-now")
	r.deployOldName()
	old(1, "check-now")
	old(0, "ack", "--for", "3d")
	equal(t, "messages of the release", 2, len(r.news()))
	r.Slack.Inject(fakeslack.Down())
	r.Upstream.GitHub.Tag(fakeupstream.GoSDK, "v1.9.0")
	old(1, "check-now")
	r.Slack.Heal()

	before := r.stored(*released)
	if s := before.Status; s.Failed == 0 || len(s.Waiting) != 1 || !s.Snoozed["workshops"].After(time.Now()) {
		t.Fatalf("the release stored no failure, waiting message or snooze: %+v", s)
	}
	after := r.stored(binary)
	after.Status.Incidents = nil
	equal(t, "what is stored", before, after)

	r.checkNow(1).says("v1.8.0 → v1.9.0").flipped(nil)
	r.checkNow(1).flipped(nil).silent()
	now := r.stored(binary).Status
	equal(t, "the snooze", before.Status.Snoozed, now.Snoozed)
	equal(t, "open incidents", 1, len(now.Incidents))
	equal(t, "the cause", record.BySite, now.Incidents[0].Cause)

	r.deployNewName()
	r.checkNow(0).says("recovered")
}
