package runner_test

import (
	"net/http"
	"testing"

	"webmcp-watcher/battery"
)

func TestToolsThatAllHangCostTwoTimeouts(t *testing.T) {
	hanging := fixture{
		page: `<script>tool("a"); tool("bad", () => new Promise(() => {}))</script>`, tools: "a bad",
		cases: `[{id: c1, tool: bad}, {id: c2, tool: a}, {id: c3, tool: bad}, {id: c4, tool: bad}, {id: c5, tool: bad}]`,
	}
	play(t, map[string]scenario{"the rest are left out": {timeout: brief, fixture: hanging, want: []string{
		"c1 fail/hang", "c3 fail/hang", "c4 skip: not run, since c1 and c3 got no answer", "c5 skip: not run, since c1 and c3",
	}}})
}

func TestGatewayErrorAfterAFormIsAnOutage(t *testing.T) {
	t.Parallel()
	const (
		posted  = `<form method="post" action="/order"><button>Order</button></form>`
		fetched = `<button onclick="fetch('/order', {method: 'POST'})">Order</button>`
	)
	for name, c := range map[string]struct {
		page   string
		status int
		want   []string
	}{
		"a form":               {posted, http.StatusGatewayTimeout, []string{"fallback error: *the site answered HTTP 504"}},
		"a script's request":   {fetched, http.StatusServiceUnavailable, []string{"fallback error: *the site answered HTTP 503"}},
		"the site's own error": {posted, http.StatusInternalServerError, []string{"fallback fail/fallback", "errors fail/script: the page led to /order"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := fixture{page: c.page, tools: "a", cases: callA, driver: `fallback: [{click: button}, {see: {selector: "#thanks"}}]`}.job(t, battery.None)
			job.Site.Timeout = brief
			host(t, &job).HandleFunc("POST /order", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "sorry", c.status) })
			want(t, run(t, shared, job), c.want...)
		})
	}
}
