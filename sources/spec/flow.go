package spec

import (
	"slices"

	"webmcp-watcher/sources/spec/internal/webidl"
)

// flow is the way that values cross between a page and the browser. It decides what breaks:
// a page survives the browser accepting more, or handing back less.
type flow uint8

const (
	supplied flow = 1 << iota // by the page
	received                  // by the page
)

func (f flow) has(other flow) bool { return f&other != 0 }

func (f flow) reversed() flow { return f&supplied<<1 | f&received>>1 }

// flows says how each dictionary, enum, callback and typedef is used.
type flows map[string]flow

func traceFlows(a *api) flows {
	f := flows{}
	var pending []*definition
	mark := func(name string, way flow) {
		if d := a.definitions[name]; d != nil && isValue(d.kind) && f[name]|way != f[name] {
			f[name] |= way
			pending = append(pending, d)
		}
	}
	drain := func() {
		for len(pending) > 0 {
			d := pending[0]
			pending = pending[1:]
			mark(d.parent, f[d.name])
			for _, overloads := range d.members {
				for _, m := range overloads {
					way := f.of(d, m)
					eachName(m.Type, func(name string) { mark(name, way) })
					for _, arg := range m.Args {
						eachName(arg.Type, func(name string) { mark(name, way.reversed()) })
					}
				}
			}
		}
	}
	for _, d := range a.definitions {
		if !isValue(d.kind) {
			pending = append(pending, d)
		}
	}
	drain()

	// What nothing here uses is taken for input, as nearly all such definitions are.
	for _, kind := range []webidl.Kind{webidl.Dictionary, webidl.CallbackInterface, webidl.Callback, webidl.Enum, webidl.Typedef} {
		for name, d := range a.definitions {
			if d.kind == kind && f[name] == 0 && !a.dissolved[name] {
				mark(name, supplied)
			}
		}
		drain()
	}
	return f
}

// of is the flow of a member's type. Its arguments flow the other way.
func (f flows) of(d *definition, m member) flow {
	switch {
	case isValue(d.kind):
		return f[d.name]
	case m.Kind == webidl.Attribute && !m.ReadOnly:
		return supplied | received
	}
	return received
}

// isValue reports whether a definition only describes a value, so that its name does not exist for a page.
func isValue(kind webidl.Kind) bool {
	return kind != webidl.Interface && kind != webidl.Namespace && kind != webidl.Mixin
}

func eachName(t webidl.Type, visit func(string)) {
	visit(t.Name)
	for _, p := range t.Params {
		eachName(p, visit)
	}
}

// maxUsers bounds Change.Via.
const maxUsers = 16

// users maps each dictionary, enum and callback to the members that take or give one.
func users(a *api) map[string][]string {
	all := map[string][]string{}
	for _, name := range sortedKeys(a.definitions) {
		d := a.definitions[name]
		for _, memberName := range sortedKeys(d.members) {
			user := d.qualified(memberName)
			note := func(used string) {
				for _, used := range append(a.ancestors(used), used) {
					kind := a.kindOf(used)
					if kind != "" && isValue(kind) && len(all[used]) < maxUsers && !slices.Contains(all[used], user) {
						all[used] = append(all[used], user)
					}
				}
			}
			for _, m := range d.members[memberName] {
				eachName(m.Type, note)
				for _, arg := range m.Args {
					eachName(arg.Type, note)
				}
			}
		}
	}
	return all
}
