package runner_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"webmcp-watcher/internal/secret"
)

func TestARequestDuringACall(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		version  string
		refusals int32
		closes   bool
		want     string
	}{
		"is served":                {olderVersion, 0, false, "map pass"},
		"is refused by chance":     {olderVersion, 1, false, "map pass"},
		"is refused":               {olderVersion, 100, false, "map fail/wire: while this call runs, any other request gets HTTP 500"},
		"is refused on the newest": {modernVersion, 100, false, "map fail/wire: while this call runs"},
		"ends the call":            {olderVersion, 0, true, "map fail/*does not close the first"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var busy atomic.Bool
			var met atomic.Int32
			came := make(chan struct{}, 1)
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch method, _ := peek(r); {
				case method == "tools/call":
					busy.Store(true)
					select {
					case <-came:
					case <-time.After(time.Second):
					}
					busy.Store(false)
					if tc.closes {
						panic(http.ErrAbortHandler)
					}
				case r.Method == http.MethodPost && busy.Load():
					came <- struct{}{}
					if met.Add(1) <= tc.refusals {
						w.WriteHeader(http.StatusInternalServerError)
						return
					}
				}
				reply := httptest.NewRecorder()
				r.Header.Set("Mcp-Session-Id", tc.version)
				weather{versions: []string{tc.version}}.ServeHTTP(reply, r)
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(reply.Code)
				_, _ = reply.Body.WriteTo(w)
			})
			want(t, run(t, shared, weatherJob(t, url, "", "[{id: map, tool: map, safe: true}]")), tc.want)
		})
	}
}

func TestARequestDuringAnOlderClientsFirstCall(t *testing.T) {
	t.Parallel()
	var busy atomic.Bool
	came := make(chan struct{}, 1)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch method, _ := peek(r); {
		case method == "tools/list":
			time.Sleep(50 * time.Millisecond) // longer than the call's head start
		case method == "tools/call" && r.Header.Get("Mcp-Protocol-Version") == olderVersion:
			busy.Store(true)
			select {
			case <-came:
			case <-time.After(time.Second):
			}
			busy.Store(false)
		case method == "ping" && busy.Load():
			came <- struct{}{}
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		if r.Header.Get("Mcp-Protocol-Version") == olderVersion {
			r.Header.Set("Mcp-Session-Id", olderVersion)
		}
		reply := httptest.NewRecorder()
		weather{versions: everyVersion}.ServeHTTP(reply, r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
	job := weatherJob(t, url, protocolsKey(modernVersion, olderVersion), "[{id: map, tool: map, safe: true}]")
	want(t, run(t, shared, job), "map fail/wire: while this call runs")
}

func TestALapsedToken(t *testing.T) {
	t.Parallel()
	const lockedOut = "contract pass: *warning: a token that is not valid gets HTTP "
	for status, wanted := range map[int]string{401: "contract pass", 403: lockedOut + "403", 500: lockedOut + "500"} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch home, token := "http://"+r.Host, r.Header.Get("Authorization"); {
			case r.URL.Path == "/.well-known/oauth-protected-resource":
				_, _ = fmt.Fprintf(w, `{"resource": %[1]q, "authorization_servers": [%[1]q]}`, home)
			case r.URL.Path == "/.well-known/oauth-authorization-server":
				_, _ = fmt.Fprintf(w, `{"issuer": %[1]q, "authorization_endpoint": "%[1]s/a", "token_endpoint": "%[1]s/t", "response_types_supported": ["code"]}`, home)
			case token == "":
				w.WriteHeader(http.StatusUnauthorized)
			case token != "Bearer sesame-open":
				w.WriteHeader(status)
			default:
				weather{versions: []string{modernVersion}}.ServeHTTP(w, r)
			}
		})
		job := weatherJob(t, url, `"mcp_sign_in": true,`, "")
		job.Environment.Server.Headers = map[string]secret.String{"Authorization": "Bearer sesame-open"}
		want(t, run(t, shared, job), wanted)
	}
}

func TestAQuestionOnAStreamThatOthersNeverOpen(t *testing.T) {
	t.Parallel()
	for status, wanted := range map[int]string{202: "map pass", 200: "map fail/wire: *only if notifications/initialized gets HTTP 202"} {
		var stream atomic.Pointer[chan struct{}]
		answered := make(chan struct{}, 1)
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch method, _ := peek(r); {
			case r.Method == http.MethodGet:
				ask := make(chan struct{}, 1)
				stream.Store(&ask)
				w.Header().Set("Content-Type", "text/event-stream")
				_ = http.NewResponseController(w).Flush()
				select {
				case <-ask:
					_, _ = io.WriteString(w, `data: {"jsonrpc": "2.0", "id": "q", "method": "elicitation/create", `+
						`"params": {"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}}}`+"\n\n")
				case <-r.Context().Done():
				}
				return
			case method == "notifications/initialized":
				w.WriteHeader(status)
				return
			case method == "" && r.Method == http.MethodPost:
				answered <- struct{}{}
				w.WriteHeader(http.StatusAccepted)
				return
			case method == "tools/call":
				*stream.Load() <- struct{}{}
				select {
				case <-answered:
				case <-r.Context().Done():
				}
			}
			weather{versions: []string{olderVersion}}.ServeHTTP(w, r)
		})
		want(t, run(t, shared, weatherJob(t, url, "", "[{id: map, tool: map, person: decline}]")), wanted)
	}
}
