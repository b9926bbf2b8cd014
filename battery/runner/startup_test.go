package runner_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
)

// startup is what a generated page does once it has loaded. testdata/startup.js plays it.
type startup struct {
	Chains []chain `json:"chains"`
	// Poller adds a timer that never stops.
	Poller  bool              `json:"poller,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// chain is steps, each waiting for the last, and then something that a visitor could see.
type chain struct {
	Steps  []step `json:"steps"`
	Ending string `json:"ending"`
	Name   string `json:"name"`
}

type step struct {
	Kind  string `json:"kind"`
	Ms    int    `json:"ms"`
	Inner *chain `json:"inner,omitempty"`
}

var (
	workerSteps = []string{
		"promises", "timer", "timers", "interval", "channel", "broadcast", "task", "yield",
		"indexedDB", "cache", "crypto", "wasm", "lock", "fetch", "elsewhere", "stream",
	}
	documentSteps = slices.Concat(workerSteps, []string{"import", "script", "style", "xhr", "message", "frames", "idle", "visible"})
	realmSteps    = []string{"frame", "worker", "moduleWorker", "serviceWorker"}

	workerEndings   = []string{"nothing", "nothing", "throw", "reject", "log"}
	documentEndings = []string{"throw", "reject", "log", "tool", "tool", "carelessTool", "carelessTool", "looks"}
)

// generator makes few chains, since a long one that is waited for would hide a short one that is not.
type generator struct {
	*rand.Rand
	// marks counts the endings that can be seen. A verdict's detail has room for three.
	marks int
}

func generate(seed, page uint64) startup {
	g := generator{Rand: rand.New(rand.NewPCG(seed, page))}
	s := startup{Poller: g.IntN(12) == 0, Chains: []chain{g.chain(documentSteps, documentEndings, true)}}
	if g.IntN(4) == 0 {
		s.Chains = append(s.Chains, g.chain(documentSteps, documentEndings, true))
	}
	switch g.IntN(30) {
	case 0:
		s.Headers = map[string]string{"Origin-Agent-Cluster": "?0"}
	case 1:
		s.Headers = map[string]string{"Cross-Origin-Opener-Policy": "same-origin"}
	}
	return s
}

func (g *generator) pick(from []string) string { return from[g.IntN(len(from))] }

func (g *generator) chain(kinds, endings []string, outermost bool) chain {
	c := chain{Ending: g.pick(endings)}
	if g.marks++; g.marks > 2 {
		c.Ending = "nothing"
	}
	c.Name = fmt.Sprint("mark_", g.marks)
	for range 1 + g.IntN(4) {
		next := step{Kind: g.pick(kinds), Ms: 20 + g.IntN(130)}
		if outermost && g.IntN(4) == 0 {
			next.Kind, next.Inner = g.pick(realmSteps), new(g.chain(workerSteps, workerEndings, false))
			if next.Kind == "frame" {
				g.marks--
				next.Inner = new(g.chain(documentSteps, documentEndings, false))
			}
		}
		c.Steps = append(c.Steps, next)
	}
	return c
}

func (s startup) String() string {
	text, _ := json.Marshal(s)
	return string(text)
}

// host serves the page, with a polyfill of its own if one is given. The channel gets a value at the end of each chain.
func (s startup) host(t *testing.T, polyfill []byte) (address string, done <-chan struct{}) {
	const head = `<!doctype html><link rel="icon" href="data:,"><script src="/polyfill.js"></script><script src="/startup.js"></script>`
	const load = `importScripts("/startup.js");`
	pages := map[string]string{
		"/": head + "<script>start(" + s.String() + ")</script>",
		// Chromium now and then never answers a frame that registers a tool at once.
		"/frame.html": head + `<script>onload = () => setTimeout(() => play(given()).then(frameElement.done), 50)</script>`,
	}
	scripts := map[string]string{
		"/polyfill.js": string(polyfill), "/startup.js": string(script(t, "testdata/startup.js")),
		"/worker.js": load + `play(given()).then(() => postMessage(0))`,
		"/service-worker.js": load + `oninstall = (event) => event.waitUntil(steps.timer({ms: 50}));
			onmessage = (event) => event.waitUntil(play(given()).then(() => event.ports[0].postMessage(0)))`,
	}
	ended := make(chan struct{}, 100)
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		for name, value := range s.Headers {
			w.Header().Set(name, value)
		}
		switch path := r.URL.Path; {
		case path == "/done":
			ended <- struct{}{}
		case path == "/slow":
			answerSlowly(w, r)
		case pages[path] != "":
			_, _ = io.WriteString(w, pages[path])
		default:
			w.Header().Set("Content-Type", "text/javascript")
			_, _ = io.WriteString(w, scripts[path])
		}
	}), ended
}

// answerSlowly spends half its time before the headers, and half before the body.
func answerSlowly(w http.ResponseWriter, r *http.Request) {
	ms, _ := strconv.Atoi(r.FormValue("ms"))
	half, body := time.Duration(ms)*time.Millisecond/2, "/**/"
	if r.FormValue("type") == "application/wasm" {
		body = "\x00asm\x01\x00\x00\x00"
	}
	w.Header().Set("Content-Type", r.FormValue("type"))
	w.Header().Set("Access-Control-Allow-Origin", "*")
	time.Sleep(half)
	_ = http.NewResponseController(w).Flush()
	time.Sleep(half)
	_, _ = io.WriteString(w, body)
}

// job freezes the first tool alone, so that any other is found only by waiting for the page.
// The settling time is long, so that no limit is met on a slow machine.
func (s startup) job(t *testing.T, mode battery.Mode) runner.Job {
	job := fixture{tools: "first"}.job(t, mode)
	job.Site.Files, job.Site.Settle = nil, patient
	// These two pages use all of it: one never rests, and the other's first tool never comes.
	if s.Poller || mode == native && s.Headers["Origin-Agent-Cluster"] != "" {
		job.Site.Settle = 10 * time.Second
	}
	job.Site.URL, _ = s.host(t, nil)
	return job
}

func TestEachWayOfBeingLaterIsWaitedFor(t *testing.T) {
	t.Parallel()
	for _, kind := range slices.Concat(documentSteps, realmSteps) {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			inner := chain{Steps: []step{{Kind: "timer", Ms: 150}, {Kind: "fetch", Ms: 100}}, Ending: "nothing"}
			s := startup{Chains: []chain{{Steps: []step{{kind, 200, &inner}}, Ending: "throw", Name: "late"}}}
			want(t, run(t, shared, s.job(t, none)), "errors fail/script: uncaught Error: late")
		})
	}
}
