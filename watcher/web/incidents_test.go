package web

import (
	"slices"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// siteThatThrows has one exception, which each of six checks reports in words of its own.
func siteThatThrows() record.Site {
	site := healthySite("shop")
	clue := battery.Clue{Kind: battery.ClueException, Text: "TypeError: price is undefined", Place: battery.Place{File: "src/price.js", Line: 2, Mapped: true}}
	var failures []battery.Verdict
	for _, v := range passing(battery.Polyfill, battery.Native) {
		if v.Tool == "book_seat" || v.ID == battery.CheckErrors {
			v.Status, v.Detail, v.Clues, v.Notes = battery.Fail, v.ID+" got "+clue.Text, []battery.Clue{clue}, []string{clue.String()}
			failures = append(failures, v)
		}
	}
	breakIn(&site, record.Installed, failures...)
	site.Guidance[0].Evidence = []string{clue.String()}
	site.Incidents = []record.Incident{{Site: site.Name, Env: record.Installed, Kind: record.ChecksFail, Action: record.Fix, Summary: "agents cannot use book_seat"}}
	return site
}

func goDown(site *record.Site) {
	site.Unreachable = 2
	site.Environments[0].Verdicts = allAre(battery.Error, "HTTP 503", battery.Native)
	site.Incidents = append(site.Incidents, record.Incident{
		Site: site.Name, Env: record.Installed, Kind: record.SiteDown, Since: time.Now(), Modes: battery.Modes(), Action: record.Fix, Summary: "HTTP 503",
	})
	site.Guidance = append(site.Guidance, record.Guidance{
		Site: site.Name, Env: record.Installed, Action: record.Fix, Incident: record.SiteDown, Text: "Bring it back.", Evidence: []string{"HTTP 503"},
	})
}

func siteThatIsDown() record.Site {
	site := healthySite("agenda")
	goDown(&site)
	return site
}

func TestOneFaultIsToldOnceAndEachCheckIsFolded(t *testing.T) {
	incident := overviewOf(t, Options{}, siteThatThrows()).all(".incident")[0]
	told := incident.all(".told")[0].text() + incident.all(".guidance")[0].text()
	wantInOrder(t, told, "Agents cannot use book_seat", "src/price.js:2", "deploy 41c07e2", "affects visitors", "Re-freezing would hide it")
	for _, part := range []string{"TypeError", "deploy 41c07e2", "Re-freezing"} {
		wantTimes(t, told, part, 1)
	}
	wantInOrder(t, incident.all("details")[0].text(), "c2 (book_seat)", "c2 got TypeError", "c3 got TypeError", "errors got TypeError")
}

func TestCandidatesThatFailAlikeAreToldTogether(t *testing.T) {
	site := betaFails()
	breakIn(&site, "chrome-dev", wrongEffect())
	breakIn(&site, record.ChromeStable, wrongContract())
	incidents := overviewOf(t, Options{}, site).all(".incident")
	if len(incidents) != 2 {
		t.Fatalf("%d incidents are told, want 2", len(incidents))
	}
	wantInOrder(t, incidents[0].text(), "Chrome Stable", "email is now required")
	wantInOrder(t, incidents[1].text(), "want 0, got 1", "Chrome Beta ships in 25 days", "Chrome Dev ships in 53 days")
}

func TestAnOutageAfterAFailureLeavesEachItsOwnAdvice(t *testing.T) {
	site := siteThatThrows()
	goDown(&site)
	slices.Reverse(site.Incidents)
	incidents := overviewOf(t, Options{}, site).all(".incident")
	wantInOrder(t, incidents[0].text(), "Down: HTTP 503", "Bring it back")
	wantInOrder(t, incidents[1].text(), "TypeError", "Re-freezing would hide it")
}

func TestAnOutageIsOneTrouble(t *testing.T) {
	firstCycle := siteThatIsDown()
	firstCycle.Unreachable, firstCycle.Incidents = 1, nil
	for want, site := range map[string]record.Site{
		"agenda is down":                       siteThatIsDown(),
		"agenda could not be fully tested":     firstCycle,
		"The deploys of agenda cannot be read": healthySite("agenda"),
	} {
		state := stateOf(site)
		state.Sources = append(state.Sources, record.Source{ID: sources.ID{Kind: sources.KindSite, Name: site.Name}, Error: "HTTP 503"})
		hero := fetch(t, handlerOf(t, Options{Store: storeOf(t, state)}), "/").all(".hero")[0]
		wantInOrder(t, hero.all("h1")[0].text(), want)
		wantTimes(t, hero.text(), "more problem", 0)
	}
}

func TestNoCellIsGreenWhileTheSiteIsDown(t *testing.T) {
	if green := overviewOf(t, Options{}, siteThatIsDown()).all(".cell.pass"); len(green) > 0 {
		t.Errorf("%d cells are green", len(green))
	}
}

func TestWhatVisitorsMeetLeadsAContractThatDiffers(t *testing.T) {
	differs := siteThatThrows()
	differs.Incidents[0].Action = record.Review
	page := overviewOf(t, Options{}, differs, siteThatIsDown())
	wantHeadline(t, page, toneFail, "agenda is down")
	wantTimes(t, page.text(), "affects visitors", 0)
}

func TestAdviceThatNamesNoIncidentIsStillShown(t *testing.T) {
	site := siteThatThrows()
	site.Guidance[0].Incident = ""
	wantTimes(t, overviewOf(t, Options{}, site).text(), "Re-freezing would hide it", 1)
}
