package watcher_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

var (
	histories = flag.Int("histories", 10, "how many histories the model test lives through")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first of them")
)

const (
	cyclesInAHistory = 24
	probeEvery       = time.Hour
	ordersADay       = 3
	// badMilestone and later ones break a site that is sensitive to them.
	badMilestone = 153
)

// TestModel lives through random histories, and holds what was told against what really happened.
// It knows of the cycle only what a caller does. model_rules_test.go has the rules.
func TestModel(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			inWorld(t, func(w *world) {
				m := newModel(w, uint64(seed))
				defer func() {
					if m.freeDisk != nil {
						m.freeDisk()
					}
				}()
				for i := range cyclesInAHistory {
					if i > 0 {
						m.somethingHappens()
					}
					m.cycle()
				}
			})
		})
	}
}

// model is a world, and the truth about it.
type model struct {
	*world
	random *rand.Rand
	sites  []*modelSite
	story  []string
	step   time.Duration
	// diskFull counts the cycles left in which nothing can be stored, and killIn the runs until the process dies.
	diskFull, killIn int
	freeDisk, kill   func()
	lastCycle        int64
	// firefox is its milestone. An odd one breaks a site that lacks the header.
	firefox int
	// packages are those that every site bundles. A release whose version ends in 3 breaks the page.
	packages []*feed
}

// modelSite has three cases: "look" is safe, "order" places one, and "receipt" is safe but follows it.
type modelSite struct {
	name    string
	deploys *feed
	// A remote site has no reset. Its page may show the stock, and its receipt may need the order before it.
	remote, showsStock, receiptNeedsOrder bool

	deploy, downFor, blips int
	// broken has the cases that fail in every mode, and sensitive says that badMilestone breaks the page.
	broken      map[string]bool
	sensitive   bool
	lacksHeader bool
	// buildDiffers says that "receipt" fails in every local build, whatever its packages.
	buildDiffers bool
	orders       []time.Time

	expectation
}

func newModel(w *world, seed uint64) *model {
	m := &model{world: w, random: rand.New(rand.NewPCG(seed, 0))}
	w.Sites, w.Concurrency = nil, 1
	w.Upstream, w.Download, w.Channels = []sources.Source{w.beta, w.sdk}, true, []watcher.ChromeChannel{{Name: "beta"}}
	m.packages = []*feed{newFeed(sources.KindDependency, "core", "1.0.0"), newFeed(sources.KindDependency, "hooks", "1.0.0")}
	w.Upstream = append(w.Upstream, m.packages[0], m.packages[1])
	w.lab.amend = m.judge
	w.Firefox = filepath.Join(w.t.TempDir(), "firefox")
	m.upgradeFirefox()
	for i, name := range []string{"alpha", "bravo", "delta"}[:2+m.random.IntN(4)/3] {
		s := &modelSite{name: name, deploys: newFeed(sources.KindSite, name, "0"), broken: map[string]bool{}, expectation: newExpectation()}
		s.remote = i == 0 || m.random.IntN(3) == 0
		s.showsStock, s.receiptNeedsOrder = s.remote && m.random.IntN(2) == 0, m.random.IntN(2) == 0
		site := watcher.Site{Site: lab.Site{Name: name}, Battery: w.t.TempDir(), Deploys: s.deploys, Local: !s.remote, Probe: probeEvery, EffectRuns: ordersADay}
		site.Target.URL, site.Target.Effects = name, true
		site.App, s.buildDiffers = &lab.App{Packages: []string{"core", "hooks"}}, m.random.IntN(3) == 0
		m.freezeBattery(site.Battery, 0)
		m.sites, w.Sites = append(m.sites, s), append(w.Sites, site)
	}
	return m
}

func (m *model) freezeBattery(dir string, edition int) {
	const tools = `{"read": {"description": "Reads.", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}},
		"buy": {"description": "Buys.", "inputSchema": {"type": "object"}}}`
	for name, text := range map[string]string{
		"contract.json": `{"webmcp": ` + tools + `, "mcp": ` + tools + `}`,
		"cases.yaml": fmt.Sprintf(`[{id: look, tool: read, expect: {result: {edition: %d}}},
 {id: order, tool: buy, expect: {result: {ok: true}}}, {id: receipt, tool: read, expect: {result: {ok: true}}}]`, edition),
	} {
		must(m.t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	_, err := battery.Freeze(dir, battery.FreezeOptions{Reason: fmt.Sprint("edition ", edition)})
	must(m.t, err)
}

func (m *model) log(format string, args ...any) {
	m.story = append(m.story, time.Now().UTC().Format("2 15:04 ")+fmt.Sprintf(format, args...))
}

func (m *model) somethingHappens() {
	for range m.random.IntN(3) {
		i := m.random.IntN(len(m.sites))
		s, check := m.sites[i], []string{"look", "order", "receipt"}[m.random.IntN(3)]
		events := []struct {
			name   string
			weight int
			happen func()
		}{
			{"a harmless deploy", 3, func() { s.deployed() }},
			{"a deploy breaks or repairs " + check, 5, func() { s.deployed(); s.toggle(check, true) }},
			{"the back end breaks or repairs " + check, 4, func() { s.toggle(check, false) }},
			{"a deploy changes how it fares on the bad milestone", 2, func() { s.deployed(); s.sensitive = !s.sensitive }},
			{"a deploy changes how it fares in Firefox", 2, func() { s.deployed(); s.lacksHeader = !s.lacksHeader }},
			{"Firefox is upgraded", 1, m.upgradeFirefox},
			{"a blip", 3, func() { s.blips = 1 }},
			{"an outage", 2, func() { s.downFor = 1 + m.random.IntN(4) }},
			{"a re-freeze", 1, func() { m.freezeBattery(m.Sites[i].Battery, len(m.story)); s.changed(record.ByBattery) }},
			{"a config edit", 1, func() { m.Sites[i].Config += "+"; s.changed(record.BySite) }},
			{"Beta moves on", 3, func() { m.beta.release(fmt.Sprintf("%d.0.1.1", sources.Milestone(m.beta.version)+1)) }},
			{"an SDK release", 1, func() { m.sdk.release(fmt.Sprintf("1.%d.0", 9+len(m.story))) }},
			{"a harmless release of a package", 2, func() { m.releasePackage(0) }},
			{"a breaking release of a package", 2, func() { m.releasePackage(3) }},
			{"a harmless browser upgrade", 1, m.upgradeBrowser},
			{"the clock steps", 1, m.stepClock},
			{"half a day passes", 3, func() { time.Sleep(13 * time.Hour) }},
			{"the disk fills", 1, func() { m.diskFull = 1 + m.random.IntN(3) }},
			{"a kill is coming", 2, func() { m.killIn = 1 + m.random.IntN(4) }},
		}
		total := 0
		for _, event := range events {
			total += event.weight
		}
		pick := m.random.IntN(total)
		for _, event := range events {
			if pick -= event.weight; pick < 0 {
				m.log("%s: %s", s.name, event.name)
				event.happen()
				break
			}
		}
	}
}

func (s *modelSite) deployed() {
	s.deploy++
	s.changed(record.BySite)
}

func (s *modelSite) toggle(check string, byDeploy bool) {
	s.broken[check] = !s.broken[check]
	s.truthChanged(check, byDeploy)
}

func (m *model) releasePackage(patch int) {
	m.packages[m.random.IntN(2)].release(fmt.Sprintf("1.%d.%d", len(m.story), patch))
}

func (m *model) upgradeBrowser() {
	m.lab.installed = fmt.Sprintf("%d.0.1.1", 100+len(m.story)%50)
	for _, s := range m.sites {
		s.changed(record.ByChrome)
	}
}

func (m *model) upgradeFirefox() {
	m.firefox++
	// Its size changes too, since two writes may get the same time.
	must(m.t, os.WriteFile(m.Firefox, fmt.Appendf(nil, "%d%s", m.firefox, strings.Repeat(".0", m.firefox)), 0o600))
}

func (m *model) stepClock() {
	m.step += []time.Duration{-time.Hour, -3 * time.Hour, 2 * time.Hour}[m.random.IntN(3)]
	for _, s := range m.sites {
		s.disturb()
	}
}

func (m *model) siteNamed(name string) *modelSite {
	return m.sites[slices.IndexFunc(m.sites, func(s *modelSite) bool { return s.name == name })]
}

// judge gives a run the verdicts that the truth calls for.
func (m *model) judge(job runner.Job, result *runner.Result) {
	s := m.siteNamed(job.Site.URL)
	blip := s.blips > 0
	s.blips = 0
	ordered := false
	for i := range result.Verdicts {
		v := &result.Verdicts[i]
		fail := func(fault battery.Fault) { v.Status, v.Fault, v.Detail = battery.Fail, fault, s.name+" is wrong" }
		switch {
		case v.Status != battery.Pass:
		case s.downFor > 0:
			v.Status, v.Detail = battery.Error, "HTTP 503"
		case s.broken[v.ID]:
			fail(battery.FaultHang)
		case v.ID == "look" && blip, v.ID == "receipt" && s.receiptNeedsOrder && !job.Site.Effects:
			fail(battery.FaultEffect)
		case v.ID == battery.CheckContract && job.Environment.Browser.Firefox && m.firefoxBreaks(s):
			fail(battery.FaultMissingTool)
		case v.ID == battery.CheckErrors && s.sensitive && fromChrome(badMilestone)(job):
			fail(battery.FaultScript)
		case v.ID == "receipt" && s.buildDiffers && builtWith(job) != "":
			fail(battery.FaultEffect)
		case v.ID == battery.CheckContract && strings.Contains(builtWith(job)+",", ".3,"):
			fail(battery.FaultMissingTool)
		}
		ordered = ordered || v.ID == "order" && v.Status.Conclusive()
	}
	if ordered && s.remote {
		s.orders = append(s.orders, time.Now().Add(m.step))
		s.publish()
	}
	if m.killIn--; m.killIn == 0 {
		m.kill()
	}
}

// publish lets the site's source see what the page shows now.
func (s *modelSite) publish() {
	s.deploys.version, s.deploys.err = fmt.Sprint(s.deploy), nil
	if s.showsStock {
		s.deploys.version += fmt.Sprint(" stock ", len(s.orders))
	}
	if s.downFor > 0 {
		s.deploys.err = errors.New("HTTP 503")
	}
}

func (m *model) cycle() {
	time.Sleep(20 * time.Minute)
	for _, s := range m.sites {
		s.publish()
	}
	if m.diskFull > 0 && m.freeDisk == nil {
		m.freeDisk = m.fillDisk()
	}
	m.SetClockStep(m.step)
	ctx, kill := context.WithCancel(m.t.Context())
	defer kill()
	m.kill = kill
	report, err := m.Cycle(ctx, watcher.Request{Scheduled: true})
	troubled := ctx.Err() != nil || m.diskFull > 0
	if err != nil && !troubled {
		m.violated("the cycle failed: %v", err)
	}
	m.log("a cycle, with error %v: %s", err, report.Cycle.Headline)

	if ctx.Err() != nil {
		m.restart()
	}
	if m.diskFull > 0 {
		// Only the message that says so can get out.
		m.slack.take()
		if m.diskFull--; m.diskFull == 0 {
			m.freeDisk()
			m.freeDisk = nil
		}
	}
	m.readHistory()
	text := outcome{t: m.t, posted: m.slack.take()}.text()
	for i, s := range m.sites {
		if strings.Contains(text, s.name) {
			s.awaitsMessage = false
		}
		m.checkOrders(s)
		if troubled {
			s.interrupted()
		} else {
			m.checkSite(s, report.State.Sites[i])
		}
		s.downFor = max(0, s.downFor-1)
	}
}

// readHistory takes in what has been stored since it last looked.
func (m *model) readHistory() {
	cycles, err := m.Store.History(m.t.Context(), store.Page{Limit: 1})
	must(m.t, err)
	if len(cycles) == 0 || cycles[0].ID == m.lastCycle {
		return
	}
	m.lastCycle = cycles[0].ID
	m.checkFlips(cycles[0].Flips)
	m.checkNotices(cycles[0].Notices)
}

func (m *model) violated(format string, args ...any) {
	m.t.Helper()
	for _, s := range m.sites {
		m.t.Logf("%s: remote %t, shows stock %t, receipt needs order %t", s.name, s.remote, s.showsStock, s.receiptNeedsOrder)
	}
	m.t.Fatalf("%s\nrule broken: %s", strings.Join(m.story, "\n"), fmt.Sprintf(format, args...))
}
