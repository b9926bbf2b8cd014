package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"webmcp-watcher/sources/spec/internal/webidl"
)

// Mixins, typedefs and inheritance multiply what a small file says, so the merged API has limits of its own.
const (
	maxParts     = 500_000 // members and types; the whole web platform has about a tenth of that
	maxOverloads = 32
)

// api is a revision's IDL as a page meets it: partials and mixins merged, typedefs replaced by what they stand for.
type api struct {
	definitions map[string]*definition
	// dissolved are the mixins and typedefs that were merged into their users. A page cannot see their names.
	dissolved map[string]bool
	parts     int
	err       error
}

type definition struct {
	name   string
	kind   webidl.Kind
	parent string
	attrs  []webidl.Attr
	// foreign is set when another specification defines it and this one only adds members, as with Document.
	foreign bool
	members map[string][]member // overloads share a name
}

type member struct {
	webidl.Member
	of Construct
}

func newAPI(parsed []webidl.Definition) (*api, error) {
	a := &api{definitions: map[string]*definition{}, dissolved: map[string]bool{}}
	for _, p := range parsed {
		a.declare(p)
	}
	for _, p := range parsed {
		for _, m := range p.Members {
			if p.Partial || p.Kind == webidl.Mixin {
				m.Attrs = withExposure(m.Attrs, p.Attrs)
			}
			a.add(a.definitions[p.Name], member{m, constructOf(m)})
		}
	}
	included := map[[2]string]bool{}
	for _, p := range parsed {
		if pair := [2]string{p.Name, p.Parent}; p.Kind == webidl.Includes && !included[pair] {
			included[pair] = true
			a.include(a.definitions[p.Name], p.Parent)
		}
	}
	for name := range a.dissolved {
		delete(a.definitions, name)
	}
	a.resolveTypes()
	for _, name := range sortedKeys(a.definitions) {
		if len(a.ancestors(name)) > webidl.MaxDepth {
			a.fail("%.80s inherits from itself or more than %d deep", name, webidl.MaxDepth)
		}
	}
	return a, a.err
}

func (a *api) fail(format string, args ...any) {
	if a.err == nil {
		a.err = fmt.Errorf(format, args...)
	}
}

// spend counts parts against the limit, and reports whether the work may go on.
func (a *api) spend(parts int) bool {
	if a.parts += parts; a.parts > maxParts {
		a.fail("IDL of more than %d members and types once mixins and typedefs are expanded", maxParts)
	}
	return a.err == nil
}

func (a *api) declare(p webidl.Definition) {
	d := a.definitions[p.Name]
	if d == nil {
		d = &definition{name: p.Name, kind: p.Kind, foreign: true, members: map[string][]member{}}
		a.definitions[p.Name] = d
	}
	switch {
	case p.Kind == webidl.Includes && d.kind == webidl.Includes:
		d.kind = webidl.Interface
	case p.Kind != webidl.Includes && !p.Partial:
		d.kind, d.parent, d.attrs, d.foreign = p.Kind, p.Parent, p.Attrs, false
	}
}

func (a *api) add(d *definition, m member) {
	if len(d.members[m.Name]) == maxOverloads {
		a.fail("%.80s.%.80s has more than %d overloads", d.name, m.Name, maxOverloads)
	}
	if a.spend(1) {
		d.members[m.Name] = append(d.members[m.Name], m)
	}
}

func (a *api) include(d *definition, name string) {
	mixin := a.definitions[name]
	if mixin == nil || mixin.kind != webidl.Mixin || mixin.foreign {
		// Another specification has the members, so the statement stands for them.
		a.add(d, member{webidl.Member{Kind: webidl.Includes, Name: name}, Mixin})
		return
	}
	if mixin == d || a.err != nil {
		return
	}
	a.dissolved[name] = true
	for _, overloads := range mixin.members {
		for _, m := range overloads {
			a.add(d, m)
		}
	}
}

func constructOf(m webidl.Member) Construct {
	if m.Kind == webidl.Attribute && strings.HasPrefix(m.Name, "on") && strings.HasSuffix(m.Type.Name, "EventHandler") {
		return EventHandler
	}
	return Construct(m.Kind)
}

// resolveTypes puts every member in its canonical form.
func (a *api) resolveTypes() {
	aliases := map[string]webidl.Type{}
	for name, d := range a.definitions {
		if d.kind == webidl.Typedef && len(d.members[""]) > 0 {
			aliases[name] = d.members[""][0].Type
		}
	}
	for _, d := range a.definitions {
		for _, overloads := range d.members {
			for i := range overloads {
				m := &overloads[i]
				m.Type, m.Attrs = a.resolve(m.Type, m.Attrs, aliases)
				m.Value = canonicalValue(m.Value)
				if !a.spend(len(m.Args)) {
					return
				}
				m.Args = slices.Clone(m.Args)
				for j := range m.Args {
					arg := &m.Args[j]
					arg.Type, arg.Attrs = a.resolve(arg.Type, arg.Attrs, aliases)
					arg.Default = canonicalValue(arg.Default)
				}
			}
		}
	}
}

// resolve expands typedefs, and flattens and sorts unions. The type's extended attributes join attrs,
// because the grammar lets most of them stand in either place.
func (a *api) resolve(t webidl.Type, attrs []webidl.Attr, aliases map[string]webidl.Type) (webidl.Type, []webidl.Attr) {
	attrs = slices.Clone(attrs)
	var walk func(t webidl.Type, depth int) webidl.Type
	walk = func(t webidl.Type, depth int) webidl.Type {
		if depth > webidl.MaxDepth {
			a.fail("a typedef refers to itself or is nested more than %d deep", webidl.MaxDepth)
		}
		if !a.spend(1 + len(t.Attrs)) {
			return t
		}
		attrs = append(attrs, t.Attrs...)
		if alias, ok := aliases[t.Name]; ok {
			a.dissolved[t.Name] = true
			alias.Nullable = alias.Nullable || t.Nullable
			return walk(alias, depth+1)
		}
		resolved := webidl.Type{Name: t.Name, Nullable: t.Nullable}
		for _, p := range t.Params {
			if p = walk(p, depth+1); t.Name != webidl.Union {
				resolved.Params = append(resolved.Params, p)
				continue
			}
			resolved.Nullable = resolved.Nullable || p.Nullable
			resolved.Params = append(resolved.Params, alternatives(p)...)
		}
		if t.Name == webidl.Union {
			if len(resolved.Params) > maxAlternatives {
				a.fail("a union of more than %d types", maxAlternatives)
				return t
			}
			slices.SortFunc(resolved.Params, func(x, y webidl.Type) int { return cmp.Compare(x.String(), y.String()) })
		}
		return resolved
	}
	a.spend(len(attrs))
	t = walk(t, 0)
	return t, attrs
}

// ancestors lists what name inherits from, nearest first. It gives up just beyond the limit.
func (a *api) ancestors(name string) []string {
	var names []string
	for d := a.definitions[name]; d != nil && d.parent != "" && len(names) <= webidl.MaxDepth; d = a.definitions[d.parent] {
		names = append(names, d.parent)
	}
	return names
}

// lookup finds a member of d, its own or an inherited one.
func (a *api) lookup(d *definition, name string) []member {
	if name == "constructor" {
		return d.members[name]
	}
	for ; d != nil; d = a.definitions[d.parent] {
		if overloads := d.members[name]; overloads != nil {
			return overloads
		}
	}
	return nil
}

// kindOf is empty for a built-in type and for one from another specification.
func (a *api) kindOf(name string) webidl.Kind {
	if d := a.definitions[name]; d != nil {
		return d.kind
	}
	return ""
}

func (d *definition) memberNames() []string {
	if d.kind == webidl.Callback || d.kind == webidl.Typedef {
		return nil
	}
	return sortedKeys(d.members)
}

// qualified is Definition.member, or Definition alone for the signature of a callback or typedef.
func (d *definition) qualified(member string) string {
	switch {
	case member != "":
		return d.name + "." + member
	case d.kind == webidl.Enum:
		return d.name + `.""`
	}
	return d.name
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
