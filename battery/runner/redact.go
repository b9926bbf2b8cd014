package runner

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/storagestate"
)

const longestDetail = 2500

// Secrets lists all that the job holds and that no result or drafted file may.
func (j Job) Secrets() []secret.String {
	site, browser := j.Site, j.Environment.Browser
	settings := []map[string]secret.String{site.Headers, site.Cookies}
	addresses := []string{site.URL, browser.NativeURL.Reveal(), browser.PlainURL.Reveal()}
	if reset := site.Reset; reset != nil {
		settings = append(settings, reset.Headers)
		addresses = append(append(addresses, reset.URL), reset.Command...)
	}
	if serve := site.Serve; serve != nil {
		settings, addresses = append(settings, serve.Env), append(addresses, serve.Command...)
	}
	var stored []secret.String
	if site.StorageState != "" {
		state, _ := storagestate.Read(site.StorageState) // one that cannot be read stops the run
		stored = state.Secrets()
	}
	if server := j.Environment.Server; server != nil {
		settings = append(settings, server.Headers, server.Env)
		if server.OAuth != nil {
			settings = append(settings, map[string]secret.String{"client_secret": server.OAuth.Secret})
		}
		addresses = append(append(addresses, server.URL), server.Command...)
	}
	// What a step types is a secret however short it is.
	typed := slices.Collect(maps.Values(site.Secrets))
	return slices.Concat(typed, stored, secret.Settings(settings...), secret.InURL(addresses...))
}

func (j Job) redactor() *strings.Replacer { return secret.Redactor(j.Secrets()...) }

// redact masks the job's secrets, and those that came to light since it began.
func (r *run) redact(text string) string { return secret.Redact(r.secrets.Replace(text)) }

var loopbackPort = regexp.MustCompile(`(127\.0\.0\.1|localhost|\[::1\]):\d+`)

// line makes a text fit to keep: one line, with no secret and no port that changes from run to run.
func (r *run) line(text string) string {
	text = strings.Join(strings.FieldsFunc(r.redact(text), func(c rune) bool { return c == '\n' || c == '\r' }), " ")
	return match.Clip(loopbackPort.ReplaceAllString(text, "$1"), longestDetail)
}

// steady returns a JSON value without secrets, ports and the run's id. Once the value
// has been cut short or hashed for a detail, they could no longer be taken out.
func (s *sheet) steady(value any) any {
	return match.ReplaceTexts(value, func(text string) string {
		return strings.ReplaceAll(loopbackPort.ReplaceAllString(s.run.redact(text), "$1"), s.runID, "{{run}}")
	})
}

func (r *run) tidy(v *battery.Verdict) {
	v.Detail = r.line(v.Detail)
	if v.ToolError != nil {
		v.ToolError = new(r.line(*v.ToolError))
	}
	for i := range v.Differences {
		d := &v.Differences[i]
		for _, text := range []*string{&d.Tool, &d.Field, &d.Text, &d.Want, &d.Got} {
			*text = r.redact(*text)
		}
	}
	for i := range v.Warnings {
		w := &v.Warnings[i]
		w.Tool, w.Text = r.line(w.Tool), r.line(w.Text)
	}
	for i, note := range v.Notes {
		v.Notes[i] = r.line(note)
	}
}

// redacted is for an error that leaves the package.
func (r *run) redacted(err error) error { return secret.RedactError(err, r.secrets) }
