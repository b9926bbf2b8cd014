package runner

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
)

// loginCrash is a login that failed on a page that threw. The errors check fails; nothing else could be tried.
type loginCrash struct {
	step     error
	findings []string
}

func (e *loginCrash) Error() string {
	return "the login failed: " + e.step.Error() + ", after " + e.findings[0]
}

func (e *loginCrash) consequence() string { return "nobody can log in: " + e.step.Error() }

func (e *loginCrash) judge(context.Context) (battery.Verdict, error) {
	v := failed(battery.FaultScript, "%s", summarize(e.findings))
	v.Notes = []string{e.consequence()}
	return v, nil
}

// programmingError matches what an error boundary logs in place of an uncaught error.
var programmingError = regexp.MustCompile(`\b(Type|Reference|Range)Error: `)

// crashes leaves out the complaints that an app logs on purpose.
func crashes(problems []browser.Problem) []browser.Problem {
	return slices.DeleteFunc(problems, func(p browser.Problem) bool {
		return strings.HasPrefix(p.Text, "console.error: ") && !programmingError.MatchString(p.Text)
	})
}

// loginFailure tells an app that crashed from a login that was refused. before holds the page's problems ahead of the first step.
func (s *session) loginFailure(err error, before []browser.Problem, began time.Time) error {
	var step *browser.StepError
	if !errors.As(err, &step) {
		return untestable("the login failed", err)
	}
	first, _ := s.loginForm()[0].Substitute(map[string]any{match.RunName: s.runID})
	problems := s.tab.Problems()
	switch {
	case step.Step.String() == first.String():
		// Nothing was sent yet, so nothing that the page says is about a password.
	case s.tab.RefusedSince(began):
		problems = before
	default:
		problems = crashes(problems)
	}
	if findings := s.scriptErrors(problems); len(findings) > 0 {
		return &loginCrash{step: step, findings: findings}
	}
	return untestable("the login failed", err)
}
