package web

import (
	"errors"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func TestHealthz(t *testing.T) {
	var health error
	options := redScene(t).Options
	options.Token, options.Health = testToken, func() error { return health }
	handler := handlerOf(t, options)
	want := func(status int, body string, headers ...string) {
		t.Helper()
		if got := ask(t, handler, http.MethodGet, "/healthz", headers...); got.Code != status || got.Body.String() != body {
			t.Errorf("got %d %q, want %d %q", got.Code, got.Body, status, body)
		}
	}
	want(http.StatusOK, "ok\n") // though a site fails
	health = errors.New("a cycle is stuck")
	want(http.StatusServiceUnavailable, "unhealthy\n")
	want(http.StatusServiceUnavailable, "unhealthy: a cycle is stuck\n", "Authorization", "Bearer "+testToken)
}

// scrape returns the watcher's own series, without their prefix.
func scrape(t *testing.T, options Options) map[string]float64 {
	t.Helper()
	response := ask(t, handlerOf(t, options), http.MethodGet, "/metrics")
	if response.Code != http.StatusOK {
		t.Fatalf("status %d: %s", response.Code, response.Body)
	}
	series := map[string]float64{}
	for _, match := range regexp.MustCompile(`(?m)^webmcp_watcher_(.+) (\S+)$`).FindAllStringSubmatch(response.Body.String(), -1) {
		value, err := strconv.ParseFloat(match[2], 64)
		must(t, err)
		series[match[1]] = value
	}
	return series
}

func wantSeries(t *testing.T, got, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if have, ok := got[name]; !ok || have != value {
			t.Errorf("%s is %v (present: %t), want %v", name, have, ok, value)
		}
	}
}

func TestMetrics(t *testing.T) {
	site := healthySite("a \"b\"\n")
	breakIn(&site, record.Installed, wrongEffect())
	state := stateOf(site)
	wantSeries(t, scrape(t, Options{Store: storeOf(t, state)}), map[string]float64{
		`build_info{version="1.2.3"}`:  1,
		`healthy`:                      1,
		`last_cycle_timestamp_seconds`: float64(state.CycledAt.Unix()),
		`outbox_messages`:              0,
		`checks{env="installed",mode="native",site="a \"b\"\n",status="fail"}`: 1,
		`checks{env="installed",mode="native",site="a \"b\"\n",status="pass"}`: 5,
		`checks{env="installed",mode="mcp",site="a \"b\"\n",status="fail"}`:    0,
		`failures{env="installed",site="a \"b\"\n"}`:                           1,
		`failures{env="chrome-beta",site="a \"b\"\n"}`:                         0,
		`site_refused{site="a \"b\"\n"}`:                                       0,
		`token_expiry_timestamp_seconds{site="a \"b\"\n"}`:                     float64(site.Token.Expiry.Unix()),
		`last_test_timestamp_seconds{env="installed",site="a \"b\"\n"}`:        float64(site.Environments[0].TestedAt.Unix()),
		`source_readable{name="beta",source="chrome"}`:                         1,
		`source_last_read_timestamp_seconds{name="beta",source="chrome"}`:      float64(state.Sources[2].ReadAt.Unix()),
	})
	wantSeries(t, scrape(t, emptyScene(t).Options), map[string]float64{"last_cycle_timestamp_seconds": 0, "outbox_oldest_age_seconds": 0})
}

func TestMetricsOfTrouble(t *testing.T) {
	options := inconclusiveScene(t).Options
	options.Health = func() error { return errors.New("stuck") }
	got := scrape(t, options)
	wantSeries(t, got, map[string]float64{
		`healthy`: 0, `outbox_messages`: 1,
		`source_readable{name="webmachinelearning/webmcp",source="spec"}`:       0,
		`checks{env="installed",mode="native",site="workshops",status="error"}`: 6,
	})
	if age := got["outbox_oldest_age_seconds"]; age < 3600 {
		t.Errorf("a message of an hour ago is %v seconds old", age)
	}

	got = scrape(t, refusedScene(t).Options)
	wantSeries(t, got, map[string]float64{`site_refused{site="workshops"}`: 1})
	for name := range got {
		if strings.HasPrefix(name, "checks") {
			t.Fatalf("a refused site has %s", name)
		}
	}
}

func TestOutageDoesNotClearFailures(t *testing.T) {
	site := healthySite("workshops")
	breakIn(&site, record.Installed, wrongEffect())
	site.Environments[0].Verdicts = allAre(battery.Error, "no browser", battery.Native)
	wantSeries(t, scrape(t, Options{Store: storeOf(t, stateOf(site))}), map[string]float64{`failures{env="installed",site="workshops"}`: 1})
}

func TestEveryMetricIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reports.md")
	must(t, err)
	for series := range scrape(t, greenScene(t).Options) {
		if name, _, _ := strings.Cut(series, "{"); !strings.Contains(string(manual), "| `"+name+"` |") {
			t.Fatalf("the table of metrics lacks %s", name)
		}
	}
}
