// Package watcher runs the cycle: it polls the sources, makes the runs that package decide asks for,
// stores what that concludes, and delivers the messages that package compose words.
//
// Read cycle.go first, and then site.go.
package watcher

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

const day = 24 * time.Hour

// Options is the config, resolved. A zero field has the default that its comment gives.
type Options struct {
	Sites []Site
	// Upstream holds every source but the sites' own: each is read once, however many sites it concerns.
	Upstream []sources.Source
	// Channels are the Chrome channels among Upstream, and Download says whether their builds may be fetched.
	Channels []ChromeChannel
	Download bool
	// Firefox is the program of the environment firefox. Empty turns that off.
	Firefox  string
	Calendar Calendar
	Lab      Lab
	Store    *store.Store

	// Senders has one entry for each channel that a site names, and one under "" for the rest.
	Senders map[string]notify.Sender
	// Changes says which changes are posted when no check flips. Default NotableChanges.
	Changes Posting
	// BlindAfter is how long a source or battery may be out of action before that is told. Default 2h.
	BlindAfter time.Duration
	// PublicURL is where the report pages are reached, for links in messages.
	PublicURL string
	// Heartbeat is fetched after each cycle that left no message waiting.
	Heartbeat secret.String
	// Command starts the commands that guidance offers. Default "watcher".
	Command string

	// Concurrency is how many sites are tested at once. Default 4.
	Concurrency int
	// Keep defaults to 400 days of history and 30 of runs.
	Keep store.Retention
	Log  *slog.Logger
}

// Site is one watched site.
type Site struct {
	lab.Site
	// Battery is the battery's folder.
	Battery string
	// Repo, if set, keeps that folder up to date from git.
	Repo *Repo
	// Deploys reads the site itself; nil where that is turned off.
	Deploys sources.Source
	// Config is a digest of the settings that can change a verdict, the polyfill aside. A run is owed when it changes.
	// What comes before a colon names its scheme, and digests of different schemes are not compared.
	Config string
	// Probe is how long the site may go without a run before a safe one is made. Zero turns that off.
	Probe time.Duration
	// EffectRuns bounds the runs with effects in a day, on a remote site with no reset. Default 6.
	EffectRuns int
	// Local says that page and server are both on this machine, so further runs place no real orders.
	Local bool
	// Channel is its key in Options.Senders.
	Channel string
	// PolyfillLatest and Screenshots default to true, but for a site with a login.
	PolyfillLatest, Screenshots *bool
}

// KeepsScreenshots reports whether a failure's screenshot may be stored and sent.
func (s Site) KeepsScreenshots(b *battery.Battery) bool { return s.optedIn(s.Screenshots, b) }

func (s Site) optedIn(setting *bool, b *battery.Battery) bool {
	if setting != nil {
		return *setting
	}
	return !b.HasLogin() && len(s.Target.Headers)+len(s.Target.Cookies) == 0 && s.Target.StorageState == ""
}

// ChromeChannel is a release channel, with the local binary that stands for it, if any.
type ChromeChannel struct{ Name, Path string }

// Posting says which changes reach the channel when no check flips. The rest go to the weekly digest.
type Posting string

// The values of notify.changes.
const (
	AllChanges     Posting = "all"
	NotableChanges Posting = "notable"
	FlipsOnly      Posting = "flips"
)

// Calendar says when a Chrome milestone reaches visitors.
type Calendar interface {
	StableDate(ctx context.Context, milestone int) (time.Time, error)
}

// Lab is what the cycle needs of a *lab.Lab.
type Lab interface {
	Identify(site lab.Site) string
	Lock(ctx context.Context, site string) (unlock func(), err error)
	Build(ctx context.Context, site lab.Site, recipe lab.Recipe, modes []battery.Mode) lab.Bench
	Run(ctx context.Context, job runner.Job) runner.Result
	Rest()
	Prune(keep []record.Conditions) error
}

// Watcher runs cycles.
type Watcher struct {
	Options
	// movedAt is when the work in hand last made progress; nil while there is none.
	movedAt  atomic.Pointer[time.Time]
	lastWork atomic.Pointer[work]
	// storeAlerts has, by channel, the last notify.Message that went around a failing store.
	storeAlerts sync.Map
	// clockStep moves the wall clock, for tests.
	clockStep atomic.Int64
}

// New makes a Watcher. It reads and starts nothing.
func New(o Options) *Watcher {
	o.Changes = cmp.Or(o.Changes, NotableChanges)
	o.BlindAfter = cmp.Or(o.BlindAfter, 2*time.Hour)
	o.Command = cmp.Or(o.Command, "watcher")
	o.Concurrency = cmp.Or(o.Concurrency, 4)
	o.Keep.History = cmp.Or(o.Keep.History, 400*day)
	o.Keep.Runs = cmp.Or(o.Keep.Runs, 30*day)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	return &Watcher{Options: o}
}

func (w *Watcher) now() time.Time { return time.Now().Add(time.Duration(w.clockStep.Load())).UTC() }
