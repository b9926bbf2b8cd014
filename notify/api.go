package notify

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/slack-go/slack"

	"webmcp-watcher/internal/secret"
)

// webAPI is Slack's Web API as one bot sees it.
type webAPI struct {
	endpoint
	url   string
	token secret.String
}

// call runs one operation of slack-go and judges its last reply. The client is made anew so that
// each call has an exchange of its own; slack-go's retries stay off, as they can post twice.
func (a *webAPI) call(ctx context.Context, method string, do func(*slack.Client) error) *fault {
	var x exchange
	err := do(slack.New(a.token.Reveal(), slack.OptionAPIURL(a.url), slack.OptionHTTPClient(x.client())))
	if x.status == 0 && x.err == nil {
		x.err = err
	}
	e := a.endpoint
	e.name += " " + method
	if f := e.httpFault(ctx, &x); f != nil {
		return f
	}

	var reply struct {
		OK     bool   `json:"ok"`
		Error  string `json:"error"`
		Needed string `json:"needed"`
	}
	f := &fault{}
	switch {
	case json.Unmarshal(x.body, &reply) != nil, !reply.OK && reply.Error == "":
		f.Err, f.mayHavePosted = e.errorf("HTTP %d, but not a reply of Slack's", x.status), true
		f.Hint = "if this lasts, check " + e.setting + " and any proxy"
	case !reply.OK:
		f.Err, f.RetryAfter = e.errorf("%s", strings.TrimSpace(reply.Error+" "+reply.Needed)), x.retryAfter()
		if !f.explain(reply.Error) {
			f.Operator, f.Hint = true, "Slack's reference for "+method+" explains this error"
		}
	case err != nil:
		f.Err, f.mayHavePosted, f.unreadable = e.errorf("%v", err), true, true
	default:
		return nil
	}
	return f
}
