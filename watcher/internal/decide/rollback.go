package decide

import (
	"slices"

	"webmcp-watcher/battery"
)

// noteRollback tells a new seal as a rollback if its freeze did not follow that of the stored one.
func (c *siteCycle) noteRollback() {
	for i, event := range c.Events {
		if refrozen, is := event.(Refrozen); is && len(refrozen.Freezes) > 0 && !follows(c.in.History, c.in.Site.Seal) {
			c.Events[i] = RolledBack{To: refrozen.Freezes[0]}
		}
	}
}

// follows reports whether the log has the battery's own freeze after one with an earlier seal.
func follows(history battery.History, seal string) bool {
	has := func(seal string) func(battery.LogEntry) bool {
		return func(entry battery.LogEntry) bool { return entry.Seal == seal }
	}
	at := slices.IndexFunc(history.Freezes, has(seal))
	return at >= 0 && slices.ContainsFunc(history.Freezes[at:], has(history.Seal))
}
