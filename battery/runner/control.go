package runner

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strconv"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
)

// prove shows on the control page that the mode is what it claims to be, and learns how its engine is called.
// Nothing that goes wrong there is the site's fault.
func (s *session) prove(ctx context.Context) error {
	if err := s.tab.LoadControl(ctx); err != nil {
		return untestable("the control page did not load", err)
	}
	engine, err := s.tab.Engine(ctx)
	if err != nil {
		return untestable("the control page did not answer", err)
	}
	want := browser.Absent
	switch {
	case s.mode == battery.Native:
		want = browser.Native
	case s.mode == battery.Polyfill && !s.ownPolyfill():
		want = browser.Polyfilled
	}
	switch {
	case engine.Kind == want:
	case engine.Kind == browser.Native:
		return errAPIOn
	case engine.Kind == browser.Polyfilled:
		return errors.New("something in this browser adds a polyfill to every page")
	case !engine.Secure:
		return errors.New("WebMCP needs a secure context: use https, or localhost")
	case want == browser.Native:
		return errors.New("this browser has no WebMCP, or has it switched off")
	default:
		return fmt.Errorf("the polyfill did not install on the control page%s", firstProblem(s.tab))
	}
	if want == browser.Absent {
		return nil
	}
	if err := s.calibrate(ctx); err != nil {
		return err
	}
	return s.sortReshapes(ctx)
}

var errAPIOn = errors.New("this browser has WebMCP on, and the mode needs it off: start it with --disable-features=WebMCP")

func firstProblem(tab *browser.Tab) string {
	if problems := tab.Problems(); len(problems) > 0 {
		return ": " + problems[0].Text
	}
	return ""
}

func (s *session) calibrate(ctx context.Context) error {
	abilities, err := s.tab.Calibrate(ctx)
	if err != nil {
		return untestable(s.engineName()+" could not run a probe tool", err)
	}
	s.abilities = &abilities
	s.record(func(result *Result) {
		if result.Abilities == nil {
			result.Abilities = map[battery.Mode]map[string]string{}
		}
		result.Abilities[s.mode] = describeAbilities(abilities)
	})
	return nil
}

// describeAbilities gives each fact a key of its own, so that a change can be told alone.
func describeAbilities(abilities browser.Abilities) map[string]string {
	either := func(condition bool, yes, no string) string { return map[bool]string{true: yes, false: no}[condition] }
	facts := map[string]string{
		"input":           either(abilities.TextInput, "text", "object"),
		"text results":    either(abilities.QuotesText, "quoted", "plain"),
		"abort signal":    strconv.FormatBool(abilities.Signal),
		"validates input": strconv.FormatBool(abilities.Validates),
		"form tools":      strconv.FormatBool(abilities.Forms),
	}
	for _, name := range abilities.Kept {
		facts[name] = "kept"
	}
	for _, name := range abilities.Dropped {
		facts[name] = "dropped"
	}
	return facts
}

// sortReshapes records the reshapes that this run does not rehearse after all.
func (s *session) sortReshapes(ctx context.Context) error {
	reshapes := s.reshapes()
	if len(reshapes) == 0 {
		return nil
	}
	outcomes, err := s.tab.Reshaped(ctx)
	if err != nil {
		return untestable("the API could not be reshaped", err)
	}
	s.record(func(result *Result) {
		for i, outcome := range outcomes {
			switch outcome {
			case browser.CaughtUp:
				result.CaughtUp = append(result.CaughtUp, reshapes[i])
			case browser.Impossible:
				result.Unrehearsed = append(result.Unrehearsed, reshapes[i])
			}
		}
	})
	return nil
}

// CheckBrowser proves a browser on the control page, with WebMCP off and on. The version is
// returned even if that fails. A remote browser is never said to be sandboxed, since that cannot be seen.
func (r *Runner) CheckBrowser(ctx context.Context, b Browser) (version string, sandboxed bool, err error) {
	run := r.begin(Job{Site: Site{Files: embed.FS{}}, Environment: Environment{Browser: b}})
	defer run.end()
	modes := []battery.Mode{battery.None, battery.Native}
	for _, mode := range modes {
		run.warm(mode)
	}
	for _, mode := range modes {
		s := &session{run: run, mode: mode}
		err = s.begin(ctx)
		s.close()
		if err != nil {
			err = run.redacted(err)
			break
		}
	}
	return run.found.Used.Browser, !b.remote() && browser.Sandboxed(), err
}
