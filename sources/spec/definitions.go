package spec

import (
	"cmp"
	"fmt"
	"slices"

	"webmcp-watcher/sources/spec/internal/webidl"
)

// comparison is the state of one comparison of two APIs.
type comparison struct {
	before, after *api
	flows         flows               // of the old revision, which is what pages were written for
	users         map[string][]string // likewise
	demanding     map[string]bool     // the new revision's dictionaries that have a required field
	renames       map[string]string   // of definitions, old name to new
	successors    map[string][]string // new definitions that stand where an old type stood
	typePairs     int

	changes      []Change
	lost, gained []placed // members that may yet turn out to have moved
}

// placed is a member, with its overloads, and the definition that holds it.
type placed struct {
	owner *definition
	name  string
	// implied is set when the owner is new as a whole, and so stands for the member.
	implied bool
}

func (p placed) first() member { return p.owner.members[p.name][0] }

func (p placed) change(op Op) Change {
	change := Change{Op: op, Name: p.owner.qualified(p.name), Of: p.first().of}
	if change.Name != p.owner.name {
		change.Owner = Construct(p.owner.kind)
	}
	return change
}

func compareAPIs(before, after *api) ([]Change, error) {
	c := &comparison{
		before: before, after: after, flows: traceFlows(before), users: users(before),
		demanding: map[string]bool{}, successors: map[string][]string{},
	}
	for name, d := range after.definitions {
		for _, overloads := range d.members {
			c.demanding[name] = c.demanding[name] || overloads[0].Required
		}
	}
	c.findRenames()

	matched := map[string]bool{}
	for _, name := range sortedKeys(before.definitions) {
		newName := cmp.Or(c.renames[name], name)
		matched[newName] = true
		c.compareDefinition(before.definitions[name], after.definitions[newName])
	}
	for _, name := range sortedKeys(after.definitions) {
		if !matched[name] {
			c.compareDefinition(nil, after.definitions[name])
		}
	}
	c.reportMembers()
	c.nameSuccessors()
	if c.typePairs > maxTypePairs {
		return nil, fmt.Errorf("the revisions differ in more than %d pairs of types", maxTypePairs)
	}
	return c.changes, nil
}

// nameSuccessors says what took the place of a removed definition, where its users agree on one.
func (c *comparison) nameSuccessors() {
	for i, change := range c.changes {
		if names := c.successors[change.Name]; change.Op == Removed && len(names) == 1 {
			c.changes[i].Detail = fmt.Sprintf("the %s gives way to the %s %s", change.Of, c.after.kindOf(names[0]), names[0])
		}
	}
}

// compareDefinition takes nil for a side that lacks the definition.
func (c *comparison) compareDefinition(was, is *definition) {
	switch {
	case is == nil && was.foreign:
		c.compareMembers(was, &definition{name: was.name, kind: was.kind})
	case was == nil && is.foreign:
		c.compareMembers(&definition{name: is.name, kind: is.kind}, is)
	case is == nil:
		if !c.before.dissolved[was.name] && !c.after.dissolved[was.name] {
			c.changes = append(c.changes, whole(Removed, was, was.kind != webidl.Typedef))
		}
	case was == nil:
		if !c.before.dissolved[is.name] && !c.after.dissolved[is.name] {
			c.changes = append(c.changes, whole(Added, is, false))
		}
		for _, name := range is.memberNames() {
			c.gained = append(c.gained, placed{is, name, true})
		}
	case c.before.dissolved[was.name] && c.after.dissolved[is.name]: // a typedef, judged where it is used
	case was.kind != is.kind:
		change := whole(Changed, was, true)
		change.Detail = "was " + article(was.kind) + ", is now " + article(is.kind)
		change.Via = c.users[was.name]
		c.changes = append(c.changes, change)
	default:
		c.compareHeads(was, is)
		c.compareMembers(was, is)
	}
}

func whole(op Op, d *definition, breaking bool) Change {
	return Change{Op: op, Name: d.name, Breaking: breaking, Of: Construct(d.kind), Members: d.memberNames()}
}

// compareHeads compares what two definitions say outside their braces.
func (c *comparison) compareHeads(was, is *definition) {
	if was.name != is.name {
		change := whole(Moved, was, !isValue(was.kind))
		change.To, change.Detail = is.name, "renamed; the members are the same"
		if isValue(was.kind) {
			change.Detail = "renamed; a page never sees this name"
		}
		c.changes = append(c.changes, change)
	}
	var v verdict
	switch {
	case was.foreign && is.foreign:
	case is.foreign:
		v.add(false, "now defined elsewhere")
	case was.foreign:
		v.add(false, "now defined here")
	default:
		c.compareParents(&v, was, is)
		compareAttrs(&v, "", was.attrs, is.attrs)
	}
	if v.found() {
		change := Change{Op: Changed, Name: was.name, Breaking: v.breaking, Detail: v.detail(), Of: Construct(was.kind)}
		if v.breaking {
			change.Members, change.Via = was.memberNames(), c.users[was.name]
		}
		c.changes = append(c.changes, change)
	}
}

func (c *comparison) compareParents(v *verdict, was, is *definition) {
	if cmp.Or(c.renames[was.parent], was.parent) == is.parent {
		return
	}
	lost, gained := unmatched(c.before.ancestors(was.name), c.after.ancestors(is.name), func(name string) string {
		return cmp.Or(c.renames[name], name)
	})
	breaking := len(lost) > 0 || c.flows[was.name].has(supplied) && c.requiresMore(was, gained)
	switch {
	case was.parent == "":
		v.add(breaking, "now inherits from %s", is.parent)
	case is.parent == "":
		v.add(breaking, "no longer inherits from %s", was.parent)
	default:
		v.add(breaking, "inherited from %s, now from %s", was.parent, is.parent)
	}
}

// requiresMore reports whether new ancestors require a field that the old dictionary did not have.
func (c *comparison) requiresMore(was *definition, ancestors []string) bool {
	return slices.ContainsFunc(ancestors, func(ancestor string) bool {
		if !c.demanding[ancestor] {
			return false
		}
		for name, overloads := range c.after.definitions[ancestor].members {
			if overloads[0].Required && c.before.lookup(was, name) == nil {
				return true
			}
		}
		return false
	})
}

// compareMembers looks through inheritance: a member that went to a parent is still there for a page.
func (c *comparison) compareMembers(was, is *definition) {
	names := slices.Concat(sortedKeys(was.members), sortedKeys(is.members))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		before, after := c.before.lookup(was, name), c.after.lookup(is, name)
		switch {
		case after == nil:
			c.lost = append(c.lost, placed{owner: was, name: name})
		case before == nil:
			c.gained = append(c.gained, placed{owner: is, name: name})
		default:
			v := c.compareOverloads(was, is, before, after)
			if !v.found() {
				continue
			}
			change := Change{Op: Changed, Name: was.qualified(name), Breaking: v.breaking, Detail: v.detail(), Of: before[0].of}
			if name != "" {
				change.Owner = Construct(was.kind)
			}
			if v.breaking && (v.omitters || was.kind != webidl.Dictionary) {
				change.Via = c.users[was.name]
			}
			c.changes = append(c.changes, change)
		}
	}
}
