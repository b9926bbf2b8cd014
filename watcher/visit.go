package watcher

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// visit is one site's part of a cycle.
type visit struct {
	w    *Watcher
	site Site
	news
	battery *battery.Battery
	// The site is locked only once a run is really needed.
	unlock  func()
	lockErr error

	state   record.Site
	runs    []record.Run
	flips   []record.Flip
	notices []record.Notice
}

func (v *visit) make(ctx context.Context) error {
	v.changes = slices.DeleteFunc(slices.Clone(v.changes), func(c sources.Change) bool { return !v.site.concerns(c.ID()) })
	v.loadBattery()
	rehearse := v.takeSpecChanges()
	if v.state.Refusal == nil {
		if err := v.testEnvironments(ctx, rehearse); err != nil {
			return err
		}
		v.findGaps()
		v.remarkOnChanges()
		v.remindOfFailures()
		v.remindOfShipping()
	}
	v.remindOfToken()
	v.state.Guidance = advise(v.state, v.commands())
	return nil
}

func (s Site) id() sources.ID { return sources.ID{Kind: sources.KindSite, Name: s.Name} }

// concerns reports whether a source's changes matter to the site.
func (s Site) concerns(id sources.ID) bool {
	switch id.Kind {
	case sources.KindSite:
		return id.Name == s.Name
	case sources.KindPolyfill:
		return strings.HasPrefix(s.Polyfill, id.Name+"@")
	}
	return true
}

// loadBattery rereads the battery and checks its seal. A refusal is told once, and so is its end.
func (v *visit) loadBattery() {
	before := v.state.Refusal
	b, err := battery.Load(v.site.Battery)
	if err != nil {
		v.state.Refusal = record.RefusalOf(err)
		if before == nil || *before != *v.state.Refusal {
			v.notice(record.SealRefused, "%s", err)
		}
		// Whatever changes meanwhile has to be tested once the battery is back.
		for i := range v.state.Environments {
			v.state.Environments[i].Key = ""
		}
		return
	}
	switch {
	case v.state.Seal != "" && v.state.Seal != b.Seal:
		reason := "no reason was logged"
		if b.LastFreeze.Reason != "" {
			reason = b.LastFreeze.Reason
		}
		v.notice(record.Refrozen, "the battery was re-frozen: %s", reason)
		v.state.SpecChanges = nil
	case before != nil:
		v.notice(record.SealRepaired, "the battery matches its seal again")
	}
	v.battery, v.state.Seal, v.state.Refusal = b, b.Seal, nil
}

// testEnvironments runs what is owed, installed first, since candidates are judged against it.
func (v *visit) testEnvironments(ctx context.Context, rehearse bool) error {
	defer func() {
		if v.unlock != nil {
			v.unlock()
		}
	}()
	plan := v.plan()
	v.align(plan)
	for i, p := range plan {
		if p.untested != "" {
			continue
		}
		env := &v.state.Environments[i]
		var modes []battery.Mode
		switch {
		case v.stirred(*env) || v.Force || rehearse && p.name == record.SpecDraft || p.fallsDue(*env, v.now):
			env.Key, env.DueAt, env.Owed, modes = p.key, v.now, p.modes, p.modes
		case !v.Scheduled || retryDue(*env, v.now):
			modes = v.retryable(*env)
		}
		if len(modes) > 0 {
			if err := v.examine(ctx, p, env, modes); err != nil {
				return err
			}
		}
		v.watchOutage(env)
	}
	return nil
}

// stirred reports whether something in this cycle makes an environment's verdicts doubtful.
func (v *visit) stirred(env record.Environment) bool {
	if env.Name != record.Installed {
		// The site is not what the candidate last saw.
		return slices.ContainsFunc(v.flips, func(f record.Flip) bool { return f.Env == record.Installed })
	}
	expiry := v.state.Token.Expiry
	return v.probesOutage(env) || len(v.changes) > 0 || expiry.After(env.DueAt) && !expiry.After(v.now)
}

// align makes the environments held match the plan, one for one.
func (v *visit) align(plan []planned) {
	held := v.state
	v.state.Environments = make([]record.Environment, len(plan))
	for i, p := range plan {
		v.state.Environments[i] = record.Environment{Name: p.name, Untested: p.untested}
		if env := held.Environment(p.name); env != nil && p.untested == "" {
			v.state.Environments[i] = *env
		}
	}
	for _, env := range held.Environments {
		adopted := env.Name == record.PolyfillLatest && env.On.Polyfill == v.site.Polyfill
		if kept := v.state.Environment(env.Name); len(env.Failures()) > 0 && !adopted && (kept == nil || len(kept.Baselines) == 0) {
			v.notice(record.Ended, "%s is no longer tested, so its failures are no longer tracked", envName(env))
		}
	}
}

func (v *visit) notice(kind record.NoticeKind, format string, args ...any) {
	v.notices = append(v.notices, record.Notice{Kind: kind, Site: v.site.Name, Text: fmt.Sprintf(format, args...)})
}

// deploy names the site's deploy, or is empty where deploys cannot be seen.
func (v *visit) deploy() string {
	reading := v.readings[v.site.id()]
	if sources.DeploysUnseen(reading) != "" {
		return ""
	}
	return reading.Version
}
