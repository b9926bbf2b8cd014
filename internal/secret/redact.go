package secret

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Redactor returns a replacer that masks each secret and the credentials within it, in every
// form in which a page, a server or a program may give them back.
func Redactor(secrets ...String) *strings.Replacer {
	var pairs []string
	for _, form := range longestFirst(withCuts(Forms(secrets...))) {
		pairs = append(pairs, form, Mask)
	}
	return strings.NewReplacer(pairs...)
}

// RedactError returns an error fit to print or store. It keeps its kind unless it held a secret.
func RedactError(err error, redactor *strings.Replacer) error {
	if err == nil {
		return nil
	}
	if text := Redact(redactor.Replace(err.Error())); text != err.Error() {
		return errors.New(text)
	}
	return err
}

// Forms lists the texts that give a secret away, longest first.
func Forms(secrets ...String) []string {
	var forms []string
	for _, s := range secrets {
		for _, text := range append(partsOf(s.Reveal()), s.Reveal()) {
			forms = append(forms, spellings(text)...)
		}
	}
	return longestFirst(forms)
}

// longestFirst orders texts so that one that starts another does not leave the rest of that one readable.
func longestFirst(texts []string) []string {
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(texts)
}

// asURIComponent turns Go's escaping of a query into that of JavaScript's encodeURIComponent.
var asURIComponent = strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")

func spellings(text string) []string {
	query := url.QueryEscape(text)
	forms := []string{text, query, asURIComponent.Replace(query), url.PathEscape(text), html.EscapeString(text)}
	// A tool's text is often JSON itself, so it is escaped again in the reply that carries it.
	for _, once := range jsonSpellings(text) {
		forms = append(append(forms, once), jsonSpellings(once)...)
	}
	return forms
}

// jsonSpellings are those of JavaScript, Go and Python.
func jsonSpellings(text string) []string {
	plain := inJSON(text, false)
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(plain)) {
		if unit < utf8.RuneSelf {
			ascii.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return []string{plain, inJSON(text, true), ascii.String()}
}

// inJSON is a text as it stands between the quotes of a JSON string.
func inJSON(text string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // every string can be encoded
	return strings.TrimSuffix(strings.TrimPrefix(quoted.String(), `"`), "\"\n")
}

// withCuts adds what is left of each form when a value is cut short for display in the middle of it.
func withCuts(forms []string) []string {
	const shortestCut, longestCut = 4, 500
	for _, form := range forms {
		for cut := range form[:min(len(form), longestCut)] {
			if cut >= shortestCut {
				forms = append(forms, form[:cut]+"…")
			}
		}
	}
	return forms
}
