package notify_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/notify"
)

const (
	postMessage = "chat.postMessage"
	command     = `watcher freeze --reason 'Chrome <156> & "more"' && echo *done*`
)

func alert() notify.Message {
	return notify.Message{
		ID: "m-1", Created: time.Now(), Tone: notify.Bad, Headline: "Chrome Beta 161 breaks workshops",
		Sections: []notify.Section{
			{Title: "What changed", Lines: []notify.Line{{Text: "Chrome Beta 160 → 161", URL: "https://example.org/161"}}},
			{Title: "Broke in native", Lines: []notify.Line{{Text: "contract: 0 registered"}, {Text: "c1: tool missing"}}},
			{Title: "What to do", Keep: true, Lines: []notify.Line{{Text: "Re-freeze:"}, {Text: command, Code: true}}},
		},
		Link: "https://watcher.example.org/runs/7",
	}
}

// threaded has one page of details and two images.
func threaded() notify.Message {
	m := alert()
	m.Details = []notify.Section{{Title: "c1", Lines: []notify.Line{{Text: "want 1, got 0"}}}}
	m.Images = []notify.Image{{Name: "Native c1.png", Title: "<!here> c1", PNG: []byte("one")}, {Name: "Native c1.png", PNG: []byte("two")}}
	return m
}

func numbered(prefix string, n int) []notify.Line {
	lines := make([]notify.Line, n)
	for i := range lines {
		lines[i].Text = fmt.Sprintf("%s-%03d: bookings: want 0, got 1", prefix, i)
	}
	return lines
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newBot(s *fakeslack.Server) notify.Sender { return botFor(s, s.Channel) }

func botFor(s *fakeslack.Server, channel string) *notify.SlackBot {
	return must(notify.NewSlackBot(fakeslack.Token, channel, s.APIURL()))
}

func newWebhook(s *fakeslack.Server) notify.Sender {
	return must(notify.NewSlackWebhook(secret.String(s.WebhookURL())))
}

// eachSlack runs a test for both ways into Slack.
func eachSlack(t *testing.T, test func(*testing.T, *fakeslack.Server, notify.Sender)) {
	t.Helper()
	for name, sender := range map[string]func(*fakeslack.Server) notify.Sender{"bot": newBot, "webhook": newWebhook} {
		t.Run(name, func(t *testing.T) {
			s := fakeslack.New(t)
			test(t, s, sender(s))
		})
	}
}

// attempt sends as the outbox does, with both values passing through JSON, and checks that nothing
// which could be logged or stored holds a secret.
func attempt(t *testing.T, sender notify.Sender, m notify.Message, p notify.Progress) (notify.Progress, *notify.Failure) {
	t.Helper()
	p, err := sender.Send(t.Context(), stored(m), stored(p))
	checkNoSecret(t, sender, p, err)
	var failure *notify.Failure
	if err != nil && !errors.As(err, &failure) {
		t.Fatalf("error is a %T, not a *Failure: %v", err, err)
	}
	return p, failure
}

func deliver(t *testing.T, sender notify.Sender, m notify.Message, p notify.Progress) notify.Progress {
	t.Helper()
	p, failure := attempt(t, sender, m, p)
	if failure != nil || !p.Posted || p.Uncertain {
		t.Fatalf("Send = %+v, %v; want it delivered", p, failure)
	}
	return p
}

func fail(t *testing.T, sender notify.Sender, m notify.Message, p notify.Progress) (notify.Progress, *notify.Failure) {
	t.Helper()
	p, failure := attempt(t, sender, m, p)
	if failure == nil {
		t.Fatalf("Send = %+v, nil; want a failure", p)
	}
	return p, failure
}

func stored[T any](v T) (back T) {
	return *must(&back, json.Unmarshal(must(json.Marshal(v)), &back))
}

func checkNoSecret(t *testing.T, values ...any) {
	t.Helper()
	for _, v := range values {
		shown := fmt.Sprintf("%v %+v %#v", v, v, v)
		for err, _ := v.(error); err != nil; err = errors.Unwrap(err) {
			shown += fmt.Sprintf(" %v %#v", err, err)
		}
		if strings.Contains(shown, fakeslack.Token) || strings.Contains(shown, fakeslack.WebhookSecret) {
			t.Errorf("a secret leaks: %s", shown)
		}
	}
}

func only(t *testing.T, s *fakeslack.Server) fakeslack.Posted {
	t.Helper()
	messages := s.Messages()
	if len(messages) != 1 {
		t.Fatalf("Slack has %d messages, want 1: %+v", len(messages), messages)
	}
	return messages[0]
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
