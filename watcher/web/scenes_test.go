package web

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

// scene is a whole watcher in one state. Its cycle is run 3, after two quiet ones.
type scene struct {
	Options
	cycle record.Cycle
}

func sceneOf(t testing.TB, state record.State, cycle record.Cycle) scene {
	cycle.ID = 3
	earlier := time.Now().Add(-2 * day)
	return scene{Options{Store: storeOf(t, state, quietCycle(1, earlier), quietCycle(2, earlier.Add(time.Hour)), cycle)}, cycle}
}

func runsOf(site record.Site) []record.Run {
	var runs []record.Run
	for _, env := range site.Environments {
		if len(env.Verdicts) > 0 {
			runs = append(runs, record.Run{
				Site: site.Name, Env: env.Name, On: env.On, Repeat: "watcher battery --site " + site.Name, Result: runner.Result{Verdicts: env.Verdicts},
			})
		}
	}
	return runs
}

func emptyScene(t testing.TB) scene {
	return scene{Options: Options{Store: storeOf(t, record.State{})}}
}

func greenScene(t testing.TB) scene {
	site, cycle := healthySite("workshops"), quietCycle(3, time.Now().Add(-12*time.Minute))
	cycle.Runs = runsOf(site)
	return sceneOf(t, stateOf(site), cycle)
}

func redScene(t testing.TB) scene {
	site := healthySite("workshops")
	breakIn(&site, record.Installed, wrongContract(), wrongEffect())
	return sceneOf(t, stateOf(healthySite("agenda"), healthySite("library"), healthySite("tickets"), site), failingCycle(t, 3))
}

// inconclusiveScene has each kind of doubt, and no failure.
func inconclusiveScene(t testing.TB) scene {
	site := healthySite("workshops")
	installed := site.Environment(record.Installed)
	installed.Verdicts = with(installed.Verdicts, append(allAre(battery.Error, "the browser did not start: exit status 127", battery.Native),
		battery.Verdict{Mode: battery.Polyfill, ID: "c2", Tool: "book_seat", Status: battery.Skip, Detail: "effects are not allowed"},
		battery.Verdict{Mode: battery.Polyfill, ID: "c3", Tool: "book_seat", Status: battery.Known, Detail: "bookings: want 0, got 1"},
	)...)
	installed.Owed, installed.Outage.Since = []battery.Mode{battery.Native}, time.Now().Add(-time.Hour)
	site.Environment("chrome-beta").Owed = []battery.Mode{battery.Native}
	*site.Environment("chrome-dev") = record.Environment{Name: "chrome-dev", Untested: "not tested yet: there is no build of 158", Pending: true}
	site.Token.Expiry = time.Now().Add(6 * day)
	state := stateOf(site)
	state.Sources[0].Error, state.Sources[0].Outage.Since = "GitHub answered 503", time.Now().Add(-time.Hour)
	s := sceneOf(t, state, record.Cycle{
		StartedAt: time.Now().Add(-12 * time.Minute), Outcome: battery.Inconclusive, Headline: "workshops could not be tested", Runs: runsOf(site),
		Unreadable: []record.Unreadable{{Source: sources.KindSpec, Name: "webmachinelearning/webmcp", Error: "GitHub answered 503"}},
		Notices:    []record.Notice{{Kind: record.Blind, Site: site.Name, Text: "native has not been able to run for an hour"}},
	})
	queue(t, s.Store, state, "workshops could not be tested", "Slack answered channel_not_found")
	return s
}

func refusedScene(t testing.TB) scene {
	site := healthySite("workshops")
	site.Refusal = &record.Refusal{Text: "cases.yaml changed since it was frozen"}
	site.Guidance = []record.Guidance{{
		Site: site.Name, Action: record.Review, Incident: record.BatteryRefused, Text: "Restore the file, or run `watcher freeze` with a reason.",
		Evidence: []string{site.Refusal.Text}, Command: "watcher freeze --site workshops --reason ''",
	}}
	return sceneOf(t, stateOf(site), record.Cycle{
		StartedAt: time.Now(), Outcome: battery.Refused, Headline: "The battery of workshops was refused", Guidance: site.Guidance,
		Notices: []record.Notice{{Kind: record.SealRefused, Site: site.Name, Text: site.Refusal.Text}},
	})
}

// queue leaves a message in the outbox that has waited for an hour.
func queue(t testing.TB, db *store.Store, state record.State, headline, failure string) {
	message := notify.Message{ID: "stuck", Created: time.Now().Add(-time.Hour), Headline: headline}
	must(t, db.Commit(t.Context(), state, record.Cycle{}, []store.Outgoing{{Message: message}}))
	must(t, db.Attempted(t.Context(), message.ID, store.Attempt{Failures: 3, Error: failure, Operator: true}))
}

// manyTroublesScene has three sites, each with an incident of its own, and a run that concerns two of them.
func manyTroublesScene(t testing.TB) scene {
	cycle := failingCycle(t, 3)
	shop, agenda, workshops := healthySite("shop"), healthySite("my agenda"), betaFails()
	breakIn(&shop, record.Installed, wrongContract(), wrongEffect())
	shop.Incidents = []record.Incident{{
		Site: shop.Name, Env: record.Installed, Kind: record.ChecksFail, Since: cycle.StartedAt, Action: record.Fix, Run: 3,
		Summary: "agents cannot use book_seat",
	}}
	agenda.Environments[0].Verdicts = allAre(battery.Error, "the site answered HTTP 503", battery.Native)
	agenda.Incidents = []record.Incident{{Site: agenda.Name, Env: record.Installed, Kind: record.SiteDown, Since: time.Now().Add(-time.Hour)}}
	workshops.Incidents = []record.Incident{{Site: workshops.Name, Env: "chrome-beta", Kind: record.ChecksFail, Since: time.Now().Add(-day)}}
	state := stateOf(workshops, shop, agenda)
	state.Sources[1].Error = "503"

	cycle.Headline, cycle.Guidance, cycle.Runs[1].Site, cycle.Runs[2].Site = "A deploy broke shop", shop.Guidance[:1], shop.Name, shop.Name
	cycle.Flips[0].Site, cycle.Flips[1].Site, cycle.Changes[1].Name = shop.Name, shop.Name, shop.Name
	cycle.Flips = append(cycle.Flips, record.Flip{Site: workshops.Name, Env: record.PolyfillLatest, Mode: battery.Polyfill, ID: "c1", Kind: record.Recovered, To: battery.Pass})
	evidence := &cycle.Runs[1].Evidence[0]
	evidence.Console = append(slices.Repeat(evidence.Console[1:], 40), "uncaught TypeError: seat is undefined app.js:70")
	const booking = `{"workshop":"Bookbinding for beginners","name":"Rita Lobo","note":"Bring an apron, and come ten minutes early","seats":%d}`
	evidence.Mismatches = []runner.Mismatch{
		{Check: "c3", Place: "bookings", Want: "[" + fmt.Sprintf(booking, 1) + "]", Got: "[" + fmt.Sprintf(booking, 2) + ",null]"},
		{Check: "c3", Place: "result.status", Want: `"declined"`},
	}
	s := sceneOf(t, state, cycle)
	s.Reload = func() error { return errors.New(`config.yaml: line 3: unknown key "sits"`) }
	return s
}
