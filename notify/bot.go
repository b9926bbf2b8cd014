package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/visible"
)

// SlackBot posts with a bot token. It puts Details and Images in a thread, and after a lost reply it
// reads the channel before it posts again.
type SlackBot struct {
	api     *webAPI
	channel string
}

// NewSlackBot returns a sender for a channel given by name or ID. An empty apiURL means Slack's own.
func NewSlackBot(token secret.String, channel, apiURL string) (*SlackBot, error) {
	token = secret.String(strings.TrimSpace(token.Reveal()))
	channel = strings.TrimSpace(channel)
	apiURL = strings.TrimSuffix(cmp.Or(apiURL, slack.APIURL), "/") + "/"
	switch u, err := url.Parse(apiURL); {
	case token == "":
		return nil, errors.New("notify.slack.token is empty")
	case strings.TrimPrefix(channel, "#") == "":
		return nil, errors.New("notify.slack.channel is needed with a token")
	case err != nil || !isWeb(u):
		return nil, errors.New("notify.slack.api_url is not an http or https address")
	}
	e := endpoint{name: "Slack", setting: "notify.slack.api_url", redact: secret.Redactor(token)}
	return &SlackBot{api: &webAPI{endpoint: e, url: apiURL, token: token}, channel: channel}, nil
}

// Send implements Sender.
func (b *SlackBot) Send(ctx context.Context, m Message, p Progress) (Progress, error) {
	m = literal(m)
	if !p.Posted && p.Uncertain {
		found, f := b.findMessage(ctx, m)
		switch {
		case f == nil:
			p.Posted, p.Channel, p.Thread = found.thread != "", found.channel, found.thread
		case f.lasting():
			// A repeated alert is better than one that never comes.
			p.warn("posted without checking for an earlier copy", f)
		default:
			return f.stop(p)
		}
		p.Uncertain = p.Posted || f != nil
	}
	if !p.Posted {
		at, f := b.post(ctx, &p, m, place{b.channel, m.ReplyTo}, slack.MsgOptionBroadcast())
		if f != nil && m.ReplyTo != "" && f.threadRefused() {
			at, f = b.post(ctx, &p, m, place{channel: b.channel})
		}
		if f != nil {
			return f.stop(p)
		}
		p.Posted, p.Channel, p.Thread, p.Uncertain = true, at.channel, at.thread, false
	}
	if f := b.fillThread(ctx, m, &p); f != nil {
		return f.stop(p)
	}
	p.Uncertain = false
	return p, nil
}

// place is a channel, or a thread in it.
type place struct{ channel, thread string }

// post sends m, again as plain text if Slack rejects it, and returns the thread for replies to it.
// The reply options apply only where to names a thread.
func (b *SlackBot) post(ctx context.Context, p *Progress, m Message, to place, reply ...slack.MsgOption) (place, *fault) {
	options := []slack.MsgOption{slack.MsgOptionParse(false), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl()}
	if to.thread != "" {
		options = append(append(options, slack.MsgOptionTS(to.thread)), reply...)
	}
	tagged := append(slices.Clip(options), slack.MsgOptionMetadata(tag(m.ID)))
	if m.Headline == "" && to.thread != "" {
		m.ID = "" // A page of details stands under a message that shows its ID.
	}
	at, f := b.postOnce(ctx, richPost(m), to, tagged)
	if f == nil || !f.rejected {
		return at, f
	}
	p.warn("sent as plain text", f)
	if strings.Contains(f.code, "metadata") {
		return b.postOnce(ctx, plainPost(m), to, options)
	}
	return b.postOnce(ctx, plainPost(m), to, tagged)
}

func (b *SlackBot) postOnce(ctx context.Context, content post, to place, options []slack.MsgOption) (at place, f *fault) {
	options = append(slices.Clip(options), slack.MsgOptionText(content.text, false))
	if len(content.blocks) > 0 {
		options = append(options, slack.MsgOptionBlocks(content.blocks...))
	}
	f = b.api.call(ctx, "chat.postMessage", func(c *slack.Client) error {
		channel, ts, echo, err := c.PostMessageWithResponseContext(ctx, to.channel, options...)
		if err == nil && ts == "" {
			return errors.New("the reply names no message")
		}
		// Slack silently posts a reply in the channel when its parent is gone. Only the echo tells.
		at = place{cmp.Or(channel, to.channel), cmp.Or(echo.ThreadTimestamp, echo.Timestamp, to.thread, ts)}
		return err
	})
	return at, f
}

// Identity is whom a bot token belongs to.
type Identity struct {
	Team, User string
	// Missing describes each optional scope that the token lacks, and what is lost without it.
	Missing []string
}

// Check asks Slack whether the token is good and may post. It posts nothing, so it cannot tell
// whether the bot is in the channel. Any error is a *Failure.
func (b *SlackBot) Check(ctx context.Context) (Identity, error) {
	var auth *slack.AuthTestResponse
	if f := b.api.call(ctx, "auth.test", func(c *slack.Client) (err error) {
		auth, err = c.AuthTestContext(ctx)
		return err
	}); f != nil {
		return Identity{}, &f.Failure
	}
	who := Identity{Team: visible.Line(auth.Team), User: visible.Line(auth.User)}
	scopes := strings.Fields(strings.ReplaceAll(auth.Header.Get("X-OAuth-Scopes"), ",", " "))
	lacks := func(anyOf ...string) bool {
		return len(scopes) > 0 && !slices.ContainsFunc(anyOf, func(s string) bool { return slices.Contains(scopes, s) })
	}
	if lacks("chat:write") {
		f := &fault{Failure: Failure{Err: b.api.errorf("the token lacks the scope chat:write")}}
		f.explain("missing_scope")
		return who, &f.Failure
	}
	const repeats = "a message may be repeated after a lost reply"
	if lacks("files:write") {
		who.Missing = append(who.Missing, "files:write: screenshots are left out")
	}
	if lacks("channels:history", "groups:history") {
		who.Missing = append(who.Missing, "channels:history (groups:history for a private channel): "+repeats)
	}
	if !isChannelID(b.channel) && lacks("channels:read", "groups:read") {
		who.Missing = append(who.Missing, "channels:read (groups:read for a private channel), or the channel's ID in place of its name: "+repeats)
	}
	return who, nil
}

// warn notes what was given up, once however many attempts meet it.
func (p *Progress) warn(what string, why *fault) {
	warning := fmt.Sprintf("%s: %v", what, why.Err)
	if !why.rejected && why.Hint != "" {
		warning += "; " + why.Hint
	}
	if !slices.Contains(p.Warnings, warning) {
		p.Warnings = append(slices.Clip(p.Warnings), warning)
	}
}
