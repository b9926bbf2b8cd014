package spec

import (
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/sources/spec/internal/webidl"
)

// findRenames pairs a definition that went with one that came, where both have the same members.
func (c *comparison) findRenames() {
	only := func(a, other *api) (defs []*definition) {
		for name, d := range a.definitions {
			if other.definitions[name] == nil && !d.foreign && len(d.members) > 0 && d.kind != webidl.Typedef {
				defs = append(defs, d)
			}
		}
		return defs
	}
	shape := func(d *definition) string {
		parts := []string{string(d.kind)}
		for _, name := range sortedKeys(d.members) {
			parts = append(parts, name, c.signature(d.members[name]))
		}
		return strings.Join(parts, "\n")
	}
	renames := map[string]string{}
	for was, is := range soleMatches(only(c.before, c.after), only(c.after, c.before), shape) {
		renames[was.name] = is.name
	}
	c.renames = renames
}

// reportMembers reports the members that went or came, as one move where a pair is unambiguous.
func (c *comparison) reportMembers() {
	c.reportMoves("", func(p placed) string { return p.name })
	c.reportMoves("probably renamed, as the signature is the same", func(p placed) string {
		if renamed, ok := c.renames[p.owner.name]; ok {
			return renamed
		}
		return p.owner.name
	})
	for _, p := range c.lost {
		change := p.change(Removed)
		change.Breaking = true
		if p.owner.kind == webidl.Enum {
			change.Via = c.users[p.owner.name]
		}
		c.changes = append(c.changes, change)
	}
	for _, p := range c.gained {
		if p.implied {
			continue
		}
		change := p.change(Added)
		if p.first().Required {
			change.Detail = "required"
			// Another specification's dictionary has no flow here, and is taken for input.
			if change.Breaking = c.flows[p.owner.name] != received; change.Breaking {
				change.Via = c.users[p.owner.name]
			}
		}
		c.changes = append(c.changes, change)
	}
}

// reportMoves pairs the lost and gained members that share a signature and what kept returns.
func (c *comparison) reportMoves(detail string, kept func(placed) string) {
	moves := soleMatches(c.lost, c.gained, func(p placed) string {
		if kind := p.first().Kind; kind != webidl.Attribute && kind != webidl.Operation && kind != webidl.Field && kind != webidl.Constant {
			return ""
		}
		return kept(p) + "\n" + c.signature(p.owner.members[p.name])
	})
	taken := map[placed]bool{}
	for from, to := range moves {
		taken[from], taken[to] = true, true
		change := from.change(Moved)
		change.To, change.Breaking, change.Detail = to.owner.qualified(to.name), true, detail
		if to.first().Required {
			change.Via = c.users[to.owner.name]
		}
		c.changes = append(c.changes, change)
	}
	isTaken := func(p placed) bool { return taken[p] }
	c.lost, c.gained = slices.DeleteFunc(c.lost, isTaken), slices.DeleteFunc(c.gained, isTaken)
}

// signature is how a member is used, without its name and extended attributes.
func (c *comparison) signature(overloads []member) string {
	all := make([]string, len(overloads))
	for i, m := range overloads {
		args := slices.Clone(m.Args)
		for j := range args {
			args[j].Type = c.renamed(args[j].Type)
		}
		all[i] = fmt.Sprintln(m.Kind, m.Special, m.ReadOnly, m.Required, c.renamed(m.Type), webidl.ArgumentList(args), m.Value)
	}
	slices.Sort(all)
	return strings.Join(all, "")
}

// soleMatches pairs the items whose key occurs exactly once on each side. An empty key matches nothing.
func soleMatches[T comparable](before, after []T, key func(T) string) map[T]T {
	group := func(items []T) map[string][]T {
		groups := map[string][]T{}
		for _, item := range items {
			k := key(item)
			groups[k] = append(groups[k], item)
		}
		return groups
	}
	pairs, candidates := map[T]T{}, group(after)
	for k, items := range group(before) {
		if k != "" && len(items) == 1 && len(candidates[k]) == 1 {
			pairs[items[0]] = candidates[k][0]
		}
	}
	return pairs
}
