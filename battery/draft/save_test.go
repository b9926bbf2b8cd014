package draft

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
)

// callShop is testdata/calls.html with a back end that counts orders, and a battery that has only its contract.
type callShop struct {
	t      *testing.T
	runner *runner.Runner
	job    runner.Job
	dir    string
	orders atomic.Int32
	page   atomic.Value
	// notes are those of the last case that was saved.
	notes string
}

func newCallShop(t *testing.T) *callShop {
	t.Parallel()
	s := &callShop{t: t, runner: runner.New(runner.Options{}), dir: t.TempDir()}
	t.Cleanup(s.runner.Close)
	page, err := os.ReadFile("testdata/calls.html")
	s.must(err)
	s.page.Store(string(page))
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, s.page.Load())
	})
	mux.HandleFunc("GET /orders", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"placed": %d}`, s.orders.Load()) })
	mux.HandleFunc("POST /orders", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"id": %d}`, s.orders.Add(1)) })
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	const hinted = `{"annotations": {"readOnlyHint": true}}`
	s.must(writeFiles(s.dir, map[string]string{"contract.json": `{"webmcp": {"orders": ` + hinted + `, "about": ` + hinted + `, "a_tour": ` + hinted +
		`, "pay": {}, "wipe": {}, "tip": {}, "ship": {}, "add": {}, "count": {}, "broken": {}, "slow": {}, "subscribe": {}}}`}))
	s.job = runner.Job{
		Site: runner.Site{
			URL: site.URL, Effects: true, Timeout: time.Minute, Settle: 200 * time.Millisecond,
			Secrets: map[string]secret.String{"password": "hunter2-secret"},
		},
		Environment: runner.Environment{Browser: runner.Browser{Path: testenv.HeadlessShell(t)}},
		Modes:       []battery.Mode{battery.Native},
	}
	return s
}

func (s *callShop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *callShop) currentJob() runner.Job {
	s.t.Helper()
	job := s.job
	var err error
	job.Battery, err = battery.Read(s.dir)
	s.must(err)
	return job
}

func (s *callShop) call(request runner.Request) runner.Called {
	s.t.Helper()
	if request.Input == nil {
		request.Input = map[string]any{}
	}
	called, err := s.runner.Call(s.t.Context(), s.currentJob(), request)
	s.must(err)
	return called
}

func (s *callShop) trySave(id string, request runner.Request) error {
	s.t.Helper()
	request.ForCase = true
	called := s.call(request)
	if !called.Answered() {
		s.t.Fatalf("%s: %+v", id, called)
	}
	saved, err := NewCase{ID: id, Job: s.currentJob(), Request: request}.Save(s.t.Context(), called)
	s.notes = strings.Join(saved.Notes, "\n")
	return err
}

// save wants these texts in the battery afterwards.
func (s *callShop) save(id string, request runner.Request, texts ...string) {
	s.t.Helper()
	s.must(s.trySave(id, request))
	cases, err := os.ReadFile(filepath.Join(s.dir, casesName))
	s.must(err)
	driver, _ := os.ReadFile(filepath.Join(s.dir, driverName)) // there may be none yet
	for _, text := range texts {
		if files := string(cases) + string(driver); !strings.Contains(files, text) {
			s.t.Errorf("want %s in:\n%s", text, files)
		}
	}
}

// wantFailures runs the battery.
func (s *callShop) wantFailures(want string) {
	s.t.Helper()
	var failures []string
	for _, v := range s.runner.Run(s.t.Context(), s.currentJob()).Verdicts {
		if v.Status != battery.Pass {
			failures = append(failures, v.ID+": "+v.Detail)
		}
	}
	if got := strings.Join(failures, "\n"); got != want {
		s.t.Errorf("want the failures %q, got %q", want, got)
	}
}

func (s *callShop) deploy(from, to string) {
	s.page.Store(strings.Replace(s.page.Load().(string), from, to, 1))
}

func TestASavedConfirmAndDeclineAreJudgedByTheirEffect(t *testing.T) {
	s := newCallShop(t)
	s.save("no", runner.Request{Tool: "pay", Person: battery.Decline}, `result: "Nothing was paid"`)
	s.save("yes", runner.Request{Tool: "pay", Person: battery.Confirm},
		`confirm: [{click: "role=dialog >> role=button[name=\"Yes\"]"}]`, `result: {$pattern: "^Paid, as order \\S*\\d\\S*$"}`,
		"placed:\n    tool: orders\n    jq: \".placed\"", "placed: {$delta: 1}", "placed: {$delta: 0}")
	if n := s.orders.Load(); n != 1 {
		t.Errorf("%d orders were placed for one confirmed call", n)
	}
	s.wantFailures("")

	s.deploy(`: "Nothing was paid"`, `: (await order(), "Nothing was paid")`)
	s.wantFailures("no: placed: want a change of 0, got a change of 1")
	err := s.trySave("no-again", runner.Request{Tool: "pay", Person: battery.Decline})
	if !errors.As(err, new(*UnfitError)) || !strings.Contains(err.Error(), `should have had no effect, but "placed" went from`) {
		t.Errorf("a decline that orders gives %v", err)
	}
}

func TestADeclineIsJudgedByEveryCountThatAConfirmMoves(t *testing.T) {
	s := newCallShop(t)
	s.deploy(`<h1>Shop</h1>`, `<h1>Shop</h1><p id="shown">Tips: 0</p>`)
	s.deploy(`return { tipped`, `if (agreed) shown.textContent = "Tips: " + JSON.parse(localStorage.tips).length; return { tipped`)
	s.save("before", runner.Request{Tool: "tip", Person: battery.Decline})
	s.save("yes", runner.Request{Tool: "tip", Person: battery.Confirm}, "tips: {$delta: 1}\n    tips_2: {$delta: 1}")
	s.save("after", runner.Request{Tool: "tip", Person: battery.Decline})
	s.save("again", runner.Request{Tool: "tip", Person: battery.Confirm})
	if observed := s.currentJob().Battery.Driver.Observe; len(observed) != 2 {
		t.Errorf("want one observation of the text and one of the storage, got %v", sortedKeys(observed))
	}
	s.wantFailures("")

	s.deploy(`return { tipped`, `if (!agreed) localStorage.tips = JSON.stringify([...JSON.parse(localStorage.tips ?? "[]"), 1]); return { tipped`)
	s.deploy(`JSON.parse(localStorage.tips).length`, `(Number(shown.textContent.slice(6)) + 1)`)
	s.wantFailures("before: tips_2: want a change of 0, got a change of 1\nafter: tips_2: want a change of 0, got a change of 1")
}

func TestAToolsCountIsObservedOnce(t *testing.T) {
	s := newCallShop(t)
	s.save("yes", runner.Request{Tool: "pay", Person: battery.Confirm})
	s.save("again", runner.Request{Tool: "pay", Person: battery.Confirm})
	if observed := s.currentJob().Battery.Driver.Observe; len(observed) != 1 {
		t.Errorf("got %v", sortedKeys(observed))
	}
}

func TestASafeCaseVouchesOnlyForItsOwnInput(t *testing.T) {
	s := newCallShop(t)
	s.must(writeFiles(s.dir, map[string]string{casesName: "- {id: first, tool: count, safe: true}\n"}))
	s.save("same", runner.Request{Tool: "count"}, "id: same\n  tool: count\n  safe: true")
	s.save("other", runner.Request{Tool: "count", Input: map[string]any{"of": "pens"}}, "input: {of: pens}\n  expect:")
	if !strings.Contains(s.notes, "the case first is marked safe, but only for its own input") {
		t.Errorf("got the notes %q", s.notes)
	}
}

func TestADeclineThatThrowsMustGoOnSayingSo(t *testing.T) {
	s := newCallShop(t)
	const refusal = `Promise.reject(new Error("The person declined"))`
	s.deploy(`"Nothing was paid"`, refusal)
	s.save("no", runner.Request{Tool: "pay", Person: battery.Decline}, "The person declined")
	s.deploy(refusal, `"Paid"`)
	if verdicts := s.runner.Run(t.Context(), s.currentJob()).Verdicts; !slices.ContainsFunc(verdicts, func(v battery.Verdict) bool {
		return v.ID == "no" && v.Status == battery.Fail
	}) {
		t.Errorf("a decline that answers \"Paid\" gives %+v", verdicts)
	}
}

func TestACaseExpectsOnlyWhatOutlastsTheLoadsBeforeIt(t *testing.T) {
	s := newCallShop(t)
	s.must(writeFiles(s.dir, map[string]string{casesName: "- {id: add, tool: add, input: {item: pen}}\n- {id: about, tool: about, before: [{goto: /}]}\n"}))
	s.save("count", runner.Request{Tool: "count", Safe: true, After: []string{"add"}})
	s.wantFailures("")
}

func TestEachWayOfAskingIsDrafted(t *testing.T) {
	s := newCallShop(t)
	s.save("dialog", runner.Request{Tool: "tip", Person: battery.Confirm}, "confirm: [{dialog: accept}]", `localStorage.getItem(\"tips\")`, "tips: {$delta: 1}")
	if !strings.Contains(s.notes, "only the page is read for tips") {
		t.Errorf("a count that cannot see the server gives the notes %q", s.notes)
	}
	s.save("twice", runner.Request{Tool: "wipe", Person: battery.Confirm},
		`person_steps: [{click: "role=button[name=\"Wipe\"]"}, {click: "role=button[name=\"OK\"]"}]`, "{wiped: true}")
	s.save("form", runner.Request{Tool: "subscribe", Input: map[string]any{"email": "a@example.org"}, Person: battery.Confirm}, "Join the list", "{status: subscribed}")
	s.save("named", runner.Request{Tool: "ship", Person: battery.Confirm, Clicks: []string{`by "SEA"`}}, `name=\"By \\\"sea\\\"\"`)
	s.save("escape", runner.Request{Tool: "ship", Person: battery.Dismiss}, "{press: {key: Escape}}")
	s.wantFailures("")
}

func TestNothingIsPressedOnAGuess(t *testing.T) {
	s := newCallShop(t)
	s.must(writeFiles(s.dir, map[string]string{driverName: "person: {decline: [{click: h1 + button}]}"})) // which is there, and no part of the question
	for _, c := range []struct {
		request runner.Request
		want    string
	}{
		{runner.Request{Tool: "pay"}, `[{[Pay 5 €?] [role=button[name="No"] role=dialog >> role=button[name="Yes"]]}] the call was cancelled, since no answer was given`},
		{runner.Request{Tool: "tip"}, `[{[Leave a tip?] []}] it got a no, since no answer was given`},
		{runner.Request{Tool: "ship", Person: battery.Decline}, `[{[How?] [role=button[name="Air"] role=button[name="By \"sea\""]]}] no one control plainly means decline, so none was pressed`},
	} {
		if called := s.call(c.request); fmt.Sprint(called.Questions, " ", called.Unanswered) != c.want || len(called.Steps) > 0 {
			t.Errorf("want %s, got %+v", c.want, called)
		}
	}
	if called := s.call(runner.Request{Tool: "slow"}); called.Result != "found" || len(called.Questions) > 0 {
		t.Errorf("a tool that draws a button while it works gives %+v", called)
	}
	if n := s.orders.Load(); n != 0 {
		t.Errorf("%d orders", n)
	}
}

func TestWhatPilesUpOnTheServerIsNotExpectedAsAValue(t *testing.T) {
	s := newCallShop(t)
	s.deploy(`async () => (await fetch("/orders")).json()`, `async () => ({ count: (await (await fetch("/orders")).json()).placed, shop: "Shop" })`)
	s.save("yes", runner.Request{Tool: "pay", Person: battery.Confirm})
	s.save("paid", runner.Request{Tool: "orders", After: []string{"yes"}}, "result: {count: {$type: number}, shop: Shop}")
	if !strings.Contains(s.notes, "result.count") {
		t.Errorf("the notes do not name the count: %s", s.notes)
	}
	if n := s.orders.Load(); n != 2 {
		t.Errorf("%d orders were placed for two confirmed calls", n)
	}
	s.wantFailures("")
}

func TestASavedCaseKeepsWhatIsStable(t *testing.T) {
	s := newCallShop(t)
	s.save("about", runner.Request{Tool: "about"}, `result: {hello: {$pattern: "\\S"}, name: Shop, today: {$pattern: "\\S"}, visit: {$type: number}}`)
	s.save("empty", runner.Request{Tool: "count", Safe: true}, "tool: count\n  safe: true\n  expect:\n    result: {items: 0}")
	s.save("add", runner.Request{Tool: "add", Input: map[string]any{"item": "pen {{run}}"}}, `result: {added: "pen {{run}}"}`, `"#basket li\").length`, "basket: {$delta: 1}")
	s.save("count", runner.Request{Tool: "count", Safe: true, After: []string{"add"}}, "tool: count\n  expect:\n    result: {items: 1}")
	s.wantFailures("")
	if err := s.trySave("broken", runner.Request{Tool: "broken"}); !errors.As(err, new(*UnfitError)) {
		t.Errorf("a crash gives %v", err)
	}
}
