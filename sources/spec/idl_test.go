package spec

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// lines prints each change, with "!" before one that breaks.
func lines(d Diff) string {
	var all []string
	for _, c := range d.Changes {
		if c.Breaking {
			all = append(all, "!"+c.String())
		} else {
			all = append(all, c.String())
		}
	}
	return strings.Join(all, "\n")
}

// sides expands each «old|new» in src.
func sides(src string) (before, after string) {
	for {
		same, rest, found := strings.Cut(src, "«")
		before, after = before+same, after+same
		if !found {
			return before, after
		}
		edit, rest, _ := strings.Cut(rest, "»")
		was, is, _ := strings.Cut(edit, "|")
		before, after, src = before+was, after+is, rest
	}
}

func checkEdits(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, tc := range cases {
		before, after := sides(tc[0])
		d := mustCompare(t, before, after)
		kind := Additive
		if tc[1] == "" {
			kind = Editorial
		} else if tc[1][0] == '!' {
			kind = Breaking
		}
		if got := lines(d); got != tc[1] || d.Kind != kind || d.TextDiff != "" {
			t.Errorf("%s\n got %s: %s %s\nwant %s: %s", tc[0], d.Kind, got, d.Notes, kind, tc[1])
		}
	}
}

func TestSameMeaningIsNoChange(t *testing.T) {
	checkEdits(t, [][2]string{
		{`interface A { «long a(); long b();|long b(); /* <div> */ long  a();» };`, ""},
		{`interface A { long a(); «|}; partial interface A {» long b(); };`, ""},
		{`interface A { «|}; A includes M; interface mixin M {» long b(); };`, ""},
		{`A includes «M|N»; interface mixin «M|N» { long b(); };`, ""},
		{`«|[SecureContext]» partial interface A { «[SecureContext]|» long b(); };`, ""},
		{`[SecureContext] interface A { «|[SecureContext]» long b(); };`, ""},
		{`[«Exposed=(Window,Worker), SecureContext|SecureContext, Exposed=(Worker,Window)»] interface A {};`, ""},
		{`interface A { «void|undefined» f(long «a|b»); };`, ""},
		{`interface A { long f(«(long or A or B)?|(B or (A? or long))» a); };`, ""},
		{`«|typedef sequence<long> L;» interface A { «sequence<long>|L» f(); };`, ""},
		{`interface A { «long f(); long f(A a);|long f(A a); long f();» };`, ""},
		{`dictionary D { double a = «0x10|16.0»; };`, ""},
		{`enum E { «"a", "b"|"b", "a",» };`, ""},
	})
}

func TestMembersAndDefinitions(t *testing.T) {
	checkEdits(t, [][2]string{
		{`interface A { «|long f();» };`, "A.f added"},
		{`interface A { «long f();|» };`, "!A.f removed"},
		{`«|interface A { long f(); };» enum E {"a"};`, "A added"},
		{`«interface A { long f(); };|» enum E {"a"};`, "!A removed"},
		{`«partial interface Document { long f(); };|» enum E {"a"};`, "!Document.f removed"},
		{`A includes M; B includes M; interface mixin M { «long f();|» };`, "!A.f removed\n!B.f removed"},
		{`interface A {}; «A includes Elsewhere;|»`, "!A.Elsewhere removed"},
		{`«dictionary T { long a; }|interface T { attribute long a; }»;`, "!T changed: was a dictionary, is now an interface"},
		{`«dictionary R { long a; }|interface T { attribute long a; }»; interface A { sequence<«R|T»> f(); };`,
			"!A.f changed: return type was sequence<R>, is now sequence<T> (an interface, not a dictionary)\n" +
				"!R removed: the dictionary gives way to the interface T\nT added"},
		{`interface A { «attribute long f|long f()»; };`, "!A.f changed: was an attribute, is now an operation"},
		{`interface A { «|readonly» attribute long a; };`, "!A.a changed: now read-only"},
		{`interface A { «readonly|» attribute long a; };`, "A.a changed: no longer read-only"},
		{`interface A { «|static» long f(); };`, "!A.f changed: now marked static"},
		{`interface A { const long C = «1|2»; };`, "!A.C changed: value was 1, is now 2"},
		{`interface A { «constructor();|» «|iterable<long>;» };`, "!A.constructor removed\nA.iterable added"},
		{`enum E { "a", «""|"c"» };`, "!E.\"\" removed\nE.c added"},

		{`interface A «|: EventTarget» {};`, "A changed: now inherits from EventTarget"},
		{`interface A «: EventTarget|» {};`, "!A changed: no longer inherits from EventTarget"},
		{`interface A : «C|B» {}; interface B : C {};`, "A changed: inherited from C, now from B"},
		{`interface A : B { «long f();|» }; interface B { «|long f();» };`, "B.f added"},
		{`dictionary D «|: B» {}; dictionary B { required long a; };`, "!D changed: now inherits from B"},
		{`dictionary D «|: B {}; dictionary B» { required long a; };`, "B added\nD changed: now inherits from B"},

		{`«|[SecureContext]» interface A { long f(); };`, "!A changed: [SecureContext] added"},
		{`«|[SecureContext]» partial interface A { long f(); };`, "!A.f changed: [SecureContext] added"},
		{`[Exposed=«Window|(Window,Worker)»] interface A {};`, "A changed: [Exposed=Window] is now [Exposed=(Window,Worker)]"},
		{`[Exposed=«*|Window»] interface A {};`, "!A changed: [Exposed=*] is now [Exposed=Window]"},
		{`interface A { «[SameObject]|» readonly attribute A a; };`, "A.a changed: [SameObject] dropped"},
		{`interface A { «|[Novel]» long f(); };`, "!A.f changed: [Novel] added"},
		{`interface A { long f(optional «|[EnforceRange]» long n); };`, "!A.f changed: argument n: [EnforceRange] added"},
	})
}

func TestMoves(t *testing.T) {
	checkEdits(t, [][2]string{
		{`partial interface «Navigator|Document» { «|[SameObject]» readonly attribute K k; };`, "!Navigator.k moved to Document.k"},
		{`interface A { «|}; interface B {» long f(); };`, "!A.f moved to B.f\nB added"},
		{`interface A { long «f|g»(long a); };`, "!A.f moved to A.g: probably renamed, as the signature is the same"},
		{`interface A { long «f(long a)|g()»; };`, "!A.f removed\nA.g added"},
		{`interface A { long «f(); long g()|h()»; };`, "!A.f removed\n!A.g removed\nA.h added"},
		{`partial interface «A|B { long f(); }; partial interface C» { long f(); };`, "!A.f removed\nB.f added\nC.f added"},
		{`interface «A|B» { long f(); };`, "!A moved to B: renamed; the members are the same"},
		{`dictionary «D|E» { long a; }; interface A { long f(«D|E» d); };`, "D moved to E: renamed; a page never sees this name"},
		{`interface «A|B» {};`, "!A removed\nB added"},
	})
}

func TestArguments(t *testing.T) {
	checkEdits(t, [][2]string{
		{`interface A { long f(«|optional long n»); };`, "A.f changed: optional argument n added"},
		{`interface A { long f(«|long n»); };`, "!A.f changed: argument n added"},
		{`interface A { long f(«optional long n|»); };`, "!A.f changed: argument n removed"},
		{`interface A { long f(«optional|» long n); };`, "!A.f changed: argument n is now required"},
		{`interface A { long f(«|optional» long n); };`, "A.f changed: argument n is now optional"},
		{`interface A { long f(long«...|» n); };`, "!A.f changed: argument n no longer repeats"},
		{`interface A { long f(optional long n = «1|2»); };`, "!A.f changed: argument n: default was 1, is now 2"},
		{`interface A { long f(«long a, long b|long b, long a»); };`,
			"!A.f changed: argument a moved from position 1 to 2; argument b moved from position 2 to 1"},
		{`interface A { long f(); «|long f(A a);» };`, "A.f changed: overload (A) added"},
		{`interface A { long f(); «long f(A a);|» };`, "!A.f changed: overload (A) removed"},
		{`interface A { «long f(); long f(A a);|long f(optional A a);» };`,
			"A.f changed: overload () removed; overload (A) removed; overload (optional A) added"},
		{`interface A { «undefined|long» f(); };`, "A.f changed: return type was undefined, is now long"},
		{`interface A { «undefined|Promise<undefined>» f(); };`,
			"!A.f changed: returned undefined, now returns Promise<undefined>, so it rejects where it threw"},
	})
}

func TestDirectionDecidesWhatBreaks(t *testing.T) {
	const (
		takes    = `interface A { undefined f(D d); };`
		gives    = `interface A { Promise<sequence<D>> f(); };`
		callsYou = `interface A { undefined f(O o); }; dictionary O { C c; }; callback C = undefined (D d);`
		asksYou  = `interface A { undefined f(C c); }; callback C = D ();`
		both     = `interface A { attribute Child c; }; dictionary Child : D {};`
	)
	for _, tc := range []struct {
		field         string
		input, output bool // whether it breaks a page that supplies D, or receives it
	}{
		{"«|long a;»", false, false},
		{"«|required long a;»", true, false},
		{"«long a;|»", true, true},
		{"«|required» long a;", true, false},
		{"«required|» long a;", false, true},
		{"«required long a|long a = 0»;", false, false},
		{"long a «|= 0»;", false, false},
		{"long a «= 0|»;", true, true},
		{"long«|?» a;", false, true},
		{"long«?|» a;", true, false},
		{"«long|(long or DOMString)» a;", false, true},
		{"«(long or DOMString)|long» a;", true, false},
		{"sequence<«short|long»> a;", false, true},
		{"«long|unsigned long» a;", true, true},
		{"«DOMString|USVString» a;", false, false},
		{"«DOMString|object» a;", true, true},
		{"«DOMString|E» a;", true, false},
		{"«object|any» a;", false, true},
		{"«any|object» a;", true, true},
		{"«Sub|Base» a;", false, true},
		{"«Sub|object» a;", false, true},
		{"«Few|More» a;", false, false},
		{"«Few|Strict» a;", true, false},
	} {
		for use, want := range map[string]bool{takes: tc.input, asksYou: tc.input, "": tc.input, gives: tc.output, callsYou: tc.output, both: tc.input || tc.output} {
			before, after := sides(use + "dictionary D {" + tc.field + `}; enum E {"e"}; interface Base {}; interface Sub : Base {};
				dictionary Few {}; dictionary More : Few { long m; }; dictionary Strict : Few { required long s; };`)
			if d := mustCompare(t, before, after); len(d.Changes) != 1 || d.Changes[0].Breaking != want {
				t.Errorf("%s with %s: got %q, want breaking %t", tc.field, use, lines(d), want)
			}
		}
	}
	checkEdits(t, [][2]string{
		{`interface A { long f(C c); }; callback C = any («|long n»);`, "C changed: argument n added"},
		{`interface A { long f(C c); }; callback C = any («long n|»);`, "!C changed: argument n removed"},
		{`interface A { long f(C c); }; callback C = «any|long» ();`, "!C changed: return type was any, is now long"},
		{`interface A { long f(L l); }; callback interface L { undefined handle(«|long n»); };`, "L.handle changed: argument n added"},
		{`interface A { T f(); }; typedef long«|?» T;`, "!A.f changed: return type was long, is now long?"},
		{`typedef long«?|» T;`, "!T changed: type was long?, is now long"},
		{`interface A { T f(); }; typedef sequence<D> T; dictionary D { «|required long a;» };`, "D.a added: required"},
	})
}

func TestChangesSayWhatTheyAreAbout(t *testing.T) {
	before, after := sides(`
		interface A { long f(D d); «attribute EventHandler onx;|» };
		dictionary D { C run; «|required long id;» };
		callback C = any («B b|»);
		«interface B { long y(); long x(); };|»`)
	want := []Change{
		{Op: Removed, Name: "A.onx", Breaking: true, Of: EventHandler, Owner: Interface},
		{Op: Removed, Name: "B", Breaking: true, Of: Interface, Members: []string{"x", "y"}},
		{Op: Changed, Name: "C", Breaking: true, Detail: "argument b removed", Of: Callback, Via: []string{"D.run"}},
		{Op: Added, Name: "D.id", Breaking: true, Detail: "required", Of: Field, Owner: Dictionary, Via: []string{"A.f"}},
	}
	if diff := cmp.Diff(want, mustCompare(t, before, after).Changes); diff != "" {
		t.Error(diff)
	}
}
