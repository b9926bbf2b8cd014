package watcher

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

// evidence is what is known about one failing check.
type evidence struct {
	record.Baseline
	candidate bool
	// specCommit cites the spec revision that names everything that differs, if one does.
	specCommit string
}

// byEngine reports that holding the browser or the polyfill back removes the failure.
func (e evidence) byEngine() bool {
	return e.Proven && (e.Cause == record.ByChrome || e.Cause == record.ByPolyfill)
}

// uncarried counts the differences that the engine would show for any site.
func (e evidence) uncarried() (n int) {
	for _, d := range e.Differences {
		if d.Uncarried {
			n++
		}
	}
	return n
}

// capturable reports whether `freeze --capture` would take the failure in. It reads the native page and
// the server, and keeps what the browser drops.
func (e evidence) capturable() bool {
	return e.uncarried() == 0 && (e.Mode != battery.Polyfill || e.Cause != record.ByPolyfill || e.ID != battery.CheckContract)
}

const hidesIt = " Re-freezing would hide it."

type advice struct {
	when   func(evidence) bool
	action record.Action
	text   string
}

// adviceFor is the one table from evidence to advice. The first row that holds wins.
func adviceFor(e evidence) advice {
	fault := func(f battery.Fault) func(evidence) bool { return func(e evidence) bool { return e.Fault == f } }
	const steps = " Freeze in the site's repo, commit, and get the battery to where watcher runs."
	table := []advice{
		{func(e evidence) bool { return contractOnly(e.Verdict) && e.candidate }, record.Review,
			"Only the contract differs, and only here. If the difference is harmless, paste the entry into the battery's known.yaml, give your reason, and freeze."},
		{func(e evidence) bool { return contractOnly(e.Verdict) && e.byEngine() }, record.Refreeze,
			"Only the contract differs, and upstream explains it." + steps},
		{func(e evidence) bool { return e.uncarried() > 0 && e.uncarried() == len(e.Differences) }, record.Review,
			"This browser drops a part of the contract from every tool, which is not the site's doing. Upgrade it, or paste the entry into the battery's known.yaml, give your reason, and freeze."},
		{fault(battery.FaultSafetyHint), record.Fix,
			"The site dropped or loosened a hint that protects people. Put it back." + hidesIt},
		{func(e evidence) bool { return e.Fault == battery.FaultContract && e.specCommit != "" }, record.Refreeze,
			"Only the contract differs, in the very thing that the spec changed." + steps},
		{func(e evidence) bool {
			return contractOnly(e.Verdict) && (e.Cause == record.ByChrome || e.Cause == record.ByPolyfill)
		}, record.Review,
			"Only the contract differs. An upgrade may explain it, but holding that back did not show so. If it does, run `watcher freeze --capture` with your reason."},
		{fault(battery.FaultContract), record.Review,
			"Only the contract differs, and nothing upstream explains it. If you meant it, run `watcher freeze --capture` with your reason; if not, undo it."},
		{fault(battery.FaultMissingTool), record.Fix, "Tools are missing, so agents cannot use them." + hidesIt},
		{fault(battery.FaultScript), record.Fix, "The page has JavaScript errors." + hidesIt},
		{fault(battery.FaultFallback), record.Fix, "The site does not work for a person without the API." + hidesIt},
		{fault(battery.FaultHang), record.Fix, "A tool or the page hangs or crashes." + hidesIt},
		{fault(battery.FaultServer), record.Fix, "The MCP server does not start, or dies." + hidesIt},
		{fault(battery.FaultLifecycle), record.Fix, "Tools do not come and go as they should." + hidesIt},
		{fault(battery.FaultToken), record.Fix, "Visitors get no tools without a valid origin-trial token. Deploy a new one."},
		{func(evidence) bool { return true }, record.Fix, "A tool gives a wrong result or has a wrong effect." + hidesIt},
	}
	return table[slices.IndexFunc(table, func(row advice) bool { return row.when(e) })]
}

// advise returns one piece of guidance for each environment that needs any.
func advise(site record.Site, cmds commands) []record.Guidance {
	if refusal := site.Refusal; refusal != nil {
		if refusal.Invalid {
			return []record.Guidance{{
				Site: site.Name, Action: record.Review, Evidence: []string{refusal.Text}, Command: cmds.repeat(record.Installed, ""),
				Text: "The battery has a bad file, so the site is not being tested. Mend the file, or restore it.",
			}}
		}
		return []record.Guidance{{
			Site: site.Name, Action: record.Review, Evidence: []string{refusal.Text}, Command: cmds.freeze("", false),
			Text: "The battery does not match its seal, so the site is not being tested. Restore the file, or re-freeze with a reason between the quotes.",
		}}
	}
	var guidance []record.Guidance
	for _, env := range site.Environments {
		g, ok := adviseOnFailures(env, site.SpecChanges, cmds)
		if !ok && len(env.Owed) > 0 && !env.Pending {
			g, ok = record.Guidance{
				Action: record.NoAction, Evidence: []string{whyOwed(env)}, Command: cmds.doctor(),
				Text: "Some checks could not be run, which says nothing about the site. They will be tried again.",
			}, true
		}
		if !ok && len(env.SkippedFailures()) > 0 {
			g, ok = record.Guidance{
				Action: record.Review, Command: cmds.repeat(env.Name, env.On.Polyfill),
				Text: "Checks that were failing are now skipped, so nobody knows whether they still fail. Let them run again, with `effects: allow` or a reset.",
			}, true
		}
		if ok {
			g.Site, g.Env = site.Name, env.Name
			guidance = append(guidance, g)
		}
	}
	return guidance
}

// adviseOnFailures lets the gravest failure decide, since a re-freeze beside a real fault would bury it.
func adviseOnFailures(env record.Environment, specChanges []record.SpecChange, cmds commands) (record.Guidance, bool) {
	var failures []evidence
	var verdicts []battery.Verdict
	for _, b := range env.Failures() {
		// A failure that the last run could not look at may be over, or hidden behind a failed login.
		if latest, _ := find(env.Verdicts, checkOf(b.Verdict)); latest.Status == battery.Fail || env.Pending {
			failures = append(failures, evidence{Baseline: b, candidate: env.Name != record.Installed, specCommit: namedBySpec(b.Verdict, specChanges)})
			verdicts = append(verdicts, b.Verdict)
		}
	}
	if len(failures) == 0 {
		return record.Guidance{}, false
	}
	gravity := func(e evidence) int {
		return slices.Index([]record.Action{record.Fix, record.Review, record.Refreeze}, adviceFor(e).action)
	}
	gravest := slices.MinFunc(failures, func(a, b evidence) int { return cmp.Compare(gravity(a), gravity(b)) })
	row := adviceFor(gravest)
	g := record.Guidance{Action: row.action, Text: row.text, Command: cmds.repeat(env.Name, env.On.Polyfill, modesOf(verdicts)...)}
	if faults := faultsToFix(failures); len(faults) > 1 {
		g.Text = strings.Join(faults, " ") + hidesIt
	}
	if env.Name == record.SpecDraft {
		g.Text = "This is a rehearsal of the spec's draft; no browser does this yet. " + g.Text
	}

	capture := false
	for _, e := range failures {
		for _, line := range slices.Concat(differenceTexts(e.Verdict), e.Notes) {
			if !slices.Contains(g.Evidence, line) {
				g.Evidence = append(g.Evidence, line)
			}
		}
		needsEntry := e.candidate || !e.capturable() && (row.action == record.Refreeze || e.uncarried() == len(e.Differences))
		if row.action != record.Fix && needsEntry {
			g.Known += battery.KnownEntry(e.Verdict, knownBrowser(env, e))
		} else {
			capture = true
		}
	}
	if row.action == record.Refreeze {
		reason := "follows " + gravest.specCommit
		if gravest.byEngine() {
			reason, _, _ = strings.Cut("follows "+gravest.Because, ";")
		}
		g.Command = cmds.freeze(reason, capture)
		if g.Known != "" {
			g.Text += " First paste the entry into the battery's known.yaml."
		}
	}
	return g, true
}

// faultsToFix words each kind of fault once.
func faultsToFix(failures []evidence) (faults []string) {
	for _, e := range failures {
		row := adviceFor(e)
		if text := strings.TrimSuffix(row.text, hidesIt); row.action == record.Fix && !slices.Contains(faults, text) {
			faults = append(faults, text)
		}
	}
	return faults
}

// knownBrowser limits a known difference to the browser that shows it, where the browser is what differs.
func knownBrowser(env record.Environment, e evidence) string {
	if swappedIn(env.Name) == record.ByChrome || e.uncarried() > 0 {
		return env.On.Browser.Version
	}
	return ""
}

// differenceTexts leaves out missing tools, which the flips have named already.
func differenceTexts(v battery.Verdict) []string {
	var texts []string
	for _, d := range v.Differences {
		if d.Fault != battery.FaultMissingTool {
			texts = append(texts, d.Text)
		}
	}
	return texts
}

// namedBySpec cites the spec's commit if it changed the very member in which each difference lies.
func namedBySpec(v battery.Verdict, changes []record.SpecChange) (commit string) {
	if v.Mode == battery.MCP {
		return ""
	}
	for _, d := range v.Differences {
		// What lies inside a schema or a description is the site's own, whatever the spec did to the member around it.
		member, hint := strings.CutPrefix(d.Field, "annotations.")
		whole := hint || d.Want == "" || d.Got == ""
		i := slices.IndexFunc(changes, func(c record.SpecChange) bool {
			return member != "" && (strings.HasSuffix(c.Name, "."+member) || strings.HasSuffix(c.To, "."+member))
		})
		if i < 0 || !whole {
			return ""
		}
		commit = fmt.Sprintf("%s (%s)", changes[i].Commit, changes[i].Change)
	}
	return commit
}
