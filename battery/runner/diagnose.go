package runner

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/source"
	"webmcp-watcher/internal/console"
)

const (
	maxClues       = 8
	longestMessage = 400
)

// explainFailure gives a failing verdict its clues, and a note of each that is news. The first also gets the screenshot.
func (p *pageChecks) explainFailure(ctx context.Context, v *battery.Verdict, began time.Time) {
	if p.tab != nil && !p.sheet.failed {
		p.sheet.evidence.Screenshot = p.tab.Screenshot(ctx)
	}
	v.Clues = p.clues(ctx, *v, began)
	for _, clue := range v.Clues {
		note := clue.String()
		addsNothing := clue.Place == battery.Place{} && strings.Contains(v.Detail, clue.Text)
		if !addsNothing && !slices.Contains(p.told, note) {
			v.Notes, p.told = append(v.Notes, note), append(p.told, note)
		}
	}
}

// keepFindings keeps what outlasts the session: its console, and its use of the API.
func (p *pageChecks) keepFindings(ctx context.Context) {
	const consoleLines = 100
	l, done := p.locator(ctx)
	defer done()
	if p.sheet.failed {
		for _, line := range console.Trim(p.seen().console, consoleLines) {
			// A mode loads the page several times, and each load prints the same.
			if line = l.placed(line); !slices.Contains(p.sheet.evidence.Console, line) {
				p.sheet.evidence.Console = append(p.sheet.evidence.Console, line)
			}
		}
	}
	uses := l.usage().reported(p.line)
	p.record(func(result *Result) {
		// What is missing depends on the engine, and the browser's is the one that the spec describes.
		if len(uses) > 0 && (p.mode == battery.Native || result.Usage == nil) {
			result.Usage = uses
		}
	})
}

// diagnose words what may explain why a page lacks tools.
func (s *session) diagnose(ctx context.Context) []string {
	var notes []string
	for _, clue := range s.clues(ctx, battery.Verdict{Fault: battery.FaultMissingTool}, time.Now()) {
		notes = append(notes, clue.String())
	}
	return notes
}

// withHint adds the likeliest reason to the error of steps that leave no failing verdict to hold clues, as a login's do.
func (s *session) withHint(ctx context.Context, err error, began time.Time) error {
	l, done := s.locator(ctx)
	defer done()
	during, _ := s.symptoms(battery.Verdict{}, began)
	clues := s.distinct(l.cluesOf(during, battery.ClueBlocked, battery.ClueFailedRequest, battery.ClueNoElement))
	switch {
	case len(clues) == 0:
		return err
	case clues[0].Kind == battery.ClueNoElement:
		return fmt.Errorf("%w; nearest: %s", err, strings.Join(clues[0].Nearest, " | "))
	}
	return fmt.Errorf("%w; %s", err, clues[0].Text)
}

// clues returns what the page did that may explain the failure of a check that began at some time, the likeliest cause first.
func (s *session) clues(ctx context.Context, v battery.Verdict, began time.Time) []battery.Clue {
	l, done := s.locator(ctx)
	defer done()
	during, before := s.symptoms(v, began)
	errors := l.cluesOf(during, battery.ClueException, battery.ClueConsoleError)
	absences := l.cluesOf(during, battery.ClueNoElement)
	// An error from the page's start explains what is not there. It does not explain a tool's wrong answer.
	stalled := slices.Contains([]battery.Fault{battery.FaultMissingTool, battery.FaultFallback, battery.FaultHang}, v.Fault)
	if stalled || len(absences) > 0 {
		errors = append(errors, l.cluesOf(before, battery.ClueException, battery.ClueConsoleError)...)
	}
	clues := slices.Concat(l.missingAPI(v, errors), l.refusals(v), errors, l.cluesOf(during, battery.ClueBlocked, battery.ClueFailedRequest))
	if len(clues) == 0 && len(s.scriptErrors(s.seen().problems)) == 0 {
		clues = absences
	}
	return s.distinct(append(clues, l.cluesOf(before, battery.ClueBlocked, battery.ClueFailedRequest)...))
}

// symptoms returns those that came during a check, and those from before it that may still bear on it.
func (s *session) symptoms(v battery.Verdict, began time.Time) (during, before []browser.Symptom) {
	if slices.Contains([]battery.Fault{battery.FaultContract, battery.FaultSafetyHint, battery.FaultToken}, v.Fault) {
		return nil, nil // these are in what the site says, not in what it does
	}
	seen := s.seen()
	var all []browser.Symptom
	for _, problem := range seen.problems {
		switch {
		case s.ignoresProblem(problem):
		case v.Fault == battery.FaultScript:
			during = append(during, problem.Symptom)
		default:
			all = append(all, problem.Symptom)
		}
	}
	for _, symptom := range seen.symptoms {
		if !s.ignores(cmp.Or(symptom.URL, symptom.Message)) && !s.expectedBy(v.ID, symptom) {
			all = append(all, symptom)
		}
	}
	for _, symptom := range all {
		switch {
		case !symptom.When.Before(began):
			during = append(during, symptom)
		case symptom.InCall: // it belongs to an earlier case
		case symptom.Status == http.StatusUnauthorized && len(s.Battery.Driver.Login) > 0: // the app asks who is there before the login
		default:
			before = append(before, symptom)
		}
	}
	return during, before
}

// expectedBy reports whether a symptom is the very throw that a case asks for.
func (s *session) expectedBy(id string, symptom browser.Symptom) bool {
	return symptom.Kind == battery.ClueException && slices.ContainsFunc(s.Battery.Cases, func(c battery.Case) bool {
		want, _ := c.WantError()
		return c.ID == id && want.Occurs && strings.Contains(symptom.Message, want.Contains)
	})
}

// cluesOf places the symptoms of some kinds, in the order of those kinds.
func (l *locator) cluesOf(symptoms []browser.Symptom, kinds ...battery.ClueKind) []battery.Clue {
	var clues []battery.Clue
	for _, kind := range kinds {
		for _, symptom := range symptoms {
			if symptom.Kind != kind {
				continue
			}
			clue := battery.Clue{Kind: kind, Text: symptom.Message, Nearest: slices.Clone(symptom.Nearest)}
			clue.Place, clue.Library = l.locate(symptom.Stack)
			// Libraries try eval to see whether they may.
			if featureTest := symptom.URL == "eval" && clue.Place.Package != ""; !featureTest {
				clues = append(clues, clue)
			}
		}
	}
	return clues
}

// refusals returns the engine's own complaints. For a case that ran, only one about its tool counts.
func (l *locator) refusals(v battery.Verdict) []battery.Clue {
	var clues []battery.Clue
	add := func(stack source.Stack, text string) {
		place, _ := l.locate(stack)
		clues = append(clues, battery.Clue{Kind: battery.ClueRefusal, Place: place, Text: text})
	}
	if l.refusedAsSiteKeyed() {
		add("", "is refused the API because it is not origin-keyed: serve it with the header Origin-Agent-Cluster: ?1")
	}
	for _, refusal := range l.seen().refusals {
		if v.Tool == "" || v.Tool == refusal.Tool || v.Fault == battery.FaultMissingTool {
			add(refusal.Stack, "could not register "+refusal.Tool+": "+refusal.Error)
		}
	}
	if l.listing.Refusal != "" {
		add("", "could not list its tools: "+l.listing.Refusal)
	}
	if l.ownPolyfill() && l.abilities == nil && !l.listing.Engine && !l.opened.IsZero() {
		add("", "did not install its own polyfill")
	}
	return clues
}

// refusedAsSiteKeyed reports the one refusal that a header cures. Its own error has no words.
func (s *session) refusedAsSiteKeyed() bool {
	// A library that wraps the polyfill keeps the refusal of a registration to itself, but not that of a listing.
	refusals := []string{s.listing.Refusal}
	for _, r := range s.seen().refusals {
		refusals = append(refusals, r.Error)
	}
	forSecurity := func(text string) bool { return strings.HasPrefix(text, "SecurityError") }
	return s.listing.SiteKeyed && len(s.listing.Tools) == 0 && slices.ContainsFunc(refusals, forSecurity)
}

// distinct makes clues fit to keep, and drops each that repeats an earlier one.
func (s *session) distinct(clues []battery.Clue) []battery.Clue {
	tidy := func(text string) string {
		return match.Clip(strings.ReplaceAll(s.line(text), s.runID, "{{run}}"), longestMessage)
	}
	var kept []battery.Clue
	for _, clue := range clues {
		clue.Text = tidy(clue.Text)
		for i, selector := range clue.Nearest {
			clue.Nearest[i] = tidy(selector)
		}
		repeats := slices.ContainsFunc(kept, func(earlier battery.Clue) bool {
			// A refusal that nothing catches comes again as an exception.
			return earlier.String() == clue.String() || earlier.Kind == battery.ClueRefusal && strings.HasSuffix(earlier.Text, ": "+clue.Text)
		})
		if !repeats && len(kept) < maxClues {
			kept = append(kept, clue)
		}
	}
	return kept
}

// scriptErrors words the problems that the driver does not ignore, each once. It gives no place and no
// bundle's hash, so that neither a rebuild nor a lost source map changes a detail.
func (s *session) scriptErrors(problems []browser.Problem) []string {
	var findings, withLines []string
	for _, problem := range problems {
		if s.ignoresProblem(problem) {
			continue
		}
		text := s.line(problem.Text)
		findings = appendNew(findings, match.Clip(source.WithoutHashes(text), longestMessage))
		if text = match.Clip(text, longestMessage); problem.At != "" {
			text += " (" + problem.At + ")"
		}
		withLines = appendNew(withLines, text)
	}
	// An entry of known.yaml may date from when a detail gave the script and line.
	if slices.ContainsFunc(s.Battery.Known, func(known battery.KnownDifference) bool { return known.Detail == summarize(withLines) }) {
		return withLines
	}
	return findings
}

func (s *session) ignoresProblem(problem browser.Problem) bool {
	return s.ignores(problem.Text) || problem.URL != "" && s.ignores(problem.URL)
}

func appendNew(texts []string, text string) []string {
	if slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}
