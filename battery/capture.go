package battery

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"webmcp-watcher/battery/internal/match"
)

// Offer is what a live site offers.
type Offer struct {
	// Page and Server are nil for a surface that was not looked at, and empty for one with no tools.
	Page, Server []Tool
	// Routes holds all the tools present on each of the contract's routes.
	Routes map[string][]Tool
	// Ways holds the steps that lead to each of Routes, for a contract that is yet to be written.
	Ways map[string][]Step
	// Uncarried names the hints and fields that the page's engine cannot show, as in a Listing.
	// They stay as they are frozen. Nil means that the engine was not probed.
	Uncarried []string
	// Protocol is the MCP version agreed.
	Protocol string
	// Protocols are all the versions that the server accepts, newest first; nil if they were not tried.
	Protocols []string
	// SignIn says that a request without a token gets a 401 that leads to sign-in metadata.
	SignIn bool
	// Prompts and Resources are the server's, and nil where they could not be listed.
	Prompts   []Prompt
	Resources []Resource
	// Faults are the ways in which the server breaks the protocol. No contract can take them in.
	Faults []Difference
	// Warnings tell of the clients that the server locks out.
	Warnings []Warning
	// Lifecycle is what each mode's engine did with the probe tool.
	Lifecycle map[Mode]Lifecycle
	// Refused names the tools that the start page tried to register, and the engine turned down.
	Refused []string
	// HasTrialToken says that the start page has an origin-trial token for WebMCP, valid or not.
	HasTrialToken bool
}

// NewContract returns the text of a contract.json that freezes all of an offer.
// The spec date may be empty.
func NewContract(offer Offer, spec string) ([]byte, error) {
	c := Contract{Format: format, Spec: spec}
	if len(offer.Lifecycle) > 0 && len(offer.Page) > 0 {
		c.Lifecycle = map[Mode]Lifecycle{}
	}
	if len(offer.Ways) > 0 {
		// The start page may have no tools of its own.
		c.Page, c.Routes = map[string]FrozenTool{}, map[string]Route{}
	}
	for name, steps := range offer.Ways {
		c.Routes[name] = Route{Steps: steps}
	}
	c, err := c.capture(offer)
	if err != nil {
		return nil, err
	}
	if len(c.Surfaces()) == 0 {
		return nil, errors.New("the site offers no tools, so there is nothing to freeze")
	}
	return indentJSON(c)
}

// capture returns the contract that freezes an offer. What the offer does not cover stays as it is.
func (c *Contract) capture(offer Offer) (Contract, error) {
	next := *c
	var err error
	uncarried := offer.uncarried()
	if covers(offer.Page, c.Page) {
		if next.Page, err = freezeTools(PageSurface, offer.Page, c.Page); err != nil {
			return next, err
		}
		c.keepUncarried(next.Page, "", uncarried)
	}
	if covers(offer.Server, c.Server) {
		if next.Server, err = freezeTools(ServerSurface, offer.Server, c.Server); err != nil {
			return next, err
		}
		next.MCPProtocol = cmp.Or(offer.Protocol, c.MCPProtocol)
		next.captureServerExtras(offer)
	}
	next.Routes = maps.Clone(c.Routes)
	for _, name := range c.RouteNames() {
		route := c.Routes[name]
		if tools, visited := offer.Routes[name]; visited {
			all, err := freezeTools(PageSurface, tools, c.Tools(PageSurface, name))
			if err != nil {
				return next, fmt.Errorf("route %s: %w", name, err)
			}
			c.keepUncarried(all, name, uncarried)
			route.Without = slices.DeleteFunc(sortedKeys(next.Page), func(tool string) bool { return hasKey(all, tool) })
			maps.DeleteFunc(all, func(tool string, frozen FrozenTool) bool { return digest(frozen) == digest(next.Page[tool]) })
			route.Tools = all
		} else {
			route.Without = slices.DeleteFunc(slices.Clone(route.Without), func(tool string) bool { return !hasKey(next.Page, tool) })
		}
		next.Routes[name] = route
	}
	if c.Lifecycle != nil {
		next.Lifecycle = maps.Clone(c.Lifecycle)
		for mode, seen := range offer.Lifecycle {
			next.Lifecycle[mode] = seen.frozenLike(c.Lifecycle[mode])
		}
	}
	return next, nil
}

// covers reports whether an offer speaks for a surface. One with no tools does not add it.
func covers(offered []Tool, frozen map[string]FrozenTool) bool {
	return len(offered) > 0 || offered != nil && frozen != nil
}

func hasKey[V any](m map[string]V, key string) bool {
	_, ok := m[key]
	return ok
}

// frozenLike spells out what did not happen, which would otherwise be read as the spec's default.
// It keeps every event only where the contract already does, since engines gain and lose those that nobody hears.
func (l Lifecycle) frozenLike(was Lifecycle) Lifecycle {
	frozen := Lifecycle{Duplicate: cmp.Or(l.Duplicate, NoError), Abort: cmp.Or(l.Abort, NoError)}
	if was.Events != nil || l.Fires == nil {
		frozen.Events = append([]string{}, l.Events...)
	}
	if was.Events == nil || was.Fires != nil {
		frozen.Fires = l.Fires
	}
	return frozen
}

func freezeTools(surface Surface, tools []Tool, old map[string]FrozenTool) (map[string]FrozenTool, error) {
	frozen := map[string]FrozenTool{}
	for _, tool := range tools {
		if hasKey(frozen, tool.Name) {
			return nil, fmt.Errorf("the site registers %s twice: fix that before freezing", match.Show(tool.Name))
		}
		was, known := old[tool.Name]
		now := freezeTool(tool, was)
		// Not on a page, where one engine drops what another carries.
		if surface == ServerSurface {
			now.freezeAbsences(was, !known)
		}
		frozen[tool.Name] = now
	}
	return frozen, nil
}

func freezeTool(tool Tool, was FrozenTool) FrozenTool {
	now := FrozenTool{
		Description:  keepPatterns(was.Description, tool.Description),
		InputSchema:  keepPatterns(was.InputSchema, schemaValue(tool.InputSchema)),
		OutputSchema: keepPatterns(was.OutputSchema, schemaValue(tool.OutputSchema)),
		Annotations:  map[string]any{},
		AutoSubmit:   tool.AutoSubmit,
	}
	if title := keepPatterns(was.Title, tool.Title); title != "" || was.Title != nil {
		now.Title = title
	}
	if now.InputSchema == nil {
		now.InputSchema = map[string]any{} // so that a first parameter is noticed
	}
	for _, hint := range keysOfBoth(was.Annotations, tool.Annotations) {
		value := keepPatterns(was.Annotations[hint], match.Normalize(tool.Annotations[hint]))
		switch misspelt := misspeltHint(hint) != ""; {
		case match.IsOperator(value):
		case misspelt && value == true:
			value = map[string]any{"$type": "boolean"} // as true, it would be refused as the contract's own slip
		case misspelt || slices.Contains(knownHints(), hint):
			value = freezeHint(value)
		}
		if value != nil && (value != false || defaultsToTrue(hint)) {
			now.Annotations[hint] = value
		}
	}
	return now
}

// freezeHint gives a hint that is no boolean as an operator. Written as it is, "true" would be refused as a slip of the pen.
func freezeHint(value any) any {
	switch value := value.(type) {
	case nil, bool:
		return value
	case string:
		return map[string]any{"$pattern": "^" + regexp.QuoteMeta(value) + "$"}
	case float64:
		return map[string]any{"$gte": value, "$lte": value}
	}
	return map[string]any{"$type": match.TypeOf(value)}
}

// freezeAbsences spells out what a server's tool lacks, so that its arrival is noticed.
// What the contract has left out of a tool so far stays out.
func (t *FrozenTool) freezeAbsences(was FrozenTool, isNew bool) {
	if t.Title == nil && isNew {
		t.Title = ""
	}
	if t.OutputSchema == nil && (isNew || was.OutputSchema != nil) {
		t.OutputSchema = map[string]any{}
	}
	for _, hint := range []string{destructiveHint, openWorldHint} {
		if !hasKey(t.Annotations, hint) && (isNew || hasKey(was.Annotations, hint)) {
			t.Annotations[hint] = nil
		}
	}
}

// keepPatterns returns now, with each operator of old that still stands for its value.
func keepPatterns(old, now any) any {
	if match.IsOperator(old) {
		if same(old, now) {
			return old
		}
		return now
	}
	switch now := now.(type) {
	case map[string]any:
		old, _ := old.(map[string]any)
		kept := map[string]any{}
		for _, key := range keysOfBoth(old, now) {
			if value := keepPatterns(old[key], now[key]); value != nil || hasKey(now, key) {
				kept[key] = value
			}
		}
		return kept
	case []any:
		old, _ := old.([]any)
		kept := make([]any, len(now))
		for i, item := range now {
			kept[i] = keepPatterns(predecessor(old, i, item), item)
		}
		return kept
	}
	return now
}

// predecessor returns the item of old that the one now at an index comes from, or nil.
// An item that was added before a pattern must not unseat it.
func predecessor(old []any, index int, item any) any {
	for _, alike := range []func(was, now any) bool{reflect.DeepEqual, same} {
		if index < len(old) && alike(old[index], item) {
			return old[index]
		}
		if at := slices.IndexFunc(old, func(was any) bool { return alike(was, item) }); at >= 0 {
			return old[at]
		}
	}
	if index < len(old) {
		return old[index]
	}
	return nil
}

// withNewRoutesFitted returns the contract as a capture should be compared with it. A route that has
// only its steps, and was never sealed, has not lost those of the start page's tools that it lacks.
func (c *Contract) withNewRoutesFitted(offer Offer, sealed inventory) *Contract {
	fitted := *c
	fitted.Routes = maps.Clone(c.Routes)
	for name, route := range c.Routes {
		if len(route.Tools)+len(route.Without) > 0 || hasKey(sealed, item{"route", name, PageSurface}.key()) {
			continue
		}
		route.Without = slices.DeleteFunc(sortedKeys(c.Page), func(frozen string) bool {
			return slices.ContainsFunc(offer.Routes[name], func(tool Tool) bool { return tool.Name == frozen })
		})
		fitted.Routes[name] = route
	}
	return &fitted
}

// compareOffer returns how all that an offer covers departs from the contract.
func (c *Contract) compareOffer(offer Offer) []Difference {
	var all []Difference
	uncarried := offer.uncarried()
	if offer.Page != nil {
		all = c.Compare(Listing{Surface: PageSurface, Tools: offer.Page, Uncarried: uncarried})
	}
	onPage := slices.Clone(all)
	for _, route := range c.RouteNames() {
		if tools, visited := offer.Routes[route]; visited {
			all = append(all, slices.DeleteFunc(c.Compare(Listing{Surface: PageSurface, Route: route, Tools: tools, Uncarried: uncarried}), func(d Difference) bool {
				return slices.ContainsFunc(onPage, func(told Difference) bool { told.Text = d.Text; return told == d })
			})...)
		}
	}
	if offer.Server != nil {
		served := Listing{
			Surface: ServerSurface, Tools: offer.Server, Prompts: offer.Prompts, Resources: offer.Resources,
			Protocol: cmp.Or(offer.Protocol, c.MCPProtocol),
		}
		for _, d := range c.Compare(served) {
			if d.Tool != "" && c.Page != nil {
				d.Text += " (mcp)"
			}
			all = append(all, d)
		}
	}
	for _, mode := range sortedKeys(offer.Lifecycle) {
		want, frozen := c.LifecycleFor(mode)
		if got := offer.Lifecycle[mode].frozenLike(want); frozen && digest(want) != digest(got) {
			all = append(all, Difference{
				Field: "lifecycle." + string(mode), Fault: FaultLifecycle, Want: match.JSON(want), Got: match.JSON(got),
				Text: fmt.Sprintf("the lifecycle in %s %s", mode, became(want, got)),
			})
		}
	}
	return all
}

func indentJSON(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("write JSON: %w", err)
	}
	return text.Bytes(), nil
}
