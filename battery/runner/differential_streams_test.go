package runner_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/mcpclient"
)

// stream is a place for an event.
type stream string

const (
	onGET          stream = "GET"
	onPOST         stream = "POST"
	onResumed      stream = "resumed"
	onLegacy       stream = "legacy"
	beforeEndpoint stream = "before the endpoint"
)

func (s stream) isLegacy() bool { return s == onLegacy || s == beforeEndpoint }

// noisyWeather is a sound server that also writes noise on one stream, before it answers a call of forecast.
type noisyWeather struct {
	versions []string
	on       stream
	noise    string
	// pending holds, by session or event id, the chan of what a GET is to write.
	pending sync.Map
	lastID  atomic.Int32
}

func (s *noisyWeather) queue(id string) chan string {
	queue, _ := s.pending.LoadOrStore(id, make(chan string, 16))
	return queue.(chan string)
}

func (s *noisyWeather) newID() string { return strconv.Itoa(int(s.lastID.Add(1))) }

func (s *noisyWeather) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	session := cmp.Or(r.Header.Get("Mcp-Session-Id"), r.URL.Query().Get("session"))
	switch {
	case r.Method == http.MethodGet:
		s.serveStream(w, r, session)
	case r.Method != http.MethodPost, s.on.isLegacy() && session == "":
		w.WriteHeader(http.StatusMethodNotAllowed)
	default:
		s.serveMessage(w, r, session)
	}
}

func (s *noisyWeather) serveStream(w http.ResponseWriter, r *http.Request, session string) {
	w.Header().Set("Content-Type", "text/event-stream")
	if s.on == beforeEndpoint {
		fmt.Fprint(w, s.noise)
	}
	if s.on.isLegacy() {
		session = s.newID()
		fmt.Fprintf(w, "event: endpoint\ndata: ?session=%s\n\n", session)
	}
	if s.on == onResumed {
		session = cmp.Or(r.Header.Get("Last-Event-ID"), session)
	}
	for http.NewResponseController(w).Flush() == nil {
		select {
		case text := <-s.queue(session):
			// Text that leaves its event unfinished is the stream's last, as is a resumed answer.
			fmt.Fprint(w, text)
			if !strings.HasSuffix(text, "\n\n") || s.on == onResumed {
				return
			}
		case <-r.Context().Done():
			return
		}
	}
}

func (s *noisyWeather) serveMessage(w http.ResponseWriter, r *http.Request, session string) {
	if session != "" {
		r.Header.Set("Mcp-Session-Id", olderVersion)
	}
	body, _ := io.ReadAll(r.Body)
	if strings.Contains(string(body), `"id":"read"`) {
		s.queue("read " + session) <- ""
		w.WriteHeader(http.StatusAccepted)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	sound := httptest.NewRecorder()
	weather{versions: s.versions}.ServeHTTP(sound, r)
	if sound.Code != http.StatusOK {
		w.WriteHeader(sound.Code)
		return
	}
	if sound.Header().Get("Mcp-Session-Id") != "" {
		w.Header().Set("Mcp-Session-Id", s.newID())
	}
	answer := "data: " + sound.Body.String() + "\n"
	noisy := strings.Contains(answer, `"structuredContent"`) && session != ""
	if noisy && s.on != onGET && s.on != beforeEndpoint {
		answer = s.noise + answer
	}
	w.Header().Set("Content-Type", "text/event-stream")
	switch {
	case s.on.isLegacy():
		s.queue(session) <- answer
		w.WriteHeader(http.StatusAccepted)
		return
	case noisy && s.on == onGET:
		_ = http.NewResponseController(w).Flush() // until it has the headers, the Go client heeds nothing else
		s.sendAndAwait(r.Context(), session)
	case noisy && s.on == onResumed:
		id := s.newID()
		s.queue(id) <- answer
		answer = "id: " + id + "\nretry: 1\ndata:\n\n"
	}
	fmt.Fprint(w, answer)
}

// sendAndAwait keeps an answer from overtaking the noise on the GET stream: a client that has read past it answers a ping.
func (s *noisyWeather) sendAndAwait(ctx context.Context, session string) {
	s.queue(session) <- s.noise
	s.queue(session) <- `data: {"jsonrpc": "2.0", "id": "read", "method": "ping"}` + "\n\n"
	select {
	case <-s.queue("read " + session):
	case <-ctx.Done():
	}
}

// goRefusal is why the official Go client cannot call forecast over the older handshake.
func goRefusal(t *testing.T, url string, legacy bool) error {
	ctx, cancel := context.WithTimeout(t.Context(), patient)
	defer cancel()
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: url}
	if legacy {
		transport = &sdk.SSEClientTransport{Endpoint: url}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "differential"}, nil)
	session, err := client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: olderVersion})
	if err != nil {
		return err
	}
	defer session.Close()
	_, err = session.CallTool(ctx, &sdk.CallToolParams{Name: "forecast", Arguments: jsonObject{"town": "Porto"}})
	if ctx.Err() != nil {
		t.Fatalf("the Go client neither takes nor refuses it: %v", err)
	}
	return err
}

// compare holds watcher's verdict against the three clients'. Where none refuses, it wants the outcome given.
func (s *noisyWeather) compare(t *testing.T, clients officialClients, otherwise battery.Outcome) {
	url, transport := serve(t, s.ServeHTTP), "streamable"
	if s.on.isLegacy() {
		transport = "legacy"
	}
	if theirs := clients.try(t, url, olderVersion, transport); theirs != (refusals{}) {
		t.Errorf("the TypeScript clients do not skip it: %+v", theirs)
	}
	refusal, want := goRefusal(t, url, s.on.isLegacy()), otherwise
	if refusal != nil {
		want = battery.Failed
	}
	result := shared.Run(t.Context(), weatherJob(t, url, protocolsKey(s.versions...), weatherCases))
	said := summary(result)
	named := strings.Contains(said, "the official Go client refuses")
	if battery.OutcomeOf(result.Verdicts) != want || named != (refusal != nil) {
		t.Errorf("the Go client gives %v, and watcher:%s", refusal, said)
	}
}

func compareEventStreams(t *testing.T, clients officialClients) {
	try := func(name, noise string, otherwise battery.Outcome, places ...stream) {
		for _, on := range places {
			t.Run(fmt.Sprintf("%s: %s", on, name), func(t *testing.T) {
				server := &noisyWeather{versions: []string{olderVersion}, on: on, noise: noise}
				server.compare(t, clients, otherwise)
			})
			if on != onGET {
				continue
			}
			t.Run("GET behind the modern version: "+name, func(t *testing.T) {
				server := &noisyWeather{versions: []string{modernVersion, olderVersion}, on: on, noise: noise}
				server.compare(t, clients, otherwise)
			})
		}
	}
	everywhere := []stream{onGET, onPOST, onResumed, onLegacy}
	for _, event := range []string{
		": ping", "ping", " ", "data: ping", "data:", "data:\ndata:", "retry: 10", "id: 7", "id:", "other: field",
		"event: ping", "event: ping\ndata: ping", "event: keepalive\ndata: {}", "event: message \ndata: ping",
		"event: news\n" + `data: {"jsonrpc": "2.0", "method": "notifications/news"}`,
		`data: {"jsonrpc": "2.0", "method": "notifications/news", "more": 1}`,
		`data: [{"jsonrpc": "2.0", "method": "notifications/news"}]`,
		`data: {"jsonrpc": "2.0", "method": 7}`,
		`data: {"jsonrpc": "2.0", "id": true, "method": "ping"}`,
		`data: {"jsonrpc": "2.0", "id": null, "error": {"code": -32600, "message": "what"}}`,
		`data: {"jsonrpc": "2.0", "id": "other", "result": {}, "more": 1}`,
		`data: {"jsonrpc": "2.0", "id": "other", "error": "no"}`,
	} {
		try(event, event+"\n\n", battery.Passed, everywhere...)
	}
	for _, event := range []string{": ping", "retry: 10", "ping"} {
		try(event, event+"\n\n", battery.Passed, beforeEndpoint)
	}
	for _, last := range []string{"ping", "data: ping\n", ": ping"} {
		try("ends in "+last, "retry: 1\n\n"+last, battery.Passed, onGET)
	}
	news := func(size int) string {
		return `data: {"jsonrpc": "2.0", "method": "notifications/news", "params": {"text": "` + strings.Repeat("x", size) + "\"}}\n\n"
	}
	try("over watcher's limit", news(mcpclient.MaxMessage), battery.Inconclusive, everywhere...)
	try("over the Go client's limit", news(sdk.DefaultMaxEventSize), battery.Inconclusive, onPOST, onLegacy)
}

func TestLegacyPOSTsShareNoConnection(t *testing.T) {
	t.Parallel()
	server := &noisyWeather{versions: []string{olderVersion}, on: onLegacy}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("session") && !r.Close {
			t.Error("a POST leaves its connection open for the next")
		}
		server.ServeHTTP(w, r)
	})
	want(t, shared.Run(t.Context(), weatherJob(t, url, protocolsKey(olderVersion), weatherCases)))
}
