// Package secret holds text that must never reach a log, a report or the database.
package secret

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// Mask stands in for a secret wherever one would be shown.
const Mask = "[redacted]"

// String prints, logs and marshals as Mask. Only Reveal gives the text.
type String string

// Reveal returns the text, for the one place that has to send it.
func (s String) Reveal() string { return string(s) }

func (String) String() string { return Mask }

// GoString covers the %#v verb.
func (String) GoString() string { return Mask }

// MarshalText covers JSON, YAML and slog.
func (String) MarshalText() ([]byte, error) { return []byte(Mask), nil }

// Redactor returns a replacer that masks each secret, as written and as it appears in a URL.
func Redactor(secrets ...String) *strings.Replacer {
	var forms []string
	for _, s := range secrets {
		if text := s.Reveal(); text != "" {
			forms = append(forms, text, url.QueryEscape(text), url.PathEscape(text))
		}
	}
	// Longest first, or a secret that starts another would leave the rest of that one readable.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := make([]string, 0, 2*len(forms))
	for _, form := range forms {
		pairs = append(pairs, form, Mask)
	}
	return strings.NewReplacer(pairs...)
}
