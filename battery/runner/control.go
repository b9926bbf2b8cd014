package runner

import (
	"context"
	"embed"
	"slices"
	"strconv"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/chromium"
)

// claimOf says what a mode's engine must be.
func (r *run) claimOf(mode battery.Mode) claim {
	c := claim{engine: browser.Absent, site: r.start}
	c.tryCache = r.Battery != nil && slices.Contains(r.Battery.Checks(mode), battery.CheckBFCache)
	switch {
	case mode == battery.Native:
		c.engine = browser.Native
		for _, reshape := range r.Environment.Reshape {
			c.reshapes = append(c.reshapes, browser.Reshape(reshape))
		}
	case mode == battery.Polyfill && !r.Environment.Polyfill.Own:
		c.engine, c.polyfill = browser.Polyfilled, r.Environment.Polyfill.Script
	}
	return c
}

// prove waits for the proof that the mode is what it claims to be, and takes from it how its engine is called.
func (s *session) prove(ctx context.Context) error {
	proven, err := s.process.prove(ctx, s.claimOf(s.mode))
	if err != nil {
		return err
	}
	s.adopt(proven)
	s.record(func(result *Result) {
		for i, outcome := range proven.reshaped {
			switch outcome {
			case browser.CaughtUp:
				result.CaughtUp = append(result.CaughtUp, s.Environment.Reshape[i])
			case browser.Impossible:
				result.Unrehearsed = append(result.Unrehearsed, s.Environment.Reshape[i])
			}
		}
	})
	return nil
}

func (s *session) adopt(proven engineFindings) {
	s.hasCache = proven.hasCache
	if proven.abilities != nil {
		s.learn(*proven.abilities)
	}
}

// calibrate tries the engine of the session's own page.
func (s *session) calibrate(ctx context.Context) error {
	abilities, err := s.tab.Calibrate(ctx)
	if err != nil {
		return untestable(s.engineName()+" could not run a probe tool", err)
	}
	s.learn(abilities)
	return nil
}

func (s *session) learn(abilities browser.Abilities) {
	s.abilities = &abilities
	s.record(func(result *Result) {
		if result.Abilities == nil {
			result.Abilities = map[battery.Mode]map[string]string{}
		}
		result.Abilities[s.mode] = describeAbilities(abilities)
	})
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

// CheckBrowser proves a browser on the control page, with WebMCP off and on. The version is
// returned even if that fails. A remote browser is never said to be sandboxed, since that cannot be seen.
func (r *Runner) CheckBrowser(ctx context.Context, b Browser) (version string, sandboxed bool, err error) {
	run := r.begin(ctx, Job{Site: Site{Files: embed.FS{}}, Environment: Environment{Browser: b}})
	defer run.end()
	modes := slices.DeleteFunc([]battery.Mode{battery.None, battery.Native}, func(mode battery.Mode) bool { return !b.has(mode) })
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
	return run.found.Used.Browser, b.Firefox || !b.remote() && chromium.Sandboxed(), err
}
