package watcher

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/record"
)

// remarkOnChanges says what each change means for this site, and above all when it was not tested.
func (v *visit) remarkOnChanges() {
	hasServer := slices.Contains(v.battery.Modes(), battery.MCP)
	for _, change := range v.changes {
		switch change.Source {
		case sources.KindSpec:
			v.remarkOnSpec(change)
		case sources.KindChrome:
			v.remarkOnCandidate(change, record.ChromeEnv(change.Name))
		case sources.KindPolyfill:
			v.remarkOnCandidate(change, record.PolyfillLatest)
		case sources.KindSDK:
			if v.site.Upgrade != nil && v.site.Upgrade.SDK == change.ID() {
				v.remarkOnCandidate(change, record.SDKLatest)
			} else if hasServer {
				v.remarkUntested(change, "was not tested: "+howToTestSDK)
			}
		case sources.KindMCPProtocol:
			if hasServer {
				v.remarkOnProtocol(change.To)
			}
		}
	}
}

func (v *visit) remarkOnCandidate(change sources.Change, name string) {
	switch env := v.state.Environment(name); {
	case env == nil:
	case env.Pending:
		v.remarkUntested(change, "is "+env.Untested)
	case env.Untested != "":
		v.remarkUntested(change, "was not tested: "+env.Untested)
	case len(env.Owed) == 0:
		v.notice(record.Remark, "tested on %s: %s", envVersion(*env), score(env.Verdicts))
	}
}

func (v *visit) remarkUntested(change sources.Change, why string) {
	text := fmt.Sprintf("%s %s %s", sourceName(change.ID()), change.To, why)
	v.notices = append(v.notices, record.Notice{Kind: record.Remark, Site: v.site.Name, Text: text, Untested: true})
}

func (v *visit) remarkOnProtocol(current string) {
	var used runner.Used
	for _, run := range v.runs {
		if run.Env == record.Installed && run.Used.Protocol != "" {
			used = run.Used
		}
	}
	text := fmt.Sprintf("MCP is now at %s; the contract has %s", current, cmp.Or(v.battery.Contract.MCPProtocol, "no version"))
	switch {
	case slices.Contains(used.Protocols, current) || used.Protocol == current:
		text += ", and the server announces the new one"
	case len(used.Protocols) > 0:
		text += ", and the server announces only " + list(used.Protocols)
	case used.Protocol != "":
		text += ", and the server agreed on " + used.Protocol
	}
	v.notice(record.Remark, "%s", text)
}

func (v *visit) remarkOnSpec(change sources.Change) {
	if change.Spec == nil || !slices.Contains(v.battery.Modes(), battery.Native) {
		return
	}
	for _, c := range filter(change.Spec.Changes, func(c spec.Change) bool { return c.Breaking }) {
		text := fmt.Sprintf("%s; %s", c, usageOf(c, v.state.Usage))
		if !rehearsable(c) {
			text += ". This kind of change could not be rehearsed"
		}
		v.notice(record.Remark, "%s", text)
	}
	if behind := v.specLag(); behind != "" && change.Notable {
		v.notice(record.Remark, "%s", behind)
	}
}

// usageOf says where the site's code uses what a change touches.
func usageOf(c spec.Change, usage []runner.Use) string {
	places := placesOf(usage, c.Name)
	switch {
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
func (v *visit) specLag() string {
	date, err := time.Parse(time.DateOnly, v.battery.Contract.Spec)
	if err != nil {
		return ""
	}
	for id, reading := range v.readings {
		if id.Kind != sources.KindSpec {
			continue
		}
		state, _ := sources.SpecOf(reading)
		if commits, days := state.Behind(date); commits > 0 {
			return fmt.Sprintf("the contract's spec date, %s, is %s and %s behind the spec", v.battery.Contract.Spec, words.Count(days, "day"), words.Count(commits, "commit"))
		}
	}
	return ""
}

// remarkOnAbilities says how an engine differs on the control page from when it was last seen.
func (v *visit) remarkOnAbilities(env record.Environment, run record.Run) {
	if env.Name == record.SpecDraft {
		return
	}
	for _, mode := range battery.Modes() {
		before, now := env.Abilities[mode], run.Abilities[mode]
		if before == nil {
			before = v.state.Environment(record.Installed).Abilities[mode]
		}
		if before == nil || now == nil {
			continue
		}
		names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(now)))
		slices.Sort(names)
		var differences []string
		for _, name := range slices.Compact(names) {
			if before[name] != now[name] {
				differences = append(differences, fmt.Sprintf("%s: %s → %s", name, cmp.Or(before[name], "none"), cmp.Or(now[name], "none")))
			}
		}
		if len(differences) > 0 {
			v.notice(record.Remark, "the %s engine's abilities changed on %s: %s", mode, env.Name, strings.Join(differences, "; "))
		}
	}
}

// warnOfExcusedTools tells of tools that an engine has stopped offering. No check flips, since the site is not at fault.
func (v *visit) warnOfExcusedTools(j judge, verdicts []battery.Verdict, on record.Conditions) {
	for _, verdict := range verdicts {
		before, _ := baselineOf(j.env, checkOf(verdict))
		reference, known := baselineOf(j.installed, checkOf(verdict))
		lost := filter(verdict.Excused, func(tool string) bool {
			return !slices.Contains(before.Excused, tool) && !slices.Contains(reference.Excused, tool)
		})
		if known && len(lost) > 0 {
			v.notice(record.ToolsLost, "agents do not get %s with %s, which has no form tools. Those tools go untested in %s mode on %s",
				list(lost), on.Polyfill, verdict.Mode, j.env.Name)
		}
	}
}
