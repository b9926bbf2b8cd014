package notify

import (
	"context"
	"net/http"
	"strings"

	"github.com/slack-go/slack"

	"webmcp-watcher/internal/secret"
)

// SlackWebhook posts to an incoming webhook. It cannot thread or read back, so it leaves out Details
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
	f := w.post(ctx, richPost(m))
	if f != nil && f.rejected {
		done.warn("sent as plain text", f)
		f = w.post(ctx, plainPost(m))
	}
	if f != nil {
		return f.stop(p)
	}
	return done, nil
}

func (w *SlackWebhook) post(ctx context.Context, content post) *fault {
	msg := &slack.WebhookMessage{Text: content.text, Parse: "none", UnfurlLinks: new(false), UnfurlMedia: new(false)}
	if len(content.blocks) > 0 {
		msg.Blocks = &slack.Blocks{BlockSet: content.blocks}
	}
	var x exchange
	if err := slack.PostWebhookCustomHTTPContext(ctx, w.hook.address.Reveal(), x.client(), msg); x.status == 0 && x.err == nil {
		x.err = err
	}
	reply := strings.TrimSpace(string(x.body))
	f := w.hook.httpFault(ctx, &x)
	switch {
	case f == nil && reply == "ok":
		return nil
	case f == nil:
		// A proxy's page or a mistyped address answers 200 too.
		return &fault{Failure: Failure{
			Err:  w.hook.errorf("HTTP %d, but not Slack's \"ok\"", x.status),
			Hint: "if this lasts, check " + w.hook.setting + " and any proxy",
		}, mayHavePosted: true}
	case f.Operator:
		if f.explain(reply) {
			f.Err = w.hook.errorf("HTTP %d %s", x.status, reply)
		}
		f.rejected = f.rejected || x.status == http.StatusBadRequest || x.status == http.StatusRequestEntityTooLarge
	}
	return f
}
