package bench

import (
	"fmt"
	"strings"
	"testing"

	"webmcp-watcher/internal/testenv"
)

// settleMilliseconds is the default settling wait.
const settleMilliseconds = 1000

// BenchmarkBattery times `watcher battery`, from its start to its exit. Each round does all four pieces of work,
// starting with a different one, and a figure is the median of the rounds.
func BenchmarkBattery(b *testing.B) {
	binary := build(b)
	b.Run("chromium", func(b *testing.B) { benchmarkBattery(b, binary, testenv.Chromium(b)) })
	b.Run("headless-shell", func(b *testing.B) { benchmarkBattery(b, binary, testenv.HeadlessShell(b)) })
}

func benchmarkBattery(b *testing.B, binary, browser string) {
	green, tenfold, oldName := newRig(b, binary), newRig(b, binary), newRig(b, binary)
	green.configure(setup{browser: green.noting("browser", browser)})
	green.watcher(0, "24/24", "battery")
	for _, r := range []*rig{green, tenfold, oldName} {
		r.configure(setup{browser: browser})
	}
	tenfold.repeatCases(10)
	oldName.write("site/app.js", strings.Replace(oldName.read("site/app.js"), "document.modelContext", "navigator.modelContext", 1))

	work := []func(){
		floor{green, browser, green.starts()}.run,
		func() { green.watcher(0, "24/24", "battery") },
		func() { tenfold.watcher(0, "177/177", "battery") },
		func() { oldName.watcher(1, "0 registered, want 4", "battery") },
	}
	for _, warmUp := range work {
		warmUp()
	}
	figures := map[string][]float64{}
	for round := 0; b.Loop(); round++ {
		took := make([]float64, len(work))
		for i := range work {
			turn := (round + i) % len(work)
			took[turn] = milliseconds(work[turn])
		}
		for unit, value := range map[string]float64{
			"floor-ms": took[0], "green-ms": took[1], "tenfold-ms": took[2], "oldname-ms": took[3],
			"green/floor": took[1] / took[0], "tenfold/green": took[2] / took[1], "oldname/(green+settle)": took[3] / (took[1] + settleMilliseconds),
		} {
			figures[unit] = append(figures[unit], value)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range figures {
		b.ReportMetric(median(values), unit)
	}
}

// repeatCases freezes the example's cases several times over. From the second time on Rita has her seat,
// so she is asked and answers as before, and is then refused.
func (r *rig) repeatCases(times int) {
	cases := r.read("battery/cases.yaml")
	again := strings.NewReplacer(
		"bookings: 0", "bookings: 1",
		"result: {booking: {workshop: w-301, name: Rita}}", "error: already has a seat",
	).Replace(cases)
	for i := 1; i < times; i++ {
		cases += strings.ReplaceAll(again, "- id: c", fmt.Sprintf("- id: r%d-c", i))
	}
	r.write("battery/cases.yaml", cases)
	r.watcher(0, "", "freeze", "--reason", "more cases")
}
