package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// changeNotes say what each change means for this site, and above all when it was not tested.
func (s *Site) changeNotes(c decide.Conclusion, changes []sources.Change) (notes []record.Notice) {
	hasServer := slices.Contains(s.Battery.Modes(), battery.MCP)
	for _, change := range changes {
		testers := lists.Filter(c.Plan, func(p candidate.Planned) bool { return slices.Contains(p.Sources, change.ID()) })
		switch {
		case len(testers) > 0:
			notes = append(notes, s.candidateNotes(change, testers, c.Site)...)
		case change.Source == sources.KindSpec:
			notes = append(notes, s.specNotes(change, c.Site.Usage)...)
		case change.Source == sources.KindMCPProtocol && hasServer:
			notes = append(notes, s.protocolNote(change.To, c.Runs))
		default:
			if why := s.whyUnused(change, c.Site); why != "" {
				notes = append(notes, s.untested(change, "was not tested: "+why))
			}
		}
	}
	return notes
}

// whyUnused is for a change that no candidate tests. It is empty for one that is no release, or that installed has.
func (s *Site) whyUnused(change sources.Change, site record.Site) string {
	modes := s.Battery.Modes()
	hasPage, hasServer := len(lists.Without(modes, []battery.Mode{battery.MCP})) > 0, slices.Contains(modes, battery.MCP)
	switch change.Source {
	case sources.KindSDK:
		if hasServer {
			return candidate.HowToTestSDK
		}
		return "the site has no MCP server; if its page bundles the package, list that under upgrade.npm"
	case sources.KindChrome, sources.KindPolyfill, sources.KindDependency:
	default:
		return ""
	}
	switch {
	case !hasPage:
		return "the battery has no page"
	case change.Source == sources.KindChrome:
		return "the channel is not among the site's candidates"
	case site.Environment(record.Installed).On.Polyfill == change.Name+"@"+change.To:
		return ""
	}
	return "it is no newer than the version that the site has"
}

// candidateNotes have good news of a release only if no environment that tests it has bad news, or still owes a run.
func (s *Site) candidateNotes(change sources.Change, testers []candidate.Planned, site record.Site) (notes []record.Notice) {
	var builds []record.Environment
	for _, tester := range testers {
		switch env := *site.Environment(tester.Name); {
		case env.Pending:
			return []record.Notice{s.untested(change, "is "+env.Untested)}
		case env.Untested != "":
			return []record.Notice{s.untested(change, "was not tested: "+env.Untested)}
		case len(env.Owed) > 0, len(env.Failures()) > 0:
			return nil
		// A channel's local binary is upgraded in its own time.
		case change.Source == sources.KindChrome && tester.Recipe.Browser.Path != "" && sources.Milestone(env.On.Browser.Version) < sources.Milestone(change.To):
			return []record.Notice{s.untested(change, "was not tested: the browser at the channel's path is still "+env.On.Browser.Version)}
		case len(env.On.Packages) > 0:
			builds = append(builds, env)
		default:
			notes = append(notes, s.remark("tested on %s: %s", envVersion(env), score(env.Verdicts)))
		}
	}
	if len(builds) > 0 {
		notes = append(notes, s.upgradeNote(builds, site))
	}
	return notes
}

func (s *Site) untested(change sources.Change, why string) record.Notice {
	note := s.remark("%s %s %s", sourceName(change.ID()), change.To, why)
	note.Untested = true
	return note
}

func (s *Site) protocolNote(current string, runs []record.Run) record.Notice {
	var used runner.Used
	for _, run := range runs {
		if run.Env == record.Installed && run.Used.Protocol != "" {
			used = run.Used
		}
	}
	text := fmt.Sprintf("MCP is now at %s; the contract has %s", current, cmp.Or(s.Battery.Contract.MCPProtocol, "no version"))
	switch {
	case slices.Contains(used.Protocols, current) || used.Protocol == current:
		text += ", and the server announces the new one"
	case len(used.Protocols) > 0:
		text += ", and the server announces only " + list(used.Protocols)
	case used.Protocol != "":
		text += ", and the server agreed on " + used.Protocol
	}
	return s.remark("%s", text)
}

func (s *Site) specNotes(change sources.Change, usage []runner.Use) (notes []record.Notice) {
	if change.Spec == nil || !slices.Contains(s.Battery.Modes(), battery.Native) {
		return nil
	}
	for _, c := range lists.Filter(change.Spec.Changes, func(c spec.Change) bool { return c.Breaking }) {
		text := fmt.Sprintf("%s; %s", c, usageOf(c, usage))
		if !decide.Rehearsable(c) {
			text += ". This kind of change could not be rehearsed"
		}
		notes = append(notes, s.remark("%s", text))
	}
	if behind := s.specLag(); behind != "" && change.Notable {
		notes = append(notes, s.remark("%s", behind))
	}
	return notes
}

// usageOf says where the site's code uses what a change touches.
func usageOf(c spec.Change, usage []runner.Use) string {
	places := placesOf(usage, c.Name)
	switch {
	case len(usage) == 0:
		return "watcher could not see which parts of the API your site uses"
	case len(places) > 0 && c.Of == spec.Operation:
		return "you call it at " + list(places)
	case len(places) > 0:
		return "you use it at " + list(places)
	}
	// A new required field breaks the pages that do not mention it.
	for _, via := range c.Via {
		if places := placesOf(usage, via); len(places) > 0 {
			return fmt.Sprintf("it affects %s, which you use at %s", via, list(places))
		}
	}
	return "your site was not seen using it"
}

// placesOf lists where a member, or any member of a definition, is used.
func placesOf(usage []runner.Use, name string) []string {
	var places []string
	for _, use := range usage {
		if (use.Name == name || strings.HasPrefix(use.Name, name+".")) && !slices.Contains(places, use.At) {
			places = append(places, use.At)
		}
	}
	return places
}

// specLag says how far the contract's spec date is behind, or nothing if it is not.
func (s *Site) specLag() string {
	date, err := time.Parse(time.DateOnly, s.Battery.Contract.Spec)
	if err != nil {
		return ""
	}
	for id, reading := range s.Readings {
		if id.Kind != sources.KindSpec {
			continue
		}
		state, _ := sources.SpecOf(reading)
		if commits, days := state.Behind(date); commits > 0 {
			return fmt.Sprintf("the contract's spec date, %s, is %s and %s behind the spec", s.Battery.Contract.Spec, words.Count(days, "day"), words.Count(commits, "commit"))
		}
	}
	return ""
}

// changeLine tells a change in one line.
func changeLine(c sources.Change) notify.Line {
	text := fmt.Sprintf("%s: %s → %s", sourceName(c.ID()), words.Short(c.From), words.Short(c.To))
	if c.Source == sources.KindSite {
		text = fmt.Sprintf("%s was deployed: %s → %s", c.Name, words.Short(c.From), words.Short(c.To))
	}
	var parts []string
	if diff := c.Spec; diff != nil {
		text += fmt.Sprintf(" (%s)", diff.Kind)
		var changes []string
		for _, change := range diff.Changes {
			changes = append(changes, change.String())
		}
		if len(changes) > 0 {
			parts = append(parts, list(changes))
		} else if len(diff.Sections) > 0 {
			parts = append(parts, "in "+list(diff.Sections))
		}
		parts = append(parts, diff.Notes...)
	}
	var titles []string
	for _, commit := range c.Commits {
		titles = append(titles, "“"+commit.Title+"”")
	}
	if len(titles) > 0 {
		parts = append(parts, list(titles))
	}
	return notify.Line{Text: strings.Join(slices.Concat([]string{text}, parts, c.Notes), " · "), URL: c.URL}
}
