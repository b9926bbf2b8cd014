package deploy

import (
	"strings"
	"testing"
)

// An import is some of its script's text.
func FuzzMarkup(f *testing.F) {
	f.Add(`<base href="/a/"><script type="module">import b from "./b.js"; import('./c.js')</script><form toolname="d"><input type=password></form>`)
	f.Add(`<script type="importmap">{"imports": {"a": "/a.js"}}</script><link rel=modulepreload href=e.js>`)
	f.Fuzz(func(t *testing.T, page string) {
		for _, script := range append(readMarkup([]byte(page)).inline, page) {
			for _, imported := range importsOf(script) {
				if !strings.Contains(script, imported) {
					t.Errorf("%q is not in %q", imported, script)
				}
			}
		}
	})
}
