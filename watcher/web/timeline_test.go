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
		"a candidate fails":   {record.Cycle{Runs: []record.Run{runWith(wrongEffect())}}, toneWarning},
		"a check has no say":  {record.Cycle{Runs: []record.Run{runWith(allAre(battery.Error, "", battery.Native)...)}}, toneUnknown},
		"a source was unread": {record.Cycle{Unreadable: []record.Unreadable{{}}}, toneUnknown},
	} {
		c.cycle.Outcome = battery.Passed
		if got := cycleMark(c.cycle).Tone; got != c.want {
			t.Errorf("%s: the tone is %s, want %s", name, got, c.want)
		}
	}
}
