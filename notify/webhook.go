package notify

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/slack-go/slack"

	"webmcp-watcher/internal/secret"
)

// maxUnconfirmedTries bounds the repeats of a message that gets a 2xx with no confirmation in it.
// Each may have been shown, and later alerts wait behind it.
const maxUnconfirmedTries = 5

// SlackWebhook posts to an incoming webhook, or starts a workflow. It cannot thread or read back, so it leaves out Details
// and Images, and repeats a message whose reply was lost.
type SlackWebhook struct{ hook *hook }

// NewSlackWebhook returns a sender for the webhook at address.
func NewSlackWebhook(address secret.String) (*SlackWebhook, error) {
	h, err := newHook("Slack webhook", "notify.slack.webhook_url", address)
	if err != nil {
		return nil, err
	}
	return &SlackWebhook{hook: &h}, nil
}

// Send implements Sender.
func (w *SlackWebhook) Send(ctx context.Context, m Message, p Progress) (Progress, error) {
	if p.Posted {
		return Progress{Posted: true}, nil
	}
	m = literal(m)
	done := Progress{Posted: true}
	var f *fault
	if isWorkflow(w.hook.address) {
		f = w.startWorkflow(ctx, m)
	} else if f = w.post(ctx, incomingPayload(richPost(m))); f != nil && f.rejected {
		done.warn("sent as plain text", f)
		f = w.post(ctx, incomingPayload(plainPost(m)))
	}
	if f == nil {
		return done, nil
	}
	if f.unconfirmed {
		if p.Tries++; p.Tries >= maxUnconfirmedTries {
			done.warn("sent, but never confirmed", f)
			return done, nil
		}
	}
	return f.stop(p)
}

func incomingPayload(content post) *slack.WebhookMessage {
	msg := &slack.WebhookMessage{Text: content.text, Parse: "none", UnfurlLinks: new(false), UnfurlMedia: new(false)}
	if len(content.blocks) > 0 {
		msg.Blocks = &slack.Blocks{BlockSet: content.blocks}
	}
	return msg
}

func (w *SlackWebhook) post(ctx context.Context, payload any) *fault {
	x := w.hook.postJSON(ctx, payload)
	confirmed, code := readWebhookReply(x.body)
	f := w.hook.httpFault(ctx, x)
	switch {
	case f == nil && confirmed:
		return nil
	case f == nil && len(x.body) == 0 && isWorkflow(w.hook.address):
		return nil
	case f == nil:
		// A proxy's page or a mistyped address answers 200 too.
		return &fault{Failure: Failure{
			Err:  w.hook.errorf("HTTP %d, but not Slack's \"ok\"", x.status),
			Hint: "if this lasts, check " + w.hook.setting + " and any proxy",
		}, mayHavePosted: true, unconfirmed: true}
	case f.Operator:
		if f.explain(code) {
			f.Err = w.hook.errorf("HTTP %d %s", x.status, code)
		}
		f.rejected = f.rejected || x.status == http.StatusBadRequest || x.status == http.StatusRequestEntityTooLarge
	}
	return f
}

// readWebhookReply knows an incoming webhook's plain "ok" or error code, a workflow's
// {"ok":true}, and the {"success":true} of Rocket.Chat.
func readWebhookReply(body []byte) (confirmed bool, code string) {
	var reply struct {
		OK      bool   `json:"ok"`
		Success bool   `json:"success"`
		Error   string `json:"error"`
	}
	if json.Unmarshal(body, &reply) == nil {
		return reply.OK || reply.Success, reply.Error
	}
	text := strings.TrimSpace(string(body))
	return text == "ok", text
}
