package runner

import (
	"encoding/base64"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/secret"
)

const (
	// shortestSetting keeps a header or variable such as "1" or "true" from being masked in every other word.
	shortestSetting = 6
	longestDetail   = 2500
)

// redactor masks every secret of a job, in each form in which a page or server may give it back.
func (j Job) redactor() *strings.Replacer {
	browser := j.Environment.Browser
	settings := slices.Concat(values(j.Site.Headers), values(j.Site.Cookies), credentialsIn(browser.NativeURL.Reveal()),
		credentialsIn(browser.PlainURL.Reveal()), credentialsIn(j.Site.URL))
	if reset := j.Site.Reset; reset != nil {
		settings = slices.Concat(settings, values(reset.Headers), credentialsIn(reset.URL))
	}
	if server := j.Environment.Server; server != nil {
		settings = slices.Concat(settings, values(server.Headers), values(server.Env), credentialsIn(server.URL))
	}
	for _, setting := range settings {
		settings = append(settings, partsOf(setting)...)
	}
	settings = slices.DeleteFunc(settings, func(text string) bool { return len(text) < shortestSetting })

	var forms []secret.String
	for _, text := range append(settings, values(j.Site.Secrets)...) {
		quoted := match.JSON(text)
		for _, form := range slices.Compact([]string{text, quoted[1 : len(quoted)-1], asURIComponent.Replace(url.QueryEscape(text))}) {
			forms = append(forms, secret.String(form))
			// A value that was cut short for display may end in the middle of one.
			for cut := range form[:min(len(form), 500)] {
				if cut >= 4 {
					forms = append(forms, secret.String(form[:cut]+"…"))
				}
			}
		}
	}
	return secret.Redactor(forms...)
}

// asURIComponent turns Go's escaping of a query into that of JavaScript's encodeURIComponent.
var asURIComponent = strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")

func values(secrets map[string]secret.String) []string {
	var texts []string
	for value := range maps.Values(secrets) {
		texts = append(texts, value.Reveal())
	}
	return texts
}

// partsOf returns the credentials within a value such as "Bearer TOKEN".
func partsOf(value string) []string {
	scheme, token, _ := strings.Cut(value, " ")
	switch strings.ToLower(scheme) {
	case "bearer", "token":
		return []string{token}
	case "basic":
		pair, _ := base64.StdEncoding.DecodeString(token)
		_, password, _ := strings.Cut(string(pair), ":")
		return []string{token, password}
	}
	return nil
}

var credentialName = regexp.MustCompile(`(?i)token|key|secret|password|signature`)

func credentialsIn(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	password, _ := u.User.Password()
	found := []string{password}
	for name, values := range u.Query() {
		if credentialName.MatchString(name) {
			found = append(found, values...)
		}
	}
	return found
}

var loopbackPort = regexp.MustCompile(`(127\.0\.0\.1|localhost|\[::1\]):\d+`)

// line makes a text fit to keep: one line, with no secret and no port that changes from run to run.
func (r *run) line(text string) string {
	text = strings.Join(strings.FieldsFunc(r.secrets.Replace(text), func(c rune) bool { return c == '\n' || c == '\r' }), " ")
	return match.Clip(loopbackPort.ReplaceAllString(text, "$1"), longestDetail)
}

// steady returns a copy of a JSON value without secrets, ports and the run's id. Once the value
// has been cut short or hashed for a detail, they could no longer be taken out.
func (s *sheet) steady(value any) any {
	return match.MapTexts(value, func(text string) any {
		return strings.ReplaceAll(loopbackPort.ReplaceAllString(s.run.secrets.Replace(text), "$1"), s.runID, "{{run}}")
	})
}

func (r *run) tidy(v *battery.Verdict) {
	v.Detail = r.line(v.Detail)
	for i := range v.Differences {
		d := &v.Differences[i]
		for _, text := range []*string{&d.Tool, &d.Field, &d.Text, &d.Want, &d.Got} {
			*text = r.secrets.Replace(*text)
		}
	}
	for i, note := range v.Notes {
		v.Notes[i] = r.line(note)
	}
}

// redacted is for an error that leaves the package. It keeps its kind unless it held a secret.
func (r *run) redacted(err error) error {
	if err == nil || r.secrets.Replace(err.Error()) == err.Error() {
		return err
	}
	return errors.New(r.secrets.Replace(err.Error()))
}
