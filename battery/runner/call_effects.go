package runner

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
)

// mostToolMeters bounds the read-only calls that are made around a call to see its effect.
const mostToolMeters = 5

// Reading is a number that was read before and after a call, with the way to read it again.
type Reading struct {
	// Name is an observation's, if InDriver. Otherwise it is the site's own word for what is counted.
	Name     string
	InDriver bool
	// JS, or else Tool, Input and JQ, are as in an observation. They are empty if InDriver.
	JS, Tool, JQ string
	Input        map[string]any

	Before, After float64
	// Counts says that it is the length of a list.
	Counts bool
	// zeroIfAbsent says that it stood at 0 if it could not be found before the call.
	zeroIfAbsent bool
}

// Change is rounded as $delta is.
func (r Reading) Change() float64 { return math.Round((r.After-r.Before)*1e6) / 1e6 }

func (r Reading) key() string {
	return match.JSON([]any{r.Name, r.InDriver, r.JS, r.Tool, r.Input, r.JQ})
}

// meter is a call of a read-only tool, in whose result an effect may show.
type meter struct {
	tool  string
	input map[string]any
}

func (c *caller) measuresEffects() bool { return c.ForCase && (!c.called.Harmless || c.Person != "") }

// metersAmong picks the read-only tools that need no input, or for which a case has one.
func (c *caller) metersAmong(tools []battery.Tool) []meter {
	if !c.measuresEffects() {
		return nil
	}
	var meters []meter
	for _, tool := range tools {
		schema, _ := tool.InputSchema.(map[string]any)
		required, _ := schema["required"].([]any)
		i := slices.IndexFunc(c.Battery.Cases, func(one battery.Case) bool {
			return one.Tool == tool.Name && one.Expect.HasResult && len(match.Names(one.Input)) == 0
		})
		switch {
		case tool.Name == c.Tool, tool.AutoSubmit != nil: // a form may wait for the person
		case !c.frozenReadOnly(tool.Name), !c.isReadOnly(tool):
		case len(required) == 0:
			meters = append(meters, meter{tool.Name, map[string]any{}})
		case i >= 0:
			meters = append(meters, meter{tool.Name, c.Battery.Cases[i].Input})
		}
	}
	slices.SortFunc(meters, func(a, b meter) int { return strings.Compare(a.tool, b.tool) })
	return meters[:min(len(meters), mostToolMeters)]
}

// stayingMeters tries the page's meters, and leaves out those that fail or lead to another page.
func (c *caller) stayingMeters(ctx context.Context) ([]meter, error) {
	s := c.cases.page
	var staying []meter
	for _, m := range c.metersAmong(s.listing.Tools) {
		place := s.tab.Place()
		_, err := c.cases.observeTool(ctx, &battery.Probe{Tool: m.tool, Input: m.input})
		if err == nil && s.tab.Place() == place {
			staying = append(staying, m)
		} else if err := c.revisit(ctx); err != nil {
			return nil, err
		}
	}
	return staying, nil
}

// readSteady returns, by key, the numbers that stand still while nothing is done. The others are nil.
func (c *caller) readSteady(ctx context.Context, meters []meter) map[string]*float64 {
	if !c.measuresEffects() {
		return nil
	}
	// The page is read last, since a tool may draw what it returns.
	first := slices.Concat(c.readDriver(ctx), c.readTools(ctx, meters), c.readPage(ctx))
	second := slices.Concat(c.readDriver(ctx), c.readTools(ctx, meters), c.readPage(ctx))
	steady := map[string]*float64{}
	for _, r := range second {
		steady[r.key()] = nil
		if slices.ContainsFunc(first, func(earlier Reading) bool { return earlier.key() == r.key() && earlier.After == r.After }) {
			steady[r.key()] = &r.After
		}
	}
	return steady
}

// readChanges returns each steady number with its value after the call: the driver's own first, then
// what the tools say, then what the page shows and stores.
func (c *caller) readChanges(ctx context.Context, meters []meter, before map[string]*float64) ([]Reading, error) {
	if !c.measuresEffects() {
		return nil, nil
	}
	if s := c.cases.page; s != nil {
		if err := cmp.Or(s.tab.AwaitWrites(ctx, s.ignores), s.tab.CatchUp(ctx)); err != nil {
			c.note("the effect was not measured: %v", err)
			return nil, ctx.Err()
		}
	}
	onPage := c.readPage(ctx)
	var readings []Reading
	for _, r := range slices.Concat(c.readDriver(ctx), c.readTools(ctx, meters), onPage) {
		was, seen := before[r.key()]
		if was != nil {
			r.Before = *was
		}
		if holdsSecret := c.redact(r.key()) != r.key(); !holdsSecret && (was != nil || !seen && r.zeroIfAbsent) {
			readings = append(readings, r)
		}
	}
	return readings, ctx.Err()
}

// readDriver reads the driver's observations that give a number, and change nothing.
func (c *caller) readDriver(ctx context.Context) []Reading {
	var readings []Reading
	for _, name := range slices.Sorted(maps.Keys(c.Battery.Driver.Observe)) {
		probe := c.cases.probe(name)
		if probe == nil || probe.JS+probe.Tool+probe.URL == "" || probe.Tool != "" && !c.frozenReadOnly(probe.Tool) {
			continue
		}
		value, err := c.cases.observe(ctx, probe, answer{})
		if number, isNumber := value.(float64); err == nil && isNumber {
			readings = append(readings, Reading{Name: name, InDriver: true, After: number})
		}
	}
	return readings
}

func (c *caller) readTools(ctx context.Context, meters []meter) []Reading {
	var counts, others []Reading
	for _, m := range meters {
		value, err := c.cases.observeTool(ctx, &battery.Probe{Tool: m.tool, Input: m.input})
		if err != nil {
			continue
		}
		for _, r := range numbersIn(value, m.tool, "") {
			if r.Tool, r.Input = m.tool, m.input; r.Counts {
				counts = append(counts, r)
			} else {
				others = append(others, r)
			}
		}
	}
	return append(counts, others...)
}

var (
	jqField = regexp.MustCompile(`^[A-Za-z_]+$`)
	// notAQuantity matches the keys of numbers that change with an effect, but not by a set amount.
	notAQuantity = regexp.MustCompile(`(?i:time|date|stamp|version|revision|took|elapsed|duration)|(^|_)(id|at|ms|ts)$|[a-z](Id|ID|At|Ms)$`)
)

// numbersIn returns the lengths of a result's lists, its numbers, and the sum of each number that a list's items have.
func numbersIn(value any, name, path string) []Reading {
	const deepest = 3
	var found []Reading
	switch value := value.(type) {
	case float64:
		found = append(found, Reading{Name: name, JQ: cmp.Or(path, "."), After: value})
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if jqField.MatchString(key) && !notAQuantity.MatchString(key) && strings.Count(path, ".") < deepest {
				found = append(found, numbersIn(value[key], key, path+"."+key)...)
			}
		}
	case []any:
		path = cmp.Or(path, ".")
		found = append(found, Reading{Name: name, JQ: path + " | length", After: float64(len(value)), Counts: true})
		sums := map[string]float64{}
		for _, item := range value {
			fields, _ := item.(map[string]any)
			for key, field := range fields {
				if number, isNumber := field.(float64); isNumber && jqField.MatchString(key) && !notAQuantity.MatchString(key) {
					sums[key] += number
				}
			}
		}
		for _, key := range slices.Sorted(maps.Keys(sums)) {
			found = append(found, Reading{Name: key, JQ: "[" + path + "[]." + key + "] | add // 0", After: sums[key]})
		}
	}
	return found
}

// readPage evaluates each of the page's counters, just as an observation would.
func (c *caller) readPage(ctx context.Context) []Reading {
	if c.cases.page == nil {
		return nil
	}
	tab := c.cases.page.tab
	counters, _ := tab.Counters(ctx) // a page that cannot be read shows no effect
	var readings []Reading
	for _, counter := range counters {
		value, err := tab.Evaluate(ctx, counter.JS)
		if number, isNumber := value.(float64); err == nil && isNumber {
			readings = append(readings, Reading{Name: counter.Name, JS: counter.JS, After: number, Counts: counter.ZeroIfAbsent, zeroIfAbsent: counter.ZeroIfAbsent})
		}
	}
	return readings
}
