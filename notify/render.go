package notify

import (
	"cmp"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"
)

const (
	maxBlocks = 50
	// Slack documents no total, but has refused blocks holding little over 11,000 characters.
	maxBlocksBytes = 10_000
	maxCodeBytes   = 4000
	// Slack splits longer text into several messages.
	maxTextBytes      = 4000
	maxPlainCodeBytes = 2000

	fence   = "```"
	idLabel = "watcher message "
)

// post is a message in the form that Slack takes. Without blocks, text is all there is.
type post struct {
	text   string
	blocks []slack.Block
}

func richFormat() format {
	return format{
		fits: func(m Message) bool {
			b := blocks(m)
			return len(b) <= maxBlocks && jsonSize(b) <= maxBlocksBytes
		},
		fitsCode: func(code string) bool { return jsonSize(code) <= maxCodeBytes },
	}
}

// richPost lays a literal message out as blocks. Its text is what a notification shows.
func richPost(m Message) post {
	m = richFormat().fit(m)
	return post{text: slackutilsx.EscapeMessage(cmp.Or(m.Headline, "Details")), blocks: blocks(m)}
}

// blocks uses rich text alone. Slack parses no markup in it, so nothing needs escaping, and mrkdwn
// has no escape for its asterisks and backticks anyway.
func blocks(m Message) []slack.Block {
	var out []slack.Block
	add := func(elements ...slack.RichTextElement) { out = append(out, slack.NewRichTextBlock("", elements...)) }
	if m.Headline != "" {
		emoji := &slack.RichTextSectionEmojiElement{Type: slack.RTSEEmoji, Name: m.Tone.emoji()}
		add(slack.NewRichTextSection(emoji, bold(" "+m.Headline)))
	}
	for _, s := range m.Sections {
		add(sectionElements(s)...)
	}
	var footer []slack.RichTextSectionElement
	if m.Link != "" {
		footer = append(footer, slack.NewRichTextSectionLinkElement(m.Link, "Full report", nil))
	}
	if m.ID != "" {
		label := idLabel + m.ID
		if m.Link != "" {
			label = " · " + label
		}
		footer = append(footer, slack.NewRichTextSectionTextElement(label, &slack.RichTextSectionTextStyle{Italic: true}))
	}
	if len(footer) > 0 {
		add(slack.NewRichTextSection(footer...))
	}
	return out
}

func sectionElements(s Section) []slack.RichTextElement {
	var out []slack.RichTextElement
	if s.Title != "" {
		out = append(out, slack.NewRichTextSection(bold(s.Title)))
	}
	var list *slack.RichTextList
	for _, line := range s.Lines {
		var text slack.RichTextSectionElement = slack.NewRichTextSectionTextElement(line.Text, nil)
		if line.URL != "" {
			text = slack.NewRichTextSectionLinkElement(line.URL, line.Text, nil)
		}
		switch {
		case line.Code:
			list = nil
			out = append(out, &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: []slack.RichTextSectionElement{text}})
		case s.Title == "" && len(s.Lines) == 1:
			out = append(out, slack.NewRichTextSection(text))
		case list == nil:
			list = slack.NewRichTextList(slack.RTEListBullet, 0, slack.NewRichTextSection(text))
			out = append(out, list)
		default:
			list.Elements = append(list.Elements, slack.NewRichTextSection(text))
		}
	}
	return out
}

func bold(text string) slack.RichTextSectionElement {
	return slack.NewRichTextSectionTextElement(text, &slack.RichTextSectionTextStyle{Bold: true})
}

func (t Tone) emoji() string {
	switch t {
	case Good:
		return "white_check_mark"
	case Bad:
		return "red_circle"
	case Warning:
		return "warning"
	default:
		return "information_source"
	}
}

// plainPost is for when Slack has refused the blocks: the printed form of a literal message, in a
// code block so that no markup in it acts.
func plainPost(m Message) post {
	f := format{
		fits: func(m Message) bool { return len(fenced(m)) <= maxTextBytes },
		fitsCode: func(code string) bool {
			return len(slackutilsx.EscapeMessage(code)) <= maxPlainCodeBytes && !strings.Contains(code, fence)
		},
	}
	return post{text: fenced(f.fit(m))}
}

func fenced(m Message) string {
	text := plainText(m)
	if m.ID != "" {
		text += "\n" + idLabel + m.ID + "\n"
	}
	return fence + "\n" + slackutilsx.EscapeMessage(strings.ReplaceAll(text, fence, "'''")) + fence
}
