package web

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func overviewOf(t *testing.T, o Options, sites ...record.Site) node {
	o.Store = storeOf(t, stateOf(sites...))
	return fetch(t, handlerOf(t, o), "/")
}

func (n node) links() (addresses []string) {
	for _, link := range n.all("a") {
		address, _ := link.attr("href")
		addresses = append(addresses, address)
	}
	return addresses
}

func betaFails() record.Site {
	site := healthySite("workshops")
	breakIn(&site, "chrome-beta", wrongEffect())
	return site
}

func TestOpenFailureOutlastsItsVerdicts(t *testing.T) {
	noBuild := betaFails()
	beta := noBuild.Environment("chrome-beta")
	beta.Verdicts, beta.Pending, beta.Untested = nil, true, "there is no build of 158 yet"
	page := overviewOf(t, Options{}, noBuild)
	wantHeadline(t, page, toneWarning, "fails in Chrome Beta")
	wantInOrder(t, page.text(), "want 0, got 1", "Failed when it was last tested", "no build of 158")

	leftOut := betaFails()
	beta = leftOut.Environment("chrome-beta")
	beta.Verdicts = with(beta.Verdicts, battery.Verdict{Mode: battery.Native, ID: "c3", Tool: "book_seat", Status: battery.Skip})
	page = overviewOf(t, Options{}, leftOut)
	wantHeadline(t, page, toneWarning, "fails in Chrome Beta")
	wantInOrder(t, page.all(".cell.fail")[0].text(), "1 fail")
}

func TestVisitorsAreCalledFineOnlyOnFreshEvidence(t *testing.T) {
	shipped, outage := betaFails(), betaFails()
	shipped.Environment("chrome-beta").ShipsOn = time.Now().Add(-2 * day)
	outage.Environments[0].Verdicts = allAre(battery.Error, "HTTP 503", battery.Native)
	for want, page := range map[string]node{
		"workshops fails in Chrome Beta; it was due to ship 2 days ago": overviewOf(t, Options{}, shipped),
		"workshops fails in Chrome Beta; it ships in 25 days":           overviewOf(t, Options{}, outage),
		"workshops fails in Chrome Beta; it ships":                      overviewOf(t, Options{Overdue: func(_, _ time.Time) bool { return true }}, betaFails()),
	} {
		wantHeadline(t, page, toneWarning, want)
	}
}

func TestABatteryAheadOfItsDeployIsNoBreakAndHidesNone(t *testing.T) {
	site := healthySite("shop")
	breakIn(&site, record.Installed, wrongEffect())
	site.Incidents = []record.Incident{{
		Site: "shop", Env: record.Installed, Kind: record.ChecksFail, Action: record.Review, Ahead: true, Summary: "the battery is ahead of its deploy",
	}}
	stable := site.Environment("chrome-stable")
	stable.Verdicts, stable.Baselines = with(stable.Verdicts, wrongEffect()), []record.Baseline{{Verdict: wrongEffect(), Shared: true}}
	page := overviewOf(t, Options{}, site)
	wantHeadline(t, page, toneWarning, "shop has a battery that is ahead of its deploy")
	if red := page.all(".incident")[0].all(".fail"); len(red) > 0 {
		t.Errorf("the incident has %d red marks", len(red))
	}

	stable.Baselines[0].Shared = false
	site.Incidents = append(site.Incidents, record.Incident{
		Site: "shop", Env: "chrome-stable", Kind: record.ChecksFail, Action: record.Review, Summary: "the tools are described differently",
	})
	wantHeadline(t, overviewOf(t, Options{}, site), toneFail, "shop is failing: the tools are described differently")
}

func TestAdviceOnWhatCouldNotRunIsLabelledAsThat(t *testing.T) {
	site := healthySite("shop")
	site.Guidance = []record.Guidance{
		{Site: "shop", Action: record.NoAction, Text: "Nothing to do."},
		{Site: "shop", Action: record.NoAction, Text: "Fix the site's reset.", Command: "watcher battery"},
	}
	if labels := overviewOf(t, Options{}, site).all(".action"); len(labels) != 1 || labels[0].text() != "Untested" {
		t.Errorf("the labels are %v", labels)
	}
}

func TestHeadlineNamesTheMostUrgentAndLinksTheRest(t *testing.T) {
	hero := fetch(t, handlerOf(t, manyTroublesScene(t).Options), "/").all(".hero")[0]
	wantInOrder(t, hero.text(), "shop is failing: agents cannot use book_seat", "4 more problems",
		"my agenda is down", "workshops is fine for visitors until", "config was refused", "Chrome Stable cannot be read")
	if want := []string{"#site.shop", "#site.my+agenda", "#site.workshops", "#watcher", "#sources"}; !slices.Equal(hero.links(), want) {
		t.Errorf("it links to %q, want %q", hero.links(), want)
	}
}

func TestOverviewIsNotGreenWhenTheDaemonIsInTrouble(t *testing.T) {
	site := healthySite("workshops")
	wantHeadline(t, overviewOf(t, Options{Overdue: func(_, _ time.Time) bool { return true }}, site), toneStale, "No cycle has run since")
	wantHeadline(t, overviewOf(t, Options{Reload: func() error { return errors.New("line 3") }}, site), toneUnknown, "config was refused")
}

func TestFindingsKeepEachTimeWithItsCauseAndCanAllBeOpened(t *testing.T) {
	site := healthySite("workshops")
	installed := site.Environment(record.Installed)
	for i, v := range slices.Concat(allAre(battery.Fail, "tool missing", battery.Polyfill), allAre(battery.Fail, "tool missing", battery.Native)[:2]) {
		breakIn(&site, record.Installed, v)
		installed.Baselines[i].Since, installed.Baselines[i].Because = time.Now().Add(-time.Duration(i+2)*time.Hour), fmt.Sprint("deploy ", i+2)
	}
	page := overviewOf(t, Options{}, site)
	wantInOrder(t, page.text(), "began 2 hours agocause: deploy 2", "began 3 hours agocause: deploy 3")
	wantInOrder(t, page.all("details.rest")[0].text(), "native: c1 (search_workshops)", "began 9 hours agocause: deploy 9")
}

func TestListChecksClaimsNoPairThatDidNotFail(t *testing.T) {
	checks := []namedCheck{{battery.MCP, "contract", ""}, {battery.MCP, "c3", "book"}}
	for _, mode := range []battery.Mode{battery.Polyfill, battery.Native} {
		checks = append(checks, namedCheck{mode, "c1", "search"}, namedCheck{mode, "c3", "book"}, namedCheck{mode, "c4", "book"})
	}
	if got, want := listChecks(checks), "polyfill, native: c1 (search), c3, c4 (book); mcp: contract, c3 (book)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIncidentLeadsToItsEvidenceAndItsOwnHistory(t *testing.T) {
	handler := handlerOf(t, manyTroublesScene(t).Options)
	links := fetch(t, handler, "/").all(".incident")[0].links()
	wantInOrder(t, fetch(t, handler, "/"+links[0]).text(), "Checks", "shop Installed")
	history := fetch(t, handler, "/"+links[1])
	wantInOrder(t, history.text(), "Timeline of shop in Installed", "2 checks broke")
	if entries := history.all("li.entry"); len(entries) != 1 || strings.Contains(entries[0].text(), "recovered on workshops") {
		t.Errorf("its history is %q", history.text())
	}
}

func TestMetricsOfIncidents(t *testing.T) {
	got := scrape(t, manyTroublesScene(t).Options)
	wantSeries(t, got, map[string]float64{
		`site_outcome{outcome="fail",site="shop"}`: 1, `site_outcome{outcome="pass",site="shop"}`: 0, `site_outcome{outcome="pass",site="workshops"}`: 1,
	})
	if got[`incident_since_timestamp_seconds{env="installed",kind="down",site="my agenda",visitors="true"}`] == 0 {
		t.Errorf("the site that is down has no series in %v", got)
	}
}
