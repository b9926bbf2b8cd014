package runner_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/fakegrid"
	"webmcp-watcher/internal/testenv"
)

var (
	generatedPages = flag.Uint64("pages", 3, "how many generated pages are held against a visitor's browser")
	pageSeed       = flag.Uint64("seed", 1, "the seed of those pages")
)

// sight is what was seen of a page: its tools, and the telling words of its errors.
type sight struct{ Tools, Errors []string }

var telling = regexp.MustCompile(`mark_\w+|\w+Error`)

func (s *sight) addError(text string) {
	words := telling.FindAllString(text, -1)
	if words == nil {
		words = []string{text}
	}
	s.Errors = slices.Compact(slices.Sorted(slices.Values(append(s.Errors, words...))))
}

// Each page is opened by the runner, and by a Chromium that nothing is attached to until the page is done.
// The pages take the three modes in turn.
func TestTheRunnerSeesWhatAVisitorDoes(t *testing.T) {
	t.Parallel()
	plain, withAPI := newVisitor(t), newVisitor(t, "--enable-features=WebMCP")
	for page := range *generatedPages {
		s, mode := generate(*pageSeed, page), []battery.Mode{none, polyfill, native}[page%3]
		t.Run(fmt.Sprintf("%d-%s", page, mode), func(t *testing.T) {
			t.Parallel()
			visitor, ownPolyfill := plain, []byte(nil)
			switch mode {
			case native:
				visitor = withAPI
			case polyfill:
				ownPolyfill = script(t, testenv.Polyfill(t))
			}
			address, done := s.host(t, ownPolyfill)
			t.Log(s)
			seen := visitor.visit(t, address, done, len(s.Chains))
			began := time.Now()
			result := run(t, shared, s.job(t, mode))
			t.Logf("the runner took %v", time.Since(began))
			if diff := cmp.Diff(seen, reported(t, result), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("-visitor +runner:\n%s%s", diff, summary(result))
			}
		})
	}
}

func reported(t *testing.T, result runner.Result) (s sight) {
	for _, v := range result.Verdicts {
		switch {
		case !v.Status.Conclusive():
			t.Errorf("not tested: %s", describe(v))
		case v.ID == battery.CheckErrors && v.Status == battery.Fail:
			s.addError(v.Detail)
		case v.ID == battery.CheckContract:
			s.Tools = []string{"first"}
			for _, d := range v.Differences {
				if s.Tools = append(s.Tools, d.Tool); d.Fault == battery.FaultMissingTool {
					s.Tools = slices.DeleteFunc(s.Tools, func(name string) bool { return name == d.Tool })
				}
			}
			slices.Sort(s.Tools)
		}
	}
	return s
}

// visitor is a full Chromium with none of the runner's flags or scripts.
type visitor struct {
	client *cdp.Client
	mu     sync.Mutex
	events map[string][]*cdp.Event // by session
}

func newVisitor(t *testing.T, flags ...string) *visitor {
	port, socket := fakegrid.Browser(t, testenv.Chromium(t), flags...)
	client, err := cdp.StartWithURL(t.Context(), "ws://127.0.0.1:"+port+socket, nil)
	if err != nil {
		t.Fatal(err)
	}
	v := &visitor{client: client, events: map[string][]*cdp.Event{}}
	go func() {
		for event := range client.Event() {
			v.mu.Lock()
			v.events[event.SessionID] = append(v.events[event.SessionID], event)
			v.mu.Unlock()
		}
	}()
	return v
}

// message holds the fields that are read of any answer or event.
type message struct {
	BrowserContextID, TargetID, SessionID string
	Result                                struct{ Value json.RawMessage }
	Type                                  string
	Args                                  []struct{ Value any }
	ExceptionDetails                      *struct {
		Text      string
		Exception struct{ Description string }
	}
}

type params = map[string]any

func (v *visitor) call(t *testing.T, session, method string, arguments params) (answer message) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patient)
	defer cancel()
	raw, err := v.client.Call(ctx, session, method, arguments)
	if err == nil {
		err = json.Unmarshal(raw, &answer)
	}
	if err != nil {
		t.Fatalf("%s: %v", method, err)
	}
	return answer
}

func (v *visitor) visit(t *testing.T, address string, done <-chan struct{}, chains int) (s sight) {
	profile := v.call(t, "", "Target.createBrowserContext", params{}).BrowserContextID
	defer v.call(t, "", "Target.disposeBrowserContext", params{"browserContextId": profile})
	target := v.call(t, "", "Target.createTarget", params{"url": address, "browserContextId": profile, "newWindow": true}).TargetID
	for range chains {
		select {
		case <-done:
		case <-time.After(patient):
			t.Fatal("the page did not finish in the visitor's browser")
		}
	}
	const toSpare = 500 * time.Millisecond
	time.Sleep(toSpare)

	page := v.call(t, "", "Target.attachToTarget", params{"targetId": target, "flatten": true}).SessionID
	v.call(t, page, "Target.setAutoAttach", params{"autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true})
	v.readConsole(t, page, &s)
	const names = `(async () => (await document.modelContext.getTools()).map((tool) => tool.name).sort())().catch(() => [])`
	listed := v.call(t, page, "Runtime.evaluate", params{"expression": names, "awaitPromise": true, "returnByValue": true})
	if err := json.Unmarshal(listed.Result.Value, &s.Tools); err != nil {
		t.Fatal(err)
	}
	return s
}

// readConsole has a page or worker tell what it has logged so far, and then each of its workers.
func (v *visitor) readConsole(t *testing.T, session string, s *sight) {
	v.call(t, session, "Runtime.enable", params{})
	// Its event comes after all others, so they have been stored when it is answered.
	v.call(t, session, "Runtime.evaluate", params{"expression": "console.debug('read')"})
	v.mu.Lock()
	events := v.events[session]
	v.mu.Unlock()
	for _, event := range events {
		var m message
		_ = json.Unmarshal(event.Params, &m) // other events have other shapes
		switch {
		case event.Method == "Target.attachedToTarget":
			v.readConsole(t, m.SessionID, s)
		case event.Method == "Runtime.exceptionThrown":
			s.addError(m.ExceptionDetails.Text + " " + regexp.MustCompile(`\n\s+at .*`).ReplaceAllString(m.ExceptionDetails.Exception.Description, ""))
		case event.Method == "Runtime.consoleAPICalled" && m.Type == "error":
			s.addError(fmt.Sprint(m.Args))
		}
	}
}
