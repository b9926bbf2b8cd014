package source

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"webmcp-watcher/battery"
)

// Maps that a real bundler wrote are read in package runner's tests.

// mapOf maps the start of line 1 to line 1 of a source, and column 11 on to its line 3.
func mapOf(source string) string {
	return `{"version": 3, "sources": ["` + source + `"], "names": [], "mappings": "AAAA,UAEA;;AACA"}`
}

const (
	script  = "https://shop.test/assets/app.js"
	comment = "code()\n//# sourceMappingURL="
)

// site serves texts by address, and keeps what it was asked for.
type site struct {
	files  map[string]string
	header http.Header
	asked  []string
}

func (s *site) get(address *url.URL) (*http.Response, error) {
	s.asked = append(s.asked, address.String())
	text, found := s.files[address.String()]
	response := &http.Response{StatusCode: http.StatusOK, Header: s.header, ContentLength: -1, Body: io.NopCloser(strings.NewReader(text))}
	if !found {
		response.StatusCode = http.StatusNotFound
	}
	return response, nil
}

func withMap(text string) *site {
	return &site{files: map[string]string{script: comment + "app.js.map\n", script + ".map": text}}
}

func (s *site) locate(line, column int) string {
	place, _ := new(Maps).Locate(Frame{URL: script, Line: line, Column: column}, s.get)
	return place.String()
}

func TestWhereAMapIsFound(t *testing.T) {
	good := mapOf("../src/a.js")
	for title, test := range map[string]struct {
		code, header string
		found        bool
	}{
		"a comment":                 {code: comment + "app.js.map", found: true},
		"before a debug id, CRLF":   {code: comment + "/assets/app.js.map\r\n//# debugId=1\r\n", found: true},
		"a header":                  {code: "code()", header: "app.js.map", found: true},
		"inline":                    {code: comment + "data:application/json;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(good)), found: true},
		"inline, as text":           {code: comment + "data:application/json," + url.PathEscape(good), found: true},
		"not named":                 {code: "code()"},
		"of a file that was joined": {code: comment + "app.js.map\nmore()"},
		"at another origin":         {code: comment + "https://other.test/app.js.map"},
		"at another port":           {code: comment + "//shop.test:8443/app.js.map"},
		"in a local file":           {code: comment + "file:///app.js.map"},
	} {
		s := &site{files: map[string]string{script: test.code, script + ".map": good}, header: http.Header{"Sourcemap": {test.header}}}
		if got := s.locate(1, 11); (got == "src/a.js:3") != test.found {
			t.Errorf("%s: got %q", title, got)
		}
		if slices.ContainsFunc(s.asked, func(address string) bool { return !strings.HasPrefix(address, script) }) {
			t.Errorf("%s: asked for %v", title, s.asked)
		}
	}
}

func TestPositions(t *testing.T) {
	plain := mapOf("src/a.js")
	index := `{"version": 3, "sections": [{"offset": {"line": 0, "column": 0}, "map": ` + plain + `},
		{"offset": {"line": 0, "column": 50}, "map": {"version": 3, "sources": [], "mappings": ""}},
		{"offset": {"line": 0, "column": 100}, "map": ` + mapOf("src/b.js") + `}]}`
	for _, test := range []struct {
		text         string
		line, column int
		want         string
	}{
		{plain, 1, 10, "src/a.js:1"},
		{plain, 1, 11, "src/a.js:3"},
		{plain, 2, 1, ""},
		{plain, 9, 1, ""},
		{"\ufeff)]}'\n" + plain, 3, 1, "src/a.js:4"},
		{plain + strings.Repeat(" ", MaxSize), 1, 1, ""},
		{index, 1, 11, "src/a.js:3"},
		{index, 1, 60, ""},
		{index, 1, 101, "src/b.js:1"},
		{index, 3, 1, "src/b.js:4"},
	} {
		if got := withMap(test.text).locate(test.line, test.column); got != test.want {
			t.Errorf("%.20q at %d:%d: want %q, got %q", test.text, test.line, test.column, test.want, got)
		}
	}
}

func TestABrokenMapGivesAPlaceInItsSourcesOrNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mappings := rapid.StringMatching(`[ACDEg+/,;!é]{0,24}`).Draw(t, "mappings")
		got := withMap(`{"version": 3, "sources": ["src/a.js"], "mappings": "`+mappings+`"}`).locate(rapid.IntRange(0, 3).Draw(t, "line"), 5)
		if got != "" && (!strings.HasPrefix(got, "src/a.js:") || strings.Contains(got, "-")) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestAScriptIsReadOnce(t *testing.T) {
	s, maps := withMap(mapOf("src/a.js")), new(Maps)
	maps.Locate(Frame{URL: script, Line: 1, Column: 1}, s.get)
	place, _ := maps.Locate(Frame{URL: script, Line: 1, Column: 11}, s.get)
	if want := (battery.Place{File: "src/a.js", Line: 3, Column: 1, Mapped: true}); place != want || len(s.asked) != 2 {
		t.Errorf("got %+v after %v", place, s.asked)
	}
}

func TestSourcesHaveTheirAuthorsNames(t *testing.T) {
	for _, test := range []struct{ script, source, want string }{
		{script, "../../src/price.js", "src/price.js"},
		{script, "src/app/cart.ts", "src/app/cart.ts"},
		{script, "webpack://shop/./src/Cart.vue?4f2a", "src/Cart.vue"},
		{script, "webpack://@acme/shop/./main.js", "main.js"},
		{script, "webpack:///./src/100%.js", "src/100%.js"},
		{script, "turbopack:///[project]/app/[id]/page.tsx", "app/[id]/page.tsx"},
		{script, "../../node_modules/.pnpm/zod@4.1.0/node_modules/zod/v4/core.js", "zod v4/core.js"},
		{script, "webpack://_N_E/./node_modules/@mcp-b/global/dist/index.js", "@mcp-b/global dist/index.js"},
		{"https://shop.test/src/App.tsx?t=1", "App.tsx", "src/App.tsx"},
		{"https://shop.test/node_modules/.vite/deps/react-dom.js", "../../react-dom/client.js", "react-dom client.js"},
		{"https://cdn.jsdelivr.net/npm/@mcp-b/global@5.1.0/dist/index.js", "../src/index.ts", "@mcp-b/global src/index.ts"},
	} {
		address, _ := url.Parse(test.script)
		if name, file := nameSource(address, test.source); strings.TrimSpace(name+" "+file) != test.want {
			t.Errorf("%s: want %s, got %s %s", test.source, test.want, name, file)
		}
	}
}

func TestFrames(t *testing.T) {
	stack := Stack(`Error: see https://shop.test/help:1:2
    at Array.map (<anonymous>)
    at total (http://127.0.0.1:8080/(shop)/a.js?v=1:3:14)
    at watcher:agent:5:6
    at eval (eval at run (https://shop.test/b.js:7:8), <anonymous>:1:1)`)
	want := []Frame{{"http://127.0.0.1:8080/(shop)/a.js?v=1", 3, 14}, {"https://shop.test/b.js", 7, 8}}
	if got := stack.Frames(); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestWithoutHashes(t *testing.T) {
	for text, want := range map[string]string{
		"assets/index-D8kHags4.js did not load":  "assets/index-*.js did not load",
		"at /assets/Cart-B-x_9aQz.js:1:5310)":    "at /assets/Cart-*.js)",
		"static/main.3f2a1b9c.chunk.js":          "static/main.*.chunk.js",
		"chunks/page-0123456789abcdef.js":        "chunks/page-*.js",
		"js/checkout.js, js/my-Checkout.js:3:14": "js/checkout.js, js/my-Checkout.js:3:14",
		"order-12345678.json":                    "order-12345678.json",
	} {
		if got := WithoutHashes(text); got != want {
			t.Errorf("want %s, got %s", want, got)
		}
	}
}
