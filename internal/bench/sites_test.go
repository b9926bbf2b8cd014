package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/watcher/record"
)

// BenchmarkSites runs a first cycle over many sites, each on the installed browser and three channels.
// The four are one program under four names, so each has its own two processes.
func BenchmarkSites(b *testing.B) {
	binary := build(b)
	for _, sites := range []int{10, 25, 100} {
		b.Run(fmt.Sprint(sites), func(b *testing.B) {
			for b.Loop() {
				benchmarkSites(newRig(b, binary), sites)
			}
		})
	}
}

func benchmarkSites(r *rig, sites int) {
	named := func(name string) string { return r.noting(name, testenv.HeadlessShell(r.b)) }
	r.configure(setup{browser: named("installed"), sites: sites, channels: fmt.Sprintf(
		"[{name: stable, path: %q}, {name: beta, path: %q}, {name: dev, path: %q}]", named("stable"), named("beta"), named("dev"))})

	var stdout, stderr bytes.Buffer
	cmd := r.command("check-now", "--format", "json")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var own, all float64
	var err error
	took := milliseconds(func() {
		must(r.b, cmd.Start())
		ended := make(chan error)
		go func() { ended <- cmd.Wait() }()
		for tick := time.Tick(time.Second); ; {
			select {
			case err = <-ended:
				return
			case <-tick:
				own, all = max(own, megabytes(cmd.Process.Pid, "status", "VmHWM")), max(all, treeMegabytes(cmd.Process.Pid))
			}
		}
	})
	if err != nil {
		r.b.Fatalf("%v\n%s", err, &stderr)
	}

	var cycle struct{ Checks []record.Check }
	must(r.b, json.Unmarshal(stdout.Bytes(), &cycle))
	passed := 0
	for _, check := range cycle.Checks {
		if check.Status == battery.Pass {
			passed++
		}
	}
	// A channel runs all but the six checks of the MCP server.
	if want := sites * (24 + 3*18); passed != want {
		r.b.Fatalf("%d checks passed, want %d", passed, want)
	}
	for unit, value := range map[string]float64{
		"ns/op": 0, "ms/site": took / float64(sites), "peak-own-MB": own, "peak-all-MB": all,
		"browsers": float64(len(r.starts())), "requests": float64(r.up.Requests()), "messages": float64(len(r.slack.Messages())),
	} {
		r.b.ReportMetric(value, unit)
	}
}

// treeMegabytes counts a page that several processes share once.
func treeMegabytes(pid int) (total float64) {
	for _, pid := range append(descendants(pid), pid) {
		total += megabytes(pid, "smaps_rollup", "Pss")
	}
	return total
}
