package runner_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"
)

// The tool answers "declined" at once, and books all the same, on another host.
func TestALateWriteIsWaitedFor(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		takes  time.Duration
		ignore string
		want   []string
	}{
		"slower than settle": {takes: time.Second, want: []string{"c1 fail/effect: rows: want a change of 0"}},
		"never ending":       {takes: time.Hour, want: []string{"c1 error: the call's request to 127.0.0.1/book had not ended"}},
		"ignored":            {takes: time.Hour, ignore: "\nignore: [/book]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var rows atomic.Int32
			api := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					select {
					case <-time.After(test.takes):
						rows.Add(1)
					case <-r.Context().Done():
					}
				}
				w.Header().Set("Access-Control-Allow-Origin", "*")
				fmt.Fprint(w, rows.Load())
			})
			job := fixture{
				page:  `<script>tool("a", () => { fetch("` + api + `/book", {method: "POST"}); return "declined" })</script>`,
				tools: "a", driver: `observe: {rows: {url: "` + api + `"}}` + test.ignore, cases: `[{id: c1, tool: a, expect: {rows: {$delta: 0}}}]`,
			}.job(t, native)
			if test.takes == time.Hour {
				job.Site.Timeout = brief
			}
			want(t, run(t, shared, job), test.want...)
		})
	}
}

// Here the booking is only drawn later. Each way is taken twice over, so that no race lets it be seen by luck.
func TestALateDrawingIsWaitedFor(t *testing.T) {
	t.Parallel()
	for name, later := range map[string]string{
		"in a frame":            `requestAnimationFrame(work)`,
		"when idle":             `requestIdleCallback(work)`,
		"in a task":             `scheduler.postTask(work, {delay: 20})`,
		"before a quicker task": `{ scheduler.postTask(work, {delay: 100}); scheduler.postTask(() => {}) }`,
		"in a transition":       `document.startViewTransition(work).ready.catch(() => {})`,
		"after a timer":         `setTimeout(work, 20)`,
		"beside an animation":   `{ const spin = () => requestAnimationFrame(spin); spin(); requestAnimationFrame(work) }`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := fixture{
				page: `<script>let rows = 0; const later = (work) => ` + later + `;
					tool("a", () => { later(() => { later(() => rows++) }); return "declined" })</script>`,
				tools: "a", driver: `observe: {rows: {js: rows}}`, cases: `[{id: c1, tool: a, expect: {rows: 0}}]`,
			}.job(t, native)
			want(t, run(t, shared, job), "c1 fail/effect: rows: want 0, got 1")
		})
	}
}
