package notify

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"
)

const (
	tagEvent = "watcher_message"
	pageSize = 100
	maxPages = 10
	// clockSlack allows for this machine's clock being ahead of Slack's.
	clockSlack = 24 * time.Hour
)

// tag is the metadata by which a post is recognised later. Slack has no idempotency key.
func tag(id string) slack.SlackMetadata {
	return slack.SlackMetadata{EventType: tagEvent, EventPayload: map[string]any{"id": id}}
}

func tagOf(msg slack.Message) string {
	if msg.Metadata.EventType != tagEvent {
		return ""
	}
	id, _ := msg.Metadata.EventPayload["id"].(string)
	return id
}

// findMessage looks for a copy of m from an earlier attempt. Without one, the place has no thread.
func (b *SlackBot) findMessage(ctx context.Context, m Message) (place, *fault) {
	if m.ID == "" {
		return place{}, nil
	}
	channel, f := b.channelID(ctx)
	if f != nil {
		return place{}, f
	}
	if m.ReplyTo != "" {
		parent := place{channel, m.ReplyTo}
		present, f := b.readThread(ctx, parent)
		if f != nil && !f.lasting() {
			return place{}, f
		}
		if present[m.ID] {
			return parent, nil
		}
	}

	// Newest first and with no lower bound, so that the first page is read whatever the clocks say.
	var found place
	f = b.eachPage(ctx, "conversations.history", func(c *slack.Client, cursor string) (string, error) {
		page, err := c.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{
			ChannelID: channel, Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
		})
		if err != nil {
			return "", err
		}
		next := page.ResponseMetaData.NextCursor
		for _, msg := range page.Messages {
			if tagOf(msg) == m.ID {
				found = place{channel, cmp.Or(msg.ThreadTimestamp, msg.Timestamp)}
				return "", nil
			}
			if seconds, _ := strconv.ParseFloat(msg.Timestamp, 64); int64(seconds) < m.Created.Add(-clockSlack).Unix() {
				next = ""
			}
		}
		return next, nil
	})
	return found, f
}

// readThread returns the tags and file names in a thread.
func (b *SlackBot) readThread(ctx context.Context, thread place) (map[string]bool, *fault) {
	present := map[string]bool{}
	f := b.eachPage(ctx, "conversations.replies", func(c *slack.Client, cursor string) (string, error) {
		replies, _, next, err := c.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{
			ChannelID: thread.channel, Timestamp: thread.thread, Cursor: cursor, Limit: pageSize, IncludeAllMetadata: true,
		})
		for _, msg := range replies {
			present[tagOf(msg)] = true
			for _, file := range msg.Files {
				present[file.Name] = true
			}
		}
		return next, err
	})
	return present, f
}

// channelID turns a name, which is enough to post, into the ID that reading takes.
func (b *SlackBot) channelID(ctx context.Context) (string, *fault) {
	if isChannelID(b.channel) {
		return b.channel, nil
	}
	var id string
	why := &fault{}
	why.Err = b.api.errorf("the app is in no channel named %s", b.channel)
	why.explain("not_in_channel")
	// Each kind takes a scope of its own, and asking for both fails if either is missing.
	for _, kind := range []string{"public_channel", "private_channel"} {
		f := b.eachPage(ctx, "users.conversations", func(c *slack.Client, cursor string) (string, error) {
			channels, next, err := c.GetConversationsForUserContext(ctx, &slack.GetConversationsForUserParameters{
				Types: []string{kind}, Cursor: cursor, Limit: pageSize, ExcludeArchived: true,
			})
			for _, channel := range channels {
				if strings.EqualFold(channel.Name, strings.TrimPrefix(b.channel, "#")) {
					id, next = channel.ID, ""
				}
			}
			return next, err
		})
		switch {
		case f == nil && id != "":
			return id, nil
		case f != nil && !f.lasting():
			return "", f
		case f != nil && why.code == "not_in_channel":
			why = f
		}
	}
	return "", why
}

// isChannelID relies on channel names being lower case.
func isChannelID(channel string) bool {
	return strings.ContainsAny(channel[:1], "CGD") && channel == strings.ToUpper(channel)
}

// eachPage calls read until it returns no cursor, for maxPages at most.
func (b *SlackBot) eachPage(ctx context.Context, method string, read func(c *slack.Client, cursor string) (string, error)) *fault {
	var cursor string
	for range maxPages {
		f := b.api.call(ctx, method, func(c *slack.Client) (err error) {
			cursor, err = read(c, cursor)
			return err
		})
		if f != nil || cursor == "" {
			return f
		}
	}
	return nil
}
