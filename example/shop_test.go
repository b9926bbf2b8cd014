package example_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
)

func TestShopBehindALogin(t *testing.T) {
	t.Parallel()
	backEnd := &shop{session: rand.Text()}
	site := httptest.NewServer(backEnd.site())
	defer site.Close()
	tools := backEnd.server()
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Staging-Key") != "" {
			t.Error("the site's header went to the MCP server")
		}
		tools.ServeHTTP(w, r)
	}))
	defer remote.Close()

	dir := copyOf(t, os.DirFS("testdata/shop/battery"))
	frozen, err := battery.Freeze(dir, battery.FreezeOptions{Reason: "first"})
	if err != nil {
		t.Fatal(err)
	}
	job := runner.Job{
		Battery: frozen.Battery,
		Site: runner.Site{
			URL: site.URL, Effects: true, Timeout: patient,
			Headers: map[string]secret.String{"X-Staging-Key": stagingKey},
			Secrets: map[string]secret.String{"password": shopPassword},
		},
		Environment: environment(t),
	}
	job.Environment.Server = &runner.Server{URL: remote.URL, Headers: map[string]secret.String{"Authorization": serverToken}}

	var output bytes.Buffer
	r := runner.New(runner.Options{Log: slog.New(slog.NewTextHandler(&output, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	defer r.Close()
	var results []runner.Result
	run := func(job runner.Job) runner.Result {
		job.OnVerdict = func(v battery.Verdict) { results = append(results, runner.Result{Verdicts: []battery.Verdict{v}}) }
		result := r.Run(t.Context(), job)
		results = append(results, result)
		return result
	}
	wantOrders := func(want int) {
		t.Helper()
		backEnd.with(func() {
			if len(backEnd.orders) != want {
				t.Errorf("the database has %d orders, want %d", len(backEnd.orders), want)
			}
		})
	}

	for round := 1; round <= 2; round++ {
		wantGreen(t, run(job), 22)
		wantOrders(4 * round) // one for each mode
	}

	backEnd.with(func() { backEnd.indiscreet = true })
	serverOnly := job
	serverOnly.Modes = []battery.Mode{battery.MCP}
	if v := verdict(t, run(serverOnly), battery.MCP, "find"); v.Status != battery.Fail || !strings.Contains(v.Detail, secret.Mask) {
		t.Errorf("an error that quotes the token gave %+v", v)
	}

	backEnd.with(func() { backEnd.expired = true })
	job.Site.Timeout, job.Site.Parallel = 5*time.Second, true
	lockedOut := run(job)
	if len(lockedOut.Verdicts) != 22 {
		t.Errorf("with an expired password there are %d verdicts", len(lockedOut.Verdicts))
	}
	for _, v := range lockedOut.Verdicts {
		if v.Status != battery.Error {
			t.Errorf("with an expired password, got %+v", v)
		}
	}
	wantOrders(8)

	r.Close()
	if err := json.NewEncoder(&output).Encode(results); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{shopPassword, stagingKey, strings.TrimPrefix(serverToken, "Bearer "), backEnd.session} {
		if strings.Contains(output.String(), text) {
			t.Errorf("%s is in the output", text)
		}
	}
}
