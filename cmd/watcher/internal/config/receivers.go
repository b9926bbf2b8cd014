package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/yamlfile"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher"
)

// written holds the receivers with their variables unexpanded. Channels are told apart by these,
// because a message queued by someone who cannot read a secret must reach the daemon that can.
type written struct {
	top   receiverSection
	sites []siteNotifySection
	// These show whether a secret was meant to be optional.
	heartbeat, listenToken, nativeURL, plainURL deferred
}

func writtenReceivers(name string, text []byte) (written, error) {
	var (
		w             written
		top, topLevel map[string]unread
		sites         []map[string]unread
	)
	if _, err := yamlfile.Decode(name, text, &top, yamlfile.Options{}); err != nil {
		return w, err
	}
	err := cmp.Or(top["notify"].into(&topLevel), top["sites"].into(&sites))
	err = cmp.Or(err, topLevel["slack"].into(&w.top.Slack), topLevel["webhook"].into(&w.top.Webhook))
	var listen, browser map[string]unread
	_ = top["listen"].into(&listen) // it may be an address alone
	err = cmp.Or(err, top["browser"].into(&browser), top["heartbeat_url"].into(&w.heartbeat), listen["token"].into(&w.listenToken))
	err = cmp.Or(err, browser["native_url"].into(&w.nativeURL), browser["plain_url"].into(&w.plainURL))
	w.sites = make([]siteNotifySection, len(sites))
	for i, site := range sites {
		err = cmp.Or(err, site["notify"].into(&w.sites[i]))
	}
	return w, err
}

func (l *loader) notify(w written) {
	section, c := l.file.Notify, l.config
	c.Watcher.BlindAfter = time.Duration(section.BlindAfter)
	c.Watcher.Changes = watcher.Posting(l.choice("notify.changes", section.Changes,
		string(watcher.AllChanges), string(watcher.NotableChanges), string(watcher.FlipsOnly)))

	c.Receivers = map[string]Receiver{"": l.receiver("notify", section.Receiver, w.top)}
	for i, site := range l.file.Sites {
		path, own := fmt.Sprintf("sites[%d].notify", i), site.Notify
		var key string
		var receiver Receiver
		switch {
		case own.Channel != "":
			key, receiver = l.otherChannel(path, own, w.top)
		case l.doc.Has(path + ".channel"):
			l.fail(path+".channel", "is empty")
		case l.doc.Has(path+".slack") || l.doc.Has(path+".webhook"):
			key, receiver = l.sharedKey(w, i), l.receiver(path, own.Receiver, w.sites[i].Receiver)
		}
		// A receiver whose optional variable is not set leaves the site with the default one.
		if key != "" && receiver != (Receiver{}) {
			c.Watcher.Sites[i].Channel, c.Receivers[key] = key, receiver
		}
	}
}

// otherChannel is the default bot, posting to a site's channel.
func (l *loader) otherChannel(path string, own siteNotifySection, written receiverSection) (string, Receiver) {
	bot := l.file.Notify.Receiver
	switch {
	case own.Receiver != receiverSection{}:
		l.fail(path, "give channel, slack or webhook, and only one")
	case !bot.Slack.Token.given && !bot.Slack.TokenFile.given:
		l.fail(path+".channel", "needs a bot token in notify.slack, because a webhook has one channel; or give this site its own slack.webhook_url")
	}
	name := strings.TrimPrefix(own.Channel, "#")
	if name == strings.TrimPrefix(bot.Slack.Channel, "#") {
		return "", Receiver{}
	}
	if err := l.config.Receivers[""].Err; err != nil {
		return "slack:" + name, Receiver{Err: err}
	}
	bot.Slack.Channel = own.Channel
	return "slack:" + name, l.receiver("notify", bot, written)
}

// sharedKey names a site's own receiver after the first site, by name, that has it too.
// The name holds no secret, and outlasts a new webhook address.
func (l *loader) sharedKey(w written, site int) string {
	if w.sites[site].Receiver == w.top {
		return ""
	}
	first := l.file.Sites[site].Name
	for i, other := range w.sites {
		if other == w.sites[site] {
			first = min(first, l.file.Sites[i].Name)
		}
	}
	return "site:" + first
}

func (l *loader) receiver(path string, section, written receiverSection) Receiver {
	slack, hook := section.Slack, section.Webhook
	hasSlack, hasHook := l.doc.Has(path+".slack"), l.doc.Has(path+".webhook")
	hasToken, hasURL := slack.Token.given || slack.TokenFile.given, slack.WebhookURL.given || slack.WebhookURLFile.given
	switch {
	case hasSlack && hasHook:
		l.fail(path, "give slack or webhook, not both")
	case hasHook && hook == webhookSection{}:
		l.fail(path+".webhook", "needs a url")
	case hasHook:
		return l.sender(path+".webhook.url", hook.URL, hook.URLFile, written.Webhook.URL, func(address secret.String) (notify.Sender, error) {
			l.webAddress(path+".webhook.url", address.Reveal())
			return notify.NewJSONWebhook(address)
		})
	case !hasSlack:
	case hasToken == hasURL:
		l.fail(path+".slack", "give either webhook_url, or token and channel")
	case hasURL && (slack.Channel != "" || slack.APIURL != ""):
		l.fail(path+".slack", "channel and api_url go with a token: a webhook posts to the channel that it was made for")
	case hasURL:
		return l.sender(path+".slack.webhook_url", slack.WebhookURL, slack.WebhookURLFile, written.Slack.WebhookURL, func(address secret.String) (notify.Sender, error) {
			l.webAddress(path+".slack.webhook_url", address.Reveal())
			return notify.NewSlackWebhook(address)
		})
	case strings.TrimPrefix(slack.Channel, "#") == "":
		l.fail(path+".slack", "a token needs a channel")
	default:
		l.webAddress(path+".slack.api_url", slack.APIURL)
		return l.sender(path+".slack.token", slack.Token, slack.TokenFile, written.Slack.Token, func(token secret.String) (notify.Sender, error) {
			return notify.NewSlackBot(token, slack.Channel, slack.APIURL)
		})
	}
	return Receiver{}
}

func (l *loader) sender(path string, value, file, written deferred, open func(secret.String) (notify.Sender, error)) Receiver {
	credential, err := l.filledSecret(path, value, file, written)
	if credential == "" && err == nil {
		l.config.EmptyReceiver = l.doc.Errorf(path, "is empty here, so the message is left for the daemon")
		return Receiver{}
	}
	if err != nil {
		l.neededToServe(err)
		return Receiver{Err: err}
	}
	sender, err := open(credential)
	l.check(path, err)
	return Receiver{Sender: sender}
}

// filledSecret is secret for a key whose absence switches something off. Only ${NAME:-} may come to
// nothing: a variable that was never filled in must not silence alerts, or open the pages to anyone.
func (l *loader) filledSecret(path string, value, file, written deferred) (secret.String, error) {
	text, err := l.secret(path, value, file)
	if optional := strings.HasSuffix(written.text.Reveal(), ":-}"); text == "" && err == nil && l.doc.Has(path) && !optional {
		err = l.doc.Errorf(path, "is empty")
	}
	return text, err
}

// choice returns one of the choices, given in any letter case, or "" for a key that is left out.
func (l *loader) choice(path, value string, choices ...string) string {
	for _, choice := range choices {
		if strings.EqualFold(value, choice) {
			return choice
		}
	}
	if value != "" {
		l.fail(path, "unknown value%s", yamlfile.Suggest(value, choices))
	}
	return ""
}
