package bench

import (
	"fmt"
	"strings"
	"testing"

	"webmcp-watcher/internal/testenv"
)

// settleMilliseconds is the default settling wait.
const settleMilliseconds = 1000

// BenchmarkExample times `watcher battery` from its start to its exit, and a run under --watch.
func BenchmarkExample(b *testing.B) {
	binary, browser := build(b), testenv.Chromium(b)
	cold, watched := newRig(b, binary), newRig(b, binary)
	run := func() { cold.watcher(0, "24/24", "battery") }
	cold.configure(setup{browser: cold.noting("browser", browser)})
	run()
	cold.configure(setup{browser: browser})
	watched.configure(setup{browser: browser})

	took := inTurns(b, timed(floor{cold, browser, cold.starts()}.runExample), timed(run), watched.watch())
	const figures = "%.2f times the floor (%.0f ms against %.0f)"
	addRow("The example's 24 checks, cold", "1.3 times the floor", figures, took[1].over(took[0]), median(took[1]), median(took[0]))
	addRow("The same again under `--watch`", "half of the floor", figures, took[2].over(took[0]), median(took[2]), median(took[0]))
}

// BenchmarkGrowth times what more cases add to a run, and what a missing API does.
func BenchmarkGrowth(b *testing.B) {
	binary := build(b)
	green, tenfold, oldName := newRig(b, binary), newRig(b, binary), newRig(b, binary)
	for _, r := range []*rig{green, tenfold, oldName} {
		r.configure(setup{browser: testenv.Chromium(b)})
	}
	tenfold.repeatCases(10)
	oldName.Edit("site/app.js", "document.modelContext", "navigator.modelContext")

	took := inTurns(b,
		timed(func() { green.watcher(0, "24/24", "battery") }),
		timed(func() { tenfold.watcher(0, "177/177", "battery") }),
		timed(func() { oldName.watcher(1, "0 registered, want 4", "battery") }),
	)
	b.ReportMetric(took[1].over(took[0]), "tenfold/green")
	b.ReportMetric(median(took[2])/(median(took[0])+settleMilliseconds), "oldname/(green+settle)")
}

// repeatCases freezes the example's cases several times over. From the second time on Rita has her seat,
// so she is asked and answers as before, and is then refused.
func (r *rig) repeatCases(times int) {
	cases := r.Read("battery/cases.yaml")
	again := strings.NewReplacer(
		"bookings: 0", "bookings: 1",
		"result: {booking: {workshop: w-301, name: Rita}}", "error: already has a seat",
	).Replace(cases)
	for i := 1; i < times; i++ {
		cases += strings.ReplaceAll(again, "- id: c", fmt.Sprintf("- id: r%d-c", i))
	}
	r.Write("battery/cases.yaml", cases)
	r.watcher(0, "", "freeze", "--reason", "more cases")
}
