package record

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
)

// The environments. A Chrome channel's is named by ChromeEnv.
const (
	Installed      = "installed"
	ChromeStable   = chromePrefix + "stable"
	Firefox        = "firefox"
	PolyfillLatest = "polyfill-latest"
	SDKLatest      = "sdk-latest"
	DepsLatest     = "deps-latest"
	SpecDraft      = "spec-draft"

	chromePrefix = "chrome-"
)

// ChromeEnv names the environment of a Chrome channel.
func ChromeEnv(channel string) string { return chromePrefix + channel }

// ChromeChannel returns the channel that an environment tests, if it tests one.
func ChromeChannel(env string) (string, bool) { return strings.CutPrefix(env, chromePrefix) }

// AffectsVisitors reports whether an environment is what visitors have today, where only its name is
// known. Environment.VisitorsHave knows of every kind.
func AffectsVisitors(env string) bool {
	return env == Installed || env == ChromeStable || env == Firefox
}

// State is all that is known now.
type State struct {
	// CycledAt is when the last cycle ended; zero before the first.
	CycledAt time.Time `json:"cycled_at,omitzero"`
	Sources  []Source  `json:"sources"`
	Sites    []Site    `json:"sites"`
	Digests  []Digest  `json:"digests,omitempty"`
	// Untold are the notices about sources, and about sites that left, that no message has yet.
	Untold []Notice `json:"untold,omitempty"`
	// Unwatched are the sites that the last cycle's config did not have.
	Unwatched []Unwatched `json:"unwatched,omitempty"`
}

// WithSites adds those of the named sites that no cycle has stored, so that the others cannot pass for them.
func (s State) WithSites(names []string) State {
	for _, name := range names {
		if !slices.ContainsFunc(s.Sites, func(site Site) bool { return site.Name == name }) {
			s.Sites = append(slices.Clip(s.Sites), Site{Name: name})
		}
	}
	return s
}

// Unwatched keeps a site for a while after it left the config. Another process may have a newer config.
type Unwatched struct {
	Since  time.Time `json:"since"`
	Site   Site      `json:"site"`
	Source Source    `json:"source,omitzero"`
}

// News is what a site's part of a cycle found, until a message has it.
type News struct {
	// Cycle is where history has it.
	Cycle   int64            `json:"cycle,omitempty"`
	Changes []sources.Change `json:"changes,omitempty"`
	Flips   []Flip           `json:"flips,omitempty"`
	Notices []Notice         `json:"notices,omitempty"`
	// Follows is the alert of the incident that it continues.
	Follows string `json:"follows,omitempty"`
}

// EffectRun is a line in the ledger of effects. It is written before the run starts.
type EffectRun struct {
	At time.Time `json:"at"`
	// Occasion is the same for every attempt at one owed run.
	Occasion string `json:"occasion"`
}

// Source is the last reading of one source.
type Source struct {
	ID      sources.ID      `json:"id"`
	Reading sources.Reading `json:"reading"`
	ReadAt  time.Time       `json:"read_at,omitzero"`
	// Error is why the last attempt failed. Reading is then the one before.
	Error   string    `json:"error,omitempty"`
	RetryAt time.Time `json:"retry_at,omitzero"`
	Outage  Outage    `json:"outage,omitzero"`
}

// Outage is a stretch of time in which something could not be read or run.
type Outage struct {
	Since time.Time `json:"since,omitzero"`
	Told  bool      `json:"told,omitempty"`
}

// Digest is the quiet news that waits for a channel's weekly message.
type Digest struct {
	Channel string    `json:"channel"`
	Since   time.Time `json:"since"`
	Lines   []string  `json:"lines"`
	// Omitted counts the lines beyond those kept.
	Omitted int `json:"omitted,omitempty"`
}

// Site is what is known about one site.
type Site struct {
	Name string `json:"name"`
	// Seal is that of the last battery that loaded.
	Seal string `json:"seal,omitempty"`
	// Refusal is set while the battery cannot be run. The verdicts held are then out of date.
	Refusal *Refusal `json:"refusal,omitempty"`
	// Environments has installed first.
	Environments []Environment `json:"environments"`
	Incidents    []Incident    `json:"incidents,omitempty"`
	Guidance     []Guidance    `json:"guidance,omitempty"`
	// Gaps say what the battery and the sources cannot see, such as tools that no case covers.
	Gaps []string `json:"gaps,omitempty"`
	// WithoutConsent says, by case, why its tool must not go ahead, such as "the person declines".
	WithoutConsent map[string]string `json:"without_consent,omitempty"`
	// Usage is what the site's code was last seen using of the API.
	Usage []runner.Use `json:"usage,omitempty"`
	// SpecChanges are those seen since the battery was last frozen.
	SpecChanges []SpecChange `json:"spec_changes,omitempty"`
	// Rehearsal holds the removals and moves that spec-draft still has to try.
	Rehearsal []SpecChange `json:"rehearsal,omitempty"`
	Token     Token        `json:"token,omitzero"`

	// Channel is where its messages go.
	Channel string `json:"channel,omitempty"`
	// Changes are those that concern it and that it has not been tested after yet.
	Changes []sources.Change `json:"changes,omitempty"`
	Untold  *News            `json:"untold,omitempty"`
	// ReadTrouble is what was wrong with reading the site when the battery last looked.
	ReadTrouble string `json:"read_trouble,omitempty"`
	// Unreachable counts the cycles running in which the battery could not reach the site.
	Unreachable int `json:"unreachable,omitempty"`

	// These are from format 1, and no longer kept up. Incidents have taken their place.
	Alert    string    `json:"alert,omitempty"`
	ToldAt   time.Time `json:"told_at,omitzero"`
	ProbedAt time.Time `json:"probed_at,omitzero"`
	Probing  bool      `json:"probing,omitempty"`
}

// Environment returns the one of that name, or nil.
func (s *Site) Environment(name string) *Environment {
	i := slices.IndexFunc(s.Environments, func(e Environment) bool { return e.Name == name })
	if i < 0 {
		return nil
	}
	return &s.Environments[i]
}

// Refusal is why a battery was not run.
type Refusal struct {
	Text string `json:"text"`
	// Invalid tells a bad file from one that does not match its seal.
	Invalid bool `json:"invalid,omitempty"`
}

// RefusalOf is for an error of battery.Load.
func RefusalOf(err error) *Refusal {
	return &Refusal{Text: err.Error(), Invalid: !errors.As(err, new(*battery.SealError))}
}

// SpecChange is a change to the spec's IDL, and where it was made.
type SpecChange struct {
	spec.Change
	// Commit cites the spec revision that has it.
	Commit string `json:"commit"`
}

// Reshape is how the runner rehearses the change.
func (c SpecChange) Reshape() runner.Reshape { return runner.Reshape{Name: c.Name, To: c.To} }

// Token is the site's origin-trial token.
type Token struct {
	Expiry time.Time `json:"expiry,omitzero"`
	// WarnedDays is the last warning given for this expiry: 30, 7 or 1.
	WarnedDays int `json:"warned_days,omitempty"`
}

// Environment is what is known about one site in one environment.
type Environment struct {
	Name string `json:"name"`
	// Visitors marks a candidate that visitors have today.
	Visitors bool `json:"visitors,omitempty"`
	// Untested says why it has no verdicts. Pending adds that it is expected to have some soon.
	Untested string `json:"untested,omitempty"`
	Pending  bool   `json:"pending,omitempty"`

	// Verdicts are the latest, conclusive or not; the fields that follow describe their run.
	Verdicts  []battery.Verdict                  `json:"verdicts,omitempty"`
	TestedAt  time.Time                          `json:"tested_at,omitzero"`
	Cycle     int64                              `json:"cycle,omitempty"`
	On        Conditions                         `json:"on,omitzero"`
	Abilities map[battery.Mode]map[string]string `json:"abilities,omitempty"`

	// Warnings stand until a run looks for them in vain.
	Warnings []Warning `json:"warnings,omitempty"`

	Baselines []Baseline `json:"baselines,omitempty"`
	// BaselineOn is what each mode's last conclusive run ran on.
	BaselineOn map[battery.Mode]Conditions `json:"baseline_on,omitempty"`

	// Key is a digest of what the environment was made from. A run is owed when it changes.
	Key string `json:"key,omitempty"`
	// DueAt is when a run of all its modes last fell due.
	DueAt time.Time `json:"due_at,omitzero"`
	// AllModesAt is when all its modes last ran, with effects or without.
	AllModesAt time.Time `json:"all_modes_at,omitzero"`
	// Owed lists the modes that have not been conclusive since they fell due.
	Owed []battery.Mode `json:"owed,omitempty"`
	// EffectsOwed lists the modes whose cases with effects have not, and Occasion names that debt in the ledger.
	EffectsOwed []battery.Mode `json:"effects_owed,omitempty"`
	Occasion    string         `json:"occasion,omitempty"`
	// Unjudged is the first check that the last run with effects could not judge. Later runs leave it out.
	Unjudged battery.Verdict `json:"unjudged,omitzero"`
	// OwedSince says since when each of those modes has been owed. Outage has the earliest.
	OwedSince map[battery.Mode]time.Time `json:"owed_since,omitempty"`
	Outage    Outage                     `json:"outage,omitzero"`
	// These two are from format 1, and no longer kept up.
	ToldBlind     []battery.Mode `json:"told_blind,omitempty"`
	FurtherOutage Outage         `json:"further_outage,omitzero"`

	// Controlled lists the modes in which a safe run has been compared with the last whole one,
	// and SafeDifferences the checks on which the two disagreed.
	Controlled      []battery.Mode   `json:"controlled,omitempty"`
	SafeDifferences []SafeDifference `json:"safe_differences,omitempty"`
	// Unexcused lists the checks that no control may add to those until a whole run judges them again.
	Unexcused []CheckID `json:"unexcused,omitempty"`
	// WholeOn is what each mode's last conclusive run with effects ran on, where those are rationed.
	WholeOn map[battery.Mode]Conditions `json:"whole_on,omitempty"`

	// ShipsOn is when Milestone, that of a Chrome channel's tested build, reaches Stable.
	Milestone  int       `json:"milestone,omitempty"`
	ShipsOn    time.Time `json:"ships_on,omitzero"`
	ShipWarned bool      `json:"ship_warned,omitempty"`
}

// CheckID names one check of one mode.
type CheckID struct {
	Mode battery.Mode `json:"mode"`
	ID   string       `json:"id"`
}

// SafeDifference is a check whose verdict depends on the cases that a safe run leaves out.
type SafeDifference struct {
	Safe  battery.Verdict `json:"safe"`
	Whole battery.Verdict `json:"whole"`
}

// VisitorsHave reports whether it is what visitors have today.
func (e *Environment) VisitorsHave() bool { return e.Visitors || AffectsVisitors(e.Name) }

// Failures returns the failing baselines that are this environment's own.
func (e *Environment) Failures() []Baseline {
	return slices.DeleteFunc(slices.Clone(e.Baselines), func(b Baseline) bool { return !b.Failing() })
}

// SkippedFailures returns the failures that the latest run left out, and that may thus last.
func (e *Environment) SkippedFailures() []Baseline {
	return slices.DeleteFunc(e.Failures(), func(b Baseline) bool {
		return !slices.ContainsFunc(e.Verdicts, func(v battery.Verdict) bool { return v.Mode == b.Mode && v.ID == b.ID && v.Status == battery.Skip })
	})
}

// Baseline is a check's last conclusive verdict.
type Baseline struct {
	battery.Verdict
	// Since is when it came to have this status, and Cause why.
	Since time.Time `json:"since"`
	Cause Cause     `json:"cause,omitempty"`
	// Because describes the cause, such as "Chrome 150.0.7871.100 → 156.0.8078.159".
	Because string `json:"because,omitempty"`
	// Package is as in Flip, and Span has the versions of the cause that the failure began between.
	Package string `json:"package,omitempty"`
	Span    Span   `json:"span,omitzero"`
	// Proven says that holding the cause back removed the whole of the failure.
	Proven bool `json:"proven,omitempty"`
	// Suspect says that the cause could not be held back to make sure.
	Suspect bool `json:"suspect,omitempty"`
	// NoDeploy says that the cause is the site, by its server or its config alone.
	NoDeploy bool `json:"no_deploy,omitempty"`
	// Shared marks a candidate's failure that installed has too, and that is told there.
	Shared bool `json:"shared,omitempty"`
	// Planned is how the check failed when the battery got ahead of the deploy. It outlasts a break, so that its end is seen.
	Planned *PlannedFailure `json:"planned,omitempty"`
}

// PlannedFailure is a failure that came of a re-freeze alone, and that visitors do not meet.
type PlannedFailure struct {
	battery.Verdict
	// Again is its detail in the repeat, which shows the words that differ from run to run.
	Again string `json:"again,omitempty"`
}

// Ahead reports a check that fails only because the battery is ahead of the deploy.
func (b Baseline) Ahead() bool { return b.Planned != nil && b.Cause == ByBattery }

// AllAhead reports that there are failures, and that visitors meet none of them.
func AllAhead(failures []Baseline) bool {
	return len(failures) > 0 && !slices.ContainsFunc(failures, func(b Baseline) bool { return !b.Ahead() })
}

// Failing reports whether the check fails, and not merely because it does in installed.
func (b Baseline) Failing() bool { return b.Status == battery.Fail && !b.Shared }

// Conditions are what a run ran on. A cause is always one of them.
type Conditions struct {
	Browser Browser `json:"browser,omitzero"`
	// Polyfill is "name@version", or a file's name and digest.
	Polyfill string `json:"polyfill,omitempty"`
	// Server is the name and version that the MCP server gave.
	Server string `json:"server,omitempty"`
	// SDK is the version that the server was upgraded to.
	SDK     string           `json:"sdk,omitempty"`
	Reshape []runner.Reshape `json:"reshape,omitempty"`
	// LockedSDK is that SDK as the server has it today, where that is known.
	LockedSDK Package `json:"locked_sdk,omitzero"`
	// ImportedAt has a place in the source of the app, such as "src/tools.js:1", by the name of each of Packages.
	ImportedAt map[string]string `json:"imported_at,omitempty"`
	// Packages are what the app was built with, and Source changes when what it was built from does.
	Packages Packages `json:"packages,omitempty"`
	Source   string   `json:"source,omitempty"`
	// Deploy names the site's deploy; empty where deploys cannot be seen.
	Deploy string `json:"deploy,omitempty"`
	// Config is a digest of the site's config.
	Config string `json:"config,omitempty"`
	Seal   string `json:"seal,omitempty"`
}

// Browser identifies a browser well enough to run it again.
type Browser struct {
	Version string `json:"version,omitempty"`
	Path    string `json:"path,omitempty"`
	// Stamp changes when the file at Path does.
	Stamp string `json:"stamp,omitempty"`
	// Product is empty for Chrome and Chromium.
	Product string `json:"product,omitempty"`
}

// Name is the browser's product.
func (b Browser) Name() string { return cmp.Or(b.Product, "Chrome") }
