package runner_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestASlowScriptOfTheSiteIsWaitedFor(t *testing.T) {
	t.Parallel()
	job := fixture{page: `<script>onload = () => setTimeout(() => import("/route.js"))</script>`, tools: "a"}.job(t, none)
	host(t, &job).HandleFunc("/route.js", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(5 * time.Second) // longer than the wait for an idle page
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, "document.modelContext.getTools()")
	})
	want(t, run(t, shared, job), "errors fail/script: *TypeError")
}
