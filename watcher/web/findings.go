package web

import (
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

// finding is a verdict's detail, with all the checks that share it.
type finding struct {
	findingKey
	Link   string
	checks []namedCheck
}

// findingKey has the time and the cause, so that no finding pairs one deploy's time with another's cause.
type findingKey struct {
	Text    string
	Since   moment
	Because string
}

// Checks names the checks, their tools and their modes.
func (f finding) Checks() string { return listChecks(f.checks) }

func newFindings(site string, env record.Environment, checks []record.Baseline, now clock) []finding {
	var findings []finding
	for _, check := range checks {
		key := findingKey{check.Detail, now.Ago(check.Since), check.Because}
		i := slices.IndexFunc(findings, func(f finding) bool { return f.findingKey == key })
		if i < 0 {
			i, findings = len(findings), append(findings, finding{findingKey: key, Link: runLink(site, env, check.Mode)})
		}
		findings[i].checks = append(findings[i].checks, namedCheck{check.Mode, check.ID, check.Tool})
	}
	return findings
}

// failingChecks are those that fail in an environment, unless they fail in installed too.
func failingChecks(env record.Environment) []record.Baseline {
	// A failure lasts until a run shows otherwise, so these need no verdict of today.
	failures := env.Failures()
	for _, v := range env.Verdicts {
		failed := func(b record.Baseline) bool { return b.Mode == v.Mode && b.ID == v.ID && b.Status == battery.Fail }
		switch i := slices.IndexFunc(failures, failed); {
		case v.Status != battery.Fail:
		case i >= 0:
			failures[i].Verdict = v
		case !slices.ContainsFunc(env.Baselines, failed):
			failures = append(failures, record.Baseline{Verdict: v})
		}
	}
	return failures
}

// untestedChecks are those that left an environment inconclusive.
func untestedChecks(env record.Environment) []record.Baseline {
	var untested []record.Baseline
	modes := byMode(env.Verdicts)
	for _, v := range env.Verdicts {
		if v.Status == battery.Error || v.Status == battery.Skip && summarize(modes[v.Mode]).Tone == toneUnknown {
			untested = append(untested, record.Baseline{Verdict: v})
		}
	}
	return untested
}

type namedCheck struct {
	mode     battery.Mode
	id, tool string
}

// listChecks reads "polyfill, native: c3, c4 (book_seat); mcp: contract". Modes share a list only if it is all of theirs.
func listChecks(checks []namedCheck) string {
	var lists []string
	modesWith := map[string][]string{}
	for _, mode := range battery.Modes() {
		own := slices.DeleteFunc(slices.Clone(checks), func(c namedCheck) bool { return c.mode != mode })
		var names []string
		for i, c := range own {
			if endsTool := i+1 == len(own) || own[i+1].tool != c.tool; endsTool && c.tool != "" {
				c.id += " (" + c.tool + ")"
			}
			names = append(names, c.id)
		}
		if list := strings.Join(names, ", "); list != "" {
			lists, modesWith[list] = appendNew(lists, list), append(modesWith[list], string(mode))
		}
	}
	for i, list := range lists {
		lists[i] = strings.Join(modesWith[list], ", ") + ": " + list
	}
	return strings.Join(lists, "; ")
}
