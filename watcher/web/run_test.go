package web

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/report"
)

func TestRunPage(t *testing.T) {
	page := fetch(t, handlerOf(t, redScene(t).Options), "/runs/3")
	wantHeadline(t, page, toneFail, "A deploy broke book_seat")
	wantInOrder(t, page.text(),
		"What to do", "Re-freezing would hide it", "2 checks broke", "cause: site", "search takes a date",
		"3f9c2a1 → b81e44d", "Move modelContext to Document", "Navigator.modelContext → Document.modelContext",
		"workshops Installed", "Chrome 156.0.8078.159", "email is now required", `want["workshop","name"]`, `got["workshop","name","email"]`,
		"c3", "bookings", "want0", "got1", "ran without asking", "At the first failure", "watcher battery --site workshops native",
		"Newest polyfill", "Further runs", "repeated from a clean start")

	var glance []string
	for _, mode := range page.all(".glance")[0].all("span") {
		label, _ := mode.attr("aria-label")
		glance = append(glance, label)
	}
	if want := []string{"none: 2 pass", "polyfill: 6 pass", "native: 2 fail", "mcp: 5 pass"}; !slices.Equal(glance, want) {
		t.Errorf("the first run's modes are %q, want %q", glance, want)
	}
}

func TestPrunedRunKeepsItsFlips(t *testing.T) {
	cycle := failingCycle(t, 1)
	cycle.Runs, cycle.Flips[1].Tool = nil, "book_seat"
	page := fetch(t, handlerOf(t, Options{Store: storeOf(t, record.State{}, cycle)}), "/runs/1")
	wantInOrder(t, page.text(), "have been pruned", "c3 book_seat", "want 0, got 1", "pass → fail")
}

func TestRunOfOneSite(t *testing.T) {
	cycle := quietCycle(1, time.Now())
	cycle.Runs = slices.Concat(runsOf(healthySite("agenda")), runsOf(healthySite("a&b")))
	cycle.Guidance = []record.Guidance{{Site: "agenda", Action: record.Fix, Text: "Fix agenda."}}
	cycle.Flips = []record.Flip{{Site: "agenda", To: battery.Fail}}
	page := fetch(t, handlerOf(t, Options{Store: storeOf(t, record.State{}, cycle)}), "/runs/1?site=a%26b")
	wantInOrder(t, page.text(), "Checks of a&b", "a&b Installed")
	for _, section := range page.all("section") {
		if strings.Contains(section.text(), "agenda") {
			t.Errorf("another site is shown in %q", section.text())
		}
	}
}

func runWith(verdicts ...battery.Verdict) record.Run {
	return record.Run{Site: "workshops", Env: record.Installed, Result: runner.Result{Verdicts: with(passing(battery.Native), verdicts...)}}
}

func reportOf(t *testing.T, runs ...record.Run) node {
	var summed []report.Run
	for _, run := range runs {
		summed = append(summed, report.Run{Run: run})
	}
	var file strings.Builder
	must(t, WriteCycle(&file, record.Cycle{Outcome: report.Summarize(summed).Outcome, Runs: runs}))
	return parse(t, file.String())
}

func TestReportHeadline(t *testing.T) {
	candidate := runWith(wrongEffect())
	candidate.Env = "chrome-beta"
	wantHeadline(t, reportOf(t, runWith()), tonePass, "6 of 6 checks passed")
	wantHeadline(t, reportOf(t, runWith(), candidate), toneFail, "1 of 12 checks failed")
	wantHeadline(t, reportOf(t, runWith(allAre(battery.Error, "no browser", battery.Native)...)), toneUnknown, "6 of 6 checks could not run")
	wantHeadline(t, reportOf(t, runWith(allAre(battery.Skip, "effects", battery.Native)[1:5]...)), toneUnknown, "Not everything could be tested")
	wantHeadline(t, reportOf(t, runWith(), record.Run{Site: "agenda"}), toneUnknown, "Not everything could be tested")
	wantHeadline(t, reportOf(t), toneUnknown, "No check ran")
}

func TestReportLinksToNoOtherPage(t *testing.T) {
	for _, link := range reportOf(t, failingCycle(t, 0).Runs...).all("a") {
		if address, _ := link.attr("href"); !strings.HasPrefix(address, "#") {
			t.Errorf("a file links to %q", address)
		}
	}
}

func TestScreenshotsGoToTheMostUrgentRuns(t *testing.T) {
	runs := []runView{{Modes: []modeView{{png: make([]byte, 6)}, {png: make([]byte, maxScreenshotBytes-5)}}}, {Modes: []modeView{{png: make([]byte, 3)}, {}}}}
	inlineScreenshots(runs)
	var shown, leftOut []bool
	for _, mode := range slices.Concat(runs[0].Modes, runs[1].Modes) {
		shown, leftOut = append(shown, mode.Screenshot != ""), append(leftOut, mode.ScreenshotLeftOut)
	}
	if !slices.Equal(shown, []bool{true, false, true, false}) || !slices.Equal(leftOut, []bool{false, true, false, false}) {
		t.Errorf("shown %v, left out %v", shown, leftOut)
	}
}

func TestComparisons(t *testing.T) {
	for detail, want := range map[string][]comparison{
		"bookings: want 0, got 1":              {{"bookings", "0", "1"}},
		`a: want "x; y", got 2`:                {{"a", `"x; y"`, "2"}},
		"a: want 1, got 2; b.c: want 3, got 4": {{"a", "1", "2"}, {"b.c", "3", "4"}},
		`a: want "x, got y", got 2`:            nil,
		`a: want 1, got "b: want 2"`:           nil,
		"tool missing":                         nil,
	} {
		if got := comparisons(detail); !slices.Equal(got, want) {
			t.Errorf("%s splits into %q, want %q", detail, got, want)
		}
	}
}

func TestBadAddresses(t *testing.T) {
	handler := handlerOf(t, redScene(t).Options)
	for target, want := range map[string]int{
		"/runs/4": 404, "/runs/x": 404, "/runs/99999999999999999999": 404, "/runs/3?site=other": 404, "/runs/3/more": 404, "/style.css": 404,
		"/timeline?before=x": 400, "/timeline?before=-1": 400,
	} {
		if response := ask(t, handler, http.MethodGet, target); response.Code != want || parse(t, response.Body.String()).tone() != toneUnknown {
			t.Errorf("%s: status %d, want %d and a page that says why", target, response.Code, want)
		}
	}
}

func TestUnreadableStoreIsAnError(t *testing.T) {
	options := greenScene(t).Options
	must(t, options.Store.Close())
	for _, route := range []string{"/", "/timeline", "/runs/3", "/metrics"} {
		if response := ask(t, handlerOf(t, options), http.MethodGet, route); response.Code != http.StatusInternalServerError {
			t.Errorf("%s: status %d", route, response.Code)
		}
	}
}

func TestEveryWrongValueIsShownWholeWithItsDifferenceMarked(t *testing.T) {
	check := fetch(t, handlerOf(t, manyTroublesScene(t).Options), "/runs/3").all(".checks")[0]
	wantInOrder(t, check.text(), "bookings", "want", "ten minutes early", "got", "ten minutes early", "result.status", `"declined"`, "gotabsent")
	var marked []string
	for _, m := range check.all(".diff")[1].all("mark") {
		marked = append(marked, m.text())
	}
	if want := []string{"1", "2", ", null"}; !slices.Equal(marked, want) {
		t.Errorf("%q is marked, want %q", marked, want)
	}
}

func TestConsoleShowsErrorsAndFoldsTheRest(t *testing.T) {
	mode := fetch(t, handlerOf(t, manyTroublesScene(t).Options), "/runs/3").all(".mode")[0]
	wantInOrder(t, mode.all("figure")[0].text(), "Errors in the console", "seat is undefined")
	wantInOrder(t, mode.all("details.rest")[0].text(), "41 lines", "ran without asking (app.js:61) ×40 uncaught")
}

func TestRunWithNoChecksSaysWhy(t *testing.T) {
	pruned, fresh := quietCycle(1, time.Now().Add(-40*day)), quietCycle(2, time.Now())
	pruned.Sites = []record.SiteResult{{Name: "workshops", Ran: true}}
	fresh.Guidance = []record.Guidance{{Site: "workshops", Action: record.Fix}}
	handler := handlerOf(t, Options{Store: storeOf(t, record.State{}, pruned, fresh)})
	wantInOrder(t, fetch(t, handler, "/runs/1?site=workshops").text(), "have been pruned")
	wantInOrder(t, fetch(t, handler, "/runs/2").text(), "The battery did not run")
}

func TestNoCommandIsOfferedThatWouldRunSomethingElse(t *testing.T) {
	heldBack, passed, failed := runWith(wrongEffect()), runWith(), runWith(wrongEffect())
	heldBack.Purpose, passed.On.Reshape, failed.On.Reshape = record.HoldingBack, make([]runner.Reshape, 1), make([]runner.Reshape, 1)
	for i, run := range []record.Run{heldBack, passed, failed} {
		run.Repeat = "watcher battery"
		if offered := len(reportOf(t, run).all(".command")) > 0; offered != (i == 2) {
			t.Errorf("run %d offers a command: %t", i, offered)
		}
	}
}

func TestOneSitesRecoveryIsNotMarkedWithAnothersFailure(t *testing.T) {
	cycle := record.Cycle{
		ID: 1, Outcome: battery.Failed, Headline: "beta recovered",
		Flips:    []record.Flip{{Site: "beta", Mode: battery.Native, ID: "c1", Kind: record.Recovered, To: battery.Pass}},
		Guidance: []record.Guidance{{Site: "alpha", Action: record.Fix, Text: "Mend it."}},
		Sites: []record.SiteResult{
			{Name: "alpha", Outcome: battery.Failed, Headline: "alpha still fails", Incidents: 1},
			{Name: "beta", Outcome: battery.Passed, Headline: "beta recovered: 14/14 pass"},
		},
	}
	handler := handlerOf(t, Options{Store: storeOf(t, record.State{}, cycle)})
	both := fetch(t, handler, "/runs/1")
	wantHeadline(t, both, toneWarning, "beta recovered")
	wantInOrder(t, both.text(), "Trouble on alpha", "1 check recovered", "Still to do on other sites", "Mend it")
	wantHeadline(t, fetch(t, handler, "/runs/1?site=alpha"), toneFail, "alpha still fails")
	beta := fetch(t, handler, "/runs/1?site=beta")
	wantHeadline(t, beta, tonePass, "14/14 pass")
	if len(beta.all(".guidance")) > 0 {
		t.Error("it has the other site's advice")
	}
	wantInOrder(t, fetch(t, handler, "/timeline?site=beta").text(), "14/14 pass", "Passed")
}

func TestASitesPageOfARunHasNothingOfAnothers(t *testing.T) {
	cycle := record.Cycle{
		ID: 1, Outcome: battery.Failed, Headline: "beta recovered",
		Changes:  []sources.Change{{Source: sources.KindBattery, Name: "beta"}},
		Guidance: []record.Guidance{{Site: "alpha", Action: record.Fix}},
		Sites:    []record.SiteResult{{Name: "beta", Outcome: battery.Passed}},
	}
	page := fetch(t, handlerOf(t, Options{Store: storeOf(t, record.State{}, cycle)}), "/runs/1?site=alpha")
	wantHeadline(t, page, toneUnknown, "alpha was not tested in this run")
	wantTimes(t, page.text(), "What changed", 0)
}

func TestRunTellsAnOutageOnceAndFoldsAsides(t *testing.T) {
	cycle := record.Cycle{
		ID: 1, Outcome: battery.Inconclusive, Headline: "shop is down",
		Unreadable: []record.Unreadable{{Source: sources.KindSite, Name: "shop", Error: "HTTP 503"}},
		Notices: []record.Notice{
			{Kind: record.Remark, Site: "shop", Env: record.Installed, Incident: record.CannotTest, Text: "native could not run: HTTP 503"},
			{Kind: record.Down, Site: "shop", Env: record.Installed, Incident: record.SiteDown, Text: "HTTP 503"},
			{Kind: record.Remark, Site: "shop", Aside: true, Text: "abilities changed"},
		},
	}
	page := fetch(t, handlerOf(t, Options{Store: storeOf(t, record.State{}, cycle)}), "/runs/1")
	wantHeadline(t, page, toneFail, "shop is down")
	wantTimes(t, page.text(), "HTTP 503", 1)
	wantInOrder(t, page.all("details.rest")[0].text(), "1 minor note", "abilities changed")
}

func TestConsoleCountsTheErrorsThatItFolds(t *testing.T) {
	run := runWith(wrongEffect())
	run.Evidence = []runner.Evidence{{Mode: battery.Native, Console: slices.Repeat([]string{"error: a", "error: b"}, 4)}}
	wantInOrder(t, reportOf(t, run).text(), "Errors in the console", "and 3 more errors", "8 lines")
}
