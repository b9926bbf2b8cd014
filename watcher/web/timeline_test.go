package web

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func TestTimelineEntry(t *testing.T) {
	entries := fetch(t, handlerOf(t, redScene(t).Options), "/timeline").all("li.entry")
	wantInOrder(t, entries[0].text(), "A deploy broke", "Failed · run 3", "Spec", "breaking", "Move modelContext to Document (#184), and 1 earlier commit",
		"Deploy workshops 41c07e2 → 9d3b5fa", "2 checks broke", "native: contract, c3", "Re-frozen", "search takes a date")
}

func TestTimelinePagesListEachRunOnce(t *testing.T) {
	var cycles []record.Cycle
	var all, withNews []string
	for id := int64(timelinePageSize + 10); id > 0; id-- {
		cycle, link := quietCycle(id, time.Now().Add(time.Duration(id-100)*time.Hour)), fmt.Sprint("runs/", id)
		all = append(all, link)
		if id%10 == 0 {
			cycle.Changes = nil
		} else {
			withNews = append(withNews, link)
		}
		cycles = append(cycles, cycle)
	}
	handler := handlerOf(t, Options{Store: storeOf(t, record.State{}, cycles...)})
	for next, want := range map[string][]string{"timeline": withNews, "timeline?all": all} {
		var got []string
		for pages := 0; next != "" && pages < 3; pages++ {
			page := fetch(t, handler, "/"+next)
			next = ""
			for _, link := range page.all("a") {
				address, _ := link.attr("href")
				if rel, _ := link.attr("rel"); rel == "next" {
					next = address
				} else if class, _ := link.attr("class"); class == "headline" {
					got = append(got, address)
				}
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestCycleIsNotGreenAboveTrouble(t *testing.T) {
	for name, c := range map[string]struct {
		cycle record.Cycle
		want  tone
	}{
		"nothing to do":       {record.Cycle{Guidance: []record.Guidance{{Action: record.NoAction}}}, tonePass},
		"a candidate broke":   {record.Cycle{Flips: []record.Flip{{To: battery.Fail}}}, toneWarning},
		"a fix is still due":  {record.Cycle{Guidance: []record.Guidance{{Action: record.Fix}}}, toneWarning},
		"a flaky run":         {record.Cycle{Notices: []record.Notice{{Kind: record.Flaky}}}, toneUnknown},
		"a source was unread": {record.Cycle{Unreadable: []record.Unreadable{{}}}, toneUnknown},
	} {
		c.cycle.Outcome = battery.Passed
		if got := cycleMark(c.cycle).Tone; got != c.want {
			t.Errorf("%s: the tone is %s, want %s", name, got, c.want)
		}
	}
}

func TestTimelineFiltersReachPastPagesOfOtherRuns(t *testing.T) {
	var cycles []record.Cycle
	for id := range int64(3 * timelinePageSize) {
		cycles = append(cycles, quietCycle(id+1, time.Now().Add(time.Duration(id-200)*time.Hour)))
	}
	cycles[0].Flips = []record.Flip{{Site: "shop", Env: record.Installed, ID: "c1", Tool: "search"}}
	cycles[70].Flips = []record.Flip{{Site: "shop", Env: "chrome-beta", ID: "c2", Tool: "book"}, {Site: "agenda", Env: record.Installed, ID: "c1"}}
	handler := handlerOf(t, Options{Store: storeOf(t, record.State{}, cycles...)})
	for query, want := range map[string][]string{
		"site=shop":                 {"runs/71?site=shop", "runs/1?site=shop"},
		"site=shop&check=c1":        {"runs/1?site=shop"},
		"site=shop&env=chrome-beta": {"runs/71?site=shop"},
		"check=book":                {"runs/71"},
		"site=other":                nil,
		"check=c1&since=" + cycles[1].StartedAt.UTC().Format(time.RFC3339): {"runs/71"},
	} {
		var got []string
		for _, entry := range fetch(t, handler, "/timeline?"+query).all("li.entry") {
			got = append(got, entry.links()[0])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestFlakyRunLooksTheSameInTheTimelineAndOnItsPage(t *testing.T) {
	cycle := quietCycle(1, time.Now())
	cycle.Runs, cycle.Notices = []record.Run{runWith(wrongEffect())}, []record.Notice{{Kind: record.Flaky, Site: "workshops"}}
	handler := handlerOf(t, Options{Store: storeOf(t, record.State{}, cycle)})
	inTimeline, _ := fetch(t, handler, "/timeline").all("li.entry")[0].all(".icon")[0].attr("class")
	if onPage := fetch(t, handler, "/runs/1").tone(); inTimeline != "icon "+string(onPage) || onPage == tonePass {
		t.Errorf("it is %q in the timeline, and %q on its page", inTimeline, onPage)
	}
}

func TestACauseIsSaidOnce(t *testing.T) {
	cycle := failingCycle(t, 1)
	cycle.Flips[0].Because, cycle.Flips[1].Because = "a deploy", "a deploy"
	text := fetch(t, handlerOf(t, Options{Store: storeOf(t, record.State{}, cycle)}), "/timeline").text()
	wantInOrder(t, text, "cause: a deploy")
	wantTimes(t, text, "cause:", 1)
}

func TestHistoryStartsAtTheVeryMoment(t *testing.T) {
	second := time.Now().Truncate(time.Second)
	before, opening := quietCycle(1, second), quietCycle(2, second.Add(time.Millisecond))
	page := fetch(t, handlerOf(t, Options{Store: storeOf(t, record.State{}, before, opening)}), "/"+filter{Since: opening.StartedAt}.address(0))
	if entries := page.all("li.entry"); len(entries) != 1 {
		t.Errorf("it has %d runs, want 1", len(entries))
	}
}
