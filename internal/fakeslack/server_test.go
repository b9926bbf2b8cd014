package fakeslack_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/slack-go/slack"

	"webmcp-watcher/internal/fakeslack"
)

// Other tests lean on this server to object, so these show that it does.

func section(text string) slack.Block {
	return slack.NewRichTextBlock("", slack.NewRichTextSection(slack.NewRichTextSectionTextElement(text, nil)))
}

func TestRefusesWhatSlackRefuses(t *testing.T) {
	s := fakeslack.New(t)
	client := slack.New(s.Token, slack.OptionAPIURL(s.APIURL()))
	for name, tt := range map[string]struct {
		blocks []slack.Block
		code   string
	}{
		"nothing":         {nil, "no_text"},
		"51 blocks":       {slices.Repeat([]slack.Block{section("x")}, 51), "invalid_blocks"},
		"long in all":     {slices.Repeat([]slack.Block{section(strings.Repeat("x", 3000))}, 4), "msg_blocks_too_long"},
		"empty rich text": {[]slack.Block{section("")}, "invalid_blocks"},
	} {
		_, _, err := client.PostMessageContext(t.Context(), s.Channel, slack.MsgOptionBlocks(tt.blocks...))
		if refusal, _ := errors.AsType[slack.SlackErrorResponse](err); refusal.Err != tt.code {
			t.Errorf("%s: got %v, want %s", name, err, tt.code)
		}
	}
}

func TestSeesMentionsAndLinks(t *testing.T) {
	s := fakeslack.New(t)
	msg := &slack.WebhookMessage{Text: "<!here> &lt;@U1&gt; <https://a.example|a> https://b.example"}
	if err := slack.PostWebhookContext(t.Context(), s.WebhookURL(), msg); err != nil {
		t.Fatal(err)
	}
	got := s.Messages()[0]
	if !slices.Equal(got.Mentions, []string{"!here"}) || len(got.Links) != 2 || !got.Unfurls || got.Text != "!here <@U1> a https://b.example" {
		t.Errorf("got %+v", got)
	}
}

func TestHistoryStripsThePayloadUnlessAsked(t *testing.T) {
	s := fakeslack.New(t)
	client := slack.New(s.Token, slack.OptionAPIURL(s.APIURL()))
	tag := slack.MsgOptionMetadata(slack.SlackMetadata{EventType: "e", EventPayload: map[string]any{"id": "1"}})
	if _, _, err := client.PostMessageContext(t.Context(), s.Channel, slack.MsgOptionText("x", false), tag); err != nil {
		t.Fatal(err)
	}
	for _, all := range []bool{false, true} {
		page, err := client.GetConversationHistoryContext(t.Context(), &slack.GetConversationHistoryParameters{ChannelID: s.Channel, IncludeAllMetadata: all})
		if err != nil || (page.Messages[0].Metadata.EventPayload != nil) != all {
			t.Errorf("all metadata %v: got %+v, %v", all, page, err)
		}
	}
}
