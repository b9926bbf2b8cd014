package source

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// No script or map leads to another origin, or to a place without a line.
func FuzzLocate(f *testing.F) {
	const mapped = `{"version": 3, "sources": ["../src/a.js"], "names": ["b"], "mappings": "AAAA,CAACA;AACA"}`
	f.Add("//# sourceMappingURL=a.js.map", mapped, 1, 2)
	f.Add("//# sourceMappingURL=//elsewhere.example/a.map", `{"version": 3, "sections": [{"offset": {"line": 0, "column": 0}, "map": `+mapped+`}]}`, 2, 1)
	f.Fuzz(func(t *testing.T, script, sourceMap string, line, column int) {
		get := func(address *url.URL) (*http.Response, error) {
			if address.Host != "shop.example" {
				t.Errorf("asked for %s", address)
			}
			body := sourceMap
			if address.Path == "/a.js" {
				body = script
			}
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
		}
		if place, found := new(Maps).Locate(Frame{"https://shop.example/a.js", line, column}, get); found && place.Line < 1 {
			t.Errorf("got %+v", place)
		}
	})
}
