package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testrig"
)

// footprint is what an idle daemon holds.
type footprint struct{ ResidentKB, Goroutines, Descriptors, Processes, DiskKB int }

func TestSoak(t *testing.T) {
	runs, cyclesPerRun := size(4, 100), size(1, 20)
	r := newRig(t)
	probe, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testrig.Must(t, err)
	address := probe.Addr().String()
	testrig.Must(t, probe.Close())
	r.configure("sources:", "listen: "+address+"\nhistory: {keep: 1s, keep_runs: 1s}\nsources:")
	defer r.startDaemon().stop()
	r.awaitCycles(1)

	var early, late footprint
	for run := 1; run <= runs; run++ {
		r.Upstream.GitHub.Tag(fakeupstream.GoSDK, fmt.Sprintf("v2.%d.0", run))
		r.awaitCycles(max(1, cyclesPerRun-1))
		// By then history holds the twenty cycles that it always keeps.
		if run == (runs+1)/4 {
			early = r.leastFootprint(address)
		}
	}
	leaks := func() bool { return late.Goroutines > early.Goroutines+2 || late.Descriptors > early.Descriptors+2 }
	// A slow machine is seldom caught between two cycles. What leaked stays, however long one looks.
	late = r.leastFootprint(address)
	for looks := 1; leaks() && looks < 10; looks++ {
		late = r.leastFootprint(address)
	}
	t.Logf("%d cycles, %d with the browser\nearly: %+v\n late: %+v", r.Upstream.Status.Requests(), runs+1, early, late)

	equal(t, "messages", runs+1, len(r.news()))
	equal(t, "processes", 1, late.Processes)
	if leaks() {
		t.Error("goroutines or descriptors leak")
	}
	if *whole && (late.ResidentKB > early.ResidentKB*115/100 || late.DiskKB > early.DiskKB*115/100) {
		t.Error("memory or disk grows")
	}
}

// leastFootprint takes the least of each figure over two cycles, since one may be under way.
func (r *rig) leastFootprint(address string) footprint {
	least, until := r.footprint(address), r.Upstream.Status.Requests()+2
	r.await("two cycles", func() bool {
		now := r.footprint(address)
		least = footprint{
			min(least.ResidentKB, now.ResidentKB), min(least.Goroutines, now.Goroutines), min(least.Descriptors, now.Descriptors),
			min(least.Processes, now.Processes), min(least.DiskKB, now.DiskKB),
		}
		return r.Upstream.Status.Requests() >= until
	})
	return least
}

func (r *rig) footprint(address string) footprint {
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, "http://"+address+"/metrics", nil)
	testrig.Must(r.t, err)
	reply, err := http.DefaultClient.Do(request)
	testrig.Must(r.t, err)
	defer reply.Body.Close()
	metrics, err := io.ReadAll(reply.Body)
	testrig.Must(r.t, err)
	metric := func(name string) int {
		line := regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindSubmatch(metrics)
		if line == nil {
			r.t.Fatalf("no metric %s in\n%s", name, metrics)
		}
		value, err := strconv.ParseFloat(string(line[1]), 64)
		testrig.Must(r.t, err)
		return int(value)
	}

	var bytes int64
	for _, dir := range []string{r.Path("state"), r.Path("cache"), r.tempDir()} {
		testrig.Must(r.t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
			return nil
		}))
	}
	return footprint{
		metric("process_resident_memory_bytes") >> 10, metric("go_goroutines"), metric("process_open_fds"), len(r.processes()), int(bytes >> 10),
	}
}
