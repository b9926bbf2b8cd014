package battery

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"webmcp-watcher/internal/yamlfile"
)

func TestAKnownDifferenceMatchesOnlyItsOwnResult(t *testing.T) {
	b := copyOf(t, format1Fixture).load()
	const detail = "orders: want 0, got 1"
	for name, c := range map[string]struct {
		verdict Verdict
		browser string
		want    Status
		stale   int
	}{
		"the same result":  {Verdict{Mode: Native, ID: "cancelled", Status: Fail, Detail: detail}, "152.0.1.2", Known, 0},
		"another result":   {Verdict{Mode: Native, ID: "cancelled", Status: Fail, Detail: detail + "2"}, "150", Fail, 1},
		"another check":    {Verdict{Mode: Native, ID: "booked", Status: Fail, Detail: detail}, "150", Fail, 0},
		"another mode":     {Verdict{Mode: Polyfill, ID: "cancelled", Status: Fail, Detail: detail}, "150", Fail, 0},
		"another browser":  {Verdict{Mode: Native, ID: "cancelled", Status: Fail, Detail: detail}, "153.0.1.2", Fail, 0},
		"no browser":       {Verdict{Mode: Native, ID: "cancelled", Status: Fail, Detail: detail}, "", Fail, 0},
		"it passes now":    {Verdict{Mode: Native, ID: "cancelled", Status: Pass}, "150", Pass, 1},
		"it could not run": {Verdict{Mode: Native, ID: "cancelled", Status: Error, Detail: detail}, "150", Error, 0},
	} {
		t.Run(name, func(t *testing.T) {
			given := []Verdict{c.verdict}
			judged, stale := b.ApplyKnown(given, c.browser)
			equal(t, c.verdict, given[0])
			equal(t, c.want, judged[0].Status)
			equal(t, c.stale, len(stale))
			if c.want == Known {
				equal(t, []string{"known: These milestones pass no signal to the tool."}, judged[0].Notes)
			}
		})
	}
}

func TestBrowserRanges(t *testing.T) {
	for browser, want := range map[string]string{
		"": "155 156 157", "156": "156", "155 - 156": "155 156", "<156": "155", "<=156": "155 156", ">156": "157", ">= 156": "156 157",
	} {
		var got []string
		for _, milestone := range []string{"155", "156", "157"} {
			if (KnownDifference{Check: "c1", Browser: browser}).applies(Verdict{ID: "c1", Mode: Native}, milestone+".0.1.2") {
				got = append(got, milestone)
			}
		}
		equal(t, want, strings.Join(got, " "))
	}
}

func TestAPastedEntryNeedsOnlyItsReason(t *testing.T) {
	failure := Verdict{Mode: Native, ID: "find", Status: Fail, Detail: `result: want "a #1", got {"b":"\n…"}`}
	s := copyOf(t, format1Fixture)
	s.write(knownFile, KnownEntry(failure, "156.0.8078.159"))
	_, err := Read(s.dir)
	equal(t, "known.yaml:5: [0].reason: a known difference needs a reason", s.message(err))

	s.replace(knownFile, `reason: ""`, "reason: Accepted")
	judged, _ := s.freeze(FreezeOptions{}).Battery.ApplyKnown([]Verdict{failure}, "156.1")
	equal(t, Known, judged[0].Status)
}

func TestAnyDetailSurvivesPasting(t *testing.T) {
	holdsAlways(t, func(t *rapid.T) {
		detail := rapid.String().Draw(t, "detail")
		var known []KnownDifference
		_, err := yamlfile.Decode(knownFile, []byte(KnownEntry(Verdict{Mode: MCP, ID: "c1", Detail: detail}, "")), &known, yamlfile.Options{})
		if err != nil || known[0].Detail != detail {
			t.Fatalf("got %q, %v", known, err)
		}
	})
}

func TestAKnownDifferenceKeepsToItsBrowser(t *testing.T) {
	failure := []Verdict{{Mode: Polyfill, ID: "errors", Status: Fail, Detail: "boom"}}
	chromium, firefox := KnownBrowser("", "153.0.1.1"), KnownBrowser("Firefox", "153.9.0")
	for entry, want := range map[string][2]Status{
		"": {Known, Known}, "153": {Known, Fail}, "firefox": {Fail, Known},
	} {
		b := Battery{Known: []KnownDifference{{Check: "errors", Browser: entry, Detail: "boom"}}}
		for i, browser := range []string{chromium, firefox} {
			if judged, _ := b.ApplyKnown(failure, browser); judged[0].Status != want[i] {
				t.Errorf("an entry for %q, in %s: got %s", entry, browser, judged[0].Status)
			}
		}
	}
}
