package mcprules

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery/internal/match"
)

// maxFaults bounds the faults of one reply, since a serialiser's slip repeats in every item.
const maxFaults = 50

// place is where in a reply a value stands. It holds all of a fault but the problem.
type place struct {
	Fault
	found *[]Fault
}

func (p place) fault(format string, args ...any) {
	if len(*p.found) < maxFaults {
		p.Field, p.Problem = cmp.Or(p.Field, "the result"), fmt.Sprintf(format, args...)
		*p.found = append(*p.found, p.Fault)
	}
}

func (p place) member(key string) place {
	p.Field = strings.TrimPrefix(p.Field+"."+key, ".")
	return p
}

func (p place) item(label any) place {
	p.Field = fmt.Sprintf("%s[%v]", p.Field, label)
	return p
}

// enforcedBy narrows who refuses a fault here.
func (p place) enforcedBy(clients Clients) place {
	p.RefusedBy &= clients
	return p
}

func (p place) under(rule string) place {
	p.Rule = rule
	return p
}

// shape notes each way in which a JSON value is not as it must be.
type shape func(at place, value any)

// absent stands for a member that an object lacks.
type absent struct{}

func memberOf(object map[string]any, key string) any {
	if value, ok := object[key]; ok {
		return value
	}
	return absent{}
}

// kindOf leaves the value out, so that the same fault has the same words in every run.
func kindOf(value any) string {
	switch value.(type) {
	case absent:
		return "missing"
	case nil:
		return "null"
	case string:
		return "text"
	case bool:
		return "a boolean"
	case float64:
		return "a number"
	case []any:
		return "a list"
	}
	return "an object"
}

func as[T any](at place, value any, want string) (T, bool) {
	typed, ok := value.(T)
	if !ok {
		at.fault("is %s, and must be %s", kindOf(value), want)
	}
	return typed, ok
}

func text(at place, value any)      { as[string](at, value, "text") }
func boolean(at place, value any)   { as[bool](at, value, "true or false") }
func number(at place, value any)    { as[float64](at, value, "a number") }
func anyObject(at place, value any) { as[map[string]any](at, value, "an object") }

// largestInteger is the last that JavaScript holds exactly.
const largestInteger = 1<<53 - 1

func isInteger(n float64) bool { return n == math.Trunc(n) && math.Abs(n) <= largestInteger }

func count(at place, value any) {
	const want = "a whole number, 0 or more"
	if n, ok := as[float64](at, value, want); ok && (n < 0 || !isInteger(n)) {
		at.fault("is %v, and must be %s", n, want)
	}
}

func fraction(at place, value any) {
	const want = "a number from 0 to 1"
	if n, ok := as[float64](at, value, want); ok && (n < 0 || n > 1) {
		at.fault("is %v, and must be %s", n, want)
	}
}

func textOrInteger(at place, value any) {
	if n, ok := value.(float64); !ok || !isInteger(n) {
		as[string](at, value, "text or a whole number")
	}
}

func timestamp(at place, value any) {
	if written, ok := as[string](at, value, "a time"); ok {
		if _, err := time.Parse(time.RFC3339, written); err != nil {
			at.fault("must be a time with its zone, such as 2026-01-31T09:30:00Z")
		}
	}
}

func base64Text(at place, value any) {
	if data, ok := as[string](at, value, "base64 text"); ok && !isBase64(data) {
		at.fault("is not base64")
	}
}

// isBase64 is as forgiving as the atob that clients use: white space is skipped, and padding is optional.
func isBase64(data string) bool {
	var digits, padding int
	for _, c := range []byte(data) {
		switch {
		case strings.IndexByte(" \t\n\f\r", c) >= 0:
		case c == '=':
			padding++
		case padding > 0, strings.IndexByte(base64Digits, c) < 0:
			return false
		default:
			digits++
		}
	}
	if padding > 0 {
		return padding <= 2 && (digits+padding)%4 == 0
	}
	return digits%4 != 1
}

const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

func oneOf(words ...string) shape {
	want := `"` + strings.Join(words, `" or "`) + `"`
	return func(at place, value any) {
		if word, ok := as[string](at, value, want); ok && !slices.Contains(words, word) {
			at.fault("is %s, and must be %s", match.Show(word), want)
		}
	}
}

func optional(s shape) shape {
	return func(at place, value any) {
		if value != (absent{}) {
			s(at, value)
		}
	}
}

// listOf calls an item by its name, where it has one.
func listOf(s shape) shape {
	return func(at place, value any) {
		items, _ := as[[]any](at, value, "a list")
		for i, item := range items {
			object, _ := item.(map[string]any)
			if name, _ := object["name"].(string); name != "" {
				s(at.item(name), item)
			} else {
				s(at.item(i), item)
			}
		}
	}
}

func mapOf(s shape) shape {
	return func(at place, value any) {
		members, _ := as[map[string]any](at, value, "an object")
		for _, key := range slices.Sorted(maps.Keys(members)) {
			s(at.member(key), members[key])
		}
	}
}

// fields are the members that the spec names. Any other is allowed.
type fields map[string]shape

// object is the shape of one of the spec's types, which is the rule that its faults name.
func object(name string, groups ...fields) shape {
	all := fields{}
	for _, group := range groups {
		maps.Copy(all, group)
	}
	keys := slices.Sorted(maps.Keys(all))
	return func(at place, value any) {
		if members, ok := as[map[string]any](at, value, "an object"); ok {
			for _, key := range keys {
				all[key](at.under(name).member(key), memberOf(members, key))
			}
		}
	}
}

// unenforced marks a rule of the spec's that no official client checks.
func unenforced(s shape) shape {
	return func(at place, value any) { s(at.enforcedBy(specAlone), value) }
}

// modern and older apply a rule under one of the two handshakes alone. Clients read every older
// version by the newest of them, so a field is checked even under a version that predates it.
func modern(s shape) shape {
	return func(at place, value any) {
		if at.Version.Modern() {
			s(at, value)
		}
	}
}

func older(s shape) shape {
	return func(at place, value any) {
		if !at.Version.Modern() {
			s(at, value)
		}
	}
}

func both(first, second shape) shape {
	return func(at place, value any) {
		first(at, value)
		second(at, value)
	}
}
