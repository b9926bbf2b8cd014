package notify

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"webmcp-watcher/internal/secret"
)

// workflowPayload holds the variables that a workflow may declare. Workflow Builder takes flat
// text alone, and refuses a request that lacks a declared variable, so none is ever left out.
type workflowPayload struct {
	Text     string `json:"text"`
	Headline string `json:"headline"`
	Link     string `json:"link"`
}

// isWorkflow recognises the addresses that Workflow Builder gives out, now and before 2024.
func isWorkflow(address secret.String) bool {
	u, err := url.Parse(address.Reveal())
	return err == nil && (strings.HasPrefix(u.Path, "/triggers/") || strings.HasPrefix(u.Path, "/workflows/"))
}

func (w *SlackWebhook) startWorkflow(ctx context.Context, m Message) *fault {
	room := format{
		fits:     func(m Message) bool { return len(withoutMentions(plainText(m))) <= maxTextBytes },
		fitsCode: func(code string) bool { return len(code) <= maxPlainCodeBytes && withoutMentions(code) == code },
	}
	m = room.fit(m)
	f := w.post(ctx, workflowPayload{Text: withoutMentions(plainText(m)), Headline: withoutMentions(m.Headline), Link: m.Link})
	if f != nil && f.rejected {
		f.Hint = "publish the workflow, and give its webhook no variables but text, headline and link"
	}
	return f
}

var broadcast = regexp.MustCompile(`(?i)@(here|channel|everyone)\b`)

// withoutMentions uses look-alikes. Slack does not document whether it parses a variable,
// and an escape such as &lt; would show where it does not.
func withoutMentions(text string) string {
	return broadcast.ReplaceAllString(strings.ReplaceAll(text, "<", "‹"), "＠$1")
}
