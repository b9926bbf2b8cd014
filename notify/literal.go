package notify

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"webmcp-watcher/internal/visible"
)

const maxURLBytes = 1000

// literal returns m with text that is safe to show anywhere and links that are safe to follow.
// Empty lines and sections are dropped, since Slack refuses empty text.
func literal(m Message) Message {
	m.ID = visible.Line(m.ID)
	m.Headline = strings.TrimSpace(visible.Line(m.Headline))
	m.Link = webAddress(m.Link)
	m.Sections = literalSections(m.Sections)
	m.Details = literalSections(m.Details)
	return m
}

func literalSections(sections []Section) []Section {
	var kept []Section
	for _, s := range sections {
		clean := Section{Title: strings.TrimSpace(visible.Line(s.Title)), Keep: s.Keep}
		for _, line := range s.Lines {
			switch address := webAddress(line.URL); {
			case strings.TrimSpace(line.Text) == "":
				if address != "" {
					clean.Lines = append(clean.Lines, Line{Text: address, URL: address})
				}
			case line.Code:
				clean.Lines = append(clean.Lines, Line{Text: visible.Lines(line.Text), Code: true})
			default:
				clean.Lines = append(clean.Lines, Line{Text: visible.Line(line.Text), URL: address})
			}
		}
		if clean.Title != "" || len(clean.Lines) > 0 {
			kept = append(kept, clean)
		}
	}
	return kept
}

// webAddress returns raw if it is a plain http or https address, else nothing. A user name is
// refused because it can pose as the host, or be a password.
func webAddress(raw string) string {
	u, err := url.Parse(raw)
	if err != nil || !isWeb(u) || u.User != nil {
		return ""
	}
	var out strings.Builder
	for _, b := range []byte(u.String()) {
		if b <= ' ' || b > '~' || strings.IndexByte("<>|`\"", b) >= 0 {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	if jsonSize(out.String()) > maxURLBytes {
		return ""
	}
	return out.String()
}

func isWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// clip shortens text to at most limit characters.
func clip(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return string(runes[:limit-1]) + "…"
}

// jsonSize is the size of v on the wire, where one "<" takes six bytes.
func jsonSize(v any) int {
	encoded, _ := json.Marshal(v) // Only this package's own plain values are measured.
	return len(encoded)
}
