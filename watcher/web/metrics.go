package web

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func metricsHandler(o Options) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		storeCollector{o},
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorLog: slog.NewLogLogger(o.Log.Handler(), slog.LevelError)})
}

// storeCollector reads the store at each scrape, so its figures survive a restart and include
// cycles that another process ran.
type storeCollector struct{ Options }

// Describe sends nothing, which spares the store a read when the collector is registered.
func (storeCollector) Describe(chan<- *prometheus.Desc) {}

func (c storeCollector) Collect(ch chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	state, stateErr := c.Store.State(ctx)
	waiting, waitingErr := c.Store.Waiting(ctx)
	if err := cmp.Or(stateErr, waitingErr); err != nil {
		// This fails the scrape. Absent series would read as "nothing fails".
		ch <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	out := gauges(ch)
	out.gauge("build_info", "Always 1; the label is the watcher's version.", "version")(1, c.Version)
	out.gauge("healthy", "1 if /healthz answers 200.")(oneIf(c.Health() == nil))
	out.gauge("last_cycle_timestamp_seconds", "When the last cycle ended; 0 before the first.")(seconds(state.CycledAt))

	var age time.Duration
	if len(waiting) > 0 {
		age = max(0, time.Since(waiting[0].Message.Created))
	}
	out.gauge("outbox_messages", "Messages not yet delivered.")(float64(len(waiting)))
	out.gauge("outbox_oldest_age_seconds", "How long the oldest of them has waited; 0 if none waits.")(age.Seconds())

	readable := out.gauge("source_readable", "1 if the last attempt to read the source worked.", "source", "name")
	readAt := out.gauge("source_last_read_timestamp_seconds", "When the source was last read; 0 if never.", "source", "name")
	for _, source := range state.Sources {
		readable(oneIf(source.Error == ""), string(source.ID.Kind), source.ID.Name)
		readAt(seconds(source.ReadAt), string(source.ID.Kind), source.ID.Name)
	}
	out.sites(state.WithSites(c.Sites).Sites)
}

type gauges chan<- prometheus.Metric

// gauge declares a metric, and returns the function that sends one series of it.
func (g gauges) gauge(name, help string, labels ...string) func(float64, ...string) {
	desc := prometheus.NewDesc("webmcp_watcher_"+name, help, labels, nil)
	return func(value float64, labels ...string) {
		metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(desc, err)
		}
		g <- metric
	}
}

func (g gauges) sites(sites []record.Site) {
	refused := g.gauge("site_refused", "1 if the battery is invalid or does not match its seal.", "site")
	expiry := g.gauge("token_expiry_timestamp_seconds", "When the site's origin-trial token lapses.", "site")
	testedAt := g.gauge("last_test_timestamp_seconds", "When the battery last ran in the environment.", "site", "env")
	checks := g.gauge("checks", "Checks by their latest verdict. A refused site has none.", "site", "env", "mode", "status")
	failures := g.gauge("failures", "Checks whose last conclusive verdict is a failure. An outage does not clear it.", "site", "env")
	outcomes := g.gauge("site_outcome", "1 for the site's outcome, as `watcher status` gives it, and 0 for the others.", "site", "outcome")
	openSince := g.gauge("incident_since_timestamp_seconds", "When an open incident began.", "site", "env", "kind", "visitors")
	for _, site := range sites {
		standing := site.Standing(false)
		for _, outcome := range []battery.Outcome{battery.Passed, battery.Failed, battery.Inconclusive, battery.Refused} {
			outcomes(oneIf(standing.Outcome == outcome), site.Name, string(outcome))
		}
		for _, i := range standing.Incidents {
			openSince(seconds(i.Since), site.Name, i.Env, string(i.Kind), strconv.FormatBool(i.VisitorsMeet()))
		}
		refused(oneIf(site.Refusal != nil), site.Name)
		if !site.Token.Expiry.IsZero() {
			expiry(seconds(site.Token.Expiry), site.Name)
		}
		for _, env := range site.Environments {
			if !env.TestedAt.IsZero() {
				testedAt(seconds(env.TestedAt), site.Name, env.Name)
			}
			failures(float64(len(env.Failures())), site.Name, env.Name)
			if site.Refusal != nil {
				continue
			}
			for mode, verdicts := range byMode(env.Verdicts) {
				t := record.TallyOf(verdicts)
				for status, n := range map[battery.Status]int{
					battery.Pass: t.Passed, battery.Fail: t.Failed, battery.Error: t.Errors, battery.Skip: t.Skipped, battery.Known: t.Known,
				} {
					checks(float64(n), site.Name, env.Name, string(mode), string(status))
				}
			}
		}
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func seconds(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.Unix())
}
