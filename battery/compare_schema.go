package battery

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/match"
)

// schemaValue returns a schema as JSON values. Browsers before Chrome 154 give it as text.
func schemaValue(schema any) any {
	schema = match.Normalize(schema)
	var parsed any
	if text, ok := schema.(string); ok && (text == "" || json.Unmarshal([]byte(text), &parsed) == nil) {
		return parsed
	}
	return schema
}

// isBlank reports whether a tool's schema says nothing, which each engine spells in its own way.
func isBlank(schema any) bool {
	return schema == nil || equivalent(map[string]any{}, schema) || equivalent(map[string]any{"type": "object"}, schema)
}

// equivalent reports whether two schemas differ in spelling at most.
func equivalent(want, got any) bool {
	silent := schemaDiff{toolDiff: &toolDiff{}}
	silent.walk(schemaPlace{}, want, got)
	return len(silent.found) == 0
}

func (d *toolDiff) compareSchema(field string, want, got any) {
	got = schemaValue(got)
	if want == nil || !d.carries(field) || isBlank(want) && isBlank(got) {
		return
	}
	s := schemaDiff{toolDiff: d, output: field == "outputSchema"}
	if _, ok := want.(map[string]any); ok && isBlank(want) && !isBlank(got) {
		want = map[string]any{"type": "object"}
	}
	s.walk(schemaPlace{field: field}, want, got)
}

// schemaDiff words the differences between two JSON Schemas. A change is breaking if an input
// that was accepted may now be refused, or if an output may now be one that was not promised.
type schemaDiff struct {
	*toolDiff
	output bool
}

// schemaPlace is a part of a schema.
type schemaPlace struct {
	field string // as in Difference
	name  string // as a caller knows it, such as "seats[].row"; empty at the top
}

func (p schemaPlace) keyword(key string) schemaPlace { return schemaPlace{p.field + "." + key, p.name} }

func (p schemaPlace) member(keyword, name string) schemaPlace {
	return schemaPlace{p.field + "." + keyword + "." + name, strings.TrimPrefix(p.name+"."+name, ".")}
}

func (s schemaDiff) subject(p schemaPlace) string {
	switch {
	case p.name != "" && s.output:
		return "the output's " + p.name
	case p.name != "":
		return p.name
	case s.output:
		return "the output schema"
	}
	return "the input schema"
}

// effect is what a change does to the set of values that a schema allows.
type effect int

const (
	neutral effect = iota
	narrows
	widens
	alters
)

func (s schemaDiff) say(p schemaPlace, want, got any, e effect, format string, args ...any) {
	breaking := e == alters || e == narrows && !s.output || e == widens && s.output
	s.add(change{field: p.field, want: want, got: got, breaking: breaking}, format, args...)
}

func (s schemaDiff) walk(p schemaPlace, want, got any) {
	if same(want, got) {
		return
	}
	wantObject, wasObject := want.(map[string]any)
	gotObject, isObject := got.(map[string]any)
	if !wasObject || !isObject || match.IsOperator(want) {
		s.say(p, want, got, alters, "%s %s", s.subject(p), became(want, got))
		return
	}
	for _, key := range keysOfBoth(wantObject, gotObject) {
		if was, now := keyword(wantObject, key), keyword(gotObject, key); !same(was, now) && !s.walkInto(p, key, was, now) {
			s.say(p.keyword(key), was, now, effectOf(key, was, now), "%s of %s %s", key, s.subject(p), became(was, now))
		}
	}
}

// walkInto compares a keyword that holds a set or further schemas, and is false for any other.
func (s schemaDiff) walkInto(p schemaPlace, key string, want, got any) bool {
	wantList, wasList := want.([]any)
	gotList, isList := got.([]any)
	wantObject, wasObject := want.(map[string]any)
	gotObject, isObject := got.(map[string]any)
	switch {
	case match.IsOperator(want):
		return false
	case key == "required" && (wasList || want == nil) && (isList || got == nil):
		lost, gained := unpaired(wantList, gotList, same)
		for _, name := range gained {
			s.say(p.keyword(key), want, got, narrows, "%s is now required", s.subject(p.member(key, fmt.Sprint(name))))
		}
		for _, name := range lost {
			s.say(p.keyword(key), want, got, widens, "%s is no longer required", s.subject(p.member(key, fmt.Sprint(name))))
		}
	case key == "enum" && wasList && isList:
		lost, gained := unpaired(wantList, gotList, same)
		if len(lost) > 0 {
			s.say(p.keyword(key), want, got, narrows, "%s can no longer be %s", s.subject(p), alternatives(lost))
		}
		if len(gained) > 0 {
			s.say(p.keyword(key), want, got, widens, "%s can now also be %s", s.subject(p), alternatives(gained))
		}
	case key == "type":
		return sameSet(asList(want), asList(got), same)
	case slices.Contains([]string{"anyOf", "oneOf", "allOf"}, key) && wasList && isList && sameSet(wantList, gotList, equivalent):
	case slices.Contains([]string{"not", "if", "unevaluatedProperties", "unevaluatedItems"}, key):
		// What a change within these does is not worked out, so it is told as a whole.
		return equivalent(want, got)
	case slices.Contains([]string{"properties", "patternProperties", "$defs", "definitions"}, key) && (wasObject || want == nil) && (isObject || got == nil):
		s.walkMembers(p, key, wantObject, gotObject)
	case key == "items" && wasObject && isObject:
		s.walk(schemaPlace{p.field + ".items", p.name + "[]"}, want, got)
	case slices.Contains([]string{"additionalProperties", "then", "else", "contains", "propertyNames"}, key) && wasObject && isObject:
		s.walk(schemaPlace{p.field + "." + key, strings.TrimPrefix(p.name+"."+key, ".")}, want, got)
	case slices.Contains([]string{"anyOf", "oneOf", "allOf", "prefixItems"}, key) && wasList && isList && len(wantList) == len(gotList):
		for i := range wantList {
			s.walk(p.keyword(fmt.Sprintf("%s[%d]", key, i)), wantList[i], gotList[i])
		}
	default:
		return false
	}
	return true
}

func (s schemaDiff) walkMembers(p schemaPlace, key string, want, got map[string]any) {
	for _, name := range keysOfBoth(want, got) {
		switch member, was, now := p.member(key, name), want[name], got[name]; {
		case same(was, now):
		case was == nil:
			s.say(member, was, now, neutral, "%s is new", s.subject(member))
		case now == nil:
			s.say(member, was, now, alters, "%s is gone", s.subject(member))
		default:
			s.walk(member, was, now)
		}
	}
}

func effectOf(key string, want, got any) effect {
	was, wasNumber := want.(float64)
	now, isNumber := got.(float64)
	lower := strings.HasPrefix(key, "min") || key == "exclusiveMinimum"
	upper := strings.HasPrefix(key, "max") || key == "exclusiveMaximum"
	lost, gained := unpaired(asList(want), asList(got), same)
	switch {
	case slices.Contains([]string{"title", "description", "examples", "deprecated", "$comment", "$schema", "$id"}, key):
		return neutral
	case key == "default" || key == "$ref":
		return alters
	case key == "type" && got == nil: // it allows more, but agents refuse a schema with no type
		return alters
	case key == "additionalProperties" && (want == nil && got == true || want == true && got == nil):
		return neutral
	case want == nil, key == "additionalProperties" && got == false:
		return narrows
	case got == nil, key == "additionalProperties" && want == false:
		return widens
	case key == "type" && (len(lost) == 0 || want == "integer" && got == "number"):
		return widens
	case key == "type" && (len(gained) == 0 || want == "number" && got == "integer"):
		return narrows
	case wasNumber && isNumber && (lower && now > was || upper && now < was):
		return narrows
	case wasNumber && isNumber && (lower || upper):
		return widens
	}
	return alters
}

// unpaired returns what is left of two lists once their like items are paired, in any order.
// An operator stands for one item, so that it hides neither a second one nor the loss of its own.
func unpaired(want, got []any, like func(was, now any) bool) (lost, gained []any) {
	gained = slices.Clone(got)
	pair := func(items []any, alike func(was, now any) bool) []any {
		return slices.DeleteFunc(slices.Clone(items), func(was any) bool {
			at := slices.IndexFunc(gained, func(now any) bool { return alike(was, now) })
			if at >= 0 {
				gained = slices.Delete(gained, at, at+1)
			}
			return at >= 0
		})
	}
	// Plain values go first, or an operator could take their partner.
	lost = pair(pair(want, reflect.DeepEqual), like)
	return lost, gained
}

func sameSet(want, got []any, like func(was, now any) bool) bool {
	lost, gained := unpaired(want, got, like)
	return len(lost)+len(gained) == 0
}

func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

func alternatives(values []any) string {
	shown := make([]string, len(values))
	for i, value := range values {
		shown[i] = match.Describe(value)
	}
	return strings.Join(shown, " or ")
}
