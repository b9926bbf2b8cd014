package spec

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webmcp-watcher/internal/testenv"
)

type fataler interface {
	Helper()
	Fatal(...any)
}

func mustCompare(t fataler, before, after string) Diff {
	t.Helper()
	d, err := Compare([]byte(before), []byte(after))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func readFile(t fataler, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// repeat joins n copies of format, giving each its number and the next.
func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "+", fmt.Sprint(i+1)).Replace(format))
	}
	return b.String()
}

func TestRecordedHistory(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(testenv.Recorded(t, "spec-history"), "*.bs"))
	if err != nil || len(files) != 19 {
		t.Fatalf("%d revisions, error %v", len(files), err)
	}
	want := map[int]string{
		2: "editorial", 3: "editorial", 4: "editorial", 5: "editorial", 6: "editorial", 10: "editorial",
		8: "normative", 9: "normative", 15: "normative",
		7: "breaking: removed ModelContextContainer, changed Navigator.modelContext, added ModelContext, added ModelContextClient, " +
			"added ModelContextOptions, added ModelContextTool, added ToolAnnotations, added ToolExecuteCallback, added UserInteractionCallback",
		11: "additive: changed ToolAnnotations.readOnlyHint",
		12: "breaking: removed ModelContext.clearContext, removed ModelContext.provideContext, removed ModelContextOptions",
		13: "breaking: removed ModelContext.unregisterTool, changed ModelContext.registerTool, added ModelContextRegisterToolOptions",
		14: "additive: added ModelContextTool.title",
		16: "additive: added ToolAnnotations.untrustedContentHint",
		17: "additive: changed Navigator.modelContext",
		18: "additive: changed ModelContext, added ModelContext.ontoolchange, added ModelContextRegisterToolOptions.exposedTo",
		19: "breaking: moved Navigator.modelContext Document.modelContext",
	}
	for n := 2; n <= len(files); n++ {
		d := mustCompare(t, readFile(t, files[n-2]), readFile(t, files[n-1]))
		got, separator := string(d.Kind), ": "
		for _, c := range d.Changes {
			got += separator + strings.TrimSpace(fmt.Sprint(c.Op, " ", c.Name, " ", c.To))
			separator = ", "
		}
		if got != want[n] || d.Notes != nil {
			t.Errorf("revision %d\n got %s %s\nwant %s", n, got, d.Notes, want[n])
		}
		if sections := strings.Join(d.Sections, ", "); n == 15 && sections != "Event loop integration, Page observations" {
			t.Errorf("revision 15 changed %s", sections)
		}
	}
}

func TestRecordedToolChange(t *testing.T) {
	d := mustCompare(t, readFile(t, testenv.Recorded(t, "idl/webref-npm-3.85.0.idl")), readFile(t, testenv.Recorded(t, "idl/november-2026.idl")))
	const want = `!ModelContext.executeTool changed: argument tool was RegisteredTool, is now Tool (an interface, not a dictionary); argument inputObject was any, is now object
!ModelContext.getTools changed: return type was Promise<sequence<RegisteredTool>>, is now Promise<sequence<Tool>> (an interface, not a dictionary)
!RegisteredTool removed: the dictionary gives way to the interface Tool
ModelContext.waitForToolsUntil added
ModelContextTool.outputSchema added
Tool added`
	if got := lines(d); got != want || d.Kind != Breaking {
		t.Errorf("%s:\n%s", d.Kind, got)
	}
}

func TestTheLargestRealIDLFitsTheLimits(t *testing.T) {
	t.Parallel()
	var src string
	for _, name := range []string{"html", "dom"} {
		src += readFile(t, testenv.NodeModule(t, "@webref/idl/"+name+".idl"))
	}
	d := mustCompare(t, src, strings.Replace(src, "undefined stopPropagation();", "", 1))
	if got := lines(d); got != "!Event.stopPropagation removed" || d.Notes != nil {
		t.Errorf("%s %s", got, d.Notes)
	}
}

func TestUnknownSyntax(t *testing.T) {
	for _, tc := range []struct {
		src     string
		kind    Kind
		changes string
	}{
		{"interface A {\n signal long «a|b»;\n};", Normative, ""},
		{"interface A {\n «|async »long f();\n};", Normative, ""},
		{"«interface|class» A { long f(); };", Normative, ""},
		{"interface A { «|odd odd odd; long f();» };", Normative, "A.f added"},
		{"interface A { «long f();|odd odd odd;» };", Breaking, "!A.f removed"},
		{"struct S {}; interface A { «|long f();» };", Additive, "A.f added"},
		{"interface A { «odd odd odd;|» }; interface B { «|odd odd odd;» };", Normative, ""},
		{"/*\n<p>Markup</p>\n*/ interface A {}; struct «S|T» {};", Normative, ""},
		{"<h2>API</h2>\n<xmp class=idl>\nstruct «S|T» {};\n</xmp>", Normative, ""},
		{strings.Repeat("odd;\n", 150) + "interface A { «long f();|long g();» };", Normative, ""},
		{"neither IDL nor «Bikeshed|markup»", Normative, ""},
	} {
		before, after := sides(tc.src)
		d := mustCompare(t, before, after)
		if d.Kind != tc.kind || lines(d) != tc.changes || !strings.Contains(d.TextDiff, "\n+") || !strings.Contains(d.Notes[0], "could not be parsed") {
			t.Errorf("%s: %+v", tc.src, d)
		}
	}
}

func TestTextDiffIsBounded(t *testing.T) {
	d := mustCompare(t, "", strings.Repeat("x", 5000)+repeat(1000, "odd #;\n"))
	if len(d.TextDiff) > 4000 || !strings.HasSuffix(d.TextDiff, "… 803 more lines\n") || len(d.Notes) > 6 {
		t.Errorf("%d notes, and a diff of %d bytes:\n%s", len(d.Notes), len(d.TextDiff), d.TextDiff)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	union := func(prefix string) string { return "(" + repeat(100, prefix+"# or ") + "long)" }
	for _, tc := range [][2]string{
		{strings.Repeat(" ", MaxSize+1), "larger than 2 MiB"},
		{"typedef " + strings.Repeat("sequence<", 10_000), "line 1: IDL nested more than 32 deep"},
		{"<h2>A</h2>\n<xmp class=idl>\ntypedef " + strings.Repeat("(", 100) + "</xmp>", "line 3: IDL nested more than 32 deep"},
		{strings.Repeat("<div>", 1000), "line 1: markup nested more than 256 deep"},
		{"typedef A B; typedef B A;", "a typedef refers to itself or is nested more than 32 deep"},
		{"interface A : B {}; interface B : A {};", "A inherits from itself or more than 32 deep"},
		{repeat(40, "interface I# : I+ {};"), "I0 inherits from itself or more than 32 deep"},
		{repeat(15, "typedef record<T+, T+> T#;") + "interface A {" + repeat(20, "T0 f#();") + "};", "IDL of more than 500000 members and types once mixins and typedefs are expanded"},
		{"interface A {" + repeat(33, "long f(T# a);") + "};", "A.f has more than 32 overloads"},
		{"typedef (" + repeat(128, "T# or ") + "long) U;", "a union of more than 128 types"},
	} {
		if _, err := Compare(nil, []byte(tc[0])); err == nil || err.Error() != "new revision: "+tc[1] {
			t.Errorf("%.40s: %v", tc[0], err)
		}
	}
	if _, err := Compare(make([]byte, MaxSize+1), nil); err == nil || !strings.HasPrefix(err.Error(), "old revision") {
		t.Errorf("oversized old revision: %v", err)
	}
	before, after := sides("typedef " + union("T") + "«|?» U; interface A {" + repeat(50, "long f#(U u);") + "};")
	if _, err := Compare([]byte(before), []byte(after)); err == nil || !strings.Contains(err.Error(), "pairs of types") {
		t.Errorf("many large unions: %v", err)
	}
}

func TestNotesSayWhatWasNotCompared(t *testing.T) {
	const idl = "interface A {};"
	for _, tc := range [][3]string{
		{idl, "", "The new revision has no IDL."},
		{idl, "<xmp class=idl>" + idl + "</xmp>", "One revision is plain IDL, so algorithms and requirements were not compared."},
		{"<xmp class=idl>" + idl + "</xmp>", "<pre class=include>path: a.bs</pre><xmp class=idl>" + idl + "</xmp>", "The new revision includes other files, which were not read."},
	} {
		if d := mustCompare(t, tc[0], tc[1]); strings.Join(d.Notes, " ") != tc[2] {
			t.Errorf("got %q, want %q", d.Notes, tc[2])
		}
	}
}

func TestJSON(t *testing.T) {
	for src, want := range map[string]string{
		"interface A {};": `{"kind":"none","changes":[]}`,
		"partial interface «A|B» { long f(); };": `{"kind":"breaking","changes":[` +
			`{"op":"moved","name":"A.f","to":"B.f","breaking":true,"of":"operation","owner":"interface"}]}`,
	} {
		before, after := sides(src)
		if got, err := json.Marshal(mustCompare(t, before, after)); err != nil || string(got) != want {
			t.Errorf("got %s, error %v", got, err)
		}
	}
}

func TestWriteTextKeepsControlCharactersHarmless(t *testing.T) {
	before, after := sides("<h2>Red\x1b[31m\u202e</h2>\nIt «must|may».\n<xmp class=idl>\nenum E { «\"a\nb\"|\"c\"» };\n«|\a;\n»</xmp>")
	var out strings.Builder
	if err := mustCompare(t, before, after).WriteText(&out); err != nil {
		t.Fatal(err)
	}
	const want = `breaking: the IDL changed in a way that can break a page

Breaking:
  E.a�b removed

Not breaking:
  E.c added

Normative text changed in:
  Red�[31m�

Notes:
  The new revision has IDL that could not be parsed, at line 5: expected a definition, found "\a".

Text diff:
  --- old
  +++ new
  @@ -1,2 +1,2 @@
  -enum E { "a
  -b" };
  +enum E { "c" };
  +�;
`
	if out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}
