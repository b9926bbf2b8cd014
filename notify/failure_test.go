package notify_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/notify"
)

func TestFailuresAreJudged(t *testing.T) {
	limited := func(header http.Header) fakeslack.Fault { return fakeslack.Fault{Status: 429, Header: header} }
	tests := map[string]struct {
		fault               fakeslack.Fault
		operator, uncertain bool
		retryAfter          time.Duration
		says                string
	}{
		"down":           {fault: fakeslack.Down(), uncertain: true, says: "503"},
		"429":            {fault: fakeslack.RateLimited(30), retryAfter: 30 * time.Second},
		"429 for ever":   {fault: limited(http.Header{"Retry-After": {"99999999999999"}}), retryAfter: time.Hour},
		"429, no header": {fault: limited(nil), says: "429"},
		"429 with a date": {retryAfter: time.Minute, fault: limited(http.Header{
			"Date": {"Mon, 02 Jan 2006 15:04:05 GMT"}, "Retry-After": {"Mon, 02 Jan 2006 15:05:05 GMT"},
		})},
		"HTML":           {fault: fakeslack.HTML(), uncertain: true, says: "proxy"},
		"empty object":   {fault: fakeslack.Fault{Status: 200, Body: "{}"}, uncertain: true},
		"empty body":     {fault: fakeslack.Fault{Status: 200}, uncertain: true},
		"huge reply":     {fault: fakeslack.Fault{Status: 200, Body: strings.Repeat(" ", 9<<20)}, uncertain: true, says: "8 MiB"},
		"dropped":        {fault: fakeslack.Fault{Drop: true}, uncertain: true},
		"internal error": {fault: fakeslack.Refuse("internal_error"), uncertain: true},
		"no channel":     {fault: fakeslack.Refuse("channel_not_found"), operator: true, says: "channel_not_found; check that the channel exists"},
		"archived":       {fault: fakeslack.Refuse("channel_is_archived"), operator: true, says: "unarchive"},
		"prohibited":     {fault: fakeslack.Refuse("action_prohibited"), operator: true, says: "admin"},
		"unknown code":   {fault: fakeslack.Refuse("new_in_2030"), operator: true},
		"all rejected":   {fault: fakeslack.Refuse("invalid_blocks"), operator: true, says: "invalid_blocks"},
		"address echoed": {fault: fakeslack.Fault{Status: 404, Body: "Cannot POST /" + fakeslack.WebhookSecret}, operator: true, says: "404"},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			eachSlack(t, func(t *testing.T, s *fakeslack.Server, sender notify.Sender) {
				s.Inject(tt.fault)
				p, f := fail(t, sender, alert(), notify.Progress{})
				if f.Operator != tt.operator || f.RetryAfter != tt.retryAfter || p.Uncertain != tt.uncertain || p.Posted {
					t.Errorf("got %+v, %#v (%v)", p, *f, f)
				}
				if f.Operator && f.Hint == "" {
					t.Errorf("no hint in %v", f)
				}
				contains(t, f.Error(), tt.says)

				s.Heal()
				deliver(t, sender, alert(), deliver(t, sender, alert(), p))
				only(t, s)
			})
		})
	}
}

func TestAMigrationIsWaitedOut(t *testing.T) {
	for _, code := range []string{"team_added_to_org", "org_login_required"} {
		s := fakeslack.New(t)
		bot, err := notify.NewSlackBot(fakeslack.Token, s.Channel, s.APIURL())
		if err != nil {
			t.Fatal(err)
		}
		s.Inject(fakeslack.Refuse(code))
		if _, f := fail(t, bot, alert(), notify.Progress{}); f.Operator {
			t.Errorf("%s asks for someone to mend the set-up: %v", code, f)
		}
	}
}

func TestRejectedMessageGoesAsPlainText(t *testing.T) {
	for _, code := range []string{"invalid_blocks", "msg_blocks_too_long", "invalid_payload", "metadata_too_large"} {
		eachSlack(t, func(t *testing.T, s *fakeslack.Server, sender notify.Sender) {
			s.Inject(fakeslack.Refuse(code).Once())
			p := deliver(t, sender, alert(), notify.Progress{})
			got := only(t, s)
			if !got.Plain || got.ID != "m-1" {
				t.Errorf("got %+v", got)
			}
			contains(t, got.Text, "breaks workshops", "c1: tool missing", command)
			contains(t, strings.Join(p.Warnings, "\n"), "plain text", code)
		})
	}
}

func TestSlowSlackEndsWithTheContext(t *testing.T) {
	eachSlack(t, func(t *testing.T, s *fakeslack.Server, sender notify.Sender) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		slow := fakeslack.Slow()
		slow.Reached = cancel
		s.Inject(slow)
		p, err := sender.Send(ctx, alert(), notify.Progress{})
		checkNoSecret(t, err)
		if !errors.Is(err, context.Canceled) || !p.Uncertain {
			t.Errorf("got %+v, %v", p, err)
		}
	})
}

func newJSON(s *fakeslack.Server) notify.Sender {
	return must(notify.NewJSONWebhook(secret.String(s.WebhookURL())))
}

func TestRedirectIsNeverFollowed(t *testing.T) {
	for _, sender := range []func(*fakeslack.Server) notify.Sender{newBot, newWebhook, newJSON} {
		s, elsewhere := fakeslack.New(t), fakeslack.New(t)
		for _, location := range []string{elsewhere.WebhookURL(), "%zz/" + fakeslack.WebhookSecret} {
			for _, status := range []int{301, 307, 308} {
				s.Inject(fakeslack.Fault{Status: status, Header: http.Header{"Location": {location}}}.Once())
				_, f := fail(t, sender(s), alert(), notify.Progress{})
				if !f.Operator || len(elsewhere.Calls()) > 0 {
					t.Errorf("HTTP %d: got %v, and calls %v elsewhere", status, f, elsewhere.Calls())
				}
				contains(t, f.Error(), "redirects are not followed")
			}
		}
	}
}

func TestEchoedTokenIsMasked(t *testing.T) {
	s := fakeslack.New(t)
	s.Inject(fakeslack.Refuse("bad token " + fakeslack.Token + "\x1b[2J"))
	_, f := fail(t, newBot(s), alert(), notify.Progress{})
	contains(t, f.Error(), secret.Mask+`\u001b[2J`)
}

func TestSecretsAsSavedInAFile(t *testing.T) {
	s := fakeslack.New(t)
	deliver(t, must(notify.NewSlackWebhook(secret.String(s.WebhookURL()+"\r\n"))), alert(), notify.Progress{})
	deliver(t, must(notify.NewSlackBot(fakeslack.Token+"\n", s.Channel, strings.TrimSuffix(s.APIURL(), "/"))), alert(), notify.Progress{})
	if got := len(s.Messages()); got != 2 {
		t.Errorf("got %d messages, want 2", got)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	check := func(_ any, err error) {
		t.Helper()
		checkNoSecret(t, err)
		if err == nil {
			t.Error("accepted")
		}
	}
	for _, prefix := range []secret.String{"", "ftp://127.0.0.1/", "http://127.0.0.1/%zz/", "http:///"} {
		check(notify.NewSlackWebhook(prefix + fakeslack.WebhookSecret))
		check(notify.NewJSONWebhook(prefix + fakeslack.WebhookSecret))
	}
	check(notify.NewSlackBot("\n", "alerts", ""))
	check(notify.NewSlackBot(fakeslack.Token, "#", ""))
	check(notify.NewSlackBot(fakeslack.Token, "alerts", "api"))
}
