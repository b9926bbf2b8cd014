package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"webmcp-watcher/internal/visible"
)

const (
	maxDetailPages = 5
	maxImages      = 10
	maxImageBytes  = 10 << 20
	// Uploads go to a host of their own, which a firewall may block for good while messages pass.
	maxImageTries = 3
)

// part is one reply in a message's thread: a page of details or an image.
type part struct {
	// key is what recognises the part in Slack: its tag, or its file's name.
	key   string
	page  []Section
	image *Image
}

func threadParts(m Message) []part {
	var parts []part
	for i, page := range richFormat().pages(m.Details, maxDetailPages) {
		parts = append(parts, part{key: fmt.Sprintf("%s/%d", m.ID, i+1), page: page})
	}
	for i := range min(len(m.Images), maxImages) {
		parts = append(parts, part{key: fileName(m, i), image: &m.Images[i]})
	}
	return parts
}

// fileName is unique to the message and the image, since a file cannot carry a tag.
func fileName(m Message, i int) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.TrimSuffix(strings.ToLower(m.Images[i].Name), ".png"))
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d", m.ID, i))
	return fmt.Sprintf("%.60s-%x.png", cmp.Or(name, "screenshot"), sum[:4])
}

// fillThread posts the parts that p has not counted yet.
func (b *SlackBot) fillThread(ctx context.Context, m Message, p *Progress) *fault {
	parts, thread := threadParts(m), place{p.Channel, p.Thread}
	if p.Thread == "" { // Another kind of sender posted the message.
		return nil
	}
	var present map[string]bool
	if p.Uncertain && p.Parts < len(parts) {
		var f *fault
		switch present, f = b.readThread(ctx, thread); {
		case f == nil:
		case !f.lasting():
			return f
		case f.threadRefused():
			p.warn("details left out", f)
			p.Parts = len(parts)
		default:
			p.warn("posted without checking for an earlier copy", f)
		}
	}
	for ; p.Parts < len(parts); p.Parts, p.Tries = p.Parts+1, 0 {
		var f *fault
		switch next := parts[p.Parts]; {
		case present[next.key]:
		case next.image != nil:
			f = b.postImage(ctx, p, next, thread)
		default:
			f = b.postPage(ctx, p, next, thread)
		}
		if f != nil && p.Tries >= maxImageTries {
			// Only images are left, and each would hold up later messages just as long.
			p.warn("screenshots left out", f)
			p.Parts, p.Tries = len(parts), 0
			return nil
		}
		if f != nil {
			return f
		}
	}
	return nil
}

func (b *SlackBot) postPage(ctx context.Context, p *Progress, page part, thread place) *fault {
	_, f := b.post(ctx, p, Message{ID: page.key, Sections: page.page}, thread)
	if f != nil && (f.rejected || f.threadRefused()) {
		p.warn("details left out", f)
		return nil
	}
	return f
}

// postImage gives the image up where another try cannot help, and otherwise counts the failure.
func (b *SlackBot) postImage(ctx context.Context, p *Progress, file part, thread place) *fault {
	png := file.image.PNG
	if len(png) == 0 || len(png) > maxImageBytes {
		err := fmt.Errorf("%s has %d bytes; the limit is 1 byte to %d MiB", file.key, len(png), maxImageBytes>>20)
		p.warn("screenshot left out", &fault{Failure: Failure{Err: err}})
		return nil
	}
	// A title may be read as markup, and shows entities as typed, so the brackets are swapped.
	title := strings.NewReplacer("<", "‹", ">", "›").Replace(clip(visible.Line(cmp.Or(file.image.Title, file.image.Name)), maxTitle))
	f := b.api.call(ctx, "file upload", func(c *slack.Client) error {
		_, err := c.UploadFileContext(ctx, slack.UploadFileParameters{
			Reader: bytes.NewReader(png), FileSize: len(png), Filename: file.key, Title: title, AltTxt: title,
			Channel: thread.channel, ThreadTimestamp: thread.thread,
		})
		return err
	})
	switch {
	case f == nil:
	case f.lasting():
		p.warn("screenshot left out", f)
		return nil
	case f.RetryAfter == 0:
		p.Tries++
	}
	return f
}
