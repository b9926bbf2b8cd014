package config

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestOnlyWhatCanChangeAVerdictChangesASitesDigest(t *testing.T) {
	config := func(more string) *Config {
		return parse(t, "/a", "sites: [{name: a, url: 'https://a.example.org/', "+more+"}]")
	}
	digest := func(more string) string { return config(more).Digest("a", []byte("key")) }
	seen := map[string]string{}
	for _, more := range []string{
		"", "timeout: 1s", "settle: 2s", "parallel: true", "effects: allow", "origin_trial: true",
		"headers: {a: ''}", "headers: {a: b}", "headers: {a: c}", "cookies: {a: b}", "cookies: {a: c}", "secrets: {a: b}", "secrets: {a: c}",
		"reset: {command: [a]}", "reset: {url: 'https://a.example.org/', headers: {a: b}}", "reset: {url: 'https://a.example.org/', headers: {a: c}}",
		"mcp: {command: [a b]}", "mcp: {command: [a, b]}", "mcp: {command: [a], env: {A: b}}", "mcp: {command: [a], env: {A: c}}",
		"mcp: {url: 'https://a.example.org/', headers: {a: b}}", "mcp: {url: 'https://a.example.org/', headers: {a: c}}",
	} {
		if other, same := seen[digest(more)]; same {
			t.Errorf("%q and %q have one digest", more, other)
		}
		seen[digest(more)] = more
	}
	equal(t, digest("screenshots: false, probe: 5m, effect_runs: 1, timeout: 10s, battery: other"), digest(""))
	if config("").Digest("a", []byte("another key")) == digest("") {
		t.Error("the digest can be worked out without the key")
	}
}

// A failure here means that an upgrade would blame the config of sites that nobody touched.
func TestDigestsAreThoseThatReleasesStored(t *testing.T) {
	c := parse(t, "/a", `sites:
  - {name: a, url: "https://a.example.org/?a=1&b"}
  - name: b
    dir: site
    start: /shop
    parallel: true
    settle: 2s
    origin_trial: true
    headers: {A: b}
    cookies: {c: d}
    secrets: {e: f}
    reset: {url: "https://a.example.org/reset", headers: {G: h}}
    mcp: {command: [node, s.mjs], env: {I: j}, upgrade: {npm: sdk, command: [npm, i, "{{version}}"], env: {K: l}}}
`)
	equal(t, []string{c.Digest("a", []byte("key")), c.Digest("b", []byte("key"))}, []string{"2c70e1:9c96c84101cda527", "2c70e1:592ee59d2029677d"})
}

func TestProbeAndEffectRuns(t *testing.T) {
	for keys, want := range map[string][]any{
		"":                           {time.Hour, 6},
		"probe: true":                {time.Hour, 6},
		"probe: false":               {time.Duration(0), 6},
		"probe: 10m, effect_runs: 2": {10 * time.Minute, 2},
	} {
		site := parse(t, "/a", "sites: [{name: a, dir: ., "+keys+"}]").Watcher.Sites[0]
		equal(t, []any{site.Probe, site.EffectRuns}, want)
	}
}

func TestASafeguardThatComesToNothingIsRefused(t *testing.T) {
	for path, text := range map[string]string{
		"listen.token":       `listen: {address: "127.0.0.1:9470", token: "${X}"}`,
		"heartbeat_url":      `heartbeat_url: "${X}"`,
		"browser.native_url": `browser: {native_url: "${X}", plain_url: "${X}"}`,
	} {
		for _, value := range []string{"", " \n"} {
			c := parse(t, "/a", oneSite+text, "X", value)
			if lacks := errors.Join(errors.Join(c.CannotServe...), c.CannotTest); lacks == nil || !strings.Contains(lacks.Error(), path+": is empty") {
				t.Errorf("%s: got %v", text, lacks)
			}
		}
		if c := parse(t, "/a", oneSite+strings.ReplaceAll(text, "${X}", "${X:-}")); c.CannotServe != nil || c.CannotTest != nil {
			t.Errorf("%s may be left out on purpose, but got %v, %v", path, c.CannotServe, c.CannotTest)
		}
	}
}

func TestOverdue(t *testing.T) {
	last := time.Date(2026, 1, 1, 3, 1, 0, 0, time.UTC)
	for schedule, limit := range map[string]time.Duration{"*/15 * * * *": 59 * time.Minute, "@every 24h": 48*time.Hour + 30*time.Minute} {
		c := parse(t, "/a", oneSite+"schedule: '"+schedule+"'")
		got := []bool{c.Overdue(time.Time{}, last), c.Overdue(last, last.Add(limit)), c.Overdue(last, last.Add(limit+time.Second))}
		equal(t, got, []bool{false, false, true})
	}
}
