package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// rig takes one site through cycles. Its modes are native and mcp, and each has the checks a, order and b,
// of which a safe run skips order.
type rig struct {
	t *testing.T
	Input
	browser  string
	polyfill string
	facts    candidate.Facts
	// flaws change the verdicts, and amend the rest of an answer.
	flaws []flaw
	amend func(Ask, *Answer)
	last  Conclusion
}

type flaw struct {
	// checks reads "native a", "mcp" or "" for all.
	checks string
	battery.Verdict
	when func(Ask) bool
}

var (
	wrong   = battery.Verdict{Status: battery.Fail, Fault: battery.FaultEffect}
	hangs   = battery.Verdict{Status: battery.Fail, Fault: battery.FaultHang}
	differs = battery.Verdict{Status: battery.Fail, Fault: battery.FaultContract}
	errs    = battery.Verdict{Status: battery.Error}
	skips   = battery.Verdict{Status: battery.Skip}
	known   = battery.Verdict{Status: battery.Known}
	passes  = battery.Verdict{Status: battery.Pass}
)

func safe(ask Ask) bool  { return ask.Safe }
func whole(ask Ask) bool { return !ask.Safe }

func in(env string) func(Ask) bool { return func(ask Ask) bool { return ask.Env == env } }

func as(purpose record.Purpose) func(Ask) bool {
	return func(ask Ask) bool { return ask.Purpose == purpose }
}

func newRig(t *testing.T, options ...func(*rig)) *rig {
	r := &rig{t: t, browser: "150.0.0.1", Input: Input{
		Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Scheduled: true, Site: record.Site{Name: "shop"},
		Seal: "s1", Modes: []battery.Mode{battery.Native, battery.MCP}, Setup: "k1", Deploy: "d1", BlindAfter: 2 * time.Hour,
		History: battery.History{Seal: "s1", Freezes: []battery.LogEntry{{Seal: "s1"}}},
		Effects: Effects{Modes: []battery.Mode{battery.Native, battery.MCP}, PerDay: 6},
		Say:     func(e Event) string { return fmt.Sprintf("%T", e) },
	}}
	r.facts = candidate.Facts{Download: true, Readings: map[sources.ID]sources.Reading{}}
	r.Candidates = func(rehearsal []record.SpecChange) []candidate.Planned {
		r.facts.Rehearsal = rehearsal
		return candidate.Plan(r.facts)
	}
	for _, option := range options {
		option(r)
	}
	return r
}

// started has had its first cycle.
func started(t *testing.T, options ...func(*rig)) *rig {
	r := newRig(t, options...)
	r.cycle()
	return r
}

func rationed(r *rig) { r.Effects.Rationed = true }
func probed(r *rig)   { r.Probe = time.Minute }

func channels(names ...string) func(*rig) {
	return func(r *rig) {
		for _, name := range names {
			r.facts.Channels = append(r.facts.Channels, candidate.Channel{Name: name})
			r.release(name, "151.0.0.1")
		}
	}
}

func with(checks string, v battery.Verdict, when ...func(Ask) bool) func(*rig) {
	return func(r *rig) { r.spoil(checks, v, when...) }
}

func (r *rig) release(channel, version string) *rig {
	r.facts.Readings[sources.ID{Kind: sources.KindChrome, Name: channel}] = sources.Reading{Version: version}
	return r
}

// spoil overrides earlier flaws.
func (r *rig) spoil(checks string, v battery.Verdict, when ...func(Ask) bool) *rig {
	all := func(ask Ask) bool {
		return !slices.ContainsFunc(when, func(holds func(Ask) bool) bool { return !holds(ask) })
	}
	r.flaws = append(r.flaws, flaw{checks, v, all})
	return r
}

func (r *rig) mend() *rig {
	r.flaws = nil
	return r
}

func (r *rig) deploy() *rig {
	r.Deploy += "+"
	r.Site.Changes = append(r.Site.Changes, sources.Change{Source: sources.KindSite})
	return r
}

func (r *rig) upgrade() *rig {
	r.browser, r.Setup = "156.0.0.1", r.Setup+"+"
	return r
}

func (r *rig) after(wait time.Duration) *rig {
	r.Now = r.Now.Add(wait)
	return r
}

func (r *rig) answer(ask Ask) Answer {
	var a Answer
	a.Run.Safe = ask.Safe
	a.Run.On = record.Conditions{
		Browser:  record.Browser{Version: cmp.Or(ask.Recipe.Browser.Version, r.browser)},
		Polyfill: cmp.Or(ask.Recipe.Polyfill, r.polyfill), Reshape: ask.Recipe.Reshape,
	}
	for _, mode := range ask.Modes {
		for _, id := range []string{"a", "order", "b"} {
			v := passes
			for _, f := range r.flaws {
				if strings.HasPrefix(string(mode)+" "+id, f.checks) && f.when(ask) {
					v = f.Verdict
				}
			}
			if id == "order" && ask.Safe {
				v = skips
			}
			v.Mode, v.ID = mode, cmp.Or(v.ID, id)
			a.Run.Verdicts = append(a.Run.Verdicts, v)
		}
	}
	if r.amend != nil {
		r.amend(ask, &a)
	}
	if ask.Occasion != "" && !a.Run.Safe {
		r.Effects.Ledger = append(r.Effects.Ledger, record.EffectRun{At: r.Now, Occasion: ask.Occasion})
	}
	return a
}

// cycle runs the next one, ten minutes after the last.
func (r *rig) cycle() *rig {
	r.after(10 * time.Minute)
	r.Cycle++
	input := r.Input
	var answers []Answer
	for ask, more := Next(input, nil); more; ask, more = Next(input, answers) {
		answers = append(answers, r.answer(ask))
	}
	r.last = Conclude(input, answers)
	r.Site = r.last.Site
	return r
}

func want[T any](r *rig, what, wanted string, values []T, describe func(T) string) *rig {
	r.t.Helper()
	var got []string
	for _, value := range values {
		got = append(got, strings.Join(strings.Fields(describe(value)), " "))
	}
	if text := strings.Join(got, ", "); text != wanted {
		r.t.Errorf("%s: want %q, got %q", what, wanted, text)
	}
	return r
}

func flag(set bool, word string) string { return map[bool]string{true: " " + word}[set] }

func label(env string) string { return flag(env != record.Installed, env) + " " }

func (r *rig) ran(wanted string) *rig {
	r.t.Helper()
	return want(r, "runs", wanted, r.last.Runs, func(run record.Run) string {
		return label(run.Env) + cmp.Or(string(run.Purpose), string(run.Reason)) + flag(run.Safe, "safe")
	})
}

func (r *rig) flipped(wanted string) *rig {
	r.t.Helper()
	return want(r, "flips", wanted, r.last.Flips, func(f record.Flip) string {
		return fmt.Sprintf("%s%s %s %s %s", label(f.Env), f.Mode, f.ID, f.Kind, f.Cause) +
			flag(f.Suspect, "suspect") + flag(f.Unconfirmed, "unconfirmed") + flag(f.Echo, "echo")
	})
}

func (r *rig) told(wanted string) *rig {
	r.t.Helper()
	return want(r, "events", wanted, r.last.Events, func(e Event) string { return strings.TrimPrefix(r.Say(e), "decide.") })
}

func (r *rig) open(wanted string) *rig {
	r.t.Helper()
	return want(r, "incidents", wanted, r.Site.Incidents, func(i record.Incident) string { return label(i.Env) + string(i.Kind) })
}

func (r *rig) advised(grounds ...Ground) *rig {
	r.t.Helper()
	wanted := strings.ReplaceAll(strings.Trim(fmt.Sprint(grounds), "[]"), " ", ", ")
	return want(r, "advice", wanted, r.last.Advice, func(a Advice) string { return fmt.Sprint(a.Ground) })
}

// shows wants the statuses that an environment holds in native mode.
func (r *rig) shows(env, wanted string) *rig {
	r.t.Helper()
	return want(r, env, wanted, inMode(r.Site.Environment(env).Verdicts, battery.Native), func(v battery.Verdict) string { return string(v.Status) })
}

func (r *rig) is(what string, wanted, got any) *rig {
	r.t.Helper()
	return want(r, what, fmt.Sprint(wanted), []any{got}, func(v any) string { return fmt.Sprint(v) })
}

func (r *rig) failure() record.Baseline { return r.Site.Environments[0].Failures()[0] }
