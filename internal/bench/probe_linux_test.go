package bench

import (
	"errors"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
)

// BenchmarkProbe compares the CPU time of a cycle that owes a probe with that of the whole battery, browsers included.
func BenchmarkProbe(b *testing.B) {
	r := newRig(b, build(b))
	r.configure(setup{browser: testenv.Chromium(b), siteKeys: "probe: 1ms"})
	r.watcher(0, "", "check-now")
	probe := func() { r.watcher(0, `"ran": true`, "check-now", "--format", "json") }
	used := inTurns(b, cpuTime(b, probe), cpuTime(b, func() { r.watcher(0, "24/24", "battery") }))
	addRow("A probe of the example", "under half of a full run's CPU time",
		"%.2f of a full run's CPU time (%.0f ms against %.0f)", used[0].over(used[1]), median(used[0]), median(used[1]))
}

// cpuTime gives the milliseconds that the processes of some work use. A browser is killed before it has waited for
// its own, so this process adopts those, whose time would otherwise count nowhere.
func cpuTime(b *testing.B, work func()) func() float64 {
	used := func() time.Duration {
		var usage unix.Rusage
		testrig.Must(b, unix.Getrusage(unix.RUSAGE_CHILDREN, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return func() float64 {
		testrig.Must(b, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
		before := used()
		work()
		for len(descendants(os.Getpid())) > 0 {
			if _, err := unix.Wait4(-1, nil, 0, nil); err != nil && !errors.Is(err, unix.EINTR) {
				b.Fatal(err)
			}
		}
		testrig.Must(b, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0))
		return (used() - before).Seconds() * 1000
	}
}
