package watcher

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/compose"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
)

const (
	defaultEffectRuns = 6
	// mostRestarts keeps a site that is deployed all the time from putting off its alert.
	mostRestarts = 2
)

// siteOutcome is one site's part of a cycle.
type siteOutcome struct {
	position int
	// dismiss is set on an interim outcome, which leaves the candidates owed. The site's part goes on until it is called.
	dismiss func()
	// concluded is false if the cycle was abandoned.
	concluded bool
	bug       error
	state     record.Site
	news      record.News
	runs      []record.Run
	// reading is the site's, if it was read again after a run with effects.
	reading sources.Reading
}

// testSite makes the runs that package decide asks for. Candidates can take many minutes, so the daemon
// is first offered an interim outcome if installed has flipped.
func (w *Watcher) testSite(ctx context.Context, cycle *cycleInput, site Site, stored record.Site, offer func(siteOutcome)) (outcome siteOutcome) {
	defer func() {
		if !outcome.concluded && ctx.Err() == nil {
			outcome = w.stoppedByBug(cycle, stored, outcome.bug)
		}
	}()
	defer RecoverBug(&outcome.bug)
	if site.awaitsBattery() {
		return w.withoutBattery(cycle, stored)
	}
	r := &siteRunner{w: w, cycle: cycle, site: site}
	defer r.release()

	in := r.testInstalled(ctx, stored)
	for range mostRestarts {
		if !r.followDeploy(ctx, &stored) {
			break
		}
		in = r.testInstalled(ctx, stored)
	}
	installedOnly := withoutCandidates(in)
	r.proposal = r.propose(ctx, installedOnly)
	if _, more := decide.Next(in, r.answers); more && cycle.Scheduled && ctx.Err() == nil {
		if interim := r.conclude(installedOnly); len(interim.news.Flips) > 0 {
			interim.dismiss = func() { r.dismissed.Store(true) }
			offer(interim)
		}
	}
	r.answerAll(ctx, in)
	// Verdicts reached while shutting down say nothing about a site.
	if ctx.Err() != nil {
		return outcome
	}
	if r.dismissed.Load() {
		return r.conclude(installedOnly)
	}
	return r.conclude(in)
}

// testInstalled loads the battery, and makes the runs that installed owes.
func (r *siteRunner) testInstalled(ctx context.Context, stored record.Site) decide.Input {
	var err error
	r.battery, err = battery.Load(r.site.Battery)
	in := r.w.inputFor(ctx, r.cycle, r.site, stored, r.battery)
	if err != nil {
		in.Refusal = r.site.RefusalOf(err, r.site.Battery)
	}
	r.cycle.calendar.fillIn(ctx, &in.Site)
	if first, _ := decide.Next(withoutCandidates(in), nil); first.Reason == record.SetupChanged {
		r.cycle.newSetups <- r.site.Name
	}
	r.answerAll(ctx, withoutCandidates(in))
	return in
}

func withoutCandidates(in decide.Input) decide.Input {
	in.CandidatesWait = true
	return in
}

// conclude has what package decide makes of the answers put into words.
func (r *siteRunner) conclude(in decide.Input) siteOutcome {
	words := compose.Site{
		Name: r.site.Name, Program: r.w.Command, Rationed: in.Effects.Rationed, Battery: r.battery, Readings: r.cycle.readings,
		Proposal: r.proposal, PageURL: r.site.Target.URL,
	}
	if server := r.site.Server; server != nil {
		words.ServerURL = server.URL
	}
	if repo := r.site.Repo; repo != nil {
		words.Repo = repo.Git.URL
	}
	outcome := siteOutcome{concluded: true, reading: r.reading, bug: errors.Join(r.bugs...)}
	outcome.state, outcome.runs, outcome.news = words.Word(decide.Conclude(in, r.answers), in.Site.Changes)
	outcome.news.Cycle = r.cycle.id
	if !compose.Urgent(outcome.news) {
		dropRepeatedScreenshots(outcome.runs)
	}
	return outcome
}

// stoppedByBug keeps a site whose part panics outside a run from staying green, and untold.
func (w *Watcher) stoppedByBug(cycle *cycleInput, stored record.Site, bug error) siteOutcome {
	why, _, _ := strings.Cut(bug.Error(), "\n")
	outcome := w.untested(cycle, stored, why)
	outcome.bug = bug
	return outcome
}

// withoutBattery concludes a site whose battery has yet to be fetched. Nothing is known to be wrong with that battery.
func (w *Watcher) withoutBattery(cycle *cycleInput, stored record.Site) siteOutcome {
	why := cmp.Or(cycle.source(batterySource(stored.Name)).Error, "its copy has been removed")
	outcome := w.untested(cycle, stored, "the battery has yet to be fetched: "+why)
	words := compose.Site{Name: stored.Name, Program: w.Command}
	outcome.state.Guidance = words.AwaitBattery(stored.Guidance)
	return outcome
}

// untested leaves a site as it was stored, but for an incident that says why it cannot be tested.
func (w *Watcher) untested(cycle *cycleInput, stored record.Site, why string) siteOutcome {
	in := decide.Input{Now: cycle.now, Cycle: cycle.id, Site: stored, SnoozedUntil: cycle.snoozes[stored.Name]}
	words := compose.Site{Name: stored.Name, Program: w.Command}
	outcome := siteOutcome{concluded: true}
	outcome.state, _, outcome.news = words.Word(decide.Abandon(in, why), nil)
	outcome.state.Guidance, outcome.news.Cycle = stored.Guidance, cycle.id
	return outcome
}

func (w *Watcher) inputFor(ctx context.Context, cycle *cycleInput, site Site, stored record.Site, b *battery.Battery) decide.Input {
	in := decide.Input{
		Now: cycle.now, Cycle: cycle.id, Forced: cycle.Force, Scheduled: cycle.Scheduled, Site: stored, Config: site.Config,
		Probe: site.Probe, BlindAfter: w.BlindAfter, SnoozedUntil: cycle.snoozes[site.Name], WatchesToken: site.Target.TrialKey != nil,
		Say: compose.Say, BatteryOfDeploy: site.Repo.followsDeploys(),
	}
	in.Site.Environments = slices.Clone(stored.Environments)
	source := cycle.source(siteSource(site.Name))
	in.Deploy, in.Unreadable, in.ReadTrouble = deployOf(cycle.readings[source.ID]), source.Error != "", cmp.Or(source.Error, sources.TurnedAway(source.Reading))
	in.Effects = decide.Effects{PerDay: cmp.Or(site.EffectRuns, defaultEffectRuns), Ledger: cycle.ledger[site.Name]}
	installed := w.Lab.Identify(site.Site)
	adoptDigest(&in.Site, site.Config, installed)
	if b == nil {
		return in
	}

	in.Seal, in.Modes, in.Setup = b.Seal, b.Modes(), decide.Key(b.Seal, site.Config, installed)
	in.History, in.SharesLogin = b.History(), site.Target.SharesLogin(b)
	if site.Target.Effects {
		in.Effects.Modes = lists.Filter(in.Modes, func(mode battery.Mode) bool { return site.Target.Reset != nil || hasEffects(b, mode) })
		in.Effects.Rationed = site.PlacesOrders() && len(in.Effects.Modes) > 0
	}
	facts := candidate.Facts{Site: site.Site, Readings: cycle.readings, Firefox: w.Firefox, Download: w.Download, NewPolyfill: site.optedIn(site.PolyfillLatest, b)}
	if reader, can := w.Lab.(appReader); can && site.App != nil {
		facts.App = reader.ReadApp(ctx, site.Site)
	}
	for _, channel := range w.Channels {
		facts.Channels = append(facts.Channels, candidate.Channel{Name: channel.Name, Path: channel.Path, Stamp: lab.Stamp(channel.Path)})
	}
	in.Candidates = func(rehearsal []record.SpecChange) []candidate.Planned {
		facts.Rehearsal = rehearsal
		return candidate.Plan(facts)
	}
	return in
}

// appReader is a Lab that can build a site from its source.
type appReader interface {
	ReadApp(ctx context.Context, site lab.Site) lab.AppSource
}

// adoptDigest takes a config digest of another scheme, as after an upgrade or a lost key, for today's.
// The two cannot be compared, so nobody is blamed, and installed owes a run that need not have effects.
func adoptDigest(state *record.Site, config, installed string) {
	adopt := func(on record.Conditions) record.Conditions {
		if digestScheme(on.Config) != digestScheme(config) {
			on.Config = config
		}
		return on
	}
	adoptAll := func(byMode map[battery.Mode]record.Conditions) map[battery.Mode]record.Conditions {
		adopted := map[battery.Mode]record.Conditions{}
		for mode, on := range byMode {
			adopted[mode] = adopt(on)
		}
		return adopted
	}
	for i := range state.Environments {
		env := &state.Environments[i]
		if adopt(env.On).Config == env.On.Config {
			continue
		}
		if env.Key == decide.Key(state.Seal, env.On.Config, installed) {
			env.Key, env.Owed = decide.Key(state.Seal, config, installed), lists.Distinct(env.Verdicts, func(v battery.Verdict) battery.Mode { return v.Mode })
		}
		env.On, env.BaselineOn, env.WholeOn = adopt(env.On), adoptAll(env.BaselineOn), adoptAll(env.WholeOn)
	}
}

func digestScheme(config string) string { return config[:strings.Index(config, ":")+1] }

// PlacesOrders reports whether the site allows effects that nothing takes back.
func (s Site) PlacesOrders() bool { return s.Target.Effects && !s.Local && s.Target.Reset == nil }

func hasEffects(b *battery.Battery, mode battery.Mode) bool {
	submitsForm := mode == battery.None && len(b.Driver.Fallback) > 0
	return submitsForm || slices.ContainsFunc(b.CasesFor(mode), func(c battery.Case) bool { return !b.Safe(c, mode.Surface()) })
}

// concerns reports whether a source's changes matter to the site.
func (s Site) concerns(id sources.ID) bool {
	switch id.Kind {
	case sources.KindSite:
		return id.Name == s.Name
	case sources.KindPolyfill:
		return strings.HasPrefix(s.Polyfill, id.Name+"@")
	case sources.KindDependency:
		return s.App != nil && slices.Contains(s.App.Packages, id.Name)
	}
	return true
}

// deployOf names a site's deploy, or is empty where deploys cannot be seen.
func deployOf(reading sources.Reading) string {
	if sources.DeploysUnseen(reading) != "" {
		return ""
	}
	return reading.Version
}

// mergeNews adds to what a cycle that was cut short left untold. It returns nil for no news.
func mergeNews(untold *record.News, news record.News) *record.News {
	if untold == nil {
		untold = &record.News{}
	}
	if len(news.Changes)+len(news.Flips)+len(news.Notices) > 0 {
		untold = &record.News{
			Cycle: news.Cycle, Follows: cmp.Or(untold.Follows, news.Follows),
			Changes: slices.Concat(untold.Changes, news.Changes), Flips: slices.Concat(untold.Flips, news.Flips), Notices: slices.Concat(untold.Notices, news.Notices),
		}
	}
	if untold.Cycle == 0 {
		return nil
	}
	return untold
}

// dropRepeatedScreenshots keeps a lasting failure, which is looked at in every cycle, from filling the disk.
func dropRepeatedScreenshots(runs []record.Run) {
	for _, run := range runs {
		for i := range run.Evidence {
			if run.Reason == record.Recheck || run.Reason == record.Probe {
				run.Evidence[i].Screenshot = nil
			}
		}
	}
}
