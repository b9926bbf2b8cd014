package match

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

func describe(m *Mismatch) string {
	if m == nil {
		return ""
	}
	return m.Describe("r")
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ want, got, says string }{
		{`{"a": [1, {"b": null}]}`, `{"a": [1.0, {"b": null, "c": 2}], "d": 3}`, ""},
		{`{"a": null}`, `{}`, "r.a: want null, got nothing"},
		{`0`, `"0"`, `r: want 0, got "0"`},
		{`false`, `null`, "r: want false, got null"},
		{`{}`, `[]`, "r: want {}, got []"},
		{`[]`, `[1]`, "r: want [], got [1]"},
		{`[1, 2]`, `[2, 1]`, "r[0]: want 1, got 2; also wrong: r[1]"},
		{`{"a": 1, "b": {"c": 1}}`, `{"a": 2, "b": {}}`, "r.a: want 1, got 2; also wrong: r.b.c"},
		{`{"$$ref": "x"}`, `{"$ref": "x"}`, ""},
		{`{"a": {"$any": true}}`, `{"a": null}`, ""},
		{`{"a": {"$any": true}}`, `{}`, "r.a: want any value, got nothing"},
		{`{"$pattern": "^w-\\d+$"}`, `"w-301"`, ""},
		{`{"$pattern": "1"}`, `1`, "r: want text matching /1/, got 1"},
		{`{"$not": {"$pattern": "^Error"}}`, `"Paid"`, ""},
		{`{"$not": {"$pattern": "^Error"}}`, `"Error: no"`, `r: want no text matching /^Error/, got "Error: no"`},
		{`{"$contains": "poo"}`, `"spoon"`, ""},
		{`{"$contains": {"id": 2}}`, `[{"id": 1}, {"id": 2, "x": 0}]`, ""},
		{`{"$contains": "poo"}`, `["spoon"]`, `r: want something containing "poo", got ["spoon"]`},
		{`{"$contains": "a"}`, `{"a": 1}`, `r: want something containing "a", got {"a":1}`},
		{`{"$type": "integer"}`, `2`, ""},
		{`{"$type": "integer"}`, `2.5`, "r: want any integer, got 2.5"},
		{`{"$type": "object"}`, `null`, "r: want any object, got null"},
		{`{"$gte": 1, "$lte": 1}`, `1`, ""},
		{`{"$gt": 0, "$lt": 3}`, `3`, "r: want more than 0 and less than 3, got 3"},
		{`{"$gt": 0}`, `0`, "r: want more than 0, got 0"},
		{`{"$lt": 1}`, `null`, "r: want less than 1, got null"},
	} {
		if says := describe(Compare(parse(t, c.want), parse(t, c.got))); says != c.says {
			t.Errorf("%s against %s:\nwant %s\n got %s", c.want, c.got, c.says, says)
		}
	}
}

func TestDelta(t *testing.T) {
	for _, c := range []struct{ want, before, after, says string }{
		{`{"$delta": 1}`, `41`, `42`, ""},
		{`{"$delta": 0.2}`, `0.1`, `0.3`, ""},
		{`{"n": [{"$delta": {"$lt": 0}}]}`, `{"n": [5]}`, `{"n": [2]}`, ""},
		{`{"$delta": 0}`, `41`, `42`, "r: want a change of 0, got a change of 1"},
		{`{"$delta": 0}`, `null`, `null`, "r: want a change of 0, got null, which is not a number"},
		{`{"$delta": 1}`, `null`, `1`, "r: want a change of 1, got null before the call, which is not a number"},
	} {
		if says := describe(CompareChange(parse(t, c.want), parse(t, c.before), parse(t, c.after))); says != c.says {
			t.Errorf("%s from %s to %s:\nwant %s\n got %s", c.want, c.before, c.after, c.says, says)
		}
	}
}

// A known difference matches on the line, so two results must not share one.
func TestLongMismatchesStayShortAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 5000)
	for _, c := range []struct{ want, one, other any }{
		{"a", long + "1", long + "2"},
		{long + "0", long + "1", long + "2"},
		{[]int{}, []string{long, "1"}, []string{long, "2"}},
		{[]int{0, 0, 0, 0, 0, 0}, []int{1, 1, 1, 1, 1, 0}, []int{1, 1, 1, 1, 0, 1}},
	} {
		one, other := describe(Compare(c.want, c.one)), describe(Compare(c.want, c.other))
		if one == other || len(one) > 400 {
			t.Errorf("got %s\nand %s", one, other)
		}
	}
}

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		raw, want string
		isError   bool
	}{
		{raw: `"hi"`, want: `"hi"`},
		{raw: `"\"hi\""`, want: `"hi"`},
		{raw: `"undefined"`, want: `null`},
		{raw: `"{\"a\": 1}"`, want: `{"a":1}`},
		{raw: `{"content": [{"type": "text", "text": "{\"a\": 1}"}]}`, want: `{"a":1}`},
		{raw: `{"content": [{"type": "text", "text": "a"}, {"type": "image"}, {"type": "text", "text": "b"}]}`, want: `"a\nb"`},
		{raw: `{"content": [{"type": "text", "text": "a"}], "structuredContent": {"b": 1}}`, want: `{"b":1}`},
		{raw: `{"structuredContent": {"b": 1}}`, want: `{"b":1}`},
		{raw: `{"content": [{"type": "image"}]}`, want: `[{"type":"image"}]`},
		{raw: `"{\"content\": [], \"isError\": true}"`, want: `null`, isError: true},
		{raw: `{"content": [{"id": 1}]}`, want: `{"content":[{"id":1}]}`},
		{raw: `{"content": [], "total": 0}`, want: `{"content":[],"total":0}`},
	} {
		if got := Decode(parse(t, c.raw)); JSON(got.Value) != c.want || got.IsError != c.isError {
			t.Errorf("%s: want %s, got %+v", c.raw, c.want, got)
		}
	}
	if r := Decode(`{"problem": "no \"w-9\" here"}`); !r.Contains(`no "w-9"`) || r.Contains("w-8") {
		t.Errorf("the words of %+v are misread", r)
	}
}

func TestSubstitute(t *testing.T) {
	values := map[string]any{"run": "r.1", "n": 3.0}
	got, err := Substitute(parse(t, `["{{n}}", "{{ n }} by {{run}}", "\\{{n}}", {"$pattern": "^{{run}}$"}]`), values)
	if want := `[3,"3 by r.1","{{n}}",{"$pattern":"^r\\.1$"}]`; err != nil || JSON(got) != want {
		t.Errorf("want %s, got %s, %v", want, JSON(got), err)
	}
	if _, err := Substitute(parse(t, `{"a": ["{{lost}}"]}`), values); fmt.Sprint(err) != "{{lost}} was not saved" {
		t.Error(err)
	}
}

func compile(t *testing.T, source string) *Query {
	t.Helper()
	query, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return query
}

func TestQueries(t *testing.T) {
	t.Setenv("TOKEN", "s3cret")
	for source, want := range map[string]string{
		".a | length":   "2 <nil>",
		".a[]":          "[1,2] <nil>",
		"empty":         "null <nil>",
		"$ENV.TOKEN":    "null <nil>",
		".a.b":          "null jq: expected an object but got: array ([1,2])",
		"range(1e9)":    "null jq gave more than 10000 outputs",
		`error("a\nb")`: `null jq: error: a\u000ab`,
	} {
		value, err := compile(t, source).Run(t.Context(), map[string][]int{"a": {1, 2}})
		if got := fmt.Sprintf("%s %v", JSON(value), err); got != want {
			t.Errorf("%s: want %s, got %s", source, want, got)
		}
	}
	for source, want := range map[string]bool{"0": true, "null, false": false, "false, true": true, "empty": false} {
		if got, err := compile(t, source).True(t.Context(), nil); got != want || err != nil {
			t.Errorf("%s: got %v, %v", source, got, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := compile(t, "def f: f; f").Run(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("an endless query ends with %v", err)
	}
}
