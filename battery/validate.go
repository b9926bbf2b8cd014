package battery

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/selector"
	"webmcp-watcher/internal/yamlfile"
)

// validator keeps the first mistake found in one file.
type validator struct {
	doc *yamlfile.Doc
	err error
}

const cutByComment = `" #" starts a comment, which cuts this value short: put the value in quotes, or a space after the #`

func (v *validator) require(ok bool, path, format string, args ...any) {
	if !ok && v.err == nil {
		v.err = v.doc.Errorf(path, format, args...)
	}
}

func (v *validator) oneOf(path, what, name string, choices []string) {
	if !slices.Contains(choices, name) {
		v.require(false, path, "%v", unknown(what, name, choices))
	}
}

// uncut refuses a text that lost its end to a comment, as it would match more than was meant.
func (v *validator) uncut(paths ...string) {
	for _, path := range paths {
		v.require(!v.doc.CutByComment(path), path, cutByComment)
	}
}

func (v *validator) address(path, address string) {
	// A placeholder may stand where no brace is allowed.
	parsed, err := url.Parse(strings.NewReplacer("{{", "", "}}", "").Replace(address))
	v.require(err == nil && slices.Contains([]string{"", "http", "https"}, parsed.Scheme), path, "want a path, or an http or https address")
}

func (v *validator) steps(path string, steps []Step) {
	for i, step := range steps {
		v.step(fmt.Sprintf("%s[%d]", path, i), step)
	}
}

func (v *validator) step(path string, step Step) {
	action, _, _ := strings.Cut(step.String(), " ")
	at := path + "." + action
	v.uncut(at, at+".selector", at+".text")
	switch {
	case step.Goto != "":
		v.address(at, step.Goto)
	case step.Press != nil:
		v.require(step.Press.Key != "", at, "needs a key, such as Enter")
	case !step.Back && step.Dialog == "":
		v.require(strings.TrimSpace(step.Selector()) != "", at, "needs a selector")
	}
	v.selector(at, step.Selector())
	if fill := step.Fill; fill != nil {
		v.require(fill.Secret != "" || v.doc.Has(at+".text"), at, "needs text or secret")
		v.require(fill.Secret == "" || fill.Text == "", at, "takes text or secret, not both")
	}
	v.require(step.Select == nil || v.doc.Has(at+".option"), at, "needs an option")
}

func (v *validator) selector(path, written string) {
	if strings.TrimSpace(written) == "" || strings.Contains(written, "{{") {
		return // one with a placeholder is read once that has its value
	}
	_, err := selector.Parse(written)
	v.require(err == nil, path, "%v", err)
}

// stepsOutsideCases are steps that run where nothing has been saved.
func (v *validator) stepsOutsideCases(path string, steps []Step) {
	v.steps(path, steps)
	for i := range steps {
		for _, name := range match.Names(stepTexts(steps[i : i+1])) {
			v.require(name == match.RunName, fmt.Sprintf("%s[%d]", path, i), "{{%s}} has no value here; only {{run}} has", name)
		}
	}
}

func (c *Contract) validate(v *validator) {
	v.require(len(c.Surfaces()) > 0, "", "needs webmcp, mcp or both, each with the tools to freeze")
	for _, surface := range []Surface{PageSurface, ServerSurface} {
		at := string(surface)
		v.require(!v.doc.Has(at) || len(c.everywhere(surface)) > 0, at, "has no tools, so it would pass on a site that is broken")
		v.frozenTools(at, c.Tools(surface, ""))
	}
	protocolKey := "mcp_protocol"
	if c.kit {
		protocolKey = "protocolo_mcp"
	}
	v.require(c.MCPProtocol == "" || isDate(c.MCPProtocol) || strings.HasPrefix(c.MCPProtocol, "DRAFT"), protocolKey, "want an MCP version, such as 2026-07-28")
	c.validateServerExtras(v)
	c.validateAgents(v)
	for _, section := range []string{"routes", CheckLifecycle, CheckTeardown, CheckBFCache} {
		v.require(c.Page != nil || !v.doc.Has(section), section, "is about the page, but the contract has no webmcp")
	}
	const isNull = "is null, which would turn the check off: write {} for its defaults, or leave the key out"
	v.require(c.Lifecycle != nil || !v.doc.Has(CheckLifecycle), CheckLifecycle, isNull)
	v.require(c.Teardown != nil || !v.doc.Has(CheckTeardown), CheckTeardown, isNull)
	v.require(c.BFCache != nil || !v.doc.Has(CheckBFCache), CheckBFCache, isNull)
	for _, name := range c.RouteNames() {
		route, at := c.Routes[name], "routes."+name
		v.require(name != "", "routes", "a route needs a name")
		v.require(len(route.Steps) > 0, at, "needs the steps that lead there")
		v.stepsOutsideCases(at+".steps", route.Steps)
		v.stepsOutsideCases(at+".back", route.Back)
		v.frozenTools(at+".tools", route.Tools)
		for i, tool := range route.Without {
			v.knownTool(fmt.Sprintf("%s.without[%d]", at, i), "tool", tool, sortedKeys(c.Page), c)
			v.require(!hasKey(route.Tools, tool), at+".without", "%s is also among the route's tools", tool)
		}
	}
	for _, mode := range sortedKeys(c.Lifecycle) {
		v.require(mode.hasPageAPI(), CheckLifecycle+"."+string(mode), "only polyfill and native have this check")
	}
	for _, mode := range sortedKeys(c.Teardown) {
		v.require(mode.hasPageAPI(), CheckTeardown+"."+string(mode), "only polyfill and native have this check")
	}
}

func (v *validator) frozenTools(path string, tools map[string]FrozenTool) {
	for _, name := range sortedKeys(tools) {
		tool, at := tools[name], path+"."+name
		v.require(name != "", path, "a tool needs a name")
		v.frozenText(at+".title", tool.Title)
		v.frozenText(at+".description", tool.Description)
		v.frozenSchema(at+".inputSchema", tool.InputSchema)
		v.frozenSchema(at+".outputSchema", tool.OutputSchema)
		v.patterns(at+".annotations", tool.Annotations)
		for _, hint := range knownHints() {
			_, isBool := tool.Annotations[hint].(bool)
			v.require(isBool || tool.Annotations[hint] == nil || match.IsOperator(tool.Annotations[hint]), at+".annotations."+hint, "want true or false")
		}
		for _, hint := range sortedKeys(tool.Annotations) {
			meant := misspeltHint(hint)
			v.require(meant == "" || match.IsOperator(tool.Annotations[hint]), at+".annotations."+hint,
				`unknown hint; did you mean %q? If the site does spell it so, give an operator, such as {"$type": "boolean"}`, meant)
		}
	}
}

func (v *validator) frozenText(path string, value any) {
	v.expected(path, value)
	_, isText := value.(string)
	v.require(value == nil || isText || match.IsOperator(value), path, `want text, or a pattern such as {"$pattern": "^Books"}`)
}

func (v *validator) frozenSchema(path string, value any) {
	_, isObject := value.(map[string]any)
	_, isBool := value.(bool)
	v.require(value == nil || isObject || isBool, path, "want a JSON Schema")
	v.patterns(path, value)
}

// patterns checks each $pattern in a schema. Other keys with a $ are the schema's own.
func (v *validator) patterns(path string, value any) {
	eachObject(path, value, func(at string, object map[string]any) {
		if _, ok := object["$pattern"].(string); ok {
			v.expected(at, object)
		}
	})
}

func eachObject(path string, value any, visit func(path string, object map[string]any)) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			eachObject(fmt.Sprintf("%s[%d]", path, i), item, visit)
		}
	case map[string]any:
		visit(path, value)
		for _, key := range sortedKeys(value) {
			eachObject(path+"."+key, value[key], visit)
		}
	}
}

func (v *validator) expected(path string, want any) {
	if flaw := match.Validate(want); flaw != nil {
		v.require(false, path+flaw.Path, "%s", flaw.Cause)
	}
	eachObject(path, want, func(at string, _ map[string]any) { v.uncut(at+".$contains", at+".$pattern") })
}
