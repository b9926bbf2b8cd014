package spec

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestEditsToBikeshed(t *testing.T) {
	t.Parallel()
	const api = "The Kiosk interface"
	for _, tc := range []struct {
		name, from, to string
		kind           Kind
		section        string
	}{
		{"metadata", "First Editor", "Second Editor", Editorial, ""},
		{"style", "green", "blue", Editorial, ""},
		{"introduction", "hand out", "give out", Editorial, ""},
		{"comment", "more members", "it must grow", Editorial, ""},
		{"plain description", "an overview", "a summary", Editorial, ""},
		{"linking a word", "an overview", "an [=overview=]", Editorial, ""},
		{"text for developers", "a fresh", "a new", Editorial, ""},
		{"note after a nested div", "count on", "rely on", Editorial, ""},
		{"list in a note", "Pages should not count on it.", "\n- one\n- two\n\nunindented", Editorial, ""},
		{"markdown note", "be dropped", "be lost", Editorial, ""},
		{"paragraph note", "be small", "be tiny", Editorial, ""},
		{"IDL in an example", "Sample", "Other", Editorial, ""},
		{"informative section", "have ink", "have toner", Editorial, ""},
		{"its subsection", "be black", "be blue", Editorial, ""},
		{"acknowledgements", "have helped", "have written", Editorial, ""},
		{"rewrapping", "be a new ticket", "be a\n   new  ticket", Editorial, ""},
		{"renumbering", "1. Return", "3. Return", Editorial, ""},
		{"markup", "Return |ticket|", "<em>Return</em> <var>ticket</var>", Editorial, ""},
		{"curly quotes", `"{{RangeError}}"`, `“{{RangeError}}”`, Editorial, ""},
		{"retitling", "The {{Kiosk}} interface", "Kiosks", Editorial, ""},
		{"new heading above an algorithm", "<div algorithm>\nThe", "<h3>Issuing</h3>\n<div algorithm>\nThe", Editorial, ""},
		{"IDL comment", "interface Kiosk {", "interface Kiosk { // new", Editorial, ""},

		{"step", "RangeError", "TypeError", Normative, api},
		{"step after a note", "Return |ticket|", "Return null", Normative, api},
		{"step leaves its condition", "   1. Throw", "1. Throw", Normative, api},
		{"step removed", "1. Return |ticket|.\n", "", Normative, api},
		{"definition", "at most 8", "at most 4", Normative, api},
		{"requirement", "must keep", "may keep", Normative, api},
		{"requirement dropped", "must keep", "often keep", Normative, api},
		{"requirement becomes a note", "User agents must", "Note: User agents must", Normative, api},
		{"paragraph after a note", "after a day", "after a week", Normative, "Tickets"},
		{"table", "white", "pink", Normative, "Tickets"},
		{"algorithm in an informative section", "feed the", "cut the", Normative, "Printing"},
		{"requirement in the introduction", "never could.", "never could.\n\nPages must ask first.", Normative, "Introduction"},
		{"section after an informative one", "<h2 id=\"ack", "<h2>Limits</h2>\nIt should stop.\n<h2 id=\"ack", Normative, "Limits"},
		{"comment left open", "Thanks to", "<!-- Thanks to", Normative, "Acknowledgements"},
		{"example left open", "Thanks to", "<pre class=example> Thanks to", Normative, "Acknowledgements"},
		{"fence left open", "Thanks to", "```js\nThanks to", Normative, "Acknowledgements"},
		{"included file", "Thanks to", "<pre class=include>path: more.bs</pre>Thanks to", Normative, "Acknowledgements"},

		{"IDL in xmp", "TicketInit init", "TicketInit init, long copies", Breaking, ""},
		{"IDL with entities", "&lt;DOMString>", "&lt;long>", Breaking, ""},
		{"IDL with a bare generic", "Promise<any>", "Promise<object>", Breaking, ""},
		{"IDL in a fence", "Ink should", "```webidl\nenum Ink { \"black\" };\n```\nInk should", Additive, ""},
		{"IDL in a script", "Ink should", "<script type=idl>enum Ink { \"black\" };</script>\nInk should", Additive, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			src := readFile(t, "testdata/kiosk.bs")
			if !strings.Contains(src, tc.from) {
				t.Fatalf("the fixture lacks %q", tc.from)
			}
			d := mustCompare(t, src, strings.Replace(src, tc.from, tc.to, 1))
			if d.Kind != tc.kind || strings.Join(d.Sections, "|") != tc.section || d.TextDiff != "" {
				t.Errorf("got %+v, want %s in %q", d, tc.kind, tc.section)
			}
		})
	}
}

func TestSectionTitles(t *testing.T) {
	const a, b = "<h2 id=a>First</h2>\nIt must open.\n", "<h2 id=b>Second</h2>\nIt must close.\n"
	for _, tc := range []struct {
		name, before, after string
		want                []string
	}{
		{"reordered", a + b, b + a, nil},
		{"removed", a + b, a, []string{"Second"}},
		{"retitled and changed", a, "<h2 id=a>Opening</h2>\nIt must not open.\n", []string{"Opening"}},
		{"after a note left open", "<div class=note>\n" + a, "<div class=note>\n" + b, []string{"Second", "First"}},
		{"informative container", "<section class=informative>\n" + a, "<section class=informative>\n" + b, nil},
	} {
		if got := mustCompare(t, tc.before, tc.after).Sections; !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestHowAFileWasSavedIsNoChange(t *testing.T) {
	for _, src := range []string{readFile(t, "testdata/kiosk.bs"), "// é\ninterface A {\n};\n"} {
		crlf := strings.ReplaceAll(src, "\n", "\r\n")
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{src, "\ufeff" + src, crlf, utf16} {
			if d := mustCompare(t, src, saved); d.Kind != None || d.Notes != nil {
				t.Errorf("%.20q: %+v", saved, d)
			}
		}
	}
}
