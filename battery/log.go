package battery

import (
	"slices"
	"time"

	"webmcp-watcher/internal/yamlfile"
)

// LogEntry is one freeze in the log.
type LogEntry struct {
	Date    time.Time `json:"date"`
	Reason  string    `json:"reason"`
	Seal    string    `json:"seal"`
	Changes []string  `json:"changes,omitempty"`
	Dropped []string  `json:"dropped,omitempty"`
}

// freezeLog is freezes.json.
type freezeLog struct {
	Format fileFormat `json:"format"`
	// Freezes is oldest first.
	Freezes []LogEntry `json:"freezes"`
	// Sealed belongs to the last of them.
	Sealed inventory `json:"sealed"`
}

func (f *folder) readLog() (freezeLog, error) {
	log := freezeLog{Format: format}
	if !f.has(logFile) {
		return log, nil
	}
	_, err := yamlfile.Load(f.path(logFile), &log, yamlfile.Options{})
	return log, err
}

func (l freezeLog) last() LogEntry {
	if len(l.Freezes) == 0 {
		return LogEntry{}
	}
	return l.Freezes[len(l.Freezes)-1]
}

// entryFor returns the newest entry with a seal. It need not be the last, after a revert.
func entryFor(freezes []LogEntry, seal string) LogEntry {
	for _, entry := range slices.Backward(freezes) {
		if entry.Seal == seal {
			return entry
		}
	}
	return LogEntry{}
}

// text leaves out the oldest entries of a log that could otherwise not be read back.
func (l freezeLog) text() ([]byte, error) {
	for {
		text, err := indentJSON(l)
		if err != nil || len(text) <= yamlfile.MaxSize || len(l.Freezes) == 1 {
			return text, err
		}
		l.Freezes = l.Freezes[len(l.Freezes)/2:]
	}
}
