package battery

import "testing"

func TestOnlyWhatIsKnownToBeHarmlessIsSafe(t *testing.T) {
	s := withContract(t, `{"webmcp": {"read": {"annotations": {"readOnlyHint": true}}, "plain": {}, "both": {"annotations": {"readOnlyHint": true}}},
		"routes": {"cart": {"steps": ["back"], "tools": {"both": {}}}}}`)
	s.write(driverFile, "observe: {count: {tool: plain}, seen: {tool: read}}")
	s.write(casesFile, `
- {id: read-only, tool: read, before: [{goto: /a}, {see: b}], expect: {seen: 1}}
- {id: marked, tool: plain, safe: true}
- {id: no-hint, tool: plain}
- {id: writes-on-a-route, tool: both}
- {id: clicks-first, tool: read, before: [{click: a}]}
- {id: observed-by-a-write, tool: read, expect: {count: 1}}`)
	b := s.freeze(FreezeOptions{}).Battery
	var safe []string
	for _, c := range b.Cases {
		if b.Safe(c, PageSurface) {
			safe = append(safe, c.ID)
		}
	}
	equal(t, []string{"read-only", "marked"}, safe)
}

func TestWhatACaseUsesAndLeavesOut(t *testing.T) {
	s := copyOf(t, format1Fixture)
	s.replace(casesFile, "topic: wood}", "topic: wood}\n  surfaces: [mcp]")
	s.replace(casesFile, "person: confirm", "person: confirm\n  surfaces: [mcp]")
	b := s.freeze(FreezeOptions{Drop: []string{"find:webmcp", "booked"}}).Battery
	equal(t, []string{"comments", "search (webmcp)"}, b.Uncovered())
	equal(t, []string{"workshop"}, b.Needs(b.Cases[2], ServerSurface))
	equal(t, []Step{{Click: "#yes"}}, b.PersonSteps(Case{Cancel: true}))
	equal(t, []Step{{Click: "#no"}}, b.PersonSteps(Case{Person: Decline}))
	equal(t, []Step{{Click: "#pay"}, {Dialog: AcceptDialog}}, b.PersonSteps(b.Cases[3]))
}

func TestAnErrorIsJudgedUnlessTheCallWasCalledOff(t *testing.T) {
	for _, c := range []struct {
		given  Case
		judged bool
	}{
		{Case{}, true}, {Case{Person: Confirm}, true},
		{Case{Person: Decline}, false}, {Case{Person: Dismiss}, false}, {Case{Cancel: true}, false},
		{Case{Person: Decline, Expect: Expect{Error: &ExpectError{}}}, true},
	} {
		want, judged := c.given.WantError()
		equal(t, ExpectError{}, want)
		equal(t, c.judged, judged)
	}
}

func TestSubstitutingLeavesTheFrozenStepAlone(t *testing.T) {
	step := Step{Fill: &Fill{Selector: "#name", Text: "Rita {{run}}"}}
	got, err := step.Substitute(map[string]any{"run": "r1"})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "Rita r1", got.Fill.Text)
	equal(t, "Rita {{run}}", step.Fill.Text)
}

func TestOutcomes(t *testing.T) {
	check := func(status Status) Verdict { return Verdict{Mode: Native, Status: status} }
	call := func(mode Mode, status Status) Verdict { return Verdict{Mode: mode, Tool: "t", Status: status} }
	for name, c := range map[string]struct {
		verdicts []Verdict
		want     Outcome
	}{
		"passes, known and skips":  {[]Verdict{check(Pass), call(Native, Known), call(Native, Skip)}, Passed},
		"a failure after an error": {[]Verdict{check(Error), check(Fail)}, Failed},
		"an error":                 {[]Verdict{check(Pass), check(Error)}, Inconclusive},
		"a verdict with no status": {[]Verdict{check(Pass), check("")}, Inconclusive},
		"no verdict":               {nil, Inconclusive},
		"only skips":               {[]Verdict{check(Skip)}, Inconclusive},
		"a mode skips every case":  {[]Verdict{check(Pass), call(Native, Skip), call(MCP, Pass)}, Inconclusive},
	} {
		if got := OutcomeOf(c.verdicts); got != c.want {
			t.Errorf("%s: want %s, got %s", name, c.want, got)
		}
	}
}

func TestACallThatIsCalledOffNeedsAnObservation(t *testing.T) {
	b := Battery{Cases: []Case{
		{ID: "declined", Person: Decline}, {ID: "dismissed", Person: Dismiss}, {ID: "cancelled", Cancel: true},
		{ID: "confirmed", Person: Confirm}, {ID: "observed", Person: Decline, Expect: Expect{Observed: []ExpectObserved{{Name: "rows"}}}},
	}}
	equal(t, []string{"no observation shows that the call had no effect in declined, dismissed, cancelled"}, b.Gaps())
}
