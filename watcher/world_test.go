package watcher_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"webmcp-watcher/battery"
	"webmcp-watcher/example"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

const (
	day          = 24 * time.Hour
	polyfillName = "@w3c/webmcp-polyfill"
)

// world is a watcher on a real store and a real battery, with scripted sources, verdicts and time.
// The tests in internal/e2e put real browsers and servers in their place.
type world struct {
	*watcher.Watcher
	t     *testing.T
	lab   *scriptedLab
	slack *inbox
	// dir is the state folder.
	dir string

	spec, stable, beta, dev, sdk, polyfill, deploy *feed
}

// inWorld runs a test on a fake clock, which starts on 1 January 2000.
func inWorld(t *testing.T, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			t: t, lab: &scriptedLab{installed: "150.0.1.1"}, slack: &inbox{},
			spec:     newFeed(sources.KindSpec, "webmcp", "aaaaaaaaaaaaaaaa"),
			stable:   newFeed(sources.KindChrome, "stable", "150.0.1.2"),
			beta:     newFeed(sources.KindChrome, "beta", "151.0.1.1"),
			dev:      newFeed(sources.KindChrome, "dev", "152.0.1.1"),
			sdk:      newFeed(sources.KindSDK, "go-sdk", "1.8.0"),
			polyfill: newFeed(sources.KindPolyfill, polyfillName, "0.2.1"),
			deploy:   newFeed(sources.KindSite, "shop", "d1"),
		}
		w.dir = t.TempDir()
		db, err := store.Open(t.Context(), w.dir)
		must(t, err)
		defer db.Close()
		site := w.newSite("shop")
		site.Deploys = w.deploy
		w.Watcher = watcher.New(watcher.Options{
			Sites:    []watcher.Site{site},
			Upstream: []sources.Source{w.spec, w.stable, w.beta, w.dev, w.sdk, w.polyfill},
			Calendar: fortnightly{}, Lab: w.lab, Store: db, Senders: map[string]notify.Sender{"": w.slack},
		})
		test(w)
	})
}

func (w *world) newSite(name string) watcher.Site {
	site := watcher.Site{Site: lab.Site{Name: name, Polyfill: polyfillName + "@0.2.1"}, Battery: w.t.TempDir(), Local: true}
	site.Target.URL, site.Target.Effects = name, true
	must(w.t, os.CopyFS(site.Battery, example.Battery()))
	return site
}

func (w *world) site() *watcher.Site { return &w.Sites[0] }

// withChannels turns the Chrome candidates on.
func (w *world) withChannels() {
	w.Download, w.Channels = true, []watcher.ChromeChannel{{Name: "stable"}, {Name: "beta"}, {Name: "dev"}}
}

// start runs the first cycle, which is always told.
func (w *world) start() {
	w.t.Helper()
	w.cycle().says("first run")
}

// cycle runs the daemon's next cycle, a quarter of an hour after the last.
func (w *world) cycle() outcome {
	w.t.Helper()
	return w.after(15 * time.Minute)
}

func (w *world) after(wait time.Duration) outcome {
	w.t.Helper()
	time.Sleep(wait)
	return w.request(watcher.Request{Scheduled: true})
}

func (w *world) request(request watcher.Request) outcome {
	w.t.Helper()
	report, err := w.Cycle(w.t.Context(), request)
	must(w.t, err)
	return outcome{Report: report, t: w.t, posted: w.slack.take()}
}

// fillDisk makes every write to the database fail, until the returned function is called.
func (w *world) fillDisk() (free func()) {
	db, err := sql.Open("sqlite", filepath.Join(w.dir, store.File)+"?_pragma=synchronous(OFF)")
	must(w.t, err)
	var tables string
	must(w.t, db.QueryRowContext(w.t.Context(), "SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'").Scan(&tables))
	forEach := func(statement string) {
		script := "BEGIN;"
		for table := range strings.FieldsSeq(tables) {
			script += fmt.Sprintf(statement, table, "INSERT") + fmt.Sprintf(statement, table, "UPDATE")
		}
		_, err := db.ExecContext(w.t.Context(), script+"COMMIT")
		must(w.t, err)
	}
	forEach("CREATE TRIGGER full_%[1]s_%[2]s BEFORE %[2]s ON %[1]s BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END;")
	return func() {
		forEach("DROP TRIGGER full_%[1]s_%[2]s;")
		must(w.t, db.Close())
	}
}

// restart keeps only what was stored.
func (w *world) restart() { w.Watcher = watcher.New(w.Options) }

func (w *world) editBattery(name, from, to string) {
	w.t.Helper()
	path := filepath.Join(w.site().Battery, name)
	text, _ := os.ReadFile(path)
	if !strings.Contains(string(text), from) {
		w.t.Fatalf("%s has no %q", name, from)
	}
	must(w.t, os.WriteFile(path, []byte(strings.Replace(string(text), from, to, 1)), 0o600))
}

func (w *world) freeze(reason string, drop ...string) {
	w.t.Helper()
	_, err := battery.Freeze(w.site().Battery, battery.FreezeOptions{Reason: reason, Drop: drop})
	must(w.t, err)
}

// outcome is one cycle and the messages that arrived during it. Its methods are assertions.
type outcome struct {
	watcher.Report
	t      *testing.T
	posted []notify.Message
}

func (o outcome) text() string {
	var text strings.Builder
	for _, m := range o.posted {
		_, err := notify.NewPrinter(&text).Send(o.t.Context(), m, notify.Progress{})
		must(o.t, err)
	}
	return text.String()
}

// says wants exactly one message, with these phrases in this order.
func (o outcome) says(phrases ...string) outcome {
	o.t.Helper()
	rest := o.text()
	if len(o.posted) != 1 {
		o.t.Fatalf("want one message, got %d:\n%s", len(o.posted), rest)
	}
	o.t.Log("\n" + rest)
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			o.t.Fatalf("the message lacks %q, or has it too early", phrase)
		}
	}
	return o
}

func (o outcome) omits(phrase string) outcome {
	o.t.Helper()
	if strings.Contains(o.text(), phrase) {
		o.t.Fatalf("the message has %q:\n%s", phrase, o.text())
	}
	return o
}

func (o outcome) silent() outcome {
	o.t.Helper()
	if len(o.posted) > 0 {
		o.t.Fatalf("want no message, got:\n%s", o.text())
	}
	return o
}

// ran wants these runs, each as "env" or "env/purpose". One shared with another channel is not a run.
func (o outcome) ran(want ...string) outcome {
	o.t.Helper()
	var got []string
	for _, run := range o.Cycle.Runs {
		if run.SharedWith == "" {
			got = append(got, strings.TrimSuffix(run.Env+"/"+string(run.Purpose), "/"))
		}
	}
	return o.equal("runs", want, got)
}

// flipped wants these flips, each as "env mode id kind cause".
func (o outcome) flipped(want ...string) outcome {
	o.t.Helper()
	var got []string
	for _, f := range o.Cycle.Flips {
		got = append(got, fmt.Sprintf("%s %s %s %s %s", f.Env, f.Mode, f.ID, f.Kind, f.Cause))
	}
	return o.equal("flips", want, got)
}

func (o outcome) advises(want ...record.Action) outcome {
	o.t.Helper()
	var got []record.Action
	for _, g := range o.Cycle.Guidance {
		got = append(got, g.Action)
	}
	return o.equal("guidance", want, got)
}

func (o outcome) is(want battery.Outcome) outcome {
	o.t.Helper()
	return o.equal("outcome", want, o.Cycle.Outcome)
}

func (o outcome) equal(what string, want, got any) outcome {
	o.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		o.t.Fatalf("%s (-want +got):\n%s\n%s", what, diff, o.text())
	}
	return o
}

// feed is a source that reads what the test last gave it.
type feed struct {
	id      sources.ID
	version string
	data    []byte
	change  sources.Change
	err     error
}

func newFeed(kind sources.Kind, name, version string) *feed {
	return &feed{id: sources.ID{Kind: kind, Name: name}, version: version}
}

func (f *feed) release(version string) { f.version, f.change = version, sources.Change{Notable: true} }
func (f *feed) patch(version string)   { f.version, f.change = version, sources.Change{} }

func (f *feed) commit(sha string, changes ...spec.Change) {
	f.release(strings.Repeat(sha, 16))
	f.change.Spec = &spec.Diff{Kind: spec.Additive, Changes: changes}
	if slices.ContainsFunc(changes, func(c spec.Change) bool { return c.Breaking }) {
		f.change.Spec.Kind = spec.Breaking
	}
}

func (f *feed) ID() sources.ID { return f.id }

func (f *feed) Read(_ context.Context, last sources.Reading) (sources.Reading, *sources.Change, error) {
	reading := sources.Reading{Version: f.version, Data: f.data}
	if last.IsZero() || last.Version == f.version {
		return reading, nil, f.err
	}
	change := f.change
	change.Source, change.Name, change.From, change.To = f.id.Kind, f.id.Name, last.Version, f.version
	return reading, &change, f.err
}

// fortnightly ships Chrome 151 on 15 January 2000, and another every two weeks.
type fortnightly struct{}

func (fortnightly) StableDate(_ context.Context, milestone int) (time.Time, error) {
	return time.Date(2000, time.January, 1+14*(milestone-150), 0, 0, 0, 0, time.UTC), nil
}

// inbox is a receiver that opens a thread for each message, named after it.
type inbox struct {
	mu       sync.Mutex
	messages []notify.Message
	failure  *notify.Failure
	attempts int
}

func (i *inbox) Send(_ context.Context, m notify.Message, p notify.Progress) (notify.Progress, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.attempts++; i.failure != nil {
		return p, i.failure
	}
	i.messages = append(i.messages, m)
	return notify.Progress{Posted: true, Thread: m.ID}, nil
}

func (i *inbox) fail(failure *notify.Failure) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.failure, i.attempts = failure, 0
}

func (i *inbox) take() []notify.Message {
	i.mu.Lock()
	defer i.mu.Unlock()
	taken := i.messages
	i.messages = nil
	return taken
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
