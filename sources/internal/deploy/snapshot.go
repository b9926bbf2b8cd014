// Package deploy tells one deploy of a site from the next, without a browser.
package deploy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxNamesInNote = 5

// Snapshot is one sight of a page's scripts. It holds digests and paths, and none of their text.
type Snapshot struct {
	Parts []Part `json:"parts"`
	// Varying are the shapes of the parts whose values differed between loads of one deploy.
	Varying []string `json:"varying,omitempty"`
}

// Part is a script, or a piece of markup that declares a tool.
type Part struct {
	Name string `json:"name"`
	// Content is a digest of the text, and Shape of the text with its strings and numbers left out.
	Content string `json:"content"`
	Shape   string `json:"shape"`

	// Address is a digest of the part's URL. With ETag and Imports it saves fetching the part again.
	Address string   `json:"address,omitempty"`
	ETag    string   `json:"etag,omitempty"`
	Imports []string `json:"imports,omitempty"`
}

// Digest is a short hash of some texts.
func Digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

// Digest names the deploy. s may be nil.
func (s *Snapshot) Digest() string {
	if s == nil {
		return ""
	}
	return Digest(s.identities(s.Varying)...)
}

// Differences says what was deployed since old, in a note or none. A nil old differs in nothing.
func (s *Snapshot) Differences(old *Snapshot) []string {
	if old == nil {
		return nil
	}
	varying := slices.Concat(s.Varying, old.Varying)
	if slices.Equal(s.identities(varying), old.identities(varying)) {
		return nil
	}
	names := slices.Concat(s.namesNotIn(old, varying), old.namesNotIn(s, varying))
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > maxNamesInNote {
		names = append(names[:maxNamesInNote], fmt.Sprintf("and %d more", len(names)-maxNamesInNote))
	}
	return []string{"changed: " + strings.Join(names, ", ")}
}

func (s *Snapshot) namesNotIn(other *Snapshot, varying []string) []string {
	var names []string
	known := other.identities(varying)
	for _, part := range s.Parts {
		if !slices.Contains(known, part.identity(varying)) {
			names = append(names, part.Name)
		}
	}
	return names
}

// identities leave out addresses, so that a cache-busting query is no deploy.
func (s *Snapshot) identities(varying []string) []string {
	ids := make([]string, len(s.Parts))
	for i, part := range s.Parts {
		ids[i] = part.identity(varying)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (p Part) identity(varying []string) string {
	if slices.Contains(varying, p.Shape) {
		return p.Shape
	}
	return p.Content
}

// learn marks the parts that have other values in each of three loads, and reports whether that
// explains every difference. Two loads would not do: a deploy that is rolling out also has two forms.
func (s *Snapshot) learn(second, third *Snapshot) bool {
	inFirst, inSecond := s.identities(nil), second.identities(nil)
	for _, part := range third.Parts {
		fresh := !slices.Contains(inFirst, part.Content) && !slices.Contains(inSecond, part.Content)
		if fresh && !slices.Contains(s.Varying, part.Shape) {
			s.Varying = append(s.Varying, part.Shape)
		}
	}
	return s.Differences(second) == nil && s.Differences(third) == nil
}

// inherit keeps what old had learnt about the parts that are still there.
func (s *Snapshot) inherit(old *Snapshot) {
	for _, shape := range old.Varying {
		if slices.ContainsFunc(s.Parts, func(p Part) bool { return p.Shape == shape }) {
			s.Varying = append(s.Varying, shape)
		}
	}
}

var (
	// A clock that ticks in seconds looks the same in two quick loads, so times are known by their form.
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?` +
		`|(Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (\d\d? \w{3}|\w{3} \d\d?) \d{4} \d\d:\d\d:\d\d` +
		`|\b[12]\d{9}(\d{3}){0,3}(\.\d+)?\b`)
	// Likewise a nonce that lasts for a session, or for as long as a cache keeps the page, is known by its name.
	nonce   = regexp.MustCompile(`(?i)((?:nonce|csrf|xsrf)[\w-]*\\?["']?\]?\s*[:=]\s*\\?["'])[\w+/=.:-]+`)
	literal = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`" + `|-?\b\d[\w.]*`)
)

// exactPart is text in which every byte counts.
func exactPart(name, text string) Part {
	digest := Digest(text)
	return Part{Name: name, Content: digest, Shape: digest}
}

// generatedPart is a script that a server may write anew for each request.
func generatedPart(name, text string) Part {
	steady := nonce.ReplaceAllString(timestamp.ReplaceAllString(text, "0"), "$1")
	return Part{Name: name, Content: Digest(steady), Shape: Digest("shape", literal.ReplaceAllString(steady, "0"))}
}
