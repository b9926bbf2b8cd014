package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/battery/internal/source"
)

// Symptom is something that went wrong in a page. By itself it fails no check, but it may explain one that fails.
type Symptom struct {
	Kind    battery.ClueKind
	Message string
	Stack   source.Stack
	// URL is the whole address of the script or request, if there is one.
	URL string
	// Status is that of a failed request, if it had an answer.
	Status int
	// Nearest holds selectors for what the page has in place of a missing element.
	Nearest []string
	When    time.Time
	// InCall says that a tool was being called.
	InCall bool
}

// stamped returns a symptom as of now. The lock must be held.
func (t *Tab) stamped(s Symptom) Symptom {
	s.When, s.InCall = time.Now(), t.api.call.underWay
	return s
}

// note keeps the latest symptoms. The lock must be held.
func (t *Tab) note(s Symptom) {
	t.log.symptoms = append(t.log.symptoms, t.stamped(s))
	if len(t.log.symptoms) > maxReports {
		t.log.symptoms = t.log.symptoms[1:]
	}
}

// Symptoms returns those that are not Problems: tools' throws, blocks, failed requests and missing elements.
func (t *Tab) Symptoms() (symptoms []Symptom) {
	t.locked(func() { symptoms = slices.Clone(t.log.symptoms) })
	return symptoms
}

// ForgetUnauthorized drops the requests so far that were answered with HTTP 401.
func (t *Tab) ForgetUnauthorized() {
	t.locked(func() {
		t.log.symptoms = slices.DeleteFunc(t.log.symptoms, func(s Symptom) bool { return s.Status == http.StatusUnauthorized })
	})
}

// Scripts returns the addresses that the page has loaded as scripts.
func (t *Tab) Scripts() (addresses []string) {
	t.locked(func() { addresses = slices.Clone(t.log.scripts) })
	return addresses
}

func (t *Tab) noteRequest(e connection.Request) {
	if e.Kind == connection.Script && originOf(e.URL) != "" {
		t.log.scripts = appendNew(t.log.scripts, e.URL)
	}
}

// noteOutcome notes a failed request for the site's data or one of its pages. A failed script is a Problem.
func (t *Tab) noteOutcome(r request, status int, failure string) {
	var outcome string
	switch {
	case status >= 400:
		outcome = fmt.Sprintf("answered HTTP %d", status)
	case failure != "":
		outcome = "failed: " + failure
	}
	if outcome == "" || r.kind == connection.Script || !t.sameSite(r.url) {
		return
	}
	message := t.clip(r.method + " " + t.requestName(r.url) + " " + outcome)
	t.note(Symptom{Kind: battery.ClueFailedRequest, Message: message, URL: r.url, Status: status})
}

// sameSite is wider than own, since an app's API is often on a host beside it.
func (t *Tab) sameSite(address string) bool {
	u, err := url.Parse(address)
	return t.own(address) || err == nil && siteOf(u) == siteOf(t.options.Site)
}

func siteOf(u *url.URL) string {
	if site, err := publicsuffix.EffectiveTLDPlusOne(u.Hostname()); err == nil {
		return site
	}
	return u.Hostname()
}

// requestName leaves out the query, which may hold a person's data.
func (t *Tab) requestName(address string) string {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "":
		return address
	case t.own(address):
		return u.Path
	}
	return u.Hostname() + u.Path
}

// noteBlock takes a report whose name is a directive, and whose text is an address or a word such as "inline".
func (t *Tab) noteBlock(r report) {
	what := t.requestName(r.Text)
	if what == "inline" {
		what = "an inline script"
	}
	message := t.clip(fmt.Sprintf("the Content-Security-Policy's %s blocked %s", r.Name, what))
	t.note(Symptom{Kind: battery.ClueBlocked, Message: message, URL: r.Text, Stack: r.At})
}

// noteAbsence notes what the page has in place of the element that a step did not find. ctx may have ended.
func (t *Tab) noteAbsence(ctx context.Context, step battery.Step) {
	const count = 3
	ctx, cancel := t.within(context.WithoutCancel(ctx), max(pingTimeout, t.options.Timeout))
	defer cancel()
	action, _, _ := strings.Cut(step.String(), " ")
	var nearest []string
	// A blank page is broken, whatever the driver says.
	if t.invokeOnce(ctx, &nearest, "nearest", action, step.Selector()+step.ClickText, count) != nil || len(nearest) == 0 {
		return
	}
	message := step.String() + " finds nothing, so either the page or the driver changed"
	t.locked(func() { t.note(Symptom{Kind: battery.ClueNoElement, Message: message, Nearest: nearest}) })
}
