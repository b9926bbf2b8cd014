package spec

import (
	"fmt"
	"slices"
	"strings"

	"webmcp-watcher/sources/spec/internal/webidl"
)

// verdict collects the differences found in one definition or member.
type verdict struct {
	breaking bool
	// omitters is set when the change also reaches pages that leave the member out.
	omitters bool
	grave    []string
	mild     []string
}

func (v *verdict) add(breaking bool, format string, args ...any) {
	if detail := fmt.Sprintf(format, args...); breaking {
		v.breaking, v.grave = true, append(v.grave, detail)
	} else {
		v.mild = append(v.mild, detail)
	}
}

func (v *verdict) found() bool { return len(v.grave)+len(v.mild) > 0 }

// detail puts what breaks first, so that clipping never hides it.
func (v *verdict) detail() string { return clip(strings.Join(slices.Concat(v.grave, v.mild), "; ")) }

// compareOverloads compares everything that goes by one name in a definition.
func (c *comparison) compareOverloads(was, is *definition, before, after []member) verdict {
	if len(before) == 1 && len(after) == 1 {
		return c.compareMember(was, is, before[0], after[0])
	}
	var lost []member
	gained := slices.Clone(after)
	for _, b := range before {
		same := func(a member) bool { v := c.compareMember(was, is, b, a); return !v.found() }
		if i := slices.IndexFunc(gained, same); i >= 0 {
			gained = slices.Delete(gained, i, i+1)
		} else {
			lost = append(lost, b)
		}
	}
	if len(lost) == 1 && len(gained) == 1 {
		return c.compareMember(was, is, lost[0], gained[0])
	}
	var v verdict
	for _, b := range lost {
		covers := func(a member) bool { return !c.compareMember(was, is, b, a).breaking }
		v.add(!slices.ContainsFunc(after, covers), "overload %s removed", webidl.ArgumentList(b.Args))
	}
	for _, a := range gained {
		v.add(false, "overload %s added", webidl.ArgumentList(a.Args))
	}
	return v
}

func (c *comparison) compareMember(was, is *definition, before, after member) verdict {
	var v verdict
	if before.Kind != after.Kind {
		v.add(true, "was %s, is now %s", article(before.of), article(after.of))
		return v
	}
	if before.Special != after.Special {
		if before.Special != "" {
			v.add(before.Special != "inherit", "no longer marked %s", before.Special)
		}
		if after.Special != "" {
			v.add(after.Special == "static", "now marked %s", after.Special)
		}
	}
	switch {
	case after.ReadOnly && !before.ReadOnly:
		v.add(true, "now read-only")
	case before.ReadOnly && !after.ReadOnly:
		v.add(false, "no longer read-only")
	}

	way := c.flows.of(was, before)
	switch {
	case after.Required && !before.Required:
		v.add(way.has(supplied), "now required")
		v.omitters = true
	case before.Required && !after.Required:
		v.add(way.has(received) && after.Value == "", "now optional")
	}
	switch {
	case before.Value == after.Value || after.Required:
	case before.Kind == webidl.Constant:
		v.add(true, "value was %s, is now %s", before.Value, after.Value)
	default:
		compareDefaults(&v, "", before.Value, after.Value)
		v.omitters = before.Value != ""
	}

	c.compareResults(&v, before, after, way)
	c.compareArguments(&v, before.Args, after.Args, way.reversed())

	// A change to the definition's own attributes is reported once, for the definition.
	if !slices.Equal(attrKeys(before.Attrs), attrKeys(after.Attrs)) {
		compareAttrs(&v, "", withExposure(before.Attrs, was.attrs), withExposure(after.Attrs, is.attrs))
	}
	return v
}

func (c *comparison) compareResults(v *verdict, before, after member, way flow) {
	switch {
	case before.Kind != webidl.Operation && before.Kind != webidl.Callback:
		c.compareTypes(v, "type", before.Type, after.Type, way)
	case way == received && before.Type.Name != "Promise" && after.Type.Name == "Promise":
		v.add(true, "returned %s, now returns %s, so it rejects where it threw", before.Type, after.Type)
	case way == received && before.Type.Name == "undefined", way == supplied && after.Type.Name == "undefined":
		// Nobody read the result before, or nobody reads it now.
		c.compareTypes(v, "return type", before.Type, after.Type, 0)
	default:
		c.compareTypes(v, "return type", before.Type, after.Type, way)
	}
}

// compareArguments goes by position: a caller never sees an argument's name.
func (c *comparison) compareArguments(v *verdict, before, after []webidl.Argument, way flow) {
	position := map[string]int{}
	for i, a := range after {
		position[a.Name] = i
	}
	for i, b := range before {
		if i >= len(after) {
			v.add(true, "argument %s removed", b.Name)
			continue
		}
		a := after[i]
		what := "argument " + a.Name
		if j, kept := position[b.Name]; kept && a.Name != b.Name {
			v.add(true, "argument %s moved from position %d to %d", b.Name, i+1, j+1)
			continue
		}
		c.compareTypes(v, what, b.Type, a.Type, way)
		switch {
		case b.Variadic && !a.Variadic:
			v.add(true, "%s no longer repeats", what)
		case a.Variadic && !b.Variadic:
			v.add(way.has(received), "%s now repeats", what)
		case b.Optional && !a.Optional:
			v.add(way.has(supplied), "%s is now required", what)
		case a.Optional && !b.Optional:
			v.add(way.has(received), "%s is now optional", what)
		default:
			compareDefaults(v, what+": ", b.Default, a.Default)
		}
		compareAttrs(v, what+": ", b.Attrs, a.Attrs)
	}
	for _, a := range after[min(len(before), len(after)):] {
		if a.Optional || a.Variadic {
			v.add(false, "optional argument %s added", a.Name)
		} else {
			v.add(way.has(supplied), "argument %s added", a.Name)
		}
	}
}

func compareDefaults(v *verdict, prefix, before, after string) {
	switch {
	case before == after:
	case before == "":
		v.add(false, "%snow defaults to %s", prefix, after)
	case after == "":
		v.add(true, "%sno longer defaults to %s", prefix, before)
	default:
		v.add(true, "%sdefault was %s, is now %s", prefix, before, after)
	}
}
