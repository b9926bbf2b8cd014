package compose

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

const (
	captureIt  = "run `watcher freeze --capture` with your reason"
	pasteEntry = "paste the entry into the battery's known.yaml, give your reason, and freeze."
)

var groundText = map[decide.Ground]string{
	decide.OnlyInCandidate:  "Only the contract differs, and only here. Review it: if the difference is harmless, " + pasteEntry,
	decide.UpgradeProven:    "No call fails. Only the contract differs, and upstream explains it.",
	decide.SpecChangedIt:    "No call fails. Only the contract differs, in the very thing that the spec changed.",
	decide.BrowserDropsIt:   "This browser drops a part of the contract from every tool, which is not the site's doing. Upgrade it, or " + pasteEntry,
	decide.UpgradeSuspected: "Only the contract differs. An upgrade may explain it, but the old version was not available to check. Review it: if it does, " + captureIt + ".",
	decide.Unexplained:      "Only the contract differs, and nothing upstream explains it. Review it: if you meant it, " + captureIt + "; if not, undo it.",
	decide.StepFindsNothing: "A step finds nothing, so either the page or the driver changed. If you meant the change, correct the step and freeze; if not, fix the page.",
	decide.FailuresSkipped:  "Checks that were failing are now skipped, so nobody knows whether they still fail. Let them run again.",
	decide.CouldNotRun:      "Some checks could not be run, which says nothing about the site. They will be tried again.",
	decide.ResetFails:       "Fix the site's `reset`. Until then, nobody knows whether visitors are affected.",
	decide.SiteIsDown:       "If it is down, nobody can use its tools. Bring it back, or let watcher in. It is tried again in every cycle.",
	decide.BatteryAhead:     "The battery expects what is not deployed yet. That alone changes nothing for visitors, but a break behind these failures may go unseen. Deploy it, or undo the re-freeze; if the last deploy was to bring it, fix the site. With `ref: deployed`, each deploy is tested by its own battery.",
	decide.BadFile:          "The battery has a bad file, so the site is not being tested. Fix the file, or restore it.",
	decide.BrokenSeal:       "The battery does not match its seal, so the site is not being tested. Restore the file, or re-freeze with a reason between the quotes.",
}

var faultText = map[battery.Fault]string{
	battery.FaultSafetyHint:  "The site dropped or loosened a hint that protects people.",
	battery.FaultMissingTool: "Tools are missing.",
	battery.FaultScript:      "The page has JavaScript errors.",
	battery.FaultFallback:    "The site does not work for a person without the API.",
	battery.FaultHang:        "A tool or the page hangs or crashes.",
	battery.FaultServer:      "The MCP server does not start, dies, or is not at its address.",
	battery.FaultWire:        "The MCP server breaks the protocol, or locks clients out.",
	battery.FaultAgentLimit:  "The tools are past a limit of an agent that the contract names.",
	battery.FaultBuild:       "The build or its type check fails.",
	battery.FaultLifecycle:   "Tools do not come and go as they should.",
	battery.FaultToken:       "Visitors get no tools without a valid origin-trial token; deploy a new one.",
}

// NothingToDo is the guidance for a site that ran and needs none.
func NothingToDo(site string) record.Guidance {
	return record.Guidance{Site: site, Action: record.NoAction, Text: "Nothing to do."}
}

func (s *Site) guidance(a decide.Advice, refusal *record.Refusal) record.Guidance {
	env := a.Env
	g := record.Guidance{
		Site: s.Name, Env: env.Name, Action: a.Action, Incident: a.Ground.Incident(), Text: groundText[a.Ground], Evidence: evidence(a.Failures),
		Command: s.repeat(env.Name, env.On, s.Rationed && env.Name != record.Installed, a.Modes...),
		URL:     s.releaseURL(a.Failures), Bisect: s.bisect(a.Failures),
	}
	for _, entry := range a.Known {
		g.Known += battery.KnownEntry(entry.Verdict, entry.Browser)
	}
	switch a.Ground {
	case decide.RealFault:
		texts := lists.Distinct(a.Faults, func(f battery.Fault) string {
			return cmp.Or(faultText[f], "A tool fails, gives a wrong result or has a wrong effect.")
		})
		// The other faults are only the ways in which an exception shows.
		if len(texts) > 1 && len(lists.Filter(a.Failures, threw)) == len(a.Failures) {
			texts = []string{faultText[battery.FaultScript]}
		}
		g.Text = strings.Join(append(texts, fixIt(env, a.Failures)), " ")
	case decide.UpgradeProven, decide.SpecChangedIt:
		return s.Proposal.addTo(g, s.refreezeByHand(g, a))
	case decide.SiteIsDown:
		g.Evidence, g.Command = []string{s.outage(env)}, s.repeat(env.Name, env.On, true)
	case decide.ResetFails:
		g.Evidence = []string{Say(a.Inconclusive)}
	case decide.CouldNotRun:
		g.Evidence, g.Command = []string{Say(a.Inconclusive)}, s.command("doctor")
		if len(env.Owed) == 0 {
			g.Text, g.Command = effectsAdvice(a.Inconclusive.Withheld), s.command("check-now", "--force")
		}
	case decide.BadFile:
		g.Evidence = []string{refusal.Text}
	case decide.BrokenSeal:
		g.Evidence, g.Command = []string{refusal.Text}, s.freeze("", false)
	}
	if s.Repo != "" && slices.Contains(editsBattery, a.Ground) {
		g.Text = strings.Replace(g.Text, captureIt, "re-freeze with --capture and your reason", 1) + " " + s.whereToEdit()
	}
	return g
}

// outage gives the first error, after the origin that it came from unless it names that itself.
func (s *Site) outage(env record.Environment) string {
	v, _ := lists.Find(env.Verdicts, func(v battery.Verdict) bool { return v.Status == battery.Error && !v.ResetFailed })
	address := s.PageURL
	if v.Mode == battery.MCP {
		address = s.ServerURL
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || strings.Contains(v.Detail, u.Host) {
		return v.Detail
	}
	return fmt.Sprintf("%s://%s: %s", u.Scheme, u.Host, v.Detail)
}

// fixIt says where to start on a candidate's failure, since no change to the site points there.
func fixIt(env record.Environment, failures []record.Baseline) string {
	const notByFreezing = "; re-freezing would hide it."
	if env.Name == record.Installed {
		return "Fix it" + notByFreezing
	}
	return fmt.Sprintf("Fix it%s, so that it works with %s too%s", whereToStart(failures), envTitle(withBlamed(env, failures)), notByFreezing)
}

// whereToStart reads " at src/tools.js:3", and is empty if nothing narrows it down.
func whereToStart(failures []record.Baseline) string {
	for _, b := range failures {
		inOwnCode := func(c battery.Clue) bool { return c.Place.File != "" && c.Place.Package == "" }
		if clue, found := lists.Find(b.Clues, inOwnCode); found {
			return " at " + clue.Place.String()
		}
	}
	if slices.ContainsFunc(failures, func(b record.Baseline) bool { return b.Fault == battery.FaultMissingTool }) {
		return " where the site registers its tools"
	}
	if tools := unusableTools(failures); len(tools) > 0 {
		return " in " + list(tools)
	}
	return ""
}

// editsBattery are the grounds on which a person may have to change the battery, and no pull request does it.
var editsBattery = []decide.Ground{
	decide.OnlyInCandidate, decide.BrowserDropsIt, decide.UpgradeSuspected, decide.Unexplained, decide.StepFindsNothing, decide.BadFile, decide.BrokenSeal,
}

func (s *Site) whereToEdit() string {
	return "The battery comes from " + s.Repo + ", so change it in a clone, and push."
}

// refreezeByHand adds the steps that a pull request would spare.
func (s *Site) refreezeByHand(g record.Guidance, a decide.Advice) record.Guidance {
	g.Command = s.freeze(freezeReason(a), a.Capture)
	switch {
	case s.Repo == "":
		g.Text += " Re-freeze in the site's repo, commit, and copy the battery folder to watcher's host."
	case a.Capture:
		g.Text += " Re-freeze with --capture. " + s.whereToEdit()
	default:
		g.Text += " Re-freeze. " + s.whereToEdit()
	}
	if g.Known != "" {
		g.Text += " First paste the entry into the battery's known.yaml."
	}
	return g
}

// AwaitBattery adds to a site's guidance that for a battery which has yet to be fetched.
func (s *Site) AwaitBattery(before []record.Guidance) []record.Guidance {
	g := record.Guidance{
		Site: s.Name, Env: record.Installed, Action: record.NoAction, Incident: record.CannotTest, Command: s.command("doctor"),
		Text: "Each cycle tries the fetch again. Check the battery's git, ref and credentials in the config.",
	}
	return append(lists.Filter(before, func(old record.Guidance) bool { return old.Env != g.Env || old.Action != g.Action }), g)
}

func effectsAdvice(withheld decide.Withheld) string {
	if withheld == decide.BudgetSpent {
		return "They run again when the day's budget allows. Give the site a reset, or raise effect_runs; " +
			"if it is not really deployed this often, give it a version."
	}
	return "They run again after the next deploy, in the daily run, or by this command, which places real orders."
}

// evidence leaves out missing tools, which the failure itself names.
func evidence(failures []record.Baseline) []string {
	var lines []string
	for _, b := range failures {
		lines = slices.Concat(lines, differenceTexts(b.Verdict), b.Notes)
	}
	return distinct(lines)
}

func differenceTexts(v battery.Verdict) []string {
	present := lists.Filter(v.Differences, func(d battery.Difference) bool { return d.Fault != battery.FaultMissingTool })
	return lists.Distinct(present, differenceText)
}

// inputCameOrWent matches the likes of "book_seat: email is gone".
var inputCameOrWent = regexp.MustCompile(`^(\S+): (\S+) is (gone|new)$`)

// differenceText says that a bare name is an input's. The difference's own text cannot, since known.yaml matches on it.
func differenceText(d battery.Difference) string {
	if !strings.HasPrefix(d.Field, "inputSchema.properties.") {
		return d.Text
	}
	return inputCameOrWent.ReplaceAllString(d.Text, "$1: the input “$2” is $3")
}
