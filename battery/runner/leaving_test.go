package runner_test

import (
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/testenv"
)

// The full Chromium has a back/forward cache. The headless shell has none, and is sent the events of a stay in one.
func TestLeavingAndComingBack(t *testing.T) {
	t.Parallel()
	const offers = `<script>let life; const offer = () => tool("a", undefined, {signal: (life = new AbortController()).signal}); offer();`
	const kept = `onpagehide = (e) => e.persisted || life.abort();`
	const lost = "bfcache fail/lifecycle: after leaving and coming Back: 0 registered, want 1"
	const cached, imitated = "bfcache pass: the tools are there after Back", "bfcache pass: *sent in place of a back/forward cache"
	browsers := map[string]runner.Browser{"cache": {Path: testenv.Chromium(t)}, "no cache": {Path: testenv.HeadlessShell(t)}}
	for name, test := range map[string]struct{ page, withCache, without string }{
		"kept":                   {`onpagehide = (e) => e.persisted || life.abort()`, cached, imitated},
		"offered again":          {`onpagehide = () => life.abort(); onpageshow = (e) => e.persisted && offer()`, cached, imitated},
		"withdrawn for good":     {`onpagehide = () => life.abort()`, lost, lost},
		"a page never cached":    {`onpagehide = () => life.abort(); onunload = () => {}`, "bfcache pass: the browser never keeps this page", ""},
		"uncached only at first": {`onpagehide = () => life.abort(); if (!localStorage.seen) onunload = () => {}; localStorage.seen = 1`, lost, ""},
		"withdrawn early":        {kept + `onbeforeunload = () => life.abort()`, lost, lost},
		"withdrawn on hiding":    {kept + `document.onvisibilitychange = () => document.hidden && life.abort()`, "", lost},
		"offered on showing":     {kept + `document.onvisibilitychange = () => document.hidden ? life.abort() : offer()`, "", imitated},
		"offered twice": {
			`onpagehide = (e) => e.persisted || life.abort(); onpageshow = (e) => e.persisted && offer()`,
			"bfcache fail/script: *InvalidStateError", "bfcache fail/script: *InvalidStateError",
		},
	} {
		for kind, line := range map[string]string{"cache": test.withCache, "no cache": test.without} {
			if line == "" {
				continue
			}
			t.Run(name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				job := fixture{page: offers + test.page + "</script>", contract: `{"webmcp": {"a": {}}, "teardown": {}, "bfcache": {}}`}.job(t, native)
				job.Environment.Browser = browsers[kind]
				want(t, run(t, shared, job), line)
			})
		}
	}
}

func TestTheExampleHasItsToolsAfterBack(t *testing.T) {
	t.Parallel()
	for path, detail := range map[string]string{testenv.Chromium(t): "the tools are there after Back", testenv.HeadlessShell(t): "the tools are there after pagehide"} {
		job := exampleJob(t, bothEngines...)
		job.Battery.Contract.BFCache, job.Cases = new(battery.BFCache), []string{battery.CheckBFCache}
		job.Environment.Browser.Path = path
		want(t, run(t, shared, job), "bfcache pass: "+detail)
	}
}
