// Package record holds what cycles find and remember, as plain values. Their JSON is both what
// the database stores and what `--format json` prints, so a key is never renamed or removed.
package record

import (
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
)

// Cycle is what one cycle saw and concluded.
type Cycle struct {
	// ID numbers the cycles that are kept in history. A cycle in which nothing happened has none.
	ID         int64            `json:"id,omitempty"`
	StartedAt  time.Time        `json:"started_at"`
	FinishedAt time.Time        `json:"finished_at"`
	Headline   string           `json:"headline"`
	Outcome    battery.Outcome  `json:"outcome"`
	Changes    []sources.Change `json:"changes"`
	Unreadable []Unreadable     `json:"unreadable"`
	Flips      []Flip           `json:"flips"`
	Notices    []Notice         `json:"notices"`
	Guidance   []Guidance       `json:"guidance"`
	Runs       []Run            `json:"runs,omitempty"`
	// Sites has each site that ran or has news.
	Sites []SiteResult `json:"sites,omitempty"`
}

// SiteResult is how a cycle left one site.
type SiteResult struct {
	Name     string          `json:"name"`
	Outcome  battery.Outcome `json:"outcome"`
	Headline string          `json:"headline"`
	// Ran says that its battery ran, even once the runs have been pruned.
	Ran bool `json:"ran,omitempty"`
	// Incidents counts those left open.
	Incidents int `json:"incidents,omitempty"`
}

// Unreadable is a source that could not be read.
type Unreadable struct {
	Source sources.Kind `json:"source"`
	Name   string       `json:"name,omitempty"`
	Error  string       `json:"error"`
}

// Run is one run of one site's battery.
type Run struct {
	Site string `json:"site"`
	Env  string `json:"env"`
	// Purpose is empty for the run whose verdicts count.
	Purpose Purpose `json:"purpose,omitempty"`
	// Reason says why it was made, and Safe that the cases with effects were left out although the site allows them.
	Reason Reason `json:"reason,omitempty"`
	Safe   bool   `json:"safe,omitempty"`
	// SharedWith names the environment whose run this is too, because both have one browser build.
	SharedWith string     `json:"shared_with,omitempty"`
	On         Conditions `json:"on"`
	// Repeat is the command that runs it again by hand, once a mode's name is added.
	Repeat string `json:"repeat,omitempty"`
	runner.Result
}

// Purpose says why a further run was made.
type Purpose string

// The further runs.
const (
	Confirming  Purpose = "confirm"   // does a new failure repeat?
	HoldingBack Purpose = "hold-back" // does the previous browser, polyfill or package undo a flip?
	Control     Purpose = "control"   // how does installed fare without the cases that have effects?
	Reference   Purpose = "reference" // how does a candidate fare with its one difference taken out?
)

// Reason is why a run was owed.
type Reason string

// The reasons.
const (
	Forced          Reason = "forced"
	NeverRun        Reason = "first-run"
	SetupChanged    Reason = "setup-changed" // the battery, the config, the browser or a candidate's version
	Deployed        Reason = "deployed"
	Daily           Reason = "daily"
	EffectsDue      Reason = "effects-due" // cases with effects that had to wait may run now
	UpstreamChanged Reason = "upstream-changed"
	TokenLapsed     Reason = "token-lapsed"
	ReadingChanged  Reason = "reading-changed" // the site can no longer be read, or can again
	Recheck         Reason = "recheck"         // visitors meet an incident
	Probe           Reason = "probe"
	ProbeDiffered   Reason = "probe-differed"
	Retry           Reason = "retry"
	Comparison      Reason = "comparison" // a candidate failed, so does installed?
)

// Flip is a check whose verdict differs from its baseline, or that joined or left the battery.
type Flip struct {
	Site string       `json:"site"`
	Env  string       `json:"env"`
	Mode battery.Mode `json:"mode"`
	ID   string       `json:"id"`
	Tool string       `json:"tool,omitempty"`
	Kind FlipKind     `json:"kind"`
	// From is empty for a check with no baseline, and To for one that is gone.
	From  battery.Status `json:"from"`
	To    battery.Status `json:"to"`
	Cause Cause          `json:"cause"`
	// Package names the dependency that is the cause, or as "a, b" those that are only together.
	Package string `json:"package,omitempty"`
	// Because describes the cause, such as "Chrome 150.0.7871.100 → 156.0.8078.159".
	Because string `json:"because,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// Unconfirmed marks a new failure that could not be repeated to make sure.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Suspect marks a cause that could not be held back to make sure.
	Suspect bool `json:"suspect,omitempty"`
	// Echo marks a flip that tells nothing new, because another candidate of its family has that failure.
	Echo bool `json:"echo,omitempty"`
}

// Worse reports a flip to a failure, or to a further one. A recovery may leave a check with its planned failure.
func (f Flip) Worse() bool { return f.To == battery.Fail && f.Kind != Recovered }

// FlipKind is which way a check flipped.
type FlipKind string

// The kinds of flip.
const (
	Broke     FlipKind = "broke"
	Changed   FlipKind = "changed" // it fails in a further way, or a known difference has appeared
	Recovered FlipKind = "recovered"
	New       FlipKind = "new"
	Gone      FlipKind = "gone"
)

// Cause is the one thing that explains a flip.
type Cause string

// The causes.
const (
	BySite       Cause = "site"
	ByChrome     Cause = "chrome"
	ByFirefox    Cause = "firefox"
	ByPolyfill   Cause = "polyfill"
	BySDK        Cause = "sdk"
	ByDependency Cause = "dependency"
	BySpec       Cause = "spec"
	ByBattery    Cause = "battery"
	ByUnknown    Cause = "unknown"
)

// Guidance is what to do about a site.
type Guidance struct {
	Site   string `json:"site,omitempty"`
	Env    string `json:"env,omitempty"`
	Action Action `json:"action"`
	// Incident is the kind of trouble that it is for, which need not have lasted long enough to be an incident.
	Incident IncidentKind `json:"incident,omitempty"`
	Text     string       `json:"text"`
	// Evidence lists the contract differences and diagnoses that the advice rests on.
	Evidence []string `json:"evidence,omitempty"`
	Command  string   `json:"command"`
	// Bisect is the command that finds the first bad release, where some were skipped.
	Bisect string `json:"bisect,omitempty"`
	// URL tells of the release that is to blame.
	URL string `json:"url,omitempty"`
	// PullRequest is the address of one that has the re-freeze.
	PullRequest string `json:"pull_request,omitempty"`
	// Known is an entry to paste into known.yaml.
	Known string `json:"known,omitempty"`
}

// Action is the kind of advice.
type Action string

// The actions.
const (
	Fix      Action = "fix"
	Refreeze Action = "refreeze"
	Review   Action = "review"
	NoAction Action = "none"
)

// Notice is news that is neither a change nor a flip.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	// Site is empty for news about the watcher or a shared source.
	Site string `json:"site,omitempty"`
	Text string `json:"text"`
	// Untested marks a remark on a release that the site was not tested with.
	Untested bool `json:"untested,omitempty"`
	// Harmless marks a remark on releases that the app was built with, and passed on.
	Harmless bool `json:"harmless,omitempty"`
	// Env and Incident name the incident that it tells of, if any.
	Env      string       `json:"env,omitempty"`
	Incident IncidentKind `json:"incident,omitempty"`
	// Aside marks a remark that few readers can act on. It goes into a message's thread.
	Aside bool `json:"aside,omitempty"`
}

// NoticeKind decides where a notice goes and how urgent it is.
type NoticeKind string

// The kinds of notice.
const (
	FirstRun     NoticeKind = "first-run"
	SealRefused  NoticeKind = "refused" // or the battery is invalid
	SealRepaired NoticeKind = "repaired"
	Refrozen     NoticeKind = "refrozen"
	Blind        NoticeKind = "blind"
	SeeingAgain  NoticeKind = "seeing-again"
	Down         NoticeKind = "down"
	Back         NoticeKind = "back"
	LeftConfig   NoticeKind = "left-config" // a site with an open incident is no longer watched
	TokenExpires NoticeKind = "token-expires"
	StillFailing NoticeKind = "still-failing" // the reminder of any incident
	ShipsSoon    NoticeKind = "ships-soon"
	Ended        NoticeKind = "ended"      // a candidate with failures is no longer tested
	ToolsLost    NoticeKind = "tools-lost" // an engine can no longer offer tools that it did
	Flaky        NoticeKind = "flaky"
	// Remark adds to a message that is sent anyway: what a change means for a site, or what went untested.
	Remark NoticeKind = "remark"
)
