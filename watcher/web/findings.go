package web

import (
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

// finding is a reason why checks do not pass, with all the checks that share it.
type finding struct {
	findingKey
	Link   string
	checks []namedCheck
}

// findingKey has the time and the cause, so that no finding pairs one deploy's time with another's cause.
type findingKey struct {
	mark
	Env     string
	Since   moment
	Because string
}

// Checks names the checks, their tools and their modes.
func (f finding) Checks() string { return listChecks(f.checks) }

// addFindings adds what fails in an environment, unless it fails in installed too, and what left it inconclusive.
func addFindings(findings []finding, site string, env record.Environment, now clock) []finding {
	add := func(v battery.Verdict, key findingKey) {
		key.Env = env.Name
		i := slices.IndexFunc(findings, func(f finding) bool { return f.findingKey == key })
		if i < 0 {
			i, findings = len(findings), append(findings, finding{findingKey: key, Link: runLink(site, env, v.Mode)})
		}
		findings[i].checks = append(findings[i].checks, namedCheck{v.Mode, v.ID, v.Tool})
	}
	// A failure lasts until a run shows otherwise, so these need no verdict of today.
	for _, failure := range env.Failures() {
		v := failure.Verdict
		if i := slices.IndexFunc(env.Verdicts, sameCheck(v)); i >= 0 && env.Verdicts[i].Status == battery.Fail {
			v = env.Verdicts[i]
		}
		add(v, findingKey{mark: mark{toneFail, v.Detail}, Since: now.Ago(failure.Since), Because: failure.Because})
	}
	modes := byMode(env.Verdicts)
	for _, v := range env.Verdicts {
		key := findingKey{mark: mark{statusTone(v.Status), v.Detail}}
		accountedFor := slices.ContainsFunc(env.Baselines, func(b record.Baseline) bool { return sameCheck(v)(b.Verdict) && b.Status == battery.Fail })
		switch {
		case v.Status == battery.Fail && !accountedFor:
			add(v, key)
		case v.Status == battery.Error, v.Status == battery.Skip && summarize(modes[v.Mode]).Tone == toneUnknown:
			key.Since = now.Ago(env.Outage.Since)
			add(v, key)
		}
	}
	return findings
}

func sameCheck(v battery.Verdict) func(battery.Verdict) bool {
	return func(other battery.Verdict) bool { return other.Mode == v.Mode && other.ID == v.ID }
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
