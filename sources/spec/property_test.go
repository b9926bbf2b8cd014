package spec

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

// check runs a property from a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// sketch is a generated definition. Member i is named m<i>, and its tokens are set apart by spaces.
type sketch struct {
	keyword, name string
	members       []string
}

func drawType(t *rapid.T, depth int) string {
	switch form := rapid.IntRange(0, 5).Draw(t, "form"); {
	case depth < 3 && form == 4:
		return "sequence < " + drawType(t, depth+1) + " >"
	case depth < 3 && form == 5:
		return "( " + drawType(t, depth+1) + " or " + drawType(t, depth+1) + " )"
	}
	return rapid.SampledFrom([]string{"long", "unsigned long long", "DOMString ?", "object", "D0", "D1 ?", "D2"}).Draw(t, "type")
}

func drawSketches(t *rapid.T) []sketch {
	forms := map[string][]string{
		"dictionary": {"T N ;", "required T N ;", "T N = null ;"},
		"interface":  {"attribute T N ;", "[ SameObject ] readonly attribute T N ;", "T N ( ) ;", "static Promise < T > N ( T a , optional T b ) ;"},
	}
	sketches := make([]sketch, rapid.IntRange(1, 4).Draw(t, "definitions"))
	for i := range sketches {
		s := sketch{keyword: rapid.SampledFrom(sortedKeys(forms)).Draw(t, "keyword"), name: fmt.Sprint("D", i)}
		for j := range rapid.IntRange(1, 4).Draw(t, "members") {
			form := rapid.SampledFrom(forms[s.keyword]).Draw(t, "member")
			s.members = append(s.members, strings.NewReplacer("T", drawType(t, 0), "N", fmt.Sprint("m", j)).Replace(form))
		}
		sketches[i] = s
	}
	return sketches
}

// spell writes sketches in one of the many ways that mean the same: any order, partials, mixins, spacing and comments.
func spell(t *rapid.T, sketches []sketch) string {
	var statements []string
	for _, s := range sketches {
		members := rapid.Permutation(s.members).Draw(t, "order")
		cut := rapid.IntRange(0, len(members)).Draw(t, "cut")
		body := func(members []string) string { return " { " + strings.Join(members, " ") + " } ;" }
		statements = append(statements, s.keyword+" "+s.name+body(members[:cut]))
		if s.keyword == "interface" && rapid.Bool().Draw(t, "mixin") {
			statements = append(statements, "interface mixin M"+s.name+body(members[cut:]), s.name+" includes M"+s.name+" ;")
		} else {
			statements = append(statements, "partial "+s.keyword+" "+s.name+body(members[cut:]))
		}
	}
	space := rapid.SampledFrom([]string{" ", "\r\n\t", " /* }; */ ", " // long x;\n"}).Draw(t, "space")
	src := strings.Join(strings.Fields(strings.Join(rapid.Permutation(statements).Draw(t, "statements"), " ")), space)
	if rapid.Bool().Draw(t, "bikeshed") {
		return "<h2>API</h2>\n<xmp class=idl>\n" + src + "\n</xmp>\n"
	}
	return src
}

func TestPropertySpellingIsNoChange(t *testing.T) {
	check(t, func(t *rapid.T) {
		sketches := drawSketches(t)
		if d := mustCompare(t, spell(t, sketches), spell(t, sketches)); d.Kind != None && d.Kind != Editorial || d.TextDiff != "" {
			t.Fatalf("%+v", d)
		}
	})
}

func TestPropertyARemovedMemberIsTheOnlyChange(t *testing.T) {
	check(t, func(t *rapid.T) {
		all := drawSketches(t)
		i := rapid.IntRange(0, len(all)-1).Draw(t, "definition")
		j := rapid.IntRange(0, len(all[i].members)-1).Draw(t, "member")
		fewer := slices.Clone(all)
		fewer[i].members = slices.Delete(slices.Clone(all[i].members), j, j+1)
		before, after, name := spell(t, all), spell(t, fewer), fmt.Sprintf("D%d.m%d", i, j)

		if got := lines(mustCompare(t, before, after)); got != "!"+name+" removed" {
			t.Fatalf("removing %s gave %s", name, got)
		}
		if back := mustCompare(t, after, before).Changes; len(back) != 1 || back[0].Op != Added || back[0].Name != name {
			t.Fatalf("adding %s gave %v", name, back)
		}
	})
}

func TestPropertyALostTokenIsNeverMissed(t *testing.T) {
	check(t, func(t *rapid.T) {
		s := drawSketches(t)[0]
		tokens := strings.Fields(s.keyword + " " + s.name + " { " + strings.Join(s.members, " ") + " } ;")
		before := strings.Join(tokens, " ")
		i := rapid.IntRange(0, len(tokens)-1).Draw(t, "token")
		if tokens[i] == "?" && slices.Contains(tokens, "or") {
			return // another alternative may keep the union nullable
		}
		if d := mustCompare(t, before, strings.Join(slices.Delete(tokens, i, i+1), " ")); d.Kind == None || d.Kind == Editorial {
			t.Fatalf("%+v", d)
		}
	})
}

func TestPropertyAnyTwoRevisionsCompareSoundly(t *testing.T) {
	check(t, func(t *rapid.T) { checkSound(t, spell(t, drawSketches(t)), spell(t, drawSketches(t))) })
}

func FuzzCompare(f *testing.F) {
	kiosk := readFile(f, "testdata/kiosk.bs")
	f.Add(kiosk, strings.ReplaceAll(kiosk, "Ticket", "Token"))
	for _, src := range []string{
		`interface A : B { «long f(T t);|» iterable<long>; }; A includes M; interface mixin M { long «g|h»(); }; typedef (A or «D|E») T;`,
		`dictionary «D|F» : P { «|required» C c; }; dictionary P {}; callback C = D (E «e|e, long n»); enum E { "a"«|, ""» }; odd;`,
	} {
		before, after := sides(src)
		f.Add(before, after)
	}
	f.Fuzz(func(t *testing.T, before, after string) { checkSound(t, before, after) })
}

// checkSound asserts what holds of any two inputs that are not refused.
func checkSound(t fataler, before, after string) {
	d, err := Compare([]byte(before), []byte(after))
	if err != nil {
		return
	}
	if again := mustCompare(t, before, after); !reflect.DeepEqual(d, again) {
		t.Fatal("two runs differ:", d, again)
	}
	breaks := slices.ContainsFunc(d.Changes, func(c Change) bool { return c.Breaking })
	quiet := d.Kind == None || d.Kind == Editorial
	if d.Changes == nil || breaks != (d.Kind == Breaking) || quiet && len(d.Changes)+len(d.Sections) > 0 {
		t.Fatal("the kind does not follow from the changes:", d)
	}
	if padded := mustCompare(t, "\n"+after, "\n\n"+after); len(padded.Changes)+len(padded.Sections) > 0 {
		t.Fatal("a blank line changed something:", padded)
	}
	var out strings.Builder
	if err := d.WriteText(&out); err != nil || strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		t.Fatal("unsafe text:", out.String(), err)
	}
}
