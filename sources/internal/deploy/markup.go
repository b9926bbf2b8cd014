package deploy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// markup is what a page's HTML says about its scripts and tools.
type markup struct {
	base string
	// scripts are addresses as written; inline are texts.
	scripts, inline []string
	// tools are the attributes that make a form a tool.
	tools       []string
	hasPassword bool
}

func readMarkup(page []byte) markup {
	var m markup
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		tag := tokens.Token()
		attrs := map[string]string{}
		for _, attr := range tag.Attr {
			attrs[attr.Key] = strings.TrimSpace(attr.Val)
			if slices.Contains([]string{"toolname", "tooldescription", "toolautosubmit", "toolparamdescription"}, attr.Key) {
				m.tools = append(m.tools, attr.Key+"="+attr.Val)
			}
		}
		switch tag.Data {
		case "base":
			m.base = cmp.Or(m.base, attrs["href"])
		case "input":
			m.hasPassword = m.hasPassword || strings.EqualFold(attrs["type"], "password")
		case "link":
			if strings.EqualFold(attrs["rel"], "modulepreload") && attrs["href"] != "" {
				m.scripts = append(m.scripts, attrs["href"])
			}
		case "script":
			var text string
			if tokens.Next() == html.TextToken {
				text = strings.TrimSpace(string(tokens.Text()))
			}
			m.addScript(strings.ToLower(attrs["type"]), attrs["src"], text)
		}
	}
	// A list may repeat one form for each of its rows.
	slices.Sort(m.tools)
	m.tools = slices.Compact(m.tools)
	return m
}

func (m *markup) addScript(kind, src, text string) {
	runs := kind == "" || kind == "module" || strings.Contains(kind, "javascript") || strings.Contains(kind, "ecmascript")
	switch {
	case kind == "importmap":
		var importMap struct{ Imports map[string]string }
		if json.Unmarshal([]byte(text), &importMap) == nil {
			for _, address := range slices.Sorted(maps.Values(importMap.Imports)) {
				if !strings.HasSuffix(address, "/") {
					m.scripts = append(m.scripts, address)
				}
			}
		}
	case !runs: // JSON and templates are content, which changes without a deploy.
	case src != "":
		m.scripts = append(m.scripts, src)
	case text != "":
		m.inline = append(m.inline, text)
	}
}

// staticImport matches `import "x"`, `import … from "x"` and `export … from "x"`, minified or not, where x is an address.
var staticImport = regexp.MustCompile(`^(?:import\s*|(?:import|export)\b[\w$\s,*]*(?:\{[^{}]*\})?\s*from\s*)["']((?:\.{0,2}/|https?://)[^"'\s]+)["']`)

// importsOf looks only where a keyword stands, which is far quicker on a bundle than one search.
func importsOf(script string) []string {
	const longestStatement = 16 << 10
	var addresses []string
	for _, keyword := range []string{"import", "export"} {
		for rest := script; ; rest = rest[len(keyword):] {
			at := strings.Index(rest, keyword)
			if at < 0 {
				break
			}
			rest = rest[at:]
			if match := staticImport.FindStringSubmatch(rest[:min(len(rest), longestStatement)]); match != nil {
				addresses = append(addresses, match[1])
			}
		}
	}
	return addresses
}
