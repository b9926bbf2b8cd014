package runner_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"webmcp-watcher/battery/runner"
)

func TestPreparedTabsAreFirstVisits(t *testing.T) {
	var visits, returns atomic.Int32
	job := exampleJob(t, none)
	job.Cases, job.Site.Files = []string{"errors"}, nil
	job.Site.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			return
		}
		visits.Add(1)
		if len(r.Cookies()) > 0 {
			returns.Add(1)
		}
		http.SetCookie(w, &http.Cookie{Name: "seen", Value: "yes"})
		fmt.Fprint(w, `<!doctype html><html data-ready><script>
			if (localStorage.seen || history.length > 2 || innerWidth < 1000) throw new Error("no new window");
			localStorage.seen = "yes";
		</script>`)
	})
	r := ownRunner(t, runner.Options{})
	for range 4 {
		want(t, run(t, r, job))
		r.Prepare()
	}
	if visits.Load() != 4 || returns.Load() != 0 {
		t.Errorf("want 4 visits and none with a cookie, got %d and %d", visits.Load(), returns.Load())
	}
}
