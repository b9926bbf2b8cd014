package webidl

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/internal/testenv"
)

// outline has a line for each definition and member, in the form that testdata/outline.cjs prints.
func outline(f File) []string {
	line := func(words ...string) string {
		return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
	}
	flag := func(on bool, word string) string {
		if on {
			return word
		}
		return ""
	}
	attrs := func(lists ...[]Attr) string {
		var names []string
		for _, a := range slices.Concat(lists...) {
			names = append(names, "@"+a.Name)
		}
		return line(names...)
	}
	lines := []string{}
	for _, d := range f.Definitions {
		lines = append(lines, line(attrs(d.Attrs), flag(d.Partial, "partial"), string(d.Kind), d.Name, d.Parent))
		for _, m := range d.Members {
			var args []string
			for _, a := range m.Args {
				args = append(args, "{"+line(attrs(a.Attrs, a.Type.Attrs), flag(a.Optional, "optional"), a.Type.String(), flag(a.Variadic, "..."), a.Name, a.Default)+"}")
			}
			lines = append(lines, line(attrs(m.Attrs, m.Type.Attrs), string(m.Kind), m.Special, flag(m.ReadOnly, "readonly"),
				flag(m.Required, "required"), m.Type.String(), m.Name, line(args...), m.Value))
		}
	}
	return lines
}

func TestAgreesWithWebidl2OnTheWebPlatform(t *testing.T) {
	folder := testenv.NodeModule(t, "@webref/idl")
	node := exec.CommandContext(t.Context(), "node", "testdata/outline.cjs", testenv.NodeModule(t, "webidl2"), folder)
	node.Stderr = t.Output()
	out, err := node.Output()
	if err != nil {
		t.Fatal(err)
	}
	var want map[string][]string
	if err := json.Unmarshal(out, &want); err != nil {
		t.Fatal(err)
	}
	if len(want) < 300 {
		t.Fatalf("webidl2 read only %d files", len(want))
	}
	total := 0
	for name, lines := range want {
		src, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		file, err := Parse(string(src), 1)
		if err != nil || len(file.Unparsed) > 0 {
			t.Errorf("%s: error %v, unparsed %+v", name, err, file.Unparsed)
		}
		if got := outline(file); !slices.Equal(lines, got) {
			t.Errorf("%s (-webidl2 +ours):\n%s", name, cmp.Diff(lines, got))
		}
		total += len(lines)
	}
	t.Logf("%d files, %d definitions and members", len(want), total)
}

func TestRareSyntax(t *testing.T) {
	file, err := Parse(`
		[Exposed=*, Range=(1,2.5), LegacyFactoryFunction=Pic(optional long w)] interface _interface {
			const unrestricted double LOW = -Infinity;
			async iterable<long>(optional any x = undefined);
			void old(long... _rest); /* not a member; */
			deleter undefined (DOMString key);
			attribute long required;
		};
		enum E { "", "a//b", };`, 1)
	want := []string{
		"@Exposed @Range @LegacyFactoryFunction interface interface",
		"constant unrestricted double LOW -Infinity",
		"declaration async_iterable<long> async_iterable {optional any x undefined}",
		"operation undefined old {long ... rest}",
		"declaration deleter undefined deleter {DOMString key}",
		"attribute long required",
		"enum E", "enum value", "enum value a//b",
	}
	if diff := cmp.Diff(want, outline(file)); diff != "" || err != nil || file.Unparsed != nil {
		t.Errorf("error %v, unparsed %v\n%s", err, file.Unparsed, diff)
	}
}

func TestUnknownSyntaxIsSkippedAndNamed(t *testing.T) {
	for _, tc := range []struct {
		src, reason string
		line        int
		kept        []string
	}{
		{"interface A {\n signal long x;\n long y(); };", `expected "(", found "x"`, 2, []string{"interface A", "operation long y"}},
		{"interface A { long x() };", `expected ";", found "}"`, 1, []string{"interface A"}},
		{"\n\nstruct S { long a; };\nA includes B;", `expected a definition, found "struct"`, 3, []string{"includes A B"}},
		{"dictionary D { required long a = 1; };", `expected ";", found "="`, 1, []string{"dictionary D"}},
		{"interface A { odd odd odd;", `expected "}", found the end`, 1, []string{}},
		{"partial enum E {};", `expected an interface, dictionary or namespace, found "enum"`, 1, []string{}},
		{"A includes B; /* open", `expected a definition, found "/* open"`, 1, []string{"includes A B"}},
		{"[" + strings.Repeat("A, ", 32) + "A] interface I {};", `expected "]", found ","`, 1, []string{}},
		{"enum E { \"a };", `expected a string, found "\"a };"`, 1, []string{}},
		{"typedef long " + strings.Repeat("n", 300) + ";", `expected a name, found "` + strings.Repeat("n", 40) + `"`, 1, []string{}},
	} {
		file, err := Parse(tc.src, 1)
		if err != nil || len(file.Unparsed) != 1 {
			t.Fatalf("%s: error %v, unparsed %+v", tc.src, err, file.Unparsed)
		}
		if u := file.Unparsed[0]; u.Reason != tc.reason || u.Line != tc.line || !slices.Equal(outline(file), tc.kept) {
			t.Errorf("%s: line %d: %s; kept %q", tc.src, u.Line, u.Reason, outline(file))
		}
	}
}

func TestNestingLimit(t *testing.T) {
	nested := func(n int) string {
		return "typedef " + strings.Repeat("sequence<", n-1) + "long" + strings.Repeat(">", n-1) + " T;"
	}
	if file, err := Parse(nested(MaxDepth), 1); err != nil || len(file.Definitions) != 1 {
		t.Errorf("at the limit: %v", err)
	}
	for _, src := range []string{
		nested(MaxDepth + 1),
		"typedef " + strings.Repeat("(", 50_000),
		"interface A { " + strings.Repeat("[A(", 20_000),
	} {
		if _, err := Parse(src, 7); err == nil || err.Error() != "line 7: IDL nested more than 32 deep" {
			t.Errorf("%.30s: %v", src, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`[Exposed=(A,B)] interface A : B { constructor(optional (long or C)? x = 0x1F); getter any (long i); readonly maplike<A, B>; };`)
	f.Add(`partial dictionary D { required record<DOMString, [X] long> r; double d = -1.5e3; }; enum E { "a" }; A includes M;`)
	f.Add("callback C = Promise<any> (long... n); // note\n typedef unsigned long long T; } odd {")
	f.Fuzz(func(t *testing.T, src string) {
		file, err := Parse(src, 1)
		if err != nil {
			return
		}
		var texts []string
		for l := (lexer{rest: src}); l.token(len(texts)).class != end; {
			texts = append(texts, l.token(len(texts)).text)
		}
		if len(texts) > 0 && len(file.Definitions)+len(file.Unparsed) == 0 {
			t.Fatal("tokens vanished")
		}
		if len(file.Unparsed) > 0 {
			return
		}
		respaced, err := Parse(strings.Join(texts, " /**/\n"), 1)
		if diff := cmp.Diff(file, respaced); err != nil || diff != "" {
			t.Fatalf("spacing changed the result: %v\n%s", err, diff)
		}
	})
}
