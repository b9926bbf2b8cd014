package record_test

import (
	"os"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/example"
	"webmcp-watcher/watcher/record"
)

func TestAFailedResetIsToldFromOtherErrors(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, example.Battery()); err != nil {
		t.Fatal(err)
	}
	b, err := battery.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	r := runner.New(runner.Options{})
	defer r.Close()
	for command, want := range map[string]bool{"false": true, "true": false} {
		result := r.Run(t.Context(), runner.Job{
			Battery: b, Modes: []battery.Mode{battery.MCP},
			Site:        runner.Site{Effects: true, Reset: &runner.Reset{Command: []string{command}}},
			Environment: runner.Environment{Server: &runner.Server{Command: []string{"false"}}},
		})
		if env := (record.Environment{Verdicts: result.Verdicts}); env.ResetFailed() != want {
			t.Errorf("with the reset %q, want %t: %v", command, want, result.Verdicts)
		}
	}
}
