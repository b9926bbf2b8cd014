package runner_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/oauth"
)

// sessionKeeper gives each client a session of its own, and forgets all that it has where forgets says so.
func sessionKeeper(t *testing.T, forgets func(method string) bool) string {
	var mu sync.Mutex
	oldest, newest := 1, 0
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		method, _ := peek(r)
		if id, err := strconv.Atoi(r.Header.Get("Mcp-Session-Id")); err == nil {
			if id < oldest {
				http.NotFound(w, r)
				return
			}
			r.Header.Set("Mcp-Session-Id", olderVersion)
		}
		if forgets(method) {
			oldest = newest + 1
		}
		reply := httptest.NewRecorder()
		weather{versions: []string{olderVersion}}.ServeHTTP(reply, r)
		if method == "initialize" {
			newest++
			w.Header().Set("Mcp-Session-Id", strconv.Itoa(newest))
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
}

func TestASessionThatIsForgotten(t *testing.T) {
	t.Parallel()
	handshakes := 0
	for name, tc := range map[string]struct {
		forgets func(method string) bool
		want    string
	}{
		"for each new client": {
			func(method string) bool { return method == "initialize" },
			"contract fail/wire: on 2025-11-25 a client's session breaks when a second client connects",
		},
		"once, just as the second client comes": {
			func(method string) bool {
				if method == "initialize" {
					handshakes++
				}
				return method == "initialize" && handshakes == 2
			},
			"contract pass",
		},
		"after a call": {func(method string) bool { return method == "tools/call" }, "map pass: *warning: the server had ended the session"},
	} {
		t.Run(name, func(t *testing.T) {
			want(t, run(t, shared, weatherJob(t, sessionKeeper(t, tc.forgets), "", weatherCases)), tc.want)
		})
	}
}

func TestASessionThatEndsAfterEveryCallFails(t *testing.T) {
	t.Parallel()
	server := sessionKeeper(t, func(method string) bool { return method == "tools/call" })
	job := weatherJob(t, server, "", weatherCases+"- {id: again, tool: map, input: {town: Porto}, safe: true}")
	want(t, run(t, shared, job), "again fail/wire: the server ends its session after every call")
}

// runAnew runs as a new process would, which has only the file to know earlier runs by.
func runAnew(t *testing.T, job runner.Job, history string, wanted ...string) {
	t.Helper()
	job.Environment.Server.History = runner.NewServerHistory(history)
	want(t, run(t, shared, job), wanted...)
}

func TestOneCaseThatAlwaysGetsA500(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if method, _ := peek(r); method == "tools/call" && calls.Add(1)%2 == 0 {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		weather{versions: everyVersion}.ServeHTTP(w, r)
	})
	job, history := weatherJob(t, url, "", `[{id: a, tool: map}, {id: b, tool: map}]`), filepath.Join(t.TempDir(), "new", "history")
	runAnew(t, job, history, "b error: *500")
	runAnew(t, job, history, "b fail/effect: *500")
}

func TestA500ForOlderClientsAlone(t *testing.T) {
	t.Parallel()
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, tool := peek(r); tool == "map" && r.Header.Get("Mcp-Session-Id") != "" {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		weather{versions: everyVersion}.ServeHTTP(w, r)
	})
	job, history := weatherJob(t, url, protocolsKey(modernVersion, olderVersion), weatherCases), filepath.Join(t.TempDir(), "history")
	runAnew(t, job, history, "map error: tools/call on 2025-11-25: *500")
	runAnew(t, job, history, "map fail/wire: tools/call on 2025-11-25 fails, though it works on 2026-07-28")
}

func TestOlderClientsWhateverCaseComesFirst(t *testing.T) {
	t.Parallel()
	const (
		afterEffect = "[{id: a, tool: forecast}, {id: b, tool: map, safe: true}]"
		afterError  = "[{id: a, tool: map, safe: true, input: {bad: 1}, expect: {error: true}}, {id: b, tool: map, safe: true}]"
		lockedOut   = "b fail/wire: tools/call on 2025-11-25 fails, though it works on 2026-07-28"
	)
	for name, tc := range map[string]struct {
		cases       string
		needsEffect bool
		want        string
	}{
		"one with effects":           {afterEffect, false, lockedOut},
		"one whose effect is needed": {afterEffect, true, "b pass"},
		"one that expects an error":  {afterError, false, lockedOut},
		"a safe one that is needed, and not repeated": {
			`[{id: s, tool: map, safe: true, input: {bad: 1}, expect: {error: true}, save: {x: "1"}},
			  {id: a, tool: forecast, safe: true, input: {x: "{{x}}"}}, {id: b, tool: map, safe: true}]`, true, "b pass",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var made atomic.Bool
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				r.Body = io.NopCloser(bytes.NewReader(body))
				_, tool := peek(r)
				if tool == "forecast" {
					made.Store(true)
				}
				refuses := r.Header.Get("Mcp-Session-Id") != "" || tc.needsEffect && !made.Load() || bytes.Contains(body, []byte(`"bad"`))
				if tool != "map" || !refuses {
					weather{versions: everyVersion}.ServeHTTP(w, r)
					return
				}
				var request struct{ ID int }
				_ = json.Unmarshal(body, &request)
				w.Header().Set("Content-Type", "application/json")
				_, _ = fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %d, "error": {"code": -32602, "message": "no map"}}`, request.ID)
			})
			want(t, run(t, shared, weatherJob(t, url, protocolsKey(modernVersion, olderVersion), tc.cases)), tc.want)
		})
	}
}

func TestACrashForOlderClientsAlone(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ older, expect, want string }{
		{"ctx is not defined", "true", "map fail/wire: tools/call on 2025-11-25 fails, *ctx is not defined"},
		{"ctx is not defined", "radar", "map fail/wire: *ctx is not defined"},
		{"radar is not defined", "radar", "map pass"},
		{"other words", "radar", "map pass"},
	} {
		server := weather{everyVersion, []alteration{
			{"", "tools/call map", "result/isError", "true"},
			{modernVersion, "tools/call map", "result/content", `[{"type": "text", "text": "no radar"}]`},
			{olderVersion, "tools/call map", "result/content", `[{"type": "text", "text": "` + tc.older + `"}]`},
		}}
		cases := "[{id: map, tool: map, safe: true, expect: {error: " + tc.expect + "}}]"
		want(t, run(t, shared, weatherJob(t, serve(t, server.ServeHTTP), protocolsKey(modernVersion, olderVersion), cases)), tc.want)
	}
}

func TestAListThatACallSpoils(t *testing.T) {
	t.Parallel()
	const refused = "a fail/wire: *tools[map].inputSchema.type is missing"
	for _, tc := range []struct {
		cases        string
		fromTheStart bool
		want         []string
	}{
		{"[{id: a, tool: forecast}]", false, []string{refused}},
		{"[{id: a, tool: forecast, expect: {tools: [forecast, map]}}, {id: b, tool: forecast}]", false, []string{refused, "b fail/wire: after the call: *"}},
		{"[{id: a, tool: forecast}]", true, []string{"contract fail/wire: *", "a pass"}},
	} {
		var called atomic.Bool
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			server := weather{versions: []string{olderVersion}}
			if method, _ := peek(r); method == "tools/call" {
				called.Store(true)
			}
			if called.Load() || tc.fromTheStart {
				server = weather{server.versions, []alteration{{"", "tools/list 2", firstTool + "inputSchema", "{}"}}}
			}
			server.ServeHTTP(w, r)
		})
		want(t, run(t, shared, weatherJob(t, url, "", tc.cases)), tc.want...)
	}
}

func TestDataOutsideContentIsNoResult(t *testing.T) {
	t.Parallel()
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if method, _ := peek(r); method != "tools/call" {
			weather{versions: []string{olderVersion}}.ServeHTTP(w, r)
			return
		}
		var request struct{ ID int }
		_ = json.NewDecoder(r.Body).Decode(&request)
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %d, "result": {"content": [], "zoom": 1}}`, request.ID)
	})
	want(t, run(t, shared, weatherJob(t, url, "", "[{id: map, tool: map, expect: {result: {zoom: 1}}}]")), "map fail/effect: result: *null")
}

func TestDiscoveryThatBreaks(t *testing.T) {
	t.Parallel()
	const lockedOut = "contract fail/wire: server/discover fails at each try, *"
	answer := func(status int) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) { w.WriteHeader(status) }
	}
	for name, tc := range map[string]struct {
		discover func(http.ResponseWriter)
		times    int32
		want     string
	}{
		"with a 500":         {answer(http.StatusInternalServerError), 100, lockedOut + "500"},
		"by hanging up":      {func(http.ResponseWriter) { panic(http.ErrAbortHandler) }, 100, lockedOut + "dropped the connection"},
		"for a moment":       {answer(http.StatusInternalServerError), 3, "contract pass"},
		"or is only refused": {answer(http.StatusBadRequest), 100, "contract pass"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var tries atomic.Int32
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if method, _ := peek(r); method == "server/discover" && tries.Add(1) <= tc.times {
					tc.discover(w)
					return
				}
				weather{versions: everyVersion}.ServeHTTP(w, r)
			})
			want(t, run(t, shared, weatherJob(t, url, "", "")), tc.want)
		})
	}
}

func TestLostMetadataThatAlsoKeepsWatcherOut(t *testing.T) {
	t.Parallel()
	for document, wanted := range map[string]string{
		"<!doctype html>": "contract fail/wire: a client with no token can no longer find where to sign in",
		"down":            "contract error: *503",
	} {
		job := guarded(t, http.StatusUnauthorized, `Bearer resource_metadata="HOME/about"`, map[string]string{"/about": document})
		job.Environment.Server.Headers = nil
		job.Environment.Server.OAuth = &oauth.Client{ID: "watcher", Secret: "sesame-open", File: filepath.Join(t.TempDir(), "token")}
		want(t, run(t, shared, job), wanted)
	}
}

// One client makes every run, as in the daemon, and its token never expires.
func TestASignInThatOnlyWatcherCanUse(t *testing.T) {
	t.Parallel()
	type step struct{ metadata, token, want string }
	var now atomic.Pointer[step]
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch home := "http://" + r.Host; {
		case r.URL.Path == "/.well-known/oauth-protected-resource":
			_, _ = fmt.Fprintf(w, `{"resource": %[1]q, "authorization_servers": [%[1]q]}`, home)
		case r.URL.Path == "/.well-known/oauth-authorization-server":
			_, _ = fmt.Fprintf(w, `{"issuer": %[1]q, "authorization_endpoint": "%[1]s/a", "token_endpoint": "%[1]s/t", "response_types_supported": ["code"]%[2]s}`,
				home, now.Load().metadata)
		case r.URL.Path == "/t":
			_, _ = fmt.Fprintf(w, `{"access_token": "sesame-open"%s}`, now.Load().token)
		case r.Header.Get("Authorization") != "Bearer sesame-open":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			weather{versions: everyVersion}.ServeHTTP(w, r)
		}
	})
	job := weatherJob(t, url, "", "")
	job.Environment.Server.OAuth = &oauth.Client{ID: "watcher", Secret: "a-machine-secret", File: filepath.Join(t.TempDir(), "token")}
	const typed, refused = `, "token_type": "Bearer"`, "contract fail/wire: other clients cannot sign in: *"
	for _, s := range []step{
		{"", "", refused + "lacks token_type"},
		{"", typed + `, "refresh_token": null`, refused + "null for refresh_token"},
		{"", typed + `, "scope": ["read"]`, refused + "no text for scope"},
		{`, "scopes_supported": null`, typed, refused + "null for scopes_supported"},
		{"", typed, "contract pass"},
	} {
		now.Store(&s)
		want(t, run(t, shared, job), s.want)
	}
}
