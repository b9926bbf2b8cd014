package battery

import (
	"path/filepath"
	"slices"
	"strings"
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
func (l freezeLog) entryFor(seal string) LogEntry {
	for _, entry := range slices.Backward(l.Freezes) {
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

// FreezesSince returns the log's entries that lead from an earlier seal to this one, oldest first.
// Where the log shows no such path, as after a revert, it returns this seal's own entry, if there is one.
func (b *Battery) FreezesSince(seal string) []LogEntry {
	since, _ := b.freezesSince(seal)
	return since
}

// freezesSince also reports whether the log leads all the way back to the seal.
func (b *Battery) freezesSince(seal string) (since []LogEntry, complete bool) {
	if b.LastFreeze.Seal == "" {
		return nil, false
	}
	// A log that cannot be read has no entries.
	var log freezeLog
	_, _ = yamlfile.Load(filepath.Join(b.Dir, logFile), &log, yamlfile.Options{})
	for _, entry := range slices.Backward(log.Freezes) {
		switch {
		case len(since) == 0 && entry.Seal != b.Seal:
		case entry.Seal == seal:
			return since, true
		default:
			since = slices.Insert(since, 0, entry)
		}
	}
	return []LogEntry{b.LastFreeze}, false
}

// UntouchedSince reports whether the log shows that the freezes since a seal cannot have changed how a case comes out.
func (b *Battery) UntouchedSince(id, seal string) bool {
	at := slices.IndexFunc(b.Cases, func(c Case) bool { return c.ID == id })
	if at < 0 {
		return false
	}
	var harmless []string
	for i, c := range b.Cases {
		leavesTrace := len(c.Save) > 0 || len(c.Before) > 0 || slices.ContainsFunc(c.Surfaces, func(s Surface) bool { return !b.Safe(c, s) })
		if i > at || i < at && !leavesTrace {
			harmless = append(harmless, "case "+c.ID+" changed", "case "+c.ID+" added")
		}
	}
	// A case is not judged by its tool's definition.
	return b.onlySince(seal, func(change string) bool {
		return slices.Contains(harmless, change) || b.sparesTool(change, b.Cases[at].Tool, true)
	})
}

// UnplannedSince returns those of a contract check's differences that, by the log, no freeze since a seal can have brought.
func (b *Battery) UnplannedSince(v Verdict, seal string) []Difference {
	return slices.DeleteFunc(slices.Clone(v.Differences), func(d Difference) bool {
		return !b.Contract.Has(v.Mode.Surface(), d.Tool) || !b.onlySince(seal, func(change string) bool {
			return strings.HasPrefix(change, "case ") || b.sparesTool(change, d.Tool, d.Fault == FaultMissingTool)
		})
	})
}

// AddedSince reports whether the log shows that the contract at a seal did not have a tool.
func (b *Battery) AddedSince(tool, seal string) bool {
	freezes, complete := b.freezesSince(seal)
	for _, entry := range freezes {
		for _, change := range entry.Changes {
			if how, ok := strings.CutPrefix(change, "tool "+tool+" "); ok {
				return complete && seal != b.Seal && how == "added"
			}
		}
	}
	return false
}

// sparesTool reports a change to another tool or, with anyDefinition, one that leaves this tool where it was.
func (b *Battery) sparesTool(change, tool string, anyDefinition bool) bool {
	if change == "tool "+tool+" changed" {
		// The log has the same words for a move between routes.
		return anyDefinition && len(b.Contract.Routes) == 0
	}
	return strings.HasPrefix(change, "tool ") && !strings.HasPrefix(change, "tool "+tool+" ")
}

// onlySince reports that there were freezes since a seal, and that all their changes are harmless.
// The cases and the contract are judged by their parts, which the log lists too.
func (b *Battery) onlySince(seal string, harmless func(change string) bool) bool {
	if seal == b.Seal {
		return false
	}
	freezes, complete := b.freezesSince(seal)
	for _, entry := range freezes {
		for _, change := range entry.Changes {
			if change != casesFile+" changed" && change != contractFile+" changed" && !harmless(change) {
				return false
			}
		}
	}
	return complete
}
