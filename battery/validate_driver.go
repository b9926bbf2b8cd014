package battery

import (
	"fmt"
	"slices"
)

func (b *Battery) validateDriver(v *validator) {
	d := &b.Driver
	v.uncut("ready")
	v.selector("ready", d.Ready)
	v.require(d.ToolsWithin >= 0, "tools_within", "cannot be negative")
	for i, pattern := range d.Ignore {
		at := fmt.Sprintf("ignore[%d]", i)
		v.uncut(at)
		// No pattern that is about a message fits two texts with no letter in common.
		v.require(!pattern.MatchString("qzxjqzxjqzxj") || !pattern.MatchString("wkvfwkvfwkvf"), at, "matches every message, so the errors check could never fail")
		v.require(!isTooBroad(pattern), at, `matches ordinary, unrelated errors, and would hide them. It is a regular expression: `+
			`give more of the message, and escape [ ] ( ) . ? * + | in single quotes, as in '\[TAG\]'`)
	}
	v.stepsOutsideCases("login", d.Login)
	v.require(len(d.Login) == 0 || d.Login[len(d.Login)-1].See != nil, "login", "must end in a see step, which shows that it worked")
	v.stepsOutsideCases("fallback", d.Fallback)
	v.steps("person.confirm", d.Person.Confirm)
	v.steps("person.decline", d.Person.Decline)
	v.steps("person.dismiss", d.Person.Dismiss)
	b.validateCleanup(v)
	for _, name := range sortedKeys(d.Observe) {
		v.require(!slices.Contains(builtInExpectations(), name), "observe."+name, "%s is a built-in key of expect: choose another name", name)
		d.Observe[name] = b.resolveObservation(v, "observe."+name, d.Observe[name])
	}
}

// resolveObservation validates an observation. One probe given for both surfaces
// is kept for those on which it can work.
func (b *Battery) resolveObservation(v *validator, at string, o Observation) Observation {
	if o.Page != o.Server {
		b.validateProbe(v, at+".webmcp", o.Page, PageSurface)
		b.validateProbe(v, at+".mcp", o.Server, ServerSurface)
		return o
	}
	probe := o.Page
	if probe == nil {
		probe = &Probe{}
	}
	onPage := probe.Tool == "" || hasKey(b.Contract.everywhere(PageSurface), probe.Tool)
	onServer := probe.JS == "" && (probe.Tool == "" || hasKey(b.Contract.Server, probe.Tool))
	switch {
	case onPage && onServer:
	case onServer || !onPage && b.Contract.Page == nil:
		o.Page = nil
		b.validateProbe(v, at, probe, ServerSurface)
		return o
	default:
		o.Server = nil
	}
	b.validateProbe(v, at, probe, PageSurface)
	return o
}

func (b *Battery) validateProbe(v *validator, at string, p *Probe, surface Surface) {
	if p == nil {
		return
	}
	sources := slices.DeleteFunc([]string{p.JS, p.Tool, p.URL}, func(s string) bool { return s == "" })
	v.require(len(sources) > 0 || p.JQ != nil, at, "needs one of js, tool, url and jq")
	v.require(len(sources) <= 1, at, "takes only one of js, tool and url")
	v.require(p.JS == "" || surface == PageSurface, at+".js", "an MCP server has no page to run this in")
	v.require(p.Input == nil || p.Tool != "", at+".input", "goes with tool")
	v.address(at+".url", p.URL)
	if p.Tool != "" {
		v.knownTool(at+".tool", string(surface)+" tool", p.Tool, sortedKeys(b.Contract.everywhere(surface)), &b.Contract)
	}
	if p.Input == nil {
		p.Input = map[string]any{}
	}
}
