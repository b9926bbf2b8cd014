package decide

import (
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

// Event is something to put into words. Package compose has them.
type Event interface{ event() }

// These become notices.
type (
	// FirstRun is a site's first verdicts, or the first conclusive ones of a mode.
	FirstRun struct{ Verdicts []battery.Verdict }
	// Refrozen is a new seal.
	Refrozen struct{ Freezes []battery.LogEntry }
	// RolledBack is a new seal that no freeze leads to: an earlier battery's, or that of another branch.
	RolledBack struct{ To battery.LogEntry }
	// Opened is a new incident, or one that has spread. Flips tell of failing checks instead.
	Opened struct{ Incident record.Incident }
	// Resolved is the end of an incident. Flips tell of checks that recover instead.
	Resolved struct {
		Incident record.Incident
		Env      record.Environment
		// Failing is the incident of the checks that still fail there, if any do.
		Failing *record.Incident
	}
	// Reminder is an incident that lasts.
	Reminder struct{ Incident record.Incident }
	// Dropped is a candidate with an incident that is no longer tested.
	Dropped struct{ Env record.Environment }
	// ShipsSoon is a failing candidate that visitors get within a week.
	ShipsSoon struct {
		Env record.Environment
		Now time.Time
	}
	// TokenExpires is an origin-trial token with no more than Days left.
	TokenExpires struct {
		Expiry time.Time
		Days   int
	}
	// Flaky is a failure that did not repeat.
	Flaky struct {
		Env     string
		Failure battery.Verdict
	}
	// Inconclusive is an environment whose run left something owed.
	Inconclusive struct {
		Env      record.Environment
		Withheld Withheld
	}
	// ToolsLost is an engine that can no longer offer tools that it did.
	ToolsLost struct {
		Env, Polyfill string
		Mode          battery.Mode
		Tools         []string
	}
	// AbilitiesChanged is an engine that behaves differently on the control page.
	AbilitiesChanged struct {
		Env         string
		Mode        battery.Mode
		Before, Now map[string]string
	}
	// NotRehearsed is a change to the spec that the browser has made already, or cannot be made to.
	NotRehearsed struct {
		Change   record.SpecChange
		CaughtUp bool
	}
	// RehearsalPassed is a rehearsal that found nothing.
	RehearsalPassed struct {
		Changes  []record.SpecChange
		Verdicts []battery.Verdict
	}
)

// These become text in a verdict, a baseline or an incident.
type (
	// FailedOnce is the note on a flaky check.
	FailedOnce struct{ Failure battery.Verdict }
	// Unconfirmed is the note on a failure whose repeat could not judge it, or failed elsewhere.
	Unconfirmed struct{ Repeat battery.Verdict }
	// MayDependOn is the detail of a failure that a skipped case could have caused.
	MayDependOn struct{ Case string }
	// NotComparable is the detail of a failure that the candidate's reference does not clear.
	NotComparable struct{ Reference battery.Verdict }
	// NothingToRehearse is why a rehearsal that the browser has caught up with has no verdicts.
	NothingToRehearse struct{}
	// Postponed is why a candidate has no verdicts, when installed's flips could not wait for it.
	Postponed struct{}
	// SpecCommit cites a revision of the spec.
	SpecCommit struct{ SHA string }
	// Failing sums up failures.
	Failing struct{ Failures []record.Baseline }
	// Unreachable sums up a site that is down.
	Unreachable struct{ Verdicts []battery.Verdict }
)

func (FirstRun) event()          {}
func (Refrozen) event()          {}
func (RolledBack) event()        {}
func (Opened) event()            {}
func (Resolved) event()          {}
func (Reminder) event()          {}
func (Dropped) event()           {}
func (ShipsSoon) event()         {}
func (TokenExpires) event()      {}
func (Flaky) event()             {}
func (Inconclusive) event()      {}
func (ToolsLost) event()         {}
func (AbilitiesChanged) event()  {}
func (NotRehearsed) event()      {}
func (NothingToRehearse) event() {}
func (Postponed) event()         {}
func (SpecCommit) event()        {}
func (RehearsalPassed) event()   {}
func (FailedOnce) event()        {}
func (Unconfirmed) event()       {}
func (MayDependOn) event()       {}
func (NotComparable) event()     {}
func (Failing) event()           {}
func (Unreachable) event()       {}
func (Explanation) event()       {}
