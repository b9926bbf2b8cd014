package secret

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// generations is how many values of one name stay masked: a server may still quote a token that was just replaced.
const generations = 4

// remembered belongs to the process, since a token is obtained far from the code that prints.
var remembered struct {
	sync.Mutex
	byName   map[string][][]String
	redactor *strings.Replacer
}

// Remember has Redact mask secrets that appear while the program runs, such as an OAuth token or
// a file that was read again. name says whose they are, so that old ones can be forgotten.
func Remember(name string, secrets ...String) {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(s String) bool { return len(s) < shortest })
	r := &remembered
	r.Lock()
	defer r.Unlock()
	if r.byName == nil {
		r.byName = map[string][][]String{}
	}
	held := r.byName[name]
	if len(held) > 0 && slices.Equal(held[len(held)-1], secrets) {
		return
	}
	held = append(held, secrets)
	r.byName[name], r.redactor = held[max(0, len(held)-generations):], nil
}

// Redact masks the secrets that were given to Remember.
func Redact(text string) string {
	r := &remembered
	r.Lock()
	defer r.Unlock()
	if r.redactor == nil {
		var all []String
		for held := range maps.Values(r.byName) {
			all = append(all, slices.Concat(held...)...)
		}
		r.redactor = Redactor(all...)
	}
	return r.redactor.Replace(text)
}
