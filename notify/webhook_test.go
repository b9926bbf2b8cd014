package notify_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/notify"
)

func TestWebhookRepeatsWithTheSameID(t *testing.T) {
	s := fakeslack.New(t)
	s.Inject(fakeslack.DropReply().Once())
	p, _ := fail(t, newWebhook(s), threaded(), notify.Progress{})
	deliver(t, newWebhook(s), threaded(), p)
	if diff := cmp.Diff([]string{"m-1", "m-1"}, ids(s)); diff != "" || len(s.Files()) > 0 {
		t.Errorf("%d files; %s", len(s.Files()), diff)
	}
}

// received returns the body that a JSON webhook gets for m.
func received(t *testing.T, m notify.Message) []byte {
	t.Helper()
	bodies := make(chan []byte, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Content-Type"); got != "application/json" {
			t.Errorf("Content-Type = %q", got)
		}
		bodies <- must(io.ReadAll(r.Body))
		w.WriteHeader(http.StatusNoContent)
	}))
	defer receiver.Close()
	deliver(t, must(notify.NewJSONWebhook(secret.String(receiver.URL))), m, notify.Progress{})
	return <-bodies
}

func TestJSONPayload(t *testing.T) {
	m := threaded()
	m.Created, m.Sections, m.Details = time.Unix(0, 0), m.Sections[:1], nil
	want := `{"version":1,"id":"m-1","created":"1970-01-01T00:00:00Z","tone":"bad","headline":"Chrome Beta 161 breaks workshops",` +
		`"text":"✗ Chrome Beta 161 breaks workshops\n\n  What changed\n    • Chrome Beta 160 → 161\n      https://example.org/161\n\n  Full report: https://watcher.example.org/runs/7\n",` +
		`"sections":[{"title":"What changed","lines":[{"text":"Chrome Beta 160 → 161","url":"https://example.org/161"}]}],` +
		`"details":[],"link":"https://watcher.example.org/runs/7"}`
	if diff := cmp.Diff(want, string(received(t, m))); diff != "" {
		t.Error(diff)
	}
}

func TestJSONPayloadIsBounded(t *testing.T) {
	m := threaded()
	line := notify.Line{Text: string(make([]byte, 100))} // Each byte is shown as an escape.
	for range 900 {
		m.Sections[1].Lines = append(m.Sections[1].Lines, line)
	}
	body := received(t, m)
	var got struct{ Text string }
	if err := json.Unmarshal(body, &got); err != nil || len(body) > 1<<20 {
		t.Fatalf("%d bytes, %v", len(body), err)
	}
	contains(t, got.Text[len(got.Text)-300:], "… and ", command)
}

func TestJSONWebhookFailures(t *testing.T) {
	s := fakeslack.New(t)
	for _, tt := range []struct {
		fault      fakeslack.Fault
		operator   bool
		retryAfter time.Duration
	}{
		{fault: fakeslack.Down()},
		{fault: fakeslack.Fault{Drop: true}},
		{fault: fakeslack.RateLimited(7), retryAfter: 7 * time.Second},
		{fault: fakeslack.Fault{Status: http.StatusUnauthorized}, operator: true},
	} {
		s.Inject(tt.fault.Once())
		if _, f := fail(t, newJSON(s), alert(), notify.Progress{}); f.Operator != tt.operator || f.RetryAfter != tt.retryAfter {
			t.Errorf("%+v: got %#v", tt.fault, *f)
		}
	}
}
