package runner

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/source"
	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/internal/storagestate"
)

// What a Site's zero durations mean.
const (
	defaultTimeout = 10 * time.Second
	defaultSettle  = time.Second
)

// run is what the modes of one job share.
type run struct {
	*Runner
	Job
	// start is the start page. If there is none, noStart says why.
	start      *url.URL
	noStart    error
	secrets    *strings.Replacer
	warmed     map[launch]*process
	maps       source.Maps
	mcpProcess mcpProcess
	// closeSite ends what serves the site. served is its Serve command, if it has one.
	closeSite func()
	served    *localserver.Server
	// portChanges says that the site has another origin in each run.
	portChanges bool
	// storage is what the site's StorageState file holds.
	storage     storagestate.State
	sharedLogin savedLogin
	// capturing says that the site is being read, not judged.
	capturing bool

	resetOnce sync.Once
	resetErr  error

	// mu guards found, and keeps calls of OnVerdict apart.
	mu    sync.Mutex
	found Result
}

func (r *Runner) begin(ctx context.Context, job Job) *run {
	job.Site.Timeout = cmp.Or(job.Site.Timeout, defaultTimeout)
	job.Site.Settle = cmp.Or(job.Site.Settle, defaultSettle)
	job.Site.Effects = job.Site.Effects && !job.Safe
	run := &run{Runner: r, Job: job, secrets: job.redactor(), warmed: map[launch]*process{}}
	if run.noStart = run.openSite(ctx); run.noStart == nil {
		run.noStart = run.readStorageState()
	}
	return run
}

func (r *run) end() {
	r.mcpProcess.stop()
	r.closeSite()
}

func (r *run) record(change func(*Result)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.found)
}

func (r *run) modes() []battery.Mode {
	return slices.DeleteFunc(r.Battery.Modes(), func(mode battery.Mode) bool {
		return len(r.Modes) > 0 && !slices.Contains(r.Modes, mode)
	})
}

// plan returns a blank sheet for each mode that has a check to run.
func (r *run) plan() []*sheet {
	var sheets []*sheet
	for _, mode := range r.modes() {
		s := &sheet{run: r, mode: mode, runID: newRunID()}
		cases := r.Battery.CasesFor(mode)
		ids := r.Battery.Checks(mode)
		if mode == battery.Native && r.Site.TrialKey != nil {
			ids = append(ids, battery.CheckOriginTrial)
		}
		chosen := r.chosen(cases, mode.Surface())
		for _, id := range ids {
			if len(r.Cases) > 0 && !slices.Contains(chosen, id) && !r.cleansUpAfter(s, id) {
				continue
			}
			blank := battery.Verdict{Mode: mode, ID: id}
			if i := slices.IndexFunc(cases, func(c battery.Case) bool { return c.ID == id }); i >= 0 {
				blank.Tool, s.cases = cases[i].Tool, append(s.cases, cases[i])
			}
			s.verdicts = append(s.verdicts, blank)
		}
		if len(s.verdicts) > 0 {
			sheets = append(sheets, s)
		}
	}
	return sheets
}

// chosen returns the ids that the job names, with the cases whose saved values those use.
func (r *run) chosen(cases []battery.Case, surface battery.Surface) []string {
	ids, needed := slices.Clone(r.Cases), map[string]bool{}
	for _, c := range slices.Backward(cases) {
		take := slices.Contains(ids, c.ID)
		for name := range c.Save {
			take = take || needed[name]
			delete(needed, name)
		}
		if take {
			ids = append(ids, c.ID)
			for _, name := range r.Battery.Needs(c, surface) {
				needed[name] = true
			}
		}
	}
	return ids
}

func (r *run) result(sheets []*sheet) Result {
	result := r.found
	for _, s := range sheets {
		result.Verdicts = append(result.Verdicts, s.verdicts...)
		if s.failed {
			for i, line := range s.evidence.Console {
				s.evidence.Console[i] = r.redact(line)
			}
			s.evidence.Mode = s.mode
			result.Evidence = append(result.Evidence, s.evidence)
		}
	}
	result.Verdicts = r.applyKnown(result.Verdicts)
	result.Used.Server = r.redact(result.Used.Server)
	return result
}

// applyKnown also notes each known difference that no longer occurs, where the run saw enough to say so.
func (r *run) applyKnown(verdicts []battery.Verdict) []battery.Verdict {
	verdicts, stale := r.Battery.ApplyKnown(verdicts, battery.KnownBrowser(r.found.Used.BrowserProduct, r.found.Used.Browser))
	if len(r.Cases) > 0 {
		return verdicts
	}
	for _, known := range stale {
		covered := func(v battery.Verdict) bool { return v.ID == known.Check && (known.Mode == "" || known.Mode == v.Mode) }
		unseen := slices.ContainsFunc(verdicts, func(v battery.Verdict) bool { return covered(v) && !v.Status.Conclusive() })
		if unseen || known.Mode == "" && len(r.modes()) < len(r.Battery.Modes()) {
			continue
		}
		v := &verdicts[slices.IndexFunc(verdicts, covered)]
		v.Notes = append(slices.Clip(v.Notes), "a known difference no longer occurs ("+known.Reason+"): take it out of known.yaml, and freeze")
	}
	return verdicts
}

// reset puts the site's data back before a mode. Modes that run at once share one reset,
// since a second would fall in the middle of the first mode.
func (r *run) reset(ctx context.Context) error {
	switch {
	case r.Site.Reset == nil || !r.Site.Effects:
		return nil
	case r.Site.Parallel:
		r.resetOnce.Do(func() { r.resetErr = r.resetNow(ctx) })
		return r.resetErr
	}
	return r.resetNow(ctx)
}
