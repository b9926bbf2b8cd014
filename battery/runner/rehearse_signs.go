package runner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"webmcp-watcher/battery/internal/browser"
)

var (
	readsLikeError = regexp.MustCompile(`(?i)\b(wrong|invalid|incorrect|failed|error|denied|unable|cannot|can.t|could not|couldn.t|try again|is required)\b`)
	// passing matches what will be gone in a moment, or tomorrow.
	passing = regexp.MustCompile(`(?i)(…|\.\.\.)$|\b(loading|please wait|ago|today|morning|afternoon|evening|(mon|tues|wednes|thurs|fri|satur|sun)day)\b|` +
		`\d\W*` + month + `\b|\b` + month + `\W*\d`)
	// unspellable matches what a selector would read as its own syntax, or a step as a name.
	unspellable  = regexp.MustCompile(`>>|\{\{|^["'/]|\\`)
	saysSignedIn = regexp.MustCompile(`(?i)\b(signed|logged) in\b|\b(my|your) (account|profile)\b`)
	digits       = regexp.MustCompile(`\d+`)
)

const month = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|nov(ember)?|dec(ember)?)`

// sign is a selector for a text that was not there before.
type sign struct {
	browser.Text
	selector string
	// counts says that only a number in it is new.
	counts bool
}

// loginSigns prefers what stays on each page to what greets once.
func loginSigns(before, after []browser.Text) []string {
	lasting := slices.DeleteFunc(newSigns(before, after), func(s sign) bool { return s.counts })
	return ranked(lasting, func(s sign) int {
		switch {
		case s.Control != "" && signingOut.MatchString(wordsOf(s.Text.Text)):
			return 0
		case s.Announced:
			return 5
		case saysSignedIn.MatchString(s.Text.Text):
			return 1
		case s.InFrame && s.Control != "":
			return 2
		case s.Heading:
			return 3
		}
		return 4
	})
}

// outcomeSigns prefers what the page announces.
func outcomeSigns(before, after []browser.Text) []string {
	return ranked(newSigns(before, after), func(s sign) int {
		switch {
		case s.counts && s.Announced:
			return 4
		case s.counts:
			return 5
		case s.Announced:
			return 0
		case s.Heading:
			return 1
		case s.Control != "":
			return 3
		}
		return 2
	})
}

func ranked(signs []sign, rank func(sign) int) []string {
	slices.SortStableFunc(signs, func(a, b sign) int { return cmp.Compare(rank(a), rank(b)) })
	var selectors []string
	for _, s := range signs {
		selectors = append(selectors, s.selector)
	}
	return selectors
}

// newSigns leaves out a text that was a part of an earlier one, since its selector would have matched that.
func newSigns(before, after []browser.Text) []sign {
	var earlier strings.Builder
	for _, t := range before {
		earlier.WriteString(strings.ToLower(t.Text) + "\n")
	}
	earlierShapes := digits.ReplaceAllString(earlier.String(), "0")
	var signs []sign
	for _, t := range after {
		text := firstWords(t.Text)
		lower := strings.ToLower(text)
		if strings.Contains(earlier.String(), lower) || unspellable.MatchString(text) || passing.MatchString(t.Text) || readsLikeError.MatchString(t.Text) {
			continue
		}
		s := sign{Text: t, selector: "text=" + text}
		switch hasNumber := digits.MatchString(text); {
		case !strings.ContainsFunc(text, unicode.IsLetter):
			continue // it would match any price or count
		case hasNumber && strings.Contains(earlierShapes, digits.ReplaceAllString(lower, "0")):
			s.selector, s.counts = countSelector(text), true
		case hasNumber:
			s.selector = "text=/" + digits.ReplaceAllLiteralString(regexp.QuoteMeta(text), `\d+`) + "/"
		case t.Control != "" && text == t.Text && !strings.Contains(text, `"`):
			s.selector = "role=" + t.Control + `[name="` + text + `"]`
		}
		signs = append(signs, s)
	}
	return signs
}

// countSelector keeps a number at either end of a text from matching a longer one, as "Orders: 1" would "Orders: 10".
func countSelector(text string) string {
	pattern := regexp.QuoteMeta(text)
	if strings.TrimLeftFunc(text, unicode.IsDigit) != text {
		pattern = `(?<!\d[.,]?)` + pattern
	}
	if strings.TrimRightFunc(text, unicode.IsDigit) != text {
		pattern += `(?![.,]?\d)`
	}
	return "text=/" + pattern + "/"
}

func firstWords(text string) string {
	const most = 10
	all := strings.Fields(text)
	return strings.Join(all[:min(most, len(all))], " ")
}
