package decide

import (
	"strings"
	"testing"

	"webmcp-watcher/battery"
)

func TestASealThatDoesNotFollowTheStoredOneIsARollback(t *testing.T) {
	for log, want := range map[string]string{
		"s1 new":     "Refrozen",
		"new s1 new": "Refrozen",
		"":           "Refrozen",
		"new":        "RolledBack",
		"other new":  "RolledBack",
		"new s1":     "RolledBack",
	} {
		t.Run(log, func(t *testing.T) {
			r := started(t)
			r.Seal, r.History = "new", battery.History{Seal: "new"}
			for seal := range strings.FieldsSeq(log) {
				r.History.Freezes = append(r.History.Freezes, battery.LogEntry{Seal: seal})
			}
			r.cycle().told(want).cycle().told("")
		})
	}
}
