package bench

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
	"webmcp-watcher/watcher/record"
)

var (
	siteCount = flag.Int("sites", 10, "how many sites BenchmarkSites watches")
	release   = flag.String("release", "a0afbf8", "the commit that BenchmarkSites compares with")
)

// BenchmarkSites runs a first cycle over many sites, each on the installed browser and three channels, with
// this build and with the last release. The four are one program under four names, so each has its own two
// processes. It makes one round however many are asked for, since the sites are its repeats.
func BenchmarkSites(b *testing.B) {
	const work, target = "%d sites on four browsers", "a third less for each than %s"
	var now cycleCost
	var against string
	for first := true; b.Loop(); first = false {
		if !first {
			continue
		}
		now = firstCycle(newRig(b, build(b)), *siteCount)
		if released, found := releasedRig(b); found {
			then := firstCycle(released, *siteCount)
			against = fmt.Sprintf("%.2f times the %.0f ms of %s", now.perSite/then.perSite, then.perSite, *release)
		} else {
			against = "this copy has no commit " + *release
		}
	}
	b.ReportMetric(0, "ns/op")
	addRow(fmt.Sprintf(work, *siteCount), fmt.Sprintf(target, *release),
		"%.0f ms for each: %s; browsers: %d; peak %.0f MB, %.0f MB with them", now.perSite, against, now.browsers, now.ownMB, now.allMB)
}

// releasedRig has the last release, with its own example. A shallow clone or a tarball lacks that commit.
func releasedRig(b *testing.B) (r *rig, found bool) {
	if exec.CommandContext(b.Context(), "git", "cat-file", "-e", *release+"^{commit}").Run() != nil {
		return nil, false
	}
	source := b.TempDir()
	r = newRig(b, buildBy(b, `git -C ../.. archive "$1" | tar -x -C "$2" &&
		CGO_ENABLED=0 go build -C "$2" -trimpath -ldflags "-s -w" -o "$0" ./cmd/watcher`, *release, source))
	for _, name := range []string{"site", "battery"} {
		testrig.Must(b, os.RemoveAll(r.Path(name)))
		testrig.Must(b, os.CopyFS(r.Path(name), os.DirFS(filepath.Join(source, "example", name))))
	}
	return r, true
}

type cycleCost struct {
	// perSite is in milliseconds.
	perSite      float64
	ownMB, allMB float64
	browsers     int
}

func firstCycle(r *rig, sites int) cycleCost {
	named := func(name string) string { return r.noting(name, testenv.HeadlessShell(r.b)) }
	r.configure(setup{browser: named("installed"), sites: sites, channels: fmt.Sprintf(
		"[{name: stable, path: %q}, {name: beta, path: %q}, {name: dev, path: %q}]", named("stable"), named("beta"), named("dev"))})

	var stdout, stderr bytes.Buffer
	cmd := r.command("check-now", "--format", "json")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	var own, all float64
	var err error
	took := milliseconds(func() {
		testrig.Must(r.b, cmd.Start())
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
	testrig.Must(r.b, json.Unmarshal(stdout.Bytes(), &cycle))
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
	return cycleCost{perSite: took / float64(sites), ownMB: own, allMB: all, browsers: len(r.starts())}
}

// treeMegabytes counts a page that several processes share once.
func treeMegabytes(pid int) (total float64) {
	for _, pid := range append(descendants(pid), pid) {
		total += megabytes(pid, "smaps_rollup", "Pss")
	}
	return total
}
