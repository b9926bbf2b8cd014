package draft

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/secret"
)

const (
	// A list with more items than longestList, or a text with more bytes than longestText, is expected whole only if
	// no part of it varies. One with times or generated ids is a feed, and will have another length next week.
	longestList = 10
	longestText = 200
	// largestWhole is the most bytes of such a value, so that the case can still be read over.
	largestWhole = 8000
	// month must end at the word's end, or "Margherita 12" would be a date.
	month = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)\b`
	// A number past this is a time in seconds, or an id.
	largestQuantity = 1e9
)

var (
	// Two calls a moment apart agree on these, and a run next week will not.
	fleetingKey = regexp.MustCompile(`(?i:time|date|stamp|expir|elapsed|duration|took|latency|version|nonce|token|secret|session|passw|csrf|api_?key|^now$|today)` +
		`|(^|_)(at|ms|ts)$|[a-z](At|Ms)$`)
	fleetingText = regexp.MustCompile(`(?i)\d{4}-\d\d-\d\d|\d{1,2}[/.]\d{1,2}[/.]\d{2,4}|\d:\d\d|[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{16}|\d{9}|[\w-]{32}|` +
		`(127\.0\.0\.1|localhost|\[::1\]):\d`)
	// A date in words changes in parts that hold no digit.
	wordyDate = regexp.MustCompile(`(?i)\b` + month + `\.? \d|\d(st|nd|rd|th)? ` + month + `|\bago\b`)
	// idKey names what a site makes anew for each call.
	idKey = regexp.MustCompile(`(?i:(^|_)id$)|[a-z](Id|ID)$`)
	// tallyKey names what other calls change.
	tallyKey = regexp.MustCompile(`(?i)count|total|left|remain|availab|stock|booked|quantity|qty|balance|size|length|^num`)
	// outcomeKey names a text that says how a call went, in the site's set words.
	outcomeKey = regexp.MustCompile(`(?i)^(|status|state|result|outcome|action|currency|message|error|problem|reason)$`)
)

// stability tells what a result will hold in every run from what it held just now.
type stability struct {
	// input is the call's, filled in. What a result repeats of it is as stable as it is.
	input any
	// unfit matches secrets and today's date.
	unfit *regexp.Regexp
	// compared says that the call was made twice, so that a value which came twice is taken as fixed.
	compared bool
	// afterEffects says that a run reaches the case with other data than the call met.
	afterEffects bool
	// makers holds the inputs and saved values of the cases with effects that ran first. They ran once,
	// so an id that they made came both times, and is still another in each run.
	makers []map[string]any
}

// isMade reports whether an id may have been made by an earlier case, as opposed to given to it or saved by name.
func (s stability) isMade(key string, id any) bool {
	input, _ := s.input.(map[string]any)
	text, isText := id.(string)
	return len(s.makers) > 0 && !slices.ContainsFunc(append([]map[string]any{input}, s.makers...), func(given map[string]any) bool {
		return given[key] == id || isText && hasText(given, text)
	})
}

// expect returns what all the results of one call meet: values where they are stable, and shapes elsewhere.
func (s stability) expect(results []any) any { return s.value("", results, shapeDepth) }

func (s stability) value(key string, values []any, depth int) any {
	kind := match.TypeOf(values[0])
	mixed := slices.ContainsFunc(values, func(value any) bool { return match.TypeOf(value) != kind })
	var want any
	switch {
	case mixed || depth == 0:
	case kind == "object":
		want = s.object(values, depth)
	case kind == "array":
		want = s.list(key, values, depth)
	case kind == "string":
		want = s.text(key, values)
	case kind != "null" && s.keepsScalar(key, values):
		want = values[0]
	}
	if want == nil {
		return sharedShape(values, depth)
	}
	return want
}

func (s stability) object(objects []any, depth int) any {
	fields := sharedFields(objects, depth)
	if len(fields) == 0 {
		return nil
	}
	for key := range fields {
		var values []any
		for _, object := range objects {
			values = append(values, object.(map[string]any)[key])
		}
		fields[key] = s.value(key, values, depth-1)
	}
	return fields
}

// itemOfMakers finds the item that repeats most of what the earlier cases were given, or else the first.
// The others may be left over from earlier visits, and be gone by the next run.
func (s stability) itemOfMakers(items []any) (best int) {
	most := 0
	for i, item := range items {
		repeats := 0
		match.MapTexts(item, func(text string) any {
			if slices.ContainsFunc(s.makers, func(given map[string]any) bool { return hasText(given, text) }) {
				repeats++
			}
			return text
		})
		if repeats > most {
			best, most = i, repeats
		}
	}
	return best
}

func (s stability) list(key string, lists []any, depth int) any {
	length := len(lists[0].([]any))
	if slices.ContainsFunc(lists, func(list any) bool { return len(list.([]any)) != length }) {
		return nil
	}
	item := func(i int) any {
		var values []any
		for _, list := range lists {
			values = append(values, list.([]any)[i])
		}
		return s.value(key, values, depth-1)
	}
	fixed := s.isFixed()
	input, _ := s.input.(map[string]any)
	switch {
	case length == 0 && fixed && len(input) > 0:
		return []any{} // a search that finds nothing, as opposed to a basket that is still empty
	case length == 0:
		return nil
	case !s.compared:
		return map[string]any{"$contains": item(length - 1)} // where a call adds what it made
	case !fixed:
		return map[string]any{"$contains": item(s.itemOfMakers(lists[0].([]any)))}
	}
	items := make([]any, length)
	for i := range items {
		items[i] = item(i)
	}
	if length > longestList && (len(match.JSON(items)) > largestWhole || !reflect.DeepEqual(items, lists[0])) {
		return map[string]any{"$contains": items[0]}
	}
	return items
}

// isFixed reports whether a run meets the data that the call met twice.
func (s stability) isFixed() bool { return s.compared && !s.afterEffects }

func (s stability) keepsScalar(key string, values []any) bool {
	number, isNumber := values[0].(float64)
	switch {
	case slices.ContainsFunc(values, func(value any) bool { return value != values[0] }):
		return false
	case s.afterEffects && tallyKey.MatchString(key) && (isNumber || s.compared):
		return false
	case !isNumber:
		return true
	case fleetingKey.MatchString(key) || number > largestQuantity || idKey.MatchString(key) && s.isMade(key, number):
		return false
	}
	input, _ := s.input.(map[string]any)
	return s.compared || input[key] == values[0] && !tallyKey.MatchString(key)
}

// text returns the text itself, a pattern with its stable words, or nil.
func (s stability) text(key string, values []any) any {
	first := values[0].(string)
	same := !slices.ContainsFunc(values, func(value any) bool { return value != first })
	long := len(first) > longestText
	switch {
	case strings.Contains(first, secret.Mask):
		return nil
	case same && s.isInput(first):
		return first
	case fleetingKey.MatchString(key) || wordyDate.MatchString(first):
		return nil
	case long && (!s.isFixed() || len(first) > largestWhole):
		return nil
	case !s.compared && !outcomeKey.MatchString(key), idKey.MatchString(key) && s.isMade(key, first):
		return nil
	}
	words := strings.Fields(first)
	patterns, kept := make([]string, len(words)), 0
	for i, word := range words {
		patterns[i] = `\S+`
		if alwaysAt(i, words, values) && s.keepsWord(word, key, first) {
			patterns[i] = regexp.QuoteMeta(word)
			kept++
		} else if alwaysNumeric(i, values) {
			patterns[i] = anyNumeric
		}
	}
	switch {
	case same && kept == len(words):
		return first
	// What is mostly data has no wording to hold to.
	case long || kept == 0 || 2*kept < len(words):
		return nil
	}
	pattern := "^" + strings.Join(patterns, " ") + "$"
	if slices.ContainsFunc(values, func(text any) bool { return !regexp.MustCompile(pattern).MatchString(text.(string)) }) {
		return nil // its words are apart by other than one space
	}
	return map[string]any{"$pattern": pattern}
}

// anyNumeric stands for a number in a text. It asks for a digit, so that "$NaN" and "undefined" fail.
const anyNumeric = `\S*\d\S*`

// numericWord has digits and no letter. One with both may be a random id, and the next may have no digit.
var numericWord = regexp.MustCompile(`^\PL*\d\PL*$`)

func alwaysNumeric(index int, texts []any) bool {
	return !slices.ContainsFunc(texts, func(text any) bool {
		words := strings.Fields(text.(string))
		return index >= len(words) || !numericWord.MatchString(words[index])
	})
}

// alwaysAt reports whether all the texts have as many words as the first, and the same one at an index.
func alwaysAt(index int, first []string, texts []any) bool {
	return !slices.ContainsFunc(texts, func(text any) bool {
		words := strings.Fields(text.(string))
		return len(words) != len(first) || words[index] != first[index]
	})
}

// keepsWord reports whether a word that came each time, in a text under a key, will be there in every run.
func (s stability) keepsWord(word, key, text string) bool {
	bare := strings.TrimFunc(word, unicode.IsPunct)
	input, _ := s.input.(map[string]any)
	switch {
	case s.unfit.MatchString(word):
		return false
	case s.compared && len(input) > 0 && moneyWord.MatchString(word) && !tallyKey.MatchString(key+" "+text):
		return true // a price, which answers an input, as opposed to a basket's total
	case fleetingText.MatchString(word), looksGenerated(word) && s.isMade("", bare):
		return false
	case s.isInput(bare), s.isFixed():
		return true
	case s.compared:
		// Earlier cases change the numbers in a sentence. One that stands alone is a name or an id.
		return !strings.ContainsFunc(word, unicode.IsDigit) || word == strings.TrimSpace(text)
	}
	return !strings.ContainsFunc(word, unicode.IsDigit) && !codeLike.MatchString(word)
}

// moneyWord is an amount with the sign of its currency.
var moneyWord = regexp.MustCompile(`^\p{P}*(\p{Sc}\d[\d.,]*|\d[\d.,]*\p{Sc})\p{P}*$`)

// codeLike matches a reference that happens to have no digit, such as QXZRT.
var codeLike = regexp.MustCompile(`\p{Lu}{4}|#`)

// looksGenerated reports whether a word is like a reference: a code, or letters mixed with digits.
func looksGenerated(word string) bool {
	return codeLike.MatchString(word) || strings.ContainsFunc(word, unicode.IsDigit) && !numericWord.MatchString(word)
}

func (s stability) isInput(text string) bool { return hasText(s.input, text) }

// hasText reports whether a text is one of a value's, or a word of one.
func hasText(value any, text string) (found bool) {
	match.MapTexts(value, func(given string) any {
		found = found || given == text || slices.Contains(strings.Fields(given), text)
		return given
	})
	return found && text != ""
}
