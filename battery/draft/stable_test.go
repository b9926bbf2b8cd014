package draft

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/runner"
)

func TestOnlyWhatWillLastIsExpectedAsAValue(t *testing.T) {
	input := map[string]any{"name": "Rita Ng", "seats": 2.0}
	for _, c := range []struct {
		afterEffects bool
		// results holds what one call gave, or two.
		results, want string
	}{
		{false, `[{"a": 1, "b": "x", "c": [true]}, {"a": 1, "b": "x", "c": [true]}]`, `{a: 1, b: x, c: [true]}`},
		{false, `[{"a": 1, "b": [1], "c": 1}, {"a": 2, "b": [1, 2], "c": null}]`, `{a: {$type: number}, b: {$contains: {$type: number}}, c: {$any: true}}`},
		{false, `[{"createdAt": 5, "token": "t", "at": "x", "n": 1790000000}, {"createdAt": 5, "token": "t", "at": "x", "n": 1790000000}]`,
			`{at: {$pattern: "\\S"}, createdAt: {$type: number}, "n": {$type: number}, token: {$pattern: "\\S"}}`},
		{false, `["Open until 18:00 today", "Open until 18:00 today"]`, `{$pattern: "^Open until \\S*\\d\\S* today$"}`},
		{false, `[["Sat, Dec 26", "http://127.0.0.1:4100/a"], ["Sat, Dec 26", "http://127.0.0.1:4100/a"]]`, `[{$pattern: "\\S"}, {$pattern: "\\S"}]`},
		{false, `[[], []]`, `[]`},
		{false, `[["Marigold 4", "3 decks", "3 March"], ["Marigold 4", "3 decks", "3 March"]]`, `["Marigold 4", "3 decks", {$pattern: "\\S"}]`},
		{false, `["Order 1\nis here now", "Order 2\nis here now"]`, `{$pattern: "\\S"}`},
		{true, `[[{"id": "w-1", "seatsLeft": 3, "price": 9}], [{"id": "w-1", "seatsLeft": 3, "price": 9}]]`, `{$contains: {id: w-1, price: 9, seatsLeft: {$type: number}}}`},
		{true, `[[], []]`, `{$type: array}`},
		{true, `["Delivery costs £4.", "Delivery costs £4."]`, `"Delivery costs £4."`},
		{true, `["Found 3 from $12", "Found 3 from $12"]`, `{$pattern: "^Found \\S*\\d\\S* from \\$12$"}`},
		{true, `["Your balance is $12", "Your balance is $12"]`, `{$pattern: "^Your balance is \\S*\\d\\S*$"}`},
		{false, `[{"ok": true, "id": "abc", "who": "Rita Ng", "seats": 2, "total": 18, "status": "booked"}]`,
			`{id: {$pattern: "\\S"}, ok: true, seats: 2, status: booked, total: {$type: number}, who: "Rita Ng"}`},
		{false, `["Booked for Rita under QXZRT (no. 7)"]`, `{$pattern: "^Booked for Rita under \\S+ \\(no\\. \\S*\\d\\S*$"}`},
		{false, `["Order k7q placed for $12"]`, `{$pattern: "^Order \\S+ placed for \\S*\\d\\S*$"}`},
		{false, `[{"$ref": 1, "w-301": 2}]`, `{$type: object}`},
	} {
		var results []any
		if err := json.Unmarshal([]byte(c.results), &results); err != nil {
			t.Fatal(err)
		}
		want := stability{input: input, unfit: regexp.MustCompile(`\z.`), compared: len(results) > 1, afterEffects: c.afterEffects}.expect(results)
		if got := flow(want); got != c.want {
			t.Errorf("%s\nwant %s\n got %s", c.results, c.want, got)
		}
		for _, result := range results {
			if mismatch := match.Compare(want, result); mismatch != nil {
				t.Errorf("%s does not meet its own expectation: %s", c.results, mismatch.Describe("result"))
			}
		}
	}
}

func TestAnIDThatAnEarlierCaseMadeIsNotExpectedAsAValue(t *testing.T) {
	makers := []map[string]any{{"plant": "p-1", "shopId": 4.0, "qty": 7.0}}
	for text, want := range map[string]string{
		`{"id": "o-abc", "plantId": "p-1", "total": 24}`: `{id: {$pattern: "\\S"}, plantId: p-1, total: 24}`,
		`{"id": 7, "ref": "QXZRT", "shopId": 4}`:         `{id: {$type: number}, ref: {$pattern: "\\S"}, shopId: 4}`,
		`"Order k7q has p-1 for 24"`:                     `{$pattern: "^Order \\S+ has p-1 for 24$"}`,
	} {
		var result any
		if err := json.Unmarshal([]byte(text), &result); err != nil {
			t.Fatal(err)
		}
		if got := flow(stability{unfit: regexp.MustCompile(`\z.`), compared: true, makers: makers}.expect([]any{result, result})); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestAllThatIsNotHeldToItsValueIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{"id": 7, "tookMs": 3, "seats": 2, "paid": 18.5, "lines": [{"price": 1}]}`: "result.id, result.lines, result.paid, result.tookMs",
		`{"ok": true, "seats": 2}`: "",
		`42`:                       "result",
		`"Ordered one for $12"`:    "result",
		`{"name": "Rita", "paid": "12.50 €", "status": "Booked"}`: "result.name, result.paid",
	} {
		var result any
		if err := json.Unmarshal([]byte(text), &result); err != nil {
			t.Fatal(err)
		}
		expected := stability{input: map[string]any{"seats": 2.0}, unfit: regexp.MustCompile(`\z.`)}.expect([]any{result})
		if got := strings.Join(looseParts("result", expected, result), ", "); got != want {
			t.Errorf("%s gives %q", text, got)
		}
	}
}

func TestADraftedTextMayNotBecomeAnErrorOrBlank(t *testing.T) {
	want := shapeOf("3 boats are free")
	for text, passes := range map[string]bool{"No boat is free": true, "Error: HTTP 404": false, "Failed to fetch": false, "": false} {
		if mismatch := match.Compare(want, text); (mismatch == nil) != passes {
			t.Errorf("%q gives %v", text, mismatch)
		}
	}
}

func TestALongResultIsExpectedWholeOrNamedAsLoose(t *testing.T) {
	list := func(item any) any { return slices.Repeat([]any{item}, longestList+1) }
	prices := strings.Repeat("Fern: $4.50\n", 20)
	for _, c := range []struct {
		value any
		loose string
	}{
		{prices, ""},
		{list(map[string]any{"price": 4.5}), ""},
		{prices + "as of 10:30", "result.a"},
		{strings.Repeat(prices, 40), "result.a"},
		{list(prices + prices + prices + prices), "result.a"},
		{list(map[string]any{"time": "10:30"}), "result.a"},
		{map[string]any{"p-100": 4.5}, "result.a"},
		{[]any{"Due 3 May", "Due 4 May"}, "result.a[]"},
	} {
		result := map[string]any{"a": c.value}
		want := stability{unfit: regexp.MustCompile(`\z.`), compared: true}.expect([]any{result, result})
		if loose := strings.Join(looseParts("result", want, result), ", "); loose != c.loose || reflect.DeepEqual(want, result) != (loose == "") {
			t.Errorf("%.60v is expected as %.60v, loose in %q", c.value, flow(want), loose)
		}
	}
}

func TestAnErrorIsExpectedByItsStableWords(t *testing.T) {
	for text, want := range map[string]any{
		"Order 1234 could not be found": "could not be found",
		"Sorry.  No such boat":          "No such boat",
		"no":                            true,
		"Wrong key [redacted] given":    "Wrong key",
	} {
		if got := errorWords(stability{unfit: regexp.MustCompile(`\z.`)}, runner.Called{Error: text}); got != want {
			t.Errorf("%s gives %v", text, got)
		}
	}
}

func TestAListIsHeldToWhatTheEarlierCaseMade(t *testing.T) {
	orders := []any{map[string]any{"item": "tea"}, map[string]any{"item": "mug"}, map[string]any{"item": "jam"}}
	s := stability{unfit: regexp.MustCompile(`\z.`), compared: true, afterEffects: true, makers: []map[string]any{{"item": "mug"}}}
	if got, want := flow(s.expect([]any{orders, orders})), "{$contains: {item: mug}}"; got != want {
		t.Errorf("want %s, got %s", want, got)
	}
}
