package web

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

func TestOverviewIsGreenOnlyWithoutDoubt(t *testing.T) {
	longAgo := time.Now().Add(-3 * day)
	for name, c := range map[string]struct {
		change   func(state *record.State, site *record.Site, installed *record.Environment)
		tone     tone
		headline string
	}{
		"nothing wrong": {func(*record.State, *record.Site, *record.Environment) {}, tonePass, "workshops passes"},
		"no sites":      {func(s *record.State, _ *record.Site, _ *record.Environment) { s.Sites = nil }, toneNeutral, "Nothing has been tested yet"},
		"installed fails": {func(_ *record.State, s *record.Site, _ *record.Environment) {
			breakIn(s, record.Installed, wrongEffect())
		}, toneFail, "workshops is failing"},
		"Stable fails": {func(_ *record.State, s *record.Site, _ *record.Environment) {
			breakIn(s, record.ChromeStable, wrongEffect())
		}, toneFail, "workshops is failing"},
		"Beta fails": {func(_ *record.State, s *record.Site, _ *record.Environment) {
			breakIn(s, "chrome-beta", wrongEffect())
		}, toneWarning, "workshops is fine for visitors until " + time.Now().Add(25*day).UTC().Format("2 Jan") + ", but fails in Chrome Beta"},
		"an outage follows a failure": {func(_ *record.State, s *record.Site, e *record.Environment) {
			breakIn(s, record.Installed, wrongEffect())
			e.Verdicts = allAre(battery.Error, "no browser", battery.Native)
		}, toneFail, "was failing when it could last be tested"},
		"a mode cannot run": {func(_ *record.State, _ *record.Site, e *record.Environment) {
			e.Verdicts = with(e.Verdicts, allAre(battery.Error, "no server", battery.MCP)...)
		}, toneUnknown, "could not be fully tested"},
		"every case is skipped": {func(_ *record.State, _ *record.Site, e *record.Environment) {
			e.Verdicts = with(e.Verdicts, allAre(battery.Skip, "effects", battery.MCP)[1:]...)
		}, toneUnknown, "could not be fully tested"},
		"a run is owed":  {func(_ *record.State, _ *record.Site, e *record.Environment) { e.Owed = battery.Modes() }, toneUnknown, "could not be fully tested"},
		"no verdicts":    {func(_ *record.State, _ *record.Site, e *record.Environment) { e.Verdicts = nil }, toneUnknown, "could not be fully tested"},
		"old verdicts":   {func(_ *record.State, _ *record.Site, e *record.Environment) { e.TestedAt = longAgo }, toneStale, "out-of-date verdicts"},
		"clock set back": {func(_ *record.State, _ *record.Site, e *record.Environment) { e.TestedAt = time.Now().Add(day) }, toneStale, "out-of-date verdicts"},
		"refused":        {func(_ *record.State, s *record.Site, _ *record.Environment) { s.Refusal = &record.Refusal{} }, toneRefused, "refused"},
		"token expired":  {func(_ *record.State, s *record.Site, _ *record.Environment) { s.Token.Expiry = longAgo }, toneFail, "origin-trial token"},
		"a deploy waits": {func(_ *record.State, s *record.Site, _ *record.Environment) {
			s.Changes = []sources.Change{{Source: sources.KindSite, Name: s.Name}}
		}, toneStale, "has not been tested since its last deploy"},
		"no recent cycle": {func(s *record.State, _ *record.Site, _ *record.Environment) { s.CycledAt = longAgo }, toneStale, "No cycle has run since"},
		"a blind source":  {func(s *record.State, _ *record.Site, _ *record.Environment) { s.Sources[1].Error = "503" }, toneUnknown, "Chrome Stable cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			state := stateOf(healthySite("workshops"))
			c.change(&state, &state.Sites[0], &state.Sites[0].Environments[0])
			wantHeadline(t, fetch(t, handlerOf(t, Options{Store: storeOf(t, state)}), "/"), c.tone, c.headline)
		})
	}
}

func TestASiteThatNoCycleHasStoredIsNotGreen(t *testing.T) {
	options := Options{Store: storeOf(t, stateOf(healthySite("workshops"))), Sites: []string{"workshops", "shop"}}
	wantHeadline(t, fetch(t, handlerOf(t, options), "/"), toneStale, "shop has not been tested yet")
	options.Store = emptyScene(t).Store
	wantHeadline(t, fetch(t, handlerOf(t, options), "/"), toneNeutral, "Nothing has been tested yet")
}

func wantHeadline(t *testing.T, page node, want tone, headline string) {
	t.Helper()
	if page.tone() != want {
		t.Errorf("the tone is %s, want %s", page.tone(), want)
	}
	wantInOrder(t, page.all("h1")[0].text(), headline)
}

func TestOverviewDoubtsTheWatcherItself(t *testing.T) {
	options := greenScene(t).Options
	queue(t, options.Store, stateOf(healthySite("workshops")), "an alert", "channel_not_found")
	page := fetch(t, handlerOf(t, options), "/")
	wantHeadline(t, page, toneUnknown, "1 message waiting")
	wantInOrder(t, page.text(), "Waiting to be delivered", "an alert", "3 failed attempts", "Waiting will not help", "channel_not_found")

	options.Health = func() error { return errors.New("stuck") }
	page = fetch(t, handlerOf(t, options), "/")
	wantHeadline(t, page, toneUnknown, "The watcher is unhealthy")
	wantInOrder(t, page.text(), "The watcher itself", "stuck")
}

func TestOverviewSaysWhatSinceWhenAndWhy(t *testing.T) {
	page := fetch(t, handlerOf(t, redScene(t).Options), "/")
	sites := page.all("details.site")
	wantInOrder(t, sites[0].text(),
		"workshops is failing", "want 0, got 1", "deploy 41c07e2 → 9d3b5fa", "began 3 hours ago",
		"Re-freezing would hide it", "watcher battery --site workshops native", "native: c3 (book_seat)",
		"Installed", "Chrome 156.0.8078.159", "@w3c/webmcp-polyfill@0.2.1", "2 pass", "6 pass", "2 fail of 6", "5 pass",
		"Chrome Beta", "ships in 2", "Chrome 157.0.8120.14", "Newest polyfill", "@0.3.0", "Newest SDK", "mcp.upgrade",
		"token expires in 8", "cancel_booking")
	wantInOrder(t, page.all(".sources")[0].text(), "Spec", "b81e44d", " min ago", "Chrome Stable", "156.0.8078.170")
	for i, site := range sites {
		if _, open := site.attr("open"); open != (i == 0) {
			t.Errorf("site %d of %d is open: %t", i, len(sites), open)
		}
	}
}

func TestOverviewOfFailingFirstRun(t *testing.T) {
	site := healthySite("workshops")
	breakIn(&site, record.Installed, wrongEffect())
	installed := site.Environment(record.Installed)
	installed.On.Polyfill = "site"
	installed.Baselines[0].Cause, installed.Baselines[0].Because = record.ByBattery, ""
	cycle := record.Cycle{ID: 1, Notices: []record.Notice{{Kind: record.FirstRun, Text: "first run: 18/19 pass"}}}
	text := fetch(t, handlerOf(t, Options{Store: storeOf(t, stateOf(site), cycle)}), "/").text()
	wantInOrder(t, text, "the page’s own polyfill", "First run 18/19 pass")
	if strings.Contains(strings.ToLower(text), "cause:") {
		t.Errorf("a cause is given where nothing changed:\n%s", text)
	}
}

func TestNoCellIsGreenOnOldVerdicts(t *testing.T) {
	options := greenScene(t).Options
	options.StaleAfter = time.Minute
	for name, options := range map[string]Options{"old": options, "refused": refusedScene(t).Options} {
		page := fetch(t, handlerOf(t, options), "/")
		if green, stale := len(page.all(".cell.pass")), len(page.all(".cell.stale")); green > 0 || stale != 14 {
			t.Errorf("%s: %d cells are green and %d stale, want 0 and 14", name, green, stale)
		}
	}
}

func TestDaysAreCalendarDays(t *testing.T) {
	now := clock{Now: time.Date(2026, 12, 25, 23, 30, 0, 0, time.UTC)}
	for after, want := range map[time.Duration]string{time.Minute: "today", time.Hour: "in 1 day", 25 * day: "in 25 days", -2 * day: "2 days ago"} {
		if got := now.until(now.Now.Add(after)); got != want {
			t.Errorf("%s from now is %q, want %q", after, got, want)
		}
	}
}

// BenchmarkOverview reports the time of the overview with a year of history, a cycle an hour, as
// a ratio to its time with the same verdicts and no history.
func BenchmarkOverview(b *testing.B) {
	state := stateOf(healthySite("workshops"))
	open := func(cycles int) http.Handler {
		db, err := store.Open(b.Context(), b.TempDir())
		must(b, err)
		b.Cleanup(func() { db.Close() })
		for i := range cycles {
			cycle := quietCycle(int64(i+1), time.Now().Add(time.Duration(i-cycles)*time.Hour))
			cycle.Runs = runsOf(state.Sites[0])
			must(b, db.Commit(b.Context(), record.State{}, cycle, nil))
		}
		must(b, db.Commit(b.Context(), state, record.Cycle{}, nil))
		return handlerOf(b, Options{Store: db})
	}
	handlers := [2]http.Handler{open(0), open(365 * 24)}
	var took [2]time.Duration
	for b.Loop() {
		for i, handler := range handlers {
			start := time.Now()
			if response := ask(b, handler, http.MethodGet, "/"); response.Code != http.StatusOK {
				b.Fatal(response.Body)
			}
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(took[1])/float64(took[0]), "year/empty")
	b.ReportMetric(took[1].Seconds()*1000/float64(b.N), "ms/year")
}
