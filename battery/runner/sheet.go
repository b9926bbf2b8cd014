package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/surface"
)

// sheet holds the verdicts of one mode. It begins with a blank for each check, so none can be left out or given twice.
type sheet struct {
	run  *run
	mode battery.Mode
	// runID is the value of {{run}}.
	runID    string
	cases    []battery.Case
	verdicts []battery.Verdict
	// told counts the verdicts that OnVerdict has had.
	told int
	// failed says that a check failed, and no known difference explains it.
	failed   bool
	evidence Evidence
	// onFailure, if set, is called at each such failure, with when its check began, and adds what explains it.
	onFailure func(v *battery.Verdict, began time.Time)
	// through, if set, has each check made, and may have it made again.
	through func(ctx context.Context, id string, judge judgeFunc) (battery.Verdict, error)
}

type judgeFunc func(context.Context) (battery.Verdict, error)

func (s *sheet) blank(id string) int {
	return slices.IndexFunc(s.verdicts, func(v battery.Verdict) bool { return v.ID == id && v.Status == "" })
}

// check answers a check, if the sheet has it and it is still open.
func (s *sheet) check(ctx context.Context, id string, judge judgeFunc) {
	i := s.blank(id)
	if i < 0 {
		return
	}
	began := time.Now()
	v := skipped("it may change the site's data, and %s", s.run.whyNoEffects())
	if !s.withheld(id) {
		var err error
		if v, err = s.ask(ctx, id, judge); err != nil {
			v = s.verdictOn(err)
		}
		// A shutdown kills servers and cuts waits short, which is no fault of the site's.
		if ctx.Err() != nil {
			v = s.verdictOn(errStopped)
		}
	}
	v.Mode, v.ID, v.Tool = s.mode, id, s.verdicts[i].Tool
	v.Detail = strings.ReplaceAll(v.Detail, s.runID, "{{run}}")
	s.run.tidy(&v)
	if s.withKnown(v).Status == battery.Fail {
		if s.onFailure != nil {
			s.onFailure(&v, began)
		}
		if err := s.run.serveFailure(); err != nil && !s.failed {
			v.Notes = append(v.Notes, s.run.line(err.Error()))
		}
		s.failed = true
	}
	s.verdicts[i] = v
	for ; s.run.OnVerdict != nil && s.told < len(s.verdicts) && s.verdicts[s.told].Status != ""; s.told++ {
		next := s.withKnown(s.verdicts[s.told])
		s.run.record(func(*Result) { s.run.OnVerdict(next) })
	}
}

func (s *sheet) ask(ctx context.Context, id string, judge judgeFunc) (battery.Verdict, error) {
	if s.through == nil {
		return judge(ctx)
	}
	return s.through(ctx, id, judge)
}

func (s *sheet) withKnown(v battery.Verdict) battery.Verdict {
	var version string
	s.run.record(func(result *Result) { version = battery.KnownBrowser(result.Used.BrowserProduct, result.Used.Browser) })
	verdicts, _ := s.run.Battery.ApplyKnown([]battery.Verdict{v}, version)
	return verdicts[0]
}

// hangs reports whether a check failed for want of an answer, and no known difference explains that.
func (s *sheet) hangs(id string) bool {
	return slices.ContainsFunc(s.verdicts, func(v battery.Verdict) bool {
		return v.ID == id && v.Fault == battery.FaultHang && s.withKnown(v).Status == battery.Fail
	})
}

// finish answers every open check with the reason why it could not go on.
func (s *sheet) finish(ctx context.Context, err error) {
	s.through = nil
	for _, v := range s.verdicts {
		s.check(ctx, v.ID, func(context.Context) (battery.Verdict, error) { return battery.Verdict{}, err })
	}
}

// withheld reports whether a check has effects that the site has not allowed.
func (s *sheet) withheld(id string) bool { return !s.run.Site.Effects && s.hasEffects(id) }

func (s *sheet) hasEffects(id string) bool {
	return id == battery.CheckFallback || s.run.isCleanup(id) || slices.ContainsFunc(s.cases, func(c battery.Case) bool {
		return c.ID == id && !s.run.Battery.Safe(c, s.mode.Surface())
	})
}

func (r *run) whyNoEffects() string {
	if r.Safe {
		return "this run takes only the safe cases"
	}
	return "the site does not have effects: allow"
}

func passed(format string, args ...any) battery.Verdict {
	return battery.Verdict{Status: battery.Pass, Detail: fmt.Sprintf(format, args...)}
}

func failed(fault battery.Fault, format string, args ...any) battery.Verdict {
	return battery.Verdict{Status: battery.Fail, Fault: fault, Detail: fmt.Sprintf(format, args...)}
}

func skipped(format string, args ...any) battery.Verdict {
	return battery.Verdict{Status: battery.Skip, Detail: fmt.Sprintf(format, args...)}
}

var errStopped = errors.New("the run was stopped")

// untestable keeps an error's words but not its kind, so that it blames no site.
func untestable(what string, err error) error {
	return errors.New(what + ": " + err.Error())
}

// skipError is the reason why a check cannot be made here.
type skipError string

func (e skipError) Error() string { return string(e) }

// resetError is why the site's data could not be put back. It wraps nothing, so that it blames no site.
type resetError string

func (e resetError) Error() string { return string(e) }

// outageBehind puts a site's own trouble before that of its reset, which then remains only as words.
func outageBehind(resetErr, siteErr error) error {
	if siteErr == nil {
		return resetErr
	}
	return fmt.Errorf("%w; %s", siteErr, resetErr.Error())
}

// wrongError is a failure of the site that no other kind of error describes.
type wrongError string

func (e wrongError) Error() string { return string(e) }

// faultOf says how the site is to blame for an error, or "" if it is not.
func faultOf(mode battery.Mode, err error) battery.Fault {
	var step *browser.StepError
	var gone *browser.PageError
	var wrong wrongError
	switch {
	case errors.As(err, new(wireError)):
		return battery.FaultWire
	case errors.Is(err, surface.ErrDead) && mode == battery.MCP:
		return battery.FaultServer
	case errors.Is(err, surface.ErrDead), errors.Is(err, surface.ErrHung):
		return battery.FaultHang
	case mode == battery.None && (errors.As(err, &step) || errors.As(err, &gone)):
		return battery.FaultFallback
	case errors.Is(err, surface.ErrMissing), errors.As(err, &gone):
		return battery.FaultMissingTool
	case errors.Is(err, surface.ErrNeverRan), errors.As(err, &step), errors.As(err, &wrong):
		return battery.FaultEffect
	}
	return ""
}

func (s *sheet) verdictOn(err error) battery.Verdict {
	if reason, ok := errors.AsType[skipError](err); ok {
		return skipped("%v", reason)
	}
	if fault := faultOf(s.mode, err); fault != "" {
		return failed(fault, "%v", err)
	}
	return battery.Verdict{Status: battery.Error, Detail: err.Error(), ResetFailed: errors.As(err, new(resetError))}
}

// summarize joins findings into a detail of bounded length.
func summarize(findings []string) string {
	differences := make([]battery.Difference, len(findings))
	for i, finding := range findings {
		differences[i].Text = finding
	}
	return battery.Summarize(differences)
}

func list(words []string) string {
	if len(words) == 0 {
		return "none"
	}
	return strings.Join(words, ", ")
}

// without returns the words of a that b lacks.
func without(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(word string) bool { return slices.Contains(b, word) })
}
