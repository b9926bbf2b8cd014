package decide

import (
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// Warned is the warnings that an environment did not have before.
type Warned struct {
	Env      string
	Warnings []battery.Warning
	// FirstRun says that they came with the site's first verdicts, which are the greater news.
	FirstRun bool
}

func (Warned) event() {}

// sessionsHoldFor is how long a server must end no session for that warning to go, since it shows only now and then.
const sessionsHoldFor = 24 * time.Hour

// takeWarnings keeps the warnings that stand after a run, and tells the new ones.
// A candidate keeps only those that installed does not have.
func (c *siteCycle) takeWarnings(j judge, verdicts []battery.Verdict) {
	before := j.env.StandingWarnings()
	standing := lists.Filter(j.env.Warnings, func(w record.Warning) bool { return c.outlasts(j, w, verdicts) })
	for _, v := range verdicts {
		for _, w := range v.Warnings {
			standing = slices.DeleteFunc(standing, func(old record.Warning) bool { return old.Same(w) && old.Mode == v.Mode && old.Check == v.ID })
			standing = append(standing, record.Warning{Warning: w, Mode: v.Mode, Check: v.ID, SeenAt: c.in.Now})
		}
	}
	if j.env != j.installed {
		shared := j.installed.StandingWarnings()
		standing = lists.Filter(standing, func(w record.Warning) bool { return !slices.ContainsFunc(shared, w.Same) })
	}
	j.env.Warnings = standing
	if fresh := lists.Filter(j.env.StandingWarnings(), func(w battery.Warning) bool { return !slices.ContainsFunc(before, w.Same) }); len(fresh) > 0 {
		c.tell(Warned{Env: j.env.Name, Warnings: fresh, FirstRun: len(j.installed.Verdicts) == 0})
	}
}

// outlasts reports whether a warning stands even if a run does not repeat it, because the run could not have seen it.
func (c *siteCycle) outlasts(j judge, w record.Warning, verdicts []battery.Verdict) bool {
	check := battery.Verdict{Mode: w.Mode, ID: w.Check}
	if j.gone(check, verdicts) {
		return false
	}
	if w.Kind == battery.WarnSessionEnded {
		return c.in.Now.Sub(w.SeenAt) < sessionsHoldFor
	}
	v := verdictOn(verdicts, check)
	// A check that fails may have stopped short.
	ranThrough := v.Status == battery.Pass || v.Status == battery.Known
	return !ranThrough || slices.Contains(v.Unexamined, w.Kind)
}
