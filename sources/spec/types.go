package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"webmcp-watcher/sources/spec/internal/webidl"
)

// Unions and overloads are compared pair by pair, so their size and the total work are bounded.
const (
	maxAlternatives = 128
	maxTypePairs    = 200_000
)

// compareTypes reports a change from one type to another, worded as "<what> was A, is now B".
func (c *comparison) compareTypes(v *verdict, what string, before, after webidl.Type, way flow) {
	renamed := c.renamed(before)
	if renamed.String() == after.String() {
		return
	}
	breaking := way.has(supplied) && !c.fits(renamed, after, supplied) || way.has(received) && !c.fits(after, renamed, received)
	was, is := differingNames(before, after)
	v.add(breaking, "%s was %s, is now %s%s", what, before, after, kindChange(c.before.kindOf(was), c.after.kindOf(is)))
	if c.before.kindOf(is) == "" && c.after.kindOf(is) != "" && !slices.Contains(c.successors[was], is) && len(c.successors[was]) < 2 {
		c.successors[was] = append(c.successors[was], is)
	}
}

// differingNames looks inside the wrappers that two types share, such as Promise<sequence<…>>.
func differingNames(before, after webidl.Type) (was, is string) {
	for before.Name == after.Name && len(before.Params) == 1 && len(after.Params) == 1 {
		before, after = before.Params[0], after.Params[0]
	}
	return before.Name, after.Name
}

// kindChange explains a change that the names alone hide, as from a dictionary to an interface.
func kindChange(was, is webidl.Kind) string {
	if was == "" || is == "" || was == is {
		return ""
	}
	return " (" + article(is) + ", not " + article(was) + ")"
}

// renamed is an old type under the names that the new revision uses.
func (c *comparison) renamed(t webidl.Type) webidl.Type {
	if len(c.renames) == 0 {
		return t
	}
	t.Name = cmp.Or(c.renames[t.Name], t.Name)
	t.Params = slices.Clone(t.Params)
	for i, p := range t.Params {
		t.Params[i] = c.renamed(p)
	}
	if t.Name == webidl.Union {
		slices.SortFunc(t.Params, func(x, y webidl.Type) int { return cmp.Compare(x.String(), y.String()) })
	}
	return t
}

// fits reports whether every value of type from will do where type to is expected.
func (c *comparison) fits(from, to webidl.Type, way flow) bool {
	if to.Name == "any" {
		// A page that received any relied on what the prose promised, so no new type is known to be safe.
		return way == supplied || from.Name == "any"
	}
	if from.Nullable && !to.Nullable {
		return false
	}
	for _, f := range alternatives(from) {
		if !slices.ContainsFunc(alternatives(to), func(t webidl.Type) bool { return c.fitsOne(f, t, way) }) {
			return false
		}
	}
	return true
}

func (c *comparison) fitsOne(from, to webidl.Type, way flow) bool {
	if c.typePairs++; c.typePairs > maxTypePairs {
		return true // ends the search at once; compareAPIs then fails
	}
	source := c.after
	if way == supplied && c.before.definitions[from.Name] != nil {
		source = c.before
	}
	kind := source.kindOf(from.Name)
	switch {
	case from.Name == to.Name, way == supplied && isArray(from) && isArray(to):
		return slices.EqualFunc(from.Params, to.Params, func(f, t webidl.Type) bool { return c.fits(f, t, way) })
	case isString(to.Name):
		return isString(from.Name) || from.Name == "ByteString" || kind == webidl.Enum
	case to.Name == "object":
		return way == supplied && (len(from.Params) > 0 || kind != "" && kind != webidl.Enum)
	}
	return widens(from.Name, to.Name) || c.extends(from.Name, to.Name, way)
}

// extends reports whether inheritance makes from do for to.
func (c *comparison) extends(from, to string, way flow) bool {
	d := c.after.definitions[to]
	if way == supplied && d != nil && d.kind == webidl.Dictionary {
		// What a page wrote for a dictionary still does for a child of it that requires nothing more.
		ancestors := c.after.ancestors(to)
		i := slices.Index(ancestors, from)
		return i >= 0 && !c.requiresFields(append(ancestors[:i], to))
	}
	return slices.Contains(c.after.ancestors(from), to)
}

func (c *comparison) requiresFields(dictionaries []string) bool {
	return slices.ContainsFunc(dictionaries, func(name string) bool { return c.demanding[name] })
}

// alternatives are the types that t allows, null aside.
func alternatives(t webidl.Type) []webidl.Type {
	if t.Name == webidl.Union {
		return t.Params
	}
	t.Nullable = false
	return []webidl.Type{t}
}

func isArray(t webidl.Type) bool { return t.Name == "sequence" || t.Name == "FrozenArray" }

func isString(name string) bool {
	return name == "DOMString" || name == "USVString" || name == "CSSOMString"
}

// widens reports whether the numeric type to holds every value of from.
func widens(from, to string) bool {
	for _, chain := range [][]string{
		{"byte", "short", "long", "long long", "double", "unrestricted double"},
		{"octet", "unsigned short", "unsigned long", "unsigned long long", "double", "unrestricted double"},
		{"octet", "short", "long"},
		{"octet", "unsigned short", "long"},
		{"octet", "unsigned short", "unsigned long", "long long"},
		{"float", "double", "unrestricted double"},
		{"float", "unrestricted float", "unrestricted double"},
	} {
		if i := slices.Index(chain, from); i >= 0 && slices.Contains(chain[i:], to) {
			return true
		}
	}
	return false
}

// canonicalValue writes 0x10, 16 and 16.0 alike.
func canonicalValue(v string) string {
	if n, err := strconv.ParseInt(v, 0, 64); err == nil {
		return strconv.FormatInt(n, 10)
	}
	if f, err := strconv.ParseFloat(v, 64); err == nil && strings.ContainsAny(v, ".eE") {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return v
}

func article[T ~string](noun T) string {
	if strings.IndexAny(string(noun), "aeiou") == 0 {
		return "an " + string(noun)
	}
	return "a " + string(noun)
}
