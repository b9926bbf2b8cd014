package notify

import (
	"context"
	"time"

	"webmcp-watcher/internal/secret"
)

const (
	payloadVersion      = 1
	maxPayloadBytes     = 1 << 20
	maxPayloadCodeBytes = 64 << 10
)

// JSONWebhook posts each message as JSON to any HTTP receiver. Any 2xx reply is success.
type JSONWebhook struct{ hook *hook }

// NewJSONWebhook returns a sender for the receiver at address.
func NewJSONWebhook(address secret.String) (*JSONWebhook, error) {
	h, err := newHook("webhook", "notify.webhook.url", address)
	if err != nil {
		return nil, err
	}
	return &JSONWebhook{hook: &h}, nil
}

// payload is a promise to receivers, so it is a type apart from the stored Message.
type payload struct {
	Version  int       `json:"version"`
	ID       string    `json:"id"`
	Created  time.Time `json:"created"`
	Tone     Tone      `json:"tone"`
	Headline string    `json:"headline"`
	Text     string    `json:"text"`
	Sections []Section `json:"sections"`
	Details  []Section `json:"details"`
	Link     string    `json:"link,omitempty"`
}

func newPayload(m Message) payload {
	return payload{
		Version: payloadVersion, ID: m.ID, Created: m.Created.UTC(), Tone: m.Tone, Headline: m.Headline,
		Text: plainText(m), Link: m.Link,
		Sections: append([]Section{}, m.Sections...), Details: append([]Section{}, m.Details...),
	}
}

// Send implements Sender.
func (w *JSONWebhook) Send(ctx context.Context, m Message, p Progress) (Progress, error) {
	if p.Posted {
		return Progress{Posted: true}, nil
	}
	room := format{
		fits:     func(m Message) bool { return jsonSize(newPayload(m)) <= maxPayloadBytes },
		fitsCode: func(code string) bool { return jsonSize(code) <= maxPayloadCodeBytes },
	}
	if m = literal(m); !room.fits(m) {
		m.Details = nil
	}
	if !room.fits(m) {
		m = room.fit(m)
	}
	x := w.hook.postJSON(ctx, newPayload(m))
	// The status is the receiver's whole answer, so a body that is cut off or endless changes nothing.
	if x.status/100 != 2 {
		return w.hook.httpFault(ctx, x).stop(p)
	}
	return Progress{Posted: true}, nil
}
