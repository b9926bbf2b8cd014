package example_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/example"
	"webmcp-watcher/internal/nodeserver"
)

// waited is the timeout of runs in which something must time out. It is the product's default.
const waited = 10 * time.Second

func (e edit) job(t *testing.T, b *battery.Battery, mode battery.Mode) runner.Job {
	t.Helper()
	job := exampleJob(t, b, mode)
	if e.file == serverFile {
		dir := nodeserver.Dir(t, nodeserver.Newer)
		nodeserver.Edit(t, dir, e.from, e.to)
		job.Environment.Server = &runner.Server{Command: []string{"node", serverFile}, Dir: dir}
		return job
	}
	var err error
	if job.Site.Files, err = example.Edit(job.Site.Files, e.file, e.from, e.to); err != nil {
		t.Fatal(err)
	}
	return job
}

func (m mutant) hunt(t *testing.T, r *runner.Runner, b *battery.Battery, in runner.Browser, timeout time.Duration) {
	job := m.edit.job(t, b, m.mode)
	job.Environment.Browser, job.Site.Timeout = in, timeout
	// To save time, a case runs alone.
	if slices.ContainsFunc(b.Cases, func(c battery.Case) bool { return c.ID == m.check }) {
		job.Cases = []string{m.check}
	}
	result := r.Run(t.Context(), job)
	v := verdict(t, result, m.mode, m.check)
	t.Logf("%s (%s): %s", v.Status, v.Fault, v.Detail)
	if v.Status != battery.Fail || v.Fault != m.fault || !strings.Contains(v.Detail, m.detail) {
		t.Errorf("want [%s] %s to fail (%s) with %q, got:%s", m.mode, m.check, m.fault, m.detail, summary(result))
	}
}

func TestMutations(t *testing.T) {
	const busy, waiting = 2, 4 // t.Parallel would leave both cores idle during the timeouts
	r, b := newRunner(t, runner.Options{Tabs: busy + waiting}), load(t, example.FullBattery())
	var quick, slow errgroup.Group
	quick.SetLimit(busy)
	slow.SetLimit(waiting)
	spawn := func(group *errgroup.Group, name string, test func(*testing.T)) {
		group.Go(func() error { t.Run(name, test); return nil })
	}

	for _, h := range harmlessEdits() {
		spawn(&quick, "harmless/"+h.name, func(t *testing.T) {
			wantGreen(t, r.Run(t.Context(), h.edit.job(t, b, h.mode)), len(b.Checks(h.mode)))
		})
	}
	for _, m := range quickMutants() {
		spawn(&quick, "caught/"+m.name, func(t *testing.T) { m.hunt(t, r, b, environment(t).Browser, patient) })
	}
	for _, m := range slowMutants() {
		spawn(&slow, "caught/"+m.name, func(t *testing.T) { m.hunt(t, r, b, environment(t).Browser, waited) })
	}
	_, _ = quick.Wait(), slow.Wait()
}
