package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"time"
	"unicode"

	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher/record"
)

//go:embed templates/*.html
var templates embed.FS

//go:embed style.css
var stylesheet string

// WriteCycle writes a cycle as one HTML file that needs nothing else.
func WriteCycle(w io.Writer, cycle record.Cycle) error {
	r, err := newRenderer()
	if err != nil {
		return err
	}
	html, err := r.render(newCycleView(cycle).page())
	if err != nil {
		return err
	}
	_, err = w.Write(html)
	return err
}

// page is what the frame around every page needs.
type page struct {
	Template string
	Title    string
	Tone     tone
	Body     any
	// Root is the relative address of the overview. It is empty in a file, which has no other pages.
	Root    string
	Version string

	Policy   string
	Style    template.CSS
	Rendered time.Time
}

type renderer struct {
	templates *template.Template
	// policy is the content security policy: the one stylesheet, inline images, and nothing else.
	policy string
}

func newRenderer() (*renderer, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{
		"anchor":      anchor,
		"capitalize":  capitalize,
		"count":       words.Count,
		"date":        date,
		"envTitle":    envTitle,
		"favicon":     favicon,
		"instant":     instant,
		"link":        func(url, text string) link { return link{url, text} },
		"sourceTitle": sourceTitle,
		"short":       words.Short,
		"spans":       spans,
	}).ParseFS(templates, "templates/*.html")
	if err != nil {
		return nil, fmt.Errorf("parse the page templates: %w", err)
	}
	digest := sha256.Sum256([]byte(stylesheet))
	policy := fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; img-src data:; base-uri 'none'; form-action 'none'",
		base64.StdEncoding.EncodeToString(digest[:]))
	return &renderer{templates: parsed, policy: policy}, nil
}

func (r *renderer) render(p page) ([]byte, error) {
	p.Policy, p.Style, p.Rendered = r.policy, template.CSS(stylesheet), time.Now()
	var html bytes.Buffer
	if err := r.templates.ExecuteTemplate(&html, p.Template, p); err != nil {
		return nil, fmt.Errorf("render the page: %w", err)
	}
	return bytes.Map(visible, html.Bytes()), nil
}

// visible replaces what HTML escaping lets through, yet could reorder the text on screen or act
// in the terminal that it is pasted into.
func visible(r rune) rune {
	switch {
	case r == '\r':
		return -1
	case r == '\n' || r == '\t':
		return r
	case unicode.IsControl(r) || r > unicode.MaxASCII && unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	}
	return r
}

// link is upstream's text with upstream's address, which is followed only if it is a web page's.
type link struct{ URL, Text string }

// Safe reports whether the address may be linked to.
func (l link) Safe() bool { return isWebURL(l.URL) }

func isWebURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != ""
}

// favicon is inline, so that the browser asks for none, and tells the page's tone in its tab.
func favicon(t tone) template.URL {
	shape := `<path d="M8 1l7.5 14H.5z" fill="#c98a00"/>`
	switch t {
	case tonePass:
		shape = `<circle cx="8" cy="8" r="7" fill="#1f9d55"/>`
	case toneFail, toneRefused:
		shape = `<rect x="1" y="1" width="14" height="14" rx="3" fill="#dc3545"/>`
	case toneNeutral:
		shape = `<circle cx="8" cy="8" r="5.5" fill="none" stroke="#808690" stroke-width="3"/>`
	}
	return dataURL("image/svg+xml", []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">`+shape+`</svg>`))
}

func dataURL(mediaType string, content []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content))
}
