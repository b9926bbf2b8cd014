package notify_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/notify"
)

func TestAWorkflowGetsTheWholeMessageOnceAndNoMention(t *testing.T) {
	s := fakeslack.New(t)
	m := alert()
	m.Sections[0].Lines = append(m.Sections[0].Lines, notify.Line{Text: "<!channel> <@U1> @here @mcp-b/global"},
		notify.Line{Text: "watcher battery --site shop", Code: true})
	deliver(t, must(notify.NewSlackWebhook(secret.String(s.WorkflowURL()))), m, notify.Progress{})
	posted := s.Messages()
	if len(posted) != 1 || len(posted[0].Mentions) > 0 {
		t.Fatalf("got %+v", posted)
	}
	contains(t, posted[0].Text, m.Headline, "watcher battery --site shop", "@mcp-b/global", m.Link)
}

func TestAWorkflowThatRefusesSaysWhichVariablesItMayHave(t *testing.T) {
	s := fakeslack.New(t)
	s.Inject(fakeslack.Fault{Status: http.StatusBadRequest})
	_, f := fail(t, must(notify.NewSlackWebhook(secret.String(s.WorkflowURL()))), alert(), notify.Progress{})
	if !f.Operator {
		t.Errorf("waiting would not help: %#v", *f)
	}
	contains(t, f.Error(), "text, headline and link")
}

func TestNo2xxIsRepeatedWithoutBound(t *testing.T) {
	for reply, want := range map[string]int32{
		"ok": 1, "": 1, `{"ok":true}`: 1, `{"success":true}`: 1,
		`{"ok":false}`: 5, "<html>Sign in</html>": 5, "1": 5,
	} {
		var requests atomic.Int32
		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			_, _ = io.WriteString(w, reply)
		}))
		sender := must(notify.NewSlackWebhook(secret.String(receiver.URL + "/triggers/T0/1/secret")))
		var p notify.Progress
		for try := 0; try < 20 && !p.Posted; try++ {
			p, _ = sender.Send(t.Context(), alert(), p)
		}
		receiver.Close()
		if got := requests.Load(); got != want || (len(p.Warnings) > 0) != (want > 1) {
			t.Errorf("%q: %d requests, want %d; warnings %q", reply, got, want, p.Warnings)
		}
	}
}
