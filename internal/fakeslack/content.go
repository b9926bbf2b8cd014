package fakeslack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	maxBlocks = 50
	// Slack documents no total. This is below the smallest that it is reported to have refused.
	maxBlocksBytes = 11_000
	// Slack splits longer text, which would cut a code block in two. Here that is an error.
	maxText = 4000
)

var (
	markup   = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>`)
	bareLink = regexp.MustCompile(`https?://[^\s<>]+`)
	footer   = regexp.MustCompile(`watcher message (\S+)\s*$`)
	entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// node is a block or an element at any depth.
type node struct {
	Type     string          `json:"type"`
	Text     json.RawMessage `json:"text"`
	Style    json.RawMessage `json:"style"`
	URL      string          `json:"url"`
	Name     string          `json:"name"`
	Elements []node          `json:"elements"`
}

// reader works out what Slack would show.
type reader struct {
	Posted
	lines   []string
	invalid bool
}

// read returns a message as it would be shown, or the code that Slack would refuse it with.
func read(text string, rawBlocks []byte, parse string) (Posted, string) {
	var blocks []node
	switch {
	case len(rawBlocks) > 0 && json.Unmarshal(rawBlocks, &blocks) != nil:
		return Posted{}, "invalid_blocks_format"
	case len(blocks) > maxBlocks:
		return Posted{}, "invalid_blocks"
	case len(rawBlocks) > maxBlocksBytes:
		return Posted{}, "msg_blocks_too_long"
	case len(blocks) == 0 && text == "":
		return Posted{}, "no_text"
	case utf8.RuneCountInString(text) > maxText:
		return Posted{}, "msg_too_long"
	}
	var r reader
	// Beside blocks the text shows only in notifications, but its mentions still act.
	shown := r.mrkdwn(text, parse == "none")
	if r.Plain = len(blocks) == 0; r.Plain {
		for i, piece := range strings.Split(shown, "```") {
			if piece = strings.Trim(piece, "\n"); piece == "" {
				continue
			}
			r.lines = append(r.lines, piece)
			if i%2 == 1 {
				r.Code = append(r.Code, piece)
			}
		}
	}
	for _, b := range blocks {
		r.block(b)
	}
	if r.invalid {
		return Posted{}, "invalid_blocks"
	}
	r.Text = strings.Join(r.lines, "\n")
	if id := footer.FindStringSubmatch(r.Text); id != nil {
		r.ID = id[1]
	}
	return r.Posted, ""
}

func (r *reader) require(ok bool) { r.invalid = r.invalid || !ok }

// mrkdwn notes what would act in text. Verbatim stops bare addresses, but not the forms in brackets.
func (r *reader) mrkdwn(text string, verbatim bool) string {
	if !verbatim {
		r.Links = append(r.Links, bareLink.FindAllString(markup.ReplaceAllString(text, " "), -1)...)
	}
	return entities.Replace(markup.ReplaceAllStringFunc(text, func(form string) string {
		parts := markup.FindStringSubmatch(form)
		if strings.ContainsAny(form[1:2], "!@#") {
			r.Mentions = append(r.Mentions, parts[1])
		} else {
			r.Links = append(r.Links, parts[1])
		}
		return cmp.Or(parts[2], parts[1])
	}))
}

// block knows rich text alone, the one kind of block in which others' text stays text.
func (r *reader) block(b node) {
	r.require(b.Type == "rich_text" && len(b.Elements) > 0)
	for _, e := range b.Elements {
		r.richText(e)
	}
}

// text returns the text of n, which Slack does not allow to be empty.
func (r *reader) text(n node) string {
	var text string
	r.require(json.Unmarshal(n.Text, &text) == nil && text != "")
	return text
}

func (r *reader) richText(n node) {
	r.require(len(n.Elements) > 0)
	switch n.Type {
	case "rich_text_list":
		r.require(string(n.Style) == `"bullet"` || string(n.Style) == `"ordered"`)
		for _, item := range n.Elements {
			r.require(item.Type == "rich_text_section")
			r.richText(item)
		}
	case "rich_text_section", "rich_text_quote":
		r.lines = append(r.lines, r.inline(n.Elements))
	case "rich_text_preformatted":
		code := r.inline(n.Elements)
		r.lines, r.Code = append(r.lines, code), append(r.Code, code)
	default:
		r.invalid = true
	}
}

func (r *reader) inline(elements []node) string {
	var line strings.Builder
	for _, e := range elements {
		switch e.Type {
		case "text":
			line.WriteString(r.text(e))
		case "link":
			r.require(e.URL != "" && len(e.URL) <= 3000)
			r.Links = append(r.Links, e.URL)
			if e.Text == nil {
				line.WriteString(e.URL)
			} else {
				line.WriteString(r.text(e))
			}
		case "emoji":
			r.require(e.Name != "")
			line.WriteString(":" + e.Name + ":")
		case "user", "usergroup", "channel", "broadcast":
			r.Mentions = append(r.Mentions, e.Type)
		default:
			r.invalid = true
		}
	}
	return line.String()
}
