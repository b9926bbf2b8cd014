package battery

import (
	"slices"
	"strings"
)

// History is a battery's log, with what it takes to tell what a freeze can have changed. The zero value shows nothing.
type History struct {
	Seal string
	// Freezes is oldest first. After a revert, the last is not that of Seal.
	Freezes  []LogEntry
	Contract Contract
	Cases    []CaseOutline
}

// CaseOutline is what a History needs of a case.
type CaseOutline struct {
	ID, Tool string
	// LeavesTrace says that the cases after it may depend on it.
	LeavesTrace bool
}

// History returns the log as it was when the battery was loaded.
func (b *Battery) History() History {
	h := History{Seal: b.Seal, Freezes: b.freezes, Contract: b.Contract}
	for _, c := range b.Cases {
		hasEffects := slices.ContainsFunc(c.Surfaces, func(s Surface) bool { return !b.Safe(c, s) })
		h.Cases = append(h.Cases, CaseOutline{ID: c.ID, Tool: c.Tool, LeavesTrace: hasEffects || len(c.Save)+len(c.Before) > 0})
	}
	return h
}

// FreezesSince returns the entries that lead from an earlier seal to this one, oldest first.
// Where the log shows no such path, as after a revert, it returns this seal's own entry, if there is one.
func (h History) FreezesSince(seal string) []LogEntry {
	if since, found := h.pathFrom(seal); found {
		return since
	}
	if own := entryFor(h.Freezes, h.Seal); own.Seal != "" {
		return []LogEntry{own}
	}
	return nil
}

// Follows reports whether the log leads from an earlier seal to this one.
func (h History) Follows(seal string) bool {
	_, found := h.pathFrom(seal)
	return found
}

// pathFrom returns the entries after a seal's, up to this one's, and whether the log leads back that far.
func (h History) pathFrom(seal string) (since []LogEntry, found bool) {
	for _, entry := range slices.Backward(h.Freezes) {
		switch {
		case len(since) == 0 && entry.Seal != h.Seal:
		case entry.Seal == seal:
			slices.Reverse(since)
			return since, true
		default:
			since = append(since, entry)
		}
	}
	return nil, false
}

// changesSince returns what the freezes since a seal changed, oldest first. It is false if the log shows no such freezes.
func (h History) changesSince(seal string) (changes []string, refrozen bool) {
	freezes, _ := h.pathFrom(seal)
	for _, entry := range freezes {
		changes = append(changes, entry.Changes...)
	}
	// The cases and the contract are judged by their parts, which the log lists too.
	return slices.DeleteFunc(changes, func(change string) bool {
		return change == casesFile+" changed" || change == contractFile+" changed"
	}), len(freezes) > 0
}

// UntouchedSince reports whether the freezes since a seal cannot have changed how a case comes out.
func (h History) UntouchedSince(id, seal string) bool {
	changes, refrozen := h.changesSince(seal)
	at := slices.IndexFunc(h.Cases, func(c CaseOutline) bool { return c.ID == id })
	if !refrozen || at < 0 {
		return false
	}
	var harmless []string
	for i, c := range h.Cases {
		if i > at || i < at && !c.LeavesTrace {
			harmless = append(harmless, "case "+c.ID+" changed", "case "+c.ID+" added")
		}
	}
	// A case is not judged by its tool's definition.
	return !slices.ContainsFunc(changes, func(change string) bool {
		return !slices.Contains(harmless, change) && !h.sparesTool(change, h.Cases[at].Tool, true)
	})
}

// UnplannedSince returns those of a contract check's differences that no freeze since a seal can have brought.
func (h History) UnplannedSince(v Verdict, seal string) []Difference {
	changes, refrozen := h.changesSince(seal)
	if !refrozen {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.Differences), func(d Difference) bool {
		return !h.Contract.Has(v.Mode.Surface(), d.Tool) || slices.ContainsFunc(changes, func(change string) bool {
			return !strings.HasPrefix(change, "case ") && !h.sparesTool(change, d.Tool, d.Fault == FaultMissingTool)
		})
	})
}

// AddedSince reports whether the contract at a seal did not have a tool.
func (h History) AddedSince(tool, seal string) bool {
	changes, _ := h.changesSince(seal)
	for _, change := range changes {
		if how, ok := strings.CutPrefix(change, "tool "+tool+" "); ok {
			return how == "added"
		}
	}
	return false
}

// sparesTool reports a change to another tool or, with anyDefinition, one that leaves this tool where it was.
func (h History) sparesTool(change, tool string, anyDefinition bool) bool {
	if change == "tool "+tool+" changed" {
		// The log has the same words for a move between routes.
		return anyDefinition && len(h.Contract.Routes) == 0
	}
	return strings.HasPrefix(change, "tool ") && !strings.HasPrefix(change, "tool "+tool+" ")
}
