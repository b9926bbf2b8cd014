package bench

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"testing"
	"time"

	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
)

// BenchmarkQuietCycle times `watcher check-now` where nothing has changed, the start of the process included.
func BenchmarkQuietCycle(b *testing.B) {
	r := newRig(b, build(b))
	r.configure(setup{browser: r.noting("browser", testenv.HeadlessShell(b))})
	r.watcher(0, "", "check-now")
	starts, requests := len(r.starts()), r.Upstream.Requests()
	var took []float64
	for b.Loop() {
		took = append(took, milliseconds(func() { r.watcher(0, "", "check-now") }))
	}
	b.ReportMetric(0, "ns/op")
	addRow("A cycle with nothing owed", "no browser", "browsers: %d; %.0f ms; %d requests for %d sources",
		len(r.starts())-starts, median(took), (r.Upstream.Requests()-requests)/len(took), r.upstreamSources())
}

// upstreamSources leaves out the sites, which are folders.
func (r *rig) upstreamSources() (n int) {
	output, err := r.command("status", "--format", "json").Output()
	testrig.Must(r.b, err)
	var status struct{ Sources []struct{ Source string } }
	testrig.Must(r.b, json.Unmarshal(output, &status))
	for _, s := range status.Sources {
		if s.Source != "site" {
			n++
		}
	}
	return n
}

// BenchmarkIdleDaemon reads the memory of a daemon between cycles: when it has only polled, and when it has
// also run a battery, posted, and served its pages.
func BenchmarkIdleDaemon(b *testing.B) {
	r := newRig(b, build(b))
	free, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	testrig.Must(b, err)
	testrig.Must(b, free.Close())
	r.configure(setup{browser: testenv.HeadlessShell(b), listen: free.Addr().String()})
	r.watcher(0, "", "check-now")

	daemon := r.command("run")
	testrig.Must(b, daemon.Start())
	figures := map[string]float64{"ns/op": 0}
	measure := func(when string) {
		r.awaitIdle()
		for unit, field := range map[string]string{"-MB": "VmRSS", "-anon-MB": "RssAnon", "-file-MB": "RssFile"} {
			figures[when+unit] = megabytes(daemon.Process.Pid, "status", field)
		}
		figures["children"] += float64(len(descendants(daemon.Process.Pid)))
	}
	measure("before")
	for round := 0; b.Loop(); round++ {
		posted := len(r.Slack.Messages())
		r.Upstream.GitHub.Tag(fakeupstream.GoSDK, "v2."+strconv.Itoa(round)+".0")
		r.await(func() bool { return len(r.Slack.Messages()) > posted })
		for _, page := range []string{"/", "/healthz", "/metrics"} {
			r.get("http://" + free.Addr().String() + page)
		}
	}
	measure("after")
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
	addRow("The idle daemon", "under 40 MB", "%.1f MB; %.1f MB after %d runs; child processes: %.0f", figures["before-MB"], figures["after-MB"], b.N, figures["children"])
	testrig.Must(b, daemon.Process.Signal(syscall.SIGTERM))
	testrig.Must(b, daemon.Wait())
}

// awaitIdle returns halfway between two cycles that have nothing to do. Each asks Chrome Status once.
func (r *rig) awaitIdle() {
	cycles := r.Upstream.Status.Requests()
	r.await(func() bool { return r.Upstream.Status.Requests() >= cycles+2 })
	time.Sleep(time.Second)
}

// await polls, since the other side is another process.
func (r *rig) await(done func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.b.Fatal("the daemon did not get there")
		}
	}
}

func (r *rig) get(url string) {
	request, err := http.NewRequestWithContext(r.b.Context(), http.MethodGet, url, nil)
	testrig.Must(r.b, err)
	reply, err := http.DefaultClient.Do(request)
	testrig.Must(r.b, err)
	defer reply.Body.Close()
	if body, err := io.ReadAll(reply.Body); err != nil || reply.StatusCode != http.StatusOK {
		r.b.Fatalf("%s: %s, %v\n%s", url, reply.Status, err, body)
	}
}
