package main

import (
	"io"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/report"
)

// bisectLetters searches versions that each pass (.), fail (x), do not build (b), cannot be run (e) or fail once (f).
// A second check fails on them all.
func bisectLetters(letters string) (b *bisection, good, bad int, err error) {
	b = &bisection{progress: report.NewText(io.Discard, false)}
	for i := range letters {
		b.versions = append(b.versions, strconv.Itoa(i))
	}
	b.run = func(version string, _ []battery.Mode) ([]battery.Verdict, error) {
		i, _ := strconv.Atoi(version)
		v := map[byte]battery.Verdict{
			'.': {Status: battery.Pass}, 'e': {Status: battery.Error}, 'b': {Status: battery.Fail, Fault: battery.FaultBuild},
			'x': {Status: battery.Fail, Fault: battery.FaultEffect}, 'f': {Status: battery.Fail, Fault: battery.FaultEffect},
		}[letters[i]]
		if letters[i] == 'f' {
			letters = letters[:i] + "." + letters[i+1:]
		}
		v.Mode, v.ID = battery.Native, "case"
		return []battery.Verdict{v, {Mode: battery.Native, ID: "broken anyway", Status: battery.Fail}}, nil
	}
	good, bad, err = b.findEdge([]battery.Mode{battery.Native})
	return b, good, bad, err
}

func TestBisectionFindsTheEdgeAmongVersionsThatCannotBeTested(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		letters := []byte(strings.Repeat(".", 1+random.IntN(40)) + strings.Repeat("x", 1+random.IntN(40)))
		holes := random.IntN(4) * (len(letters) - 2) / 8
		for range holes {
			letters[1+random.IntN(len(letters)-2)] = "be"[random.IntN(2)]
		}
		text := string(letters)
		b, good, bad, err := bisectLetters(text)
		if err != nil || good != strings.LastIndex(text, ".") || bad != strings.Index(text, "x") {
			t.Fatalf("%s: got %d and %d, %v", text, good, bad, err)
		}
		if most := 3 + bits.Len(uint(len(text))) + holes; len(b.tried) > most {
			t.Fatalf("%s took %d runs", text, len(b.tried))
		}
	}
}

func TestBisectionClaimsNoEdgeThatItHasNotShown(t *testing.T) {
	for letters, want := range map[string]string{"....": "--good", "xxxx": "--good", "e..x": "--good", "b..x": "--good", "..f.x": "did not repeat"} {
		if _, _, _, err := bisectLetters(letters); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", letters, err, want)
		}
	}
}

func TestABuildThatFailsCanItselfBeBisected(t *testing.T) {
	if _, good, bad, err := bisectLetters("..bbbb"); err != nil || good != 1 || bad != 2 {
		t.Errorf("got %d and %d, %v", good, bad, err)
	}
}
